// Drops and sheets that are too thin for the volume, drawn in screen space: Fresnel's mix of the
// surroundings and of the refraction map. Also the passes' own values, for `--pass`.

// The splatted liquid along a pixel's ray, up to a depth at which something stops it. The summed
// thickness is spread between the front and back depths, so a solid in the liquid cuts it short,
// and one behind the liquid does not.
fn thickness_at(pixel: vec2i, limit: f32) -> f32 {
    let index = index_of(pixel);
    let summed = f32(atomicLoad(&splats[index_of(pixel & vec2i(~1))].thickness)) / THICKNESS_STEPS * view.spacing;
    let extent = max(min(depths[index].y, limit) - surfaces[index].depth, 0);
    return min(max(summed, 0.5 * view.spacing), extent) * length(sight(pixel));
}

fn spray(pixel: vec2i) -> vec3f {
    let index = index_of(pixel);
    let surface = surfaces[index];
    let direction = normalize(sight(pixel));
    let point = view.eye + sight(pixel) * surface.depth;
    let cosine = -dot(surface.normal, direction);
    let thickness = thickness_at(pixel, backdrop[index].w);
    let bent = refract(direction, surface.normal, 1 / WATER_INDEX);

    // The map is read where the bent ray points, unless that shows something in front of the liquid.
    let shifted = vec2i(project(point + bent * 8 * thickness).xy);
    let other = index_of(select(pixel, shifted, is_on_screen(shifted)));
    let behind = backdrop[select(index, other, backdrop[other].w > surface.depth)].rgb;
    // A drop's rim turns rays far aside, where the map has nothing.
    let aside = surroundings(point, normalize(bent + 2.5 * (bent - direction)), 0.15);
    let seen = mix(behind, min(aside, vec3f(1.2)) * 0.8, 0.85 * smoothstep(0.75, 0.25, cosine));
    let transmitted = seen * transmittance(thickness, solute_at(point + bent * thickness / 2).xyz * thickness);
    return mix(transmitted, surroundings(point, reflect(direction, surface.normal), 0.05), 0.02 + 0.98 * fresnel(cosine, 1 / WATER_INDEX));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let behind = backdrop[index_of(pixel)];
    var colour = behind.rgb;
    if surfaces[index_of(pixel)].depth < behind.w {
        colour = spray(pixel);
    }
    add_sample(pixel, colour);
}

// Every particle is splatted for these.
fn inspect(pixel: vec2i) -> vec3f {
    let index = index_of(pixel);
    let ray = pixel_ray(pixel);
    let hit = trace_scenery(ray, Hit(FAR, SKY, NONE));
    let scene_depth = min(hit.distance * dot(ray.direction, view.forward), FAR);
    let surface = surfaces[index];
    let wet = surface.depth < scene_depth;
    switch view.shown {
        case SHOW_RAW_DEPTH: { return vec3f(bitcast<f32>(atomicLoad(&splats[index].front))); }
        case SHOW_DEPTH: { return vec3f(select(FAR, surface.depth, wet)); }
        case SHOW_BACK_DEPTH: { return vec3f(select(FAR, depths[index].y, wet)); }
        case SHOW_THICKNESS: { return vec3f(select(0, thickness_at(pixel, scene_depth), wet)); }
        case SHOW_NORMALS: {
            let is_bulk = bulk[index].depth < min(surface.depth + 0.2 * view.size, FAR);
            return select(select(vec3f(0), surface.normal, wet), bulk[index].normal, is_bulk);
        }
        case SHOW_SCENE_DEPTH: { return vec3f(scene_depth); }
        case SHOW_SHADOWS: { return vec3f(sky_past_bodies(along(ray, min(hit.distance, 1e6)), normal_at(ray, hit), hit)); }
        default: { return backdrop[index].rgb; }
    }
}

// Writes one of the earlier passes' values in place of light.
@compute @workgroup_size(8, 8)
fn show_pass(@builtin(global_invocation_id) id: vec3u) {
    if is_on_screen(vec2i(id.xy)) {
        radiance[index_of(vec2i(id.xy))] = vec4f(inspect(vec2i(id.xy)), 1);
    }
}
