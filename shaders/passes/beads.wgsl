// The particle style: each particle of liquid a bead, coloured by one of its values.

// The share of the beads around that stand well in front of this one.
fn crowding(pixel: vec2i, depth: f32) -> f32 {
    let reach = clamp(1.5 * view.spacing * view.focal_length / depth, 2, 60);
    var occlusion = 0.0;
    for (var n = 0.0; n < 12; n += 1) {
        let other = pixel + vec2i(vec2f(cos(2.4 * n), sin(2.4 * n)) * reach * sqrt((n + 0.5) / 12));
        if is_on_screen(other) {
            let ahead = (depth - bitcast<f32>(atomicLoad(&splats[index_of(other)].front))) / view.spacing;
            occlusion += saturate(ahead - 0.3) / 12;
        }
    }
    return occlusion;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let index = index_of(pixel);
    let owner = atomicLoad(&splats[index].owner);
    let depth = bitcast<f32>(atomicLoad(&splats[index].front));
    var colour = backdrop[index].rgb;
    if owner != NONE && depth < backdrop[index].w {
        let sprite = sprites[owner];
        let normal = normalize(view.eye + sight(pixel) * depth - position_of(sprite));
        colour = colour_of(value_of(sprite));
        sightings[index] = Sighting(position_of(sprite), SIGHTED_LIQUID);
        let lit = 0.55 - 0.3 * dot(normal, view.forward) + 0.3 * saturate(dot(normal, view.key));
        colour *= lit * (1 - 0.7 * crowding(pixel, depth));
    }
    add_sample(pixel, colour);
}
