// Signed distances to the primitives, and sphere tracing against the walls (Hart 1996).
// src/render/wall_code.rs writes the walls' own functions. `size` is as in `Node`.

fn unrotate(q: Quat, v: vec3f) -> vec3f {
    return v + 2 * cross(q.xyz, cross(q.xyz, v) - q.w * v);
}

fn sphere_distance(point: vec3f, size: vec4f) -> f32 {
    return length(point) - size.x;
}

fn box_distance(point: vec3f, size: vec4f) -> f32 {
    let beyond = abs(point) - size.xyz;
    return length(max(beyond, vec3f(0))) + min(max(beyond.x, max(beyond.y, beyond.z)), 0);
}

fn cylinder_distance(point: vec3f, size: vec4f) -> f32 {
    let beyond = vec2f(length(point.xy), abs(point.z)) - size.xy;
    return length(max(beyond, vec2f(0))) + min(max(beyond.x, beyond.y), 0);
}

fn capsule_distance(point: vec3f, size: vec4f) -> f32 {
    return length(vec3f(point.xy, max(abs(point.z) - size.y, 0))) - size.x;
}

fn torus_distance(point: vec3f, size: vec4f) -> f32 {
    return length(vec2f(length(point.xy) - size.x, point.z)) - size.y;
}

fn mesh_distance(point: vec3f, size: vec4f, points: vec3u, first_point: u32) -> f32 {
    let held = clamp(point, -size.xyz, size.xyz);
    let at = (held + size.xyz) / size.w;
    let low = min(vec3u(at), points - 2);
    let t = at - vec3f(low);
    let first = first_point + low.x + points.x * (low.y + points.y * low.z);
    let rows = first + vec4u(0, points.x, points.x * points.y, points.x * (points.y + 1));
    let left = vec4f(distances[rows.x], distances[rows.y], distances[rows.z], distances[rows.w]);
    let right = vec4f(distances[rows.x + 1], distances[rows.y + 1], distances[rows.z + 1], distances[rows.w + 1]);
    let across = mix(left, right, t.x);
    let inside = mix(mix(across.x, across.y, t.y), mix(across.z, across.w, t.y), t.z);
    return select(length(vec4f(point - held, inside)), inside, all(point == held));
}

// `what` is one of these. Glass is the vessel and the clear obstacles.
const GLASS_FIELD = 0u;
const OPAQUE_FIELD = 1u;

// Positive over the plane of the vessel's rim.
fn above_rim(point: vec3f) -> f32 {
    return dot(point, view.rim_normal) - view.rim_offset;
}

// The vessel is a shell round the container, less its lid. It ends in a round rim.
fn vessel_distance(point: vec3f) -> f32 {
    let half = view.glass_thickness / 2;
    return length(vec2f(wall_0(point) + half, max(above_rim(point), 0))) - half;
}

fn distance_to(what: u32, point: vec3f) -> f32 {
    if what == GLASS_FIELD {
        return max(min(vessel_distance(point), clear_distance(point)), beyond_cut(point));
    }
    return max(opaque_distance(point), beyond_cut(point));
}

fn tolerance() -> f32 {
    return 2e-4 * view.size;
}

// Points out of the solid.
fn field_normal(what: u32, point: vec3f, step: f32) -> vec3f {
    var sum = vec3f(0, 0, 1e-15);
    for (var n = 0u; n < 4; n++) {
        sum += tetrahedron(n) * distance_to(what, point + tetrahedron(n) * step);
    }
    return normalize(sum);
}

// Where a ray first meets a surface from the side given by the sign of `side`, or FAR.
fn trace_field(what: u32, side: f32, ray: Ray, span: vec2f, min_step: f32) -> f32 {
    var t = span.x;
    var before = vec2f(t, min_step);
    for (var n = 0; n < 160 && before.x < span.y; n++) {
        let free = side * distance_to(what, along(ray, t));
        if free < 0 {
            return mix(before.x, t, before.y / (before.y - free));
        }
        before = vec2f(t, free);
        // The least step grows, so that a ray along a surface gets past it.
        t = min(t + max(free, min_step + tolerance() * f32(n * n) / 200), span.y);
    }
    return FAR;
}
