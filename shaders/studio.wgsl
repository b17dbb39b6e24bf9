// The surroundings: a table in a pool of light, a dark wall behind it, and soft boxes.
// The studio's own frame has x to the right of the first camera, and y away from it.

const KEY_LIGHT = vec3f(1.0, 0.97, 0.92) * 1.15;
const FILL_LIGHT = vec3f(0.47, 0.49, 0.53);
// The angle from the middle of the key light to its edge, as its shadows show it.
const KEY_RADIUS = 0.06;
const TABLE_COLOUR = vec3f(0.255, 0.26, 0.27);
const DARK_WALL = vec3f(0.008, 0.01, 0.015);
const WALL_GLOW = vec3f(0.17, 0.2, 0.25);
const CEILING = vec3f(0.12);
// Behind the container's middle, in its sizes.
const TABLE_EDGE = 1.5;
const WALL_DISTANCE = 2.4;
const LIGHT_DISTANCE = 3.5;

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

// The table's edge and the wall are behind the scene wherever the camera is. This is an offset in the
// container's sizes: to the right, away from the camera, and up.
fn on_stage(offset: vec3f) -> vec3f {
    return vec3f(dot(offset, view.right), dot(offset, cross(vec3f(0, 0, 1), view.right)), offset.z) / view.size;
}

fn stage_place(point: vec3f) -> vec3f {
    return on_stage(point - vec3f(view.centre.xy, view.floor_low.z));
}

// The share of the lights that falls on the table at a place.
fn pool_of_light(place: vec3f) -> f32 {
    let offset = place.xy - vec2f(0.15, 0.1);
    return mix(0.07, 1.2, exp(-dot(offset * offset, vec2f(0.22, 0.2))));
}

// A lamp makes a glow on the wall, behind the container.
fn wall_light(ray: Ray) -> vec3f {
    let start = stage_place(ray.origin);
    let direction = on_stage(ray.direction) * view.size;
    let end = start + direction * max(WALL_DISTANCE - start.y, 0) / max(direction.y, 1e-3);
    let offset = end.xz - vec2f(0, 0.1);
    let glow = exp(-dot(offset * offset, vec2f(0.42, 0.5))) * smoothstep(0, 0.1, direction.y);
    return DARK_WALL + WALL_GLOW * glow + CEILING * smoothstep(0.4, 0.9, direction.z);
}

// 1 on the table, and 0 beyond its edge, which is out of focus.
fn is_on_table(place: vec3f) -> f32 {
    return 1 - smoothstep(-0.12, 0.12, place.y - TABLE_EDGE);
}

// The table or the wall, with no shadows.
fn bare_stage(ray: Ray) -> vec3f {
    let place = stage_place(along(ray, max(ray.origin.z - view.floor_low.z, 0) / max(-ray.direction.z, 1e-3)));
    let table = TABLE_COLOUR * (KEY_LIGHT * view.key.z + FILL_LIGHT) * pool_of_light(place);
    return mix(wall_light(ray), table, is_on_table(place) * f32(ray.direction.z < 0));
}

// The key light, and a large soft box behind and above that the liquid's surface mirrors.
fn overhead_lights(direction: vec3f, roughness: f32) -> vec3f {
    let key = 11 * pow(saturate(dot(direction, view.key)), 14) * soft_box(direction, view.key, vec2f(0.3, 0.22), 0.04 + roughness);
    let own = in_studio(direction);
    // It is brightest at its top.
    let back = 3.2 * smoothstep(0.42, 0.9, own.z) * soft_box(own, normalize(vec3f(-0.3, 0.8, 0.72)), vec2f(0.45, 0.2), 0.12 + roughness);
    return KEY_LIGHT * key + back;
}

// Tall strips to each side, which draw the long highlights down a glass, and a white card
// beside the camera, which is turned up for rough metal.
fn side_lights(direction: vec3f, roughness: f32) -> f32 {
    let own = in_studio(direction);
    // Each fades towards the table and towards its back.
    let fade = 0.1 + smoothstep(-0.55, 0.05, own.z);
    let left = 5 * soft_box(own, normalize(vec3f(-0.98, 0.15, -0.1)), vec2f(0.14, 1.1), 0.015 + roughness) * (1.08 - smoothstep(-0.02, 0.27, own.y));
    let right = 2.2 * soft_box(own, normalize(vec3f(0.85, 0.5, -0.1)), vec2f(0.04, 1.1), 0.03 + roughness);
    return fade * (left + right) + (0.22 + 4 * min(roughness, 0.12)) * soft_box(own, normalize(vec3f(-0.55, -0.8, 0)), vec2f(0.3, 0.7), 0.3 + roughness);
}

fn sky(ray: Ray) -> vec3f {
    if view.daylight == 0 {
        return storm_sky(ray.direction);
    }
    return (wall_light(ray) + overhead_lights(ray.direction, 0)) * view.daylight;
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
    // The lights are not far off, so even a flat face shows their shapes.
    let from_middle = normalize(direction + (point - view.centre) / (LIGHT_DISTANCE * view.size));
    let lights = overhead_lights(from_middle, roughness) + side_lights(from_middle, roughness);
    return (bare_stage(Ray(point, direction)) + lights) * view.daylight;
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

// The table is of fine stone.
fn table_colour(point: vec3f, place: vec3f) -> vec3f {
    let at = (point.xy - view.centre.xy) / view.size;
    let sharpness = 1 - smoothstep(0.3, 1.4, abs(place.y));
    return TABLE_COLOUR * (1 + 0.04 * (noise(at * 9) - 0.5) + 0.07 * sharpness * (noise(at * 130) - 0.5));
}

fn shade_table(ray: Ray, point: vec3f) -> vec3f {
    let place = stage_place(point);
    let colour = select(table_colour(point, place), grid_colour(point), view.has_grid != 0);
    let light = floor_light_at(point);
    let lamps = (KEY_LIGHT * view.key.z * light.rgb + FILL_LIGHT * light.a) * pool_of_light(place);
    let lit = colour * (view.daylight * lamps + lightning_on(point, vec3f(0, 0, 1)));
    return mix(wall_light(ray) * view.daylight, lit, is_on_table(place));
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
