// Sends one ray of the key light towards each texel of the table, and adds it to wherever it lands.

fn land(ray: Ray, light: vec3f) {
    if ray.direction.z > -0.02 {
        return;
    }
    let point = along(ray, (view.floor_low.z - ray.origin.z) / ray.direction.z);
    let at = (point.xy - view.floor_low.xy) / view.floor_texel - 0.5;
    for (var n = 0u; n < 4; n++) {
        let texel = floor(at) + vec2f(vec2u(n & 1, n >> 1));
        if all(texel >= vec2f(0)) && all(texel < vec2f(f32(view.floor_texels))) {
            let shares = 1 - abs(at - texel);
            let steps = vec3u(light * shares.x * shares.y * PHOTON_STEPS + 0.5);
            for (var channel = 0u; channel < 3; channel++) {
                atomicAdd(&photons[3 * (u32(texel.x) + u32(texel.y) * view.floor_texels) + channel], steps[channel]);
            }
        }
    }
}

// The texels of each square of sixteen take their rays from all over the light, so shadows are soft.
fn towards_light(texel: vec2u) -> vec3f {
    let place = f32((texel.x % 4 * 5 + texel.y % 4 * 4) * 7 % 16) + fract(0.5 + 0.618034 * f32(view.sample));
    let angle = 2.399963 * floor(place) + 4.1 * f32(view.sample);
    let level = normalize(cross(view.key, vec3f(0, 0, 1)));
    let aside = level * cos(angle) + cross(view.key, level) * sin(angle);
    return normalize(view.key + aside * KEY_RADIUS * sqrt(place / 16));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let aim = view.floor_low + vec3f((vec2f(id.xy) + 0.5) * view.floor_texel, 0);
    let towards = towards_light(id.xy);
    var path = path_from(Ray(aim + towards * (3 * view.size / towards.z), -towards), IN_AIR);
    for (var n = 0u; n < view.max_events && !is_spent(path); n++) {
        let hit = advance(&path);
        let point = along(path.ray, min(hit.distance, 1e12));
        if hit.what == FLOOR || is_base(point, hit) {
            land(path.ray, path.through);
            break;
        }
        path.through *= 1 - opacity_at(path, hit, point);
        if !is_spent(path) {
            bend(&path, hit, normal_at(path.ray, hit));
        }
    }
}
