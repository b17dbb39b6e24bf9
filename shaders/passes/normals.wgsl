// The liquid's normal, from the cross product of steps across its smoothed depth (Kim & Park 2017,
// Fig. 5). At a silhouette only the side that stays on the liquid is used, which their Fig. 13 lacks.

fn tangent(pixel: vec2i, depth: f32, step: vec2i) -> vec3f {
    var sides: array<vec4f, 2>;
    for (var n = 0; n < 2; n++) {
        let sign = 1 - 2 * n;
        let other = pixel + step * sign;
        let there = depths[index_of(select(pixel, other, is_on_screen(other)))].x;
        let usable = is_on_screen(other) && there < FAR;
        let change = select(0, there - depth, usable);
        let along = (sight(other) - sight(pixel)) * depth + sight(other) * change;
        sides[n] = vec4f(along * f32(sign), select(FAR, abs(change), usable));
    }
    let smooth_here = max(sides[0].w, sides[1].w) < 2 * min(sides[0].w, sides[1].w) + 0.1 * view.spacing;
    let nearer = select(sides[1].xyz, sides[0].xyz, sides[0].w < sides[1].w);
    return normalize(select(nearer, sides[0].xyz + sides[1].xyz, smooth_here) / view.spacing);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let index = index_of(pixel);
    let depth = depths[index].x;
    var surface = Surface(vec3f(0), FAR);
    if depth < FAR {
        let normal = normalize(cross(tangent(pixel, depth, vec2i(0, 1)), tangent(pixel, depth, vec2i(1, 0))));
        surface = Surface(facing(normal, normalize(sight(pixel))), depth);
    }
    surfaces[index] = surface;
}
