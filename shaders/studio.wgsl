// The surroundings: a table that sweeps up into a wall, a pool of light on both, and soft boxes.
// The studio's own frame has x to the right of the first camera, and y away from it.

const KEY_LIGHT = vec3f(1.0, 0.96, 0.9) * 0.95;
const FILL_LIGHT = vec3f(0.5, 0.53, 0.58);
// The angle from the middle of the key light to its edge, as its shadows show it.
const KEY_RADIUS = 0.07;
const TABLE_COLOUR = vec3f(0.235, 0.29, 0.36);
// The share of the light that reaches the table far from the pool.
const OUTSKIRTS = vec3f(0.06, 0.072, 0.095);
// Behind the container's middle, in its sizes.
const WALL_DISTANCE = 2.2;

fn in_studio(offset: vec3f) -> vec3f {
    return vec3f(offset.y * view.front.x - offset.x * view.front.y, -dot(offset, view.front), offset.z);
}

// `softness` is the width of its edge, and `half_size` is in tangents of angles.
fn soft_box(direction: vec3f, towards: vec3f, half_size: vec2f, softness: f32) -> f32 {
    let level = normalize(cross(towards, vec3f(0, 0, 1)));
    let offset = abs(vec2f(dot(direction, level), dot(direction, cross(level, towards)))) / max(dot(direction, towards), 1e-3);
    let inside = 1 - smoothstep(half_size - softness, half_size + softness, offset);
    return inside.x * inside.y;
}

// The share of the lights that falls on the table, at a place that is in the container's sizes to the
// right of it and away from the camera. The table sweeps up into the wall, and so does that place.
fn pool_of_light(place: vec2f) -> vec3f {
    let offset = place - vec2f(0.1, 0.6);
    return mix(OUTSKIRTS, vec3f(1.2), exp(-dot(offset * offset, vec2f(0.26, select(0.075, 0.2, offset.y < 0)))));
}

// Where a ray meets the table or the wall, if nothing is in its way. The wall is behind the scene
// wherever the camera is.
fn place_on_sweep(ray: Ray) -> vec2f {
    let frame = transpose(mat3x3f(view.right, cross(vec3f(0, 0, 1), view.right), vec3f(0, 0, 1)));
    let start = frame * (ray.origin - vec3f(view.centre.xy, view.floor_low.z)) / view.size;
    let direction = frame * ray.direction;
    let nearness = max(vec2f(direction.y, -direction.z), vec2f(1e-3)) / max(vec2f(WALL_DISTANCE - start.y, start.z), vec2f(1e-3));
    let corner = start + direction / max(nearness.x, nearness.y);
    // The corner between them is rounded.
    let place = vec2f(corner.x, corner.y + 2 * max(corner.z, 0));
    let from_corner = WALL_DISTANCE - corner.y + 4 * max(corner.z, 0);
    return place - vec2f(0, 0.5 * exp(-max(from_corner, 0) / 0.6));
}

fn bare_sweep(ray: Ray) -> vec3f {
    let ceiling = 0.5 * smoothstep(0.3, 0.9, ray.direction.z);
    return TABLE_COLOUR * ((KEY_LIGHT * view.key.z + FILL_LIGHT) * pool_of_light(place_on_sweep(ray)) + ceiling);
}

// The key light, and a large soft box behind and above that the liquid's surface mirrors.
fn overhead_lights(direction: vec3f, roughness: f32) -> vec3f {
    let key = 7 * soft_box(direction, view.key, vec2f(0.3, 0.22), 0.04 + roughness);
    let back = 2.6 * soft_box(in_studio(direction), normalize(vec3f(-0.25, 0.8, 0.62)), vec2f(0.55, 0.22), 0.16 + roughness);
    return KEY_LIGHT * key + back;
}

// Tall strips to each side, which draw the long highlights down a glass, and a white card
// beside the camera.
fn side_lights(direction: vec3f, roughness: f32) -> f32 {
    let own = in_studio(direction);
    // Each fades towards the table.
    let fade = 0.12 + smoothstep(-0.5, 0.05, own.z);
    return fade * (4 * soft_box(own, normalize(vec3f(-0.98, 0.2, -0.1)), vec2f(0.1, 1.1), 0.03 + roughness)
        + 2.5 * soft_box(own, normalize(vec3f(0.85, 0.5, -0.1)), vec2f(0.05, 1.1), 0.02 + roughness))
        + 0.55 * soft_box(own, normalize(vec3f(-0.35, -0.9, 0)), vec2f(0.5, 0.7), 0.45 + roughness);
}

