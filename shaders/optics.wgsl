// The sky, and what a surface of water does to a ray.

const WATER_INDEX = 1.333;
const GLASS_INDEX = 1.5;
const SUNLIGHT = vec3f(1.0, 0.95, 0.86) * 1.05;
const SKYLIGHT = vec3f(0.36, 0.43, 0.54);
const HORIZON = vec3f(0.46, 0.55, 0.68);
const ZENITH = vec3f(0.2, 0.3, 0.48);

fn panel(direction: vec3f, towards: vec3f, half_size: vec2f) -> f32 {
    let facing = dot(direction, towards);
    let level = normalize(cross(towards, vec3f(0, 0, 1)));
    let offset = abs(vec2f(dot(direction, level), dot(direction, cross(level, towards)))) / max(facing, 1e-3);
    let inside = 1 - smoothstep(half_size * 0.8, half_size * 1.1, offset);
    return inside.x * inside.y;
}

// A studio: a graded dome, two soft boxes, and the sun's highlight.
fn studio_sky(direction: vec3f) -> vec3f {
    let dome = mix(HORIZON, ZENITH, smoothstep(0, 0.8, direction.z));
    let boxes = 3.5 * panel(direction, normalize(vec3f(-0.75, 0.35, 0.62)), vec2f(0.22, 0.12))
        + 4 * panel(direction, normalize(vec3f(0.9, 0.1, 0.3)), vec2f(0.12, 0.4));
    let highlight = 60 * smoothstep(0.9955, 0.9985, dot(direction, view.sun));
    return dome + boxes + SUNLIGHT * highlight;
}

fn sky(direction: vec3f) -> vec3f {
    if view.daylight == 0 {
        return storm_sky(direction);
    }
    return studio_sky(direction) * view.daylight;
}

// What is left of the studio's light. At night there is just enough to make things out by.
fn ambience() -> vec3f {
    return select(vec3f(view.daylight), vec3f(0.03, 0.035, 0.06), view.daylight == 0);
}

// The share of unpolarised light that is reflected. `ratio` is the near index over the far one.
fn fresnel(cosine: f32, ratio: f32) -> f32 {
    let c = saturate(cosine);
    let sine_squared = ratio * ratio * (1 - c * c);
    if sine_squared >= 1 {
        return 1;
    }
    let t = sqrt(1 - sine_squared);
    let amplitudes = vec2f(ratio * c - t, ratio * t - c) / vec2f(ratio * c + t, ratio * t + c);
    return dot(amplitudes, amplitudes) / 2;
}

// Beer-Lambert, by channel.
fn transmittance(path: f32, solute: vec3f) -> vec3f {
    return exp(-view.water_absorption * path - view.solute_absorption * solute);
}

// A normal that a ray comes at from the front, however rough the estimate of it was.
fn facing(normal: vec3f, direction: vec3f) -> vec3f {
    return normalize(normal - direction * max(dot(normal, direction) + 0.02, 0));
}

struct Leg {
    // The ray that goes on from the leg's end.
    ray: Ray,
    through: vec3f,
    path: f32,
    inside: bool,
    // The share that its end reflects back into the liquid and that the ray leaves behind.
    reflected: f32,
}

// Follows a ray in liquid until it has gone `limit`, or meets the glass or the surface. There it
// bends by Snell's law, or is totally reflected.
fn swim(ray: Ray, limit: f32) -> Leg {
    let reach = min(limit, scene_span(ray).y);
    let to_glass = trace_field(CONTAINER, 1, ray, vec2f(0, reach));
    let crossing = cross_liquid(ray, min(reach, to_glass), true);
    let path = max(min(reach, min(to_glass, crossing.distance)), 0);
    let end = along(ray, path);
    var leg = Leg(Ray(end, ray.direction), transmittance(path, crossing.solute), path, false, 0);
    // The container stands on the floor, with no air between.
    if path >= limit || (end.z < view.floor_low.z + 8 * tolerance() && ray.direction.z < 0) {
        return leg;
    }
    var inward = -liquid_normal(end);
    if crossing.distance == FAR {
        inward = field_normal(CONTAINER, end, tolerance());
    }
    inward = facing(inward, ray.direction);
    leg.reflected = fresnel(-dot(inward, ray.direction), WATER_INDEX);
    leg.inside = leg.reflected >= 1;
    leg.ray = Ray(end + inward * 4 * tolerance(), refract(ray.direction, inward, WATER_INDEX));
    if leg.inside {
        leg.ray.direction = reflect(ray.direction, inward);
        leg.reflected = 0;
    }
    return leg;
}
