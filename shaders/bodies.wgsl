// The bodies: reading their distance fields, and finding those that a ray or a point is near.
// src/render/bodies/ stores the fields and builds the tree. A body's own frame here has its origin
// at the first site of its lattice.

// The shortest step of a ray, in cells. The thinnest sheet that a field holds is twice this.
const MIN_BODY_STEP = 0.25;
const MAX_BODY_STEPS = 256;
// The width of a penumbra over the distance from what casts it, and its greatest width in cells,
// which is how far a lattice's sites reach beyond its body.
const PENUMBRA_SLOPE = 0.06;
const MAX_PENUMBRA = 1.5;

fn in_frame_of(body: Body, point: vec3f) -> vec3f {
    return unrotate(body.orientation, point - body.origin);
}

fn ray_in_frame_of(body: Body, ray: Ray) -> Ray {
    return Ray(in_frame_of(body, ray.origin), unrotate(body.orientation, ray.direction));
}

fn lattice_size(body: Body) -> vec3f {
    return vec3f(body.counts - 1) * body.cell;
}

fn site_index(body: Body, site: vec3u) -> u32 {
    return site.x + body.counts.x * (site.y + body.counts.y * site.z);
}

// Trilinear within the lattice, and an upper bound beyond it.
fn body_distance(body: Body, local: vec3f) -> f32 {
    let held = clamp(local, vec3f(0), lattice_size(body));
    let at = held / body.cell;
    let counts = body.counts;
    let low = min(vec3u(at), counts - 2);
    let t = at - vec3f(low);
    let first = body.first_site + site_index(body, low);
    let rows = first + vec4u(0, counts.x, counts.x * counts.y, counts.x * (counts.y + 1));
    let left = vec4f(body_sites[rows.x], body_sites[rows.y], body_sites[rows.z], body_sites[rows.w]);
    let right = vec4f(body_sites[rows.x + 1], body_sites[rows.y + 1], body_sites[rows.z + 1], body_sites[rows.w + 1]);
    let across = mix(left, right, t.x);
    return mix(mix(across.x, across.y, t.y), mix(across.z, across.w, t.y), t.z) + distance(local, held) - body.level;
}

// Differences across one cell vary continuously, so a ball has no facets, and they round an edge
// over no more than a cell.
fn body_normal(body: Body, point: vec3f) -> vec3f {
    let local = in_frame_of(body, point);
    var gradient = vec3f(0, 0, 1e-6);
    for (var n = 0u; n < 6; n++) {
        let towards = vec3f(vec3u(n / 2) == vec3u(0, 1, 2)) * select(-1.0, 1.0, n % 2 == 0);
        gradient += towards / body.cell * body_distance(body, local + towards * body.cell / 2);
    }
    return unrotate(vec4f(-body.orientation.xyz, body.orientation.w), normalize(gradient));
}

// A place in a walk over the tree, which needs no stack. The walk is over when `node` is 0.
struct Walk {
    node: u32,
    // A bit for each level, from this one up, that is set if the sibling there is still to come.
    pending: u32,
}

fn start_walk() -> Walk {
    return Walk(min(view.body_count, 1), 0);
}

fn descend(walk: Walk, upper_first: bool) -> Walk {
    return Walk(2 * walk.node + u32(upper_first), 2 * walk.pending + 1);
}

fn pass_over(walk: Walk) -> Walk {
    let levels = firstTrailingBit(walk.pending) & 31;
    return Walk(select((walk.node >> levels) ^ 1, 0, walk.pending == 0), (walk.pending >> levels) ^ 1);
}

// Whether a ray comes to a node's upper child before its lower one.
fn meets_upper_first(node: BodyNode, direction: vec3f) -> bool {
    let size = node.high - node.low;
    return select(select(direction.z, direction.y, size.y >= size.z), direction.x, size.x >= max(size.y, size.z)) < 0;
}