fn sky(ray: Ray) -> vec3f {
    if view.daylight == 0 {
        return storm_sky(ray.direction);
    }
    return (bare_sweep(ray) + overhead_lights(ray.direction, 0)) * view.daylight;
}

// What is left of the studio's light. At night there is just enough to make things out by.
fn ambience() -> vec3f {
    return select(vec3f(view.daylight), vec3f(0.03, 0.035, 0.06), view.daylight == 0);
}

// What a surface mirrors, without tracing again.
fn surroundings(point: vec3f, direction: vec3f, roughness: f32) -> vec3f {
    if view.daylight == 0 {
        return NIGHT;
    }
    let lights = overhead_lights(direction, roughness) + side_lights(direction, roughness);
    return (bare_sweep(Ray(point, direction)) + lights) * view.daylight;
}

fn floor_light_at(point: vec3f) -> vec4f {
    let last = f32(view.floor_texels - 1);
    let at = (point.xy - view.floor_low.xy) / view.floor_texel - 0.5;
    let held = clamp(at, vec2f(0), vec2f(last - 0.001));
    let first = u32(held.x) + u32(held.y) * view.floor_texels;
    let t = fract(held);
    let near = mix(floor_light[first], floor_light[first + 1], t.x);
    let far = mix(floor_light[first + view.floor_texels], floor_light[first + view.floor_texels + 1], t.x);
    let edge = min(held, last - held);
    return mix(vec4f(1), mix(near, far, t.y), smoothstep(0, 0.08 * last, min(edge.x, edge.y)));
}

// Tiles, whose joints show refraction.
fn grid_colour(point: vec3f) -> vec3f {
    let blur = max(distance(point, view.eye) / view.focal_length / view.size * 8, 0.012);
    let from_joint = abs(fract((point.xy - view.centre.xy) / view.size * 5) - 0.5);
    let joint = (1 - smoothstep(0.012, 0.012 + blur, min(from_joint.x, from_joint.y))) * min(0.03 / blur, 1);
    return vec3f(0.5, 0.5, 0.49) * (1 - 0.45 * joint);
}

fn shade_table(ray: Ray, point: vec3f) -> vec3f {
    let nearness = 1 - smoothstep(4, 9, distance(point.xy, view.centre.xy) / view.size);
    let colour = mix(TABLE_COLOUR, grid_colour(point), f32(view.has_grid) * nearness);
    let light = floor_light_at(point);
    let lamps = (KEY_LIGHT * view.key.z * light.rgb + FILL_LIGHT * light.a) * pool_of_light(place_on_sweep(ray));
    return colour * (view.daylight * lamps + lightning_on(point, vec3f(0, 0, 1)));
}

// A storm's wind ruffles level water, far more finely than particles could show.
fn rippled(normal: vec3f, point: vec3f, direction: vec3f) -> vec3f {
    if view.daylight > 0 || normal.z < 0.7 {
        return normal;
    }
    let at = point.xy / view.size * vec2f(26, 44);
    // Near the horizon, the ripples that face away are hidden.
    let steepness = 0.22 * smoothstep(-0.05, 0.12, -direction.z);
    return facing(normalize(normal + vec3f((vec2f(billows(at), billows(at + 31.7)) - 0.5) * steepness, 0)), direction);
}

// The floor in a storm: dark, and flooded with ripples that mirror the sky.
fn shade_wet_ground(point: vec3f, direction: vec3f) -> vec3f {
    let normal = rippled(vec3f(0, 0, 1), point, direction);
    let bounced = reflect(direction, normal);
    let mirrored = Ray(point, vec3f(bounced.xy, abs(bounced.z)));
    let ground = vec3f(0.04, 0.05, 0.06) * (ambience() + lightning_on(point, normal));
    return mix(ground, storm_sky(mirrored.direction) + lightning_along(mirrored, FAR), fresnel(-dot(normal, direction), 1 / WATER_INDEX));
}
