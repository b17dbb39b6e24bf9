// The light on each texel of the table: the key light's, blurred, and the sky's.

// The photons of a workgroup's texels, and of three more on each side.
var<workgroup> patch_light: array<vec3f, 14 * 14>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var n = lane; n < 14 * 14; n += 64) {
        let at = vec2i(id.xy - local.xy + vec2u(n % 14, n / 14)) - 3;
        let texel = vec2u(clamp(at, vec2i(0), vec2i(i32(view.floor_texels) - 1)));
        let first = 3 * (texel.x + texel.y * view.floor_texels);
        patch_light[n] = vec3f(vec3u(atomicLoad(&photons[first]), atomicLoad(&photons[first + 1]), atomicLoad(&photons[first + 2])));
    }
    workgroupBarrier();
    // These weights take in each place in a square of sixteen equally.
    var weights = array(1.0, 2.0, 3.0, 4.0, 3.0, 2.0, 1.0);
    var key = vec3f(0);
    for (var n = 0u; n < 49; n++) {
        key += patch_light[local.x + n % 7 + 14 * (local.y + n / 7)] * weights[n % 7] * weights[n / 7];
    }
    let point = view.floor_low + vec3f((vec2f(id.xy) + 0.5) * view.floor_texel, 0);
    let up = vec3f(0, 0, 1);
    // Glass turns aside much of the light that would reach the table just beside it.
    let to_glass = select(clear_distance(point), distance_to(GLASS_FIELD, point), view.vessel_index > 1);
    let beside_glass = 0.4 * exp(-max(to_glass, 0) / (0.06 * view.size));
    let sky = sky_visibility(point, up, NONE) * obstacle_occlusion(point, up) * (1 - beside_glass);
    floor_light[id.x + id.y * view.floor_texels] = vec4f(key / (256 * PHOTON_STEPS), sky);
}
