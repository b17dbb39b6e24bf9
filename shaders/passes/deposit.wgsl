// Spreads each particle's volume over the voxels near it, with the weight (1 - r²/R²)³.

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if list_index(id) >= view.count {
        return;
    }
    let sprite = sprites[list_index(id)];
    let radius = deposit_radius();
    let peak = DEPOSIT_PEAK * pow(view.spacing / view.voxel / radius, 3) * DEPOSIT_STEPS;
    let by_channel = vec3f((vec3u(sprite.tint) >> vec3u(0, 10, 20)) & vec3u(1023)) / TINT_STEPS;
    let tint = vec3f(min(sprite.concentration / view.tint_concentration, 8), 0, 0);
    let amounts = peak * vec4f(1, select(tint, by_channel, view.is_tinted_by_sprite != 0));

    let at = (position_of(sprite) - view.low) / view.voxel - 0.5;
    let low = vec3u(max(ceil(at - radius), vec3f(0)));
    let high = vec3u(clamp(at + radius, vec3f(0), vec3f(view.voxels - 1)));
    for (var z = low.z; z <= high.z; z++) {
        for (var y = low.y; y <= high.y; y++) {
            for (var x = low.x; x <= high.x; x++) {
                let offset = (vec3f(vec3u(x, y, z)) - at) / radius;
                let rest = 1 - dot(offset, offset);
                if rest > 0 {
                    let steps = vec4u(amounts * rest * rest * rest + 0.5);
                    let first = view.deposit_words * voxel_index(vec3u(x, y, z));
                    atomicAdd(&deposits[first], steps.x | (steps.y << 16));
                    if steps.z + steps.w > 0 {
                        atomicAdd(&deposits[first + 1], steps.z | (steps.w << 16));
                    }
                }
            }
        }
    }
}
