// The light on each texel of the floor: the sun's, blurred and shadowed, and the sky's.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var sun = vec4f(1);
    if view.style == WATER_STYLE {
        sun = vec4f(0);
        for (var n = 0; n < 49; n++) {
            let step = vec2i(n % 7, n / 7) - 3;
            let texel = vec2u(clamp(vec2i(id.xy) + step, vec2i(0), vec2i(i32(view.floor_texels) - 1)));
            let first = 3 * (texel.x + texel.y * view.floor_texels);
            let steps = vec3u(atomicLoad(&photons[first]), atomicLoad(&photons[first + 1]), atomicLoad(&photons[first + 2]));
            sun += vec4f(vec3f(steps) / PHOTON_STEPS, 1) * exp(-f32(dot(step, step)) / 5);
        }
    }
    let point = view.floor_low + vec3f((vec2f(id.xy) + 0.5) * view.floor_texel, 0);
    let up = vec3f(0, 0, 1);
    let sky = sky_visibility(point, up, NONE) * obstacle_occlusion(point, up);
    floor_light[id.x + id.y * view.floor_texels] = vec4f(sun.rgb / sun.a * sun_visibility(point), sky);
}
