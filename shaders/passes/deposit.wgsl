// Shares each particle's volume and solute among the eight voxels round it.

// The most of the solute that is shown, over that which has its colour in full.
const MAX_SOLUTE = 8.0;

// A slice shows the value that the liquid is coloured by, in the solute's place.
fn solute_of(sprite: Sprite) -> f32 {
    if view.style == SLICE_STYLE {
        return (value_of(sprite) - view.colour_low) / (view.colour_high - view.colour_low) + SLICE_MARGIN;
    }
    return sprite.concentration / view.tint_concentration;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if list_index(id) >= view.count {
        return;
    }
    let sprite = sprites[list_index(id)];
    let volume = pow(view.spacing / view.voxel, 3) * DEPOSIT_STEPS;
    let amounts = vec2f(1, clamp(solute_of(sprite), 0, MAX_SOLUTE));
    let tint = vec3f((vec3u(sprite.tint) >> vec3u(0, 10, 20)) & vec3u(1023)) / TINT_STEPS;
    // Rounding by chance keeps the sums right where a voxel holds very many particles.
    let chance = chances(vec3u(list_index(id), 3, 4)).x;
    let at = clamp((position_of(sprite) - view.low) / view.voxel - 0.5, vec3f(0), vec3f(view.voxels) - 1.001);
    for (var n = 0u; n < 8; n++) {
        let voxel = vec3u(at) + ((vec3u(n) >> vec3u(0, 1, 2)) & vec3u(1));
        let shares = 1 - abs(at - vec3f(voxel));
        let share = volume * shares.x * shares.y * shares.z;
        let first = view.deposit_words * voxel_index(voxel);
        let steps = vec2u(amounts * share + chance);
        atomicAdd(&deposits[first], steps.x | (steps.y << 16));
        if view.is_tinted_by_sprite != 0 && sprite.tint != 0 {
            let channels = vec3u(tint * share + chance);
            atomicAdd(&deposits[first + 1], channels.x | (channels.y << 16));
            atomicAdd(&deposits[first + 2], channels.z);
        }
    }
}
