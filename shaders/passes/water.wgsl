// The water: Fresnel's mix of a reflected and a refracted ray, each traced through the scene itself.

const MAX_LEGS = 5;

// The liquid along a pixel's ray, up to the first thing that stops it. The summed thickness is
// spread between the front and back depths, so a solid in the liquid cuts it short, and one behind
// the liquid does not.
fn thickness_at(pixel: vec2i) -> f32 {
    let index = index_of(pixel);
    let front = surfaces[index].depth;
    let summed = f32(atomicLoad(&splats[index_of(pixel & vec2i(~1))].thickness)) / THICKNESS_STEPS * view.spacing;
    let extent = max(min(depths[index].y, backdrop[index].w) - front, 0);
    return min(max(summed, 0.5 * view.spacing), extent) * length(sight(pixel));
}

// Returns the light that comes back along a ray, and in `w` the length of its first leg in liquid.
fn follow(start: Ray, in_liquid: bool) -> vec4f {
    var ray = start;
    var inside = in_liquid;
    var through = vec3f(1);
    var light = vec3f(0);
    var first_path = 0.0;
    var hit: Hit;
    for (var legs = 0; legs < MAX_LEGS; legs++) {
        hit = trace_scenery(ray);
        if !inside || legs == MAX_LEGS - 1 {
            break;
        }
        let leg = swim(ray, hit.distance);
        first_path = select(first_path, leg.path, legs == 0);
        through *= leg.through;
        if leg.path >= hit.distance {
            break;
        }
        // What the surface reflects back is not followed: it sees about as much liquid again.
        light += through * leg.through * leg.reflected * HORIZON * ambience();
        through *= 1 - leg.reflected;
        ray = leg.ray;
        inside = leg.inside;
    }
    return vec4f(light + through * (shade(ray, hit) + lightning_along(ray, hit.distance)), first_path);
}

// A drop or a sheet is too thin for the volume. Its ray bends through its thickness and then reads
// the refraction map, unless that would show something in front of the liquid.
fn through_film(pixel: vec2i, point: vec3f, bent: vec3f, thickness: f32) -> vec3f {
    let index = index_of(pixel);
    let shifted = vec2i(project(point + bent * 4 * thickness).xy);
    let other = index_of(select(pixel, shifted, is_on_screen(shifted)));
    let behind = backdrop[select(index, other, backdrop[other].w > surfaces[index].depth)].rgb;
    // Its rim turns rays far aside, to the darker sky overhead.
    let rim = pow(1 - abs(dot(surfaces[index].normal, normalize(sight(pixel)))), 1.5);
    return mix(behind * vec3f(0.86, 0.94, 0.97), ZENITH * ambience(), saturate(1.3 * rim)) * transmittance(thickness, volume_at(point + bent * thickness / 2).yzw * thickness);
}

fn water(pixel: vec2i) -> vec3f {
    let index = index_of(pixel);
    var surface = surfaces[index];
    let sighted = pixel_ray(pixel);
    let submerged = glass[index].depth == 0 && surface.depth == 0;
    let point = view.eye + sight(pixel) * surface.depth;
    surface.normal = rippled(surface.normal, point, sighted.direction);
    let reflected = select(fresnel(-dot(surface.normal, sighted.direction), 1 / WATER_INDEX), 0, submerged);
    let bent = select(refract(sighted.direction, surface.normal, 1 / WATER_INDEX), sighted.direction, submerged);
    let thickness = thickness_at(pixel);
    let beneath = volume_at(point - surface.normal * 1.5 * grain()).x;
    let bulk = select(smoothstep(0.4, 0.6, beneath), 1, depths[index].x < 0);

    var colour = vec3f(0);
    for (var branch = 0; branch < 2; branch++) {
        let entering = branch == 1;
        let share = select(reflected, (1 - reflected) * bulk, entering);
        if share > 0 {
            let start = point + surface.normal * 4 * tolerance() * select(1.0, -1.0, entering);
            let found = follow(Ray(start, select(reflect(sighted.direction, surface.normal), bent, entering)), entering);
            // Liquid further along the line of sight, which the ray did not enter, absorbs too.
            let unvisited = select(0, max(thickness - 1.5 * found.w - 2 * grain(), 0), entering && depths[index].x > 0);
            colour += share * found.rgb * transmittance(unvisited / 2, vec3f(0));
        }
    }
    return colour + (1 - reflected) * (1 - bulk) * through_film(pixel, point, bent, thickness);
}

fn inspect(pixel: vec2i) -> vec3f {
    let index = index_of(pixel);
    let surface = surfaces[index];
    let wet = surface.depth < FAR;
    switch view.shown {
        case SHOW_RAW_DEPTH: { return vec3f(bitcast<f32>(atomicLoad(&splats[index].front))); }
        case SHOW_DEPTH: { return vec3f(surface.depth); }
        case SHOW_BACK_DEPTH: { return vec3f(select(FAR, depths[index].y, wet)); }
        case SHOW_THICKNESS: { return vec3f(select(0, thickness_at(pixel), wet)); }
        case SHOW_NORMALS: { return surface.normal; }
        case SHOW_SCENE_DEPTH: { return vec3f(backdrop[index].w); }
        case SHOW_SHADOWS: {
            let ray = pixel_ray(pixel);
            let hit = trace_scenery(ray);
            let point = along(ray, min(hit.distance, 1e6));
            return vec3f(sky_past_bodies(point, normal_at(ray, hit), hit));
        }
        default: { return backdrop[index].rgb; }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    var colour = backdrop[index_of(pixel)].rgb;
    if surfaces[index_of(pixel)].depth < FAR {
        colour = water(pixel);
    }
    add_sample(pixel, colour);
}

// Writes one of the earlier passes' values in place of light.
@compute @workgroup_size(8, 8)
fn show_pass(@builtin(global_invocation_id) id: vec3u) {
    if is_on_screen(vec2i(id.xy)) {
        radiance[index_of(vec2i(id.xy))] = vec4f(inspect(vec2i(id.xy)), 1);
    }
}