struct BodyHit {
    // FAR for a miss.
    distance: f32,
    body: u32,
    // How narrowly the ray missed: 0 where it touched a body, and 1 outside every penumbra.
    clearance: f32,
}

// Sphere-traces one body, over the part of `span` that lies in its lattice.
fn trace_body(index: u32, ray: Ray, span: vec2f) -> BodyHit {
    let body = bodies[index];
    let local = ray_in_frame_of(body, ray);
    let within = box_span(local, vec3f(0), lattice_size(body));
    let start = max(within.x, span.x);
    let end = min(within.y, span.y) - start;
    // Steps are counted from the lattice, as a small body's would be lost in the distance from the eye.
    let entered = Ray(along(local, start), local.direction);
    var hit = BodyHit(FAR, index, 1);
    var t = 0.0;
    var before = vec2f(0, body.min_cell);
    for (var n = 0; n < MAX_BODY_STEPS && t <= end; n++) {
        let free = body_distance(body, along(entered, t));
        if free < 0 {
            return BodyHit(start + mix(before.x, t, before.y / (before.y - free)), index, 0);
        }
        let penumbra = clamp(PENUMBRA_SLOPE * (start + t), 1e-3 * body.min_cell, MAX_PENUMBRA * body.min_cell);
        hit.clearance = min(hit.clearance, free / penumbra);
        if t == end {
            break;
        }
        before = vec2f(t, free);
        // The shortest step grows, so that a ray along a surface gets past it.
        t = min(t + max(free, MIN_BODY_STEP * body.min_cell * max(f32(n) / 64, 1)), end);
    }
    return hit;
}

// How far a ray that starts in a body goes before it leaves it.
fn leave_body(body: Body, ray: Ray) -> f32 {
    let local = ray_in_frame_of(body, ray);
    var t = 0.0;
    var before = vec2f(0, body.min_cell);
    for (var n = 0; n < 64; n++) {
        let depth = -body_distance(body, along(local, t));
        if depth < 0 && n > 0 {
            return mix(before.x, t, before.y / (before.y - depth));
        }
        before = vec2f(t, max(depth, 1e-3 * body.min_cell));
        t += max(depth, 0.7 * body.min_cell);
    }
    return t;
}

// The first body on a ray. A shadow ray can stop at any.
fn trace_bodies(ray: Ray, limit: f32, stops_at_any: bool) -> BodyHit {
    var span = uncut_span(ray);
    span.y = min(span.y, limit);
    var hit = BodyHit(FAR, NONE, 1);
    var walk = start_walk();
    while walk.node != 0 {
        // Threads that run together each find their next body before any of them traces one.
        var body = NONE;
        while walk.node != 0 && body == NONE {
            let node = body_tree[walk.node];
            let within = box_span(ray, node.low, node.high);
            let is_met = max(within.x, span.x) <= min(within.y, span.y);
            if is_met && node.body == NONE {
                walk = descend(walk, meets_upper_first(node, ray.direction));
            } else {
                body = select(NONE, node.body, is_met);
                walk = pass_over(walk);
            }
        }
        if body != NONE {
            let found = trace_body(body, ray, span);
            hit.clearance = min(hit.clearance, found.clearance);
            if found.distance < hit.distance {
                hit = found;
                span.y = found.distance;
                walk.node = select(walk.node, 0, stops_at_any);
            }
        }
    }
    return hit;
}

// How open a body's surface is, from how much nearer the body is than a flat one would be.
fn self_occlusion(body: Body, point: vec3f, normal: vec3f) -> f32 {
    let size = lattice_size(body);
    var open = 1.0;
    for (var n = 1.0; n <= 4; n += 1) {
        let height = 0.06 * n * max(size.x, max(size.y, size.z));
        let above = point + normal * height;
        open *= 1 - 0.25 * saturate(1 - max(body_distance(body, in_frame_of(body, above)), beyond_cut(above)) / height);
    }
    return open;
}
