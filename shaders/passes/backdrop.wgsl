// The scene without the liquid, which is the refraction map; where each ray enters the container;
// and the liquid's raw depths, ready to be smoothed.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let index = index_of(pixel);
    let ray = pixel_ray(pixel);
    let slant = dot(ray.direction, view.forward);
    let hit = trace_scenery(ray);
    var colour = shade(ray, hit);

    // The ray enters the container, then leaves it. The far wall is drawn here, the near one last.
    var span = scene_span(ray);
    var near = Surface(vec3f(0), FAR);
    for (var side = -1.0; side < 2; side += 2) {
        let distance = max(trace_field(CONTAINER, side, ray, span), 0);
        // A body's cut face lies in the plane that closes the container, and hides it.
        if distance >= hit.distance - tolerance() {
            break;
        }
        let normal = field_normal(CONTAINER, along(ray, distance), tolerance());
        if side < 0 {
            near = Surface(normal, distance * slant);
        } else {
            colour = through_glass(colour, along(ray, distance), normal, ray.direction);
        }
        span.x = distance + 8 * tolerance();
    }
    glass[index] = near;
    backdrop[index] = vec4f(colour, min(hit.distance * slant, FAR));

    let front = bitcast<f32>(atomicLoad(&splats[index].front));
    let back = bitcast<f32>(atomicLoad(&splats[index_of(pixel & vec2i(~1))].back));
    // Liquid that is hidden is kept, or the filter would round it off at the outline of what hides it.
    var raw = vec2f(max(front, near.depth), max(back, front));
    // Liquid that lies against the glass has the glass's shape, and a negative depth says so.
    if near.depth < FAR && volume_at(view.eye + sight(pixel) * near.depth).x > LIQUID_LEVEL {
        raw.x = -1;
    }
    depths[index] = raw;
}
