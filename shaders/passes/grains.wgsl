// Adds the area that each parcel's grains hide to the eight voxels round it.

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if list_index(id) >= view.grain_count {
        return;
    }
    let sprite = sprites[view.first_grain + list_index(id)];
    // No one parcel is so opaque that many could overflow a sum.
    let depth = min(sprite.concentration / (view.voxel * view.voxel), 64);
    let at = (position_of(sprite) - view.low) / view.voxel - 0.5;
    let chance = chances(vec3u(list_index(id), 1, 2));
    for (var n = 0u; n < 8 && depth > 0; n++) {
        let corner = floor(at) + vec3f((vec3u(n) >> vec3u(0, 1, 2)) & vec3u(1));
        let shares = 1 - abs(at - corner);
        let steps = u32(depth * shares.x * shares.y * shares.z * DEPOSIT_STEPS + chance.x);
        if steps > 0 {
            let first = grain_words(view.low + (corner + 0.5) * view.voxel);
            atomicAdd(&deposits[first], steps);
            // One of the voxel's parcels, by chance, gives it its colour.
            atomicMax(&deposits[first + 1], sprite.tint | (u32(255 * chance.y) << 24));
        }
    }
}
