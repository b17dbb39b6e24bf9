// Grains are too many and too small to trace one by one. Each voxel has the area that its grains hide,
// and a ray stops where the optical depth that it has passed reaches a number that chance gives it.

// Much of the light that meets a crystal under water goes on nearly straight.
const GRAIN_OPACITY = 0.45;

// The index in `deposits` of a voxel's two words for grains: their optical depth, and a colour.
fn grain_words(point: vec3f) -> u32 {
    let voxel = vec3u(clamp((point - view.low) / view.voxel, vec3f(0), vec3f(view.voxels - 1)));
    return view.deposit_words * (voxel_index(voxel) + 1) - 2;
}

fn grain_depth(point: vec3f) -> f32 {
    return GRAIN_OPACITY * f32(atomicLoad(&deposits[grain_words(point)])) / DEPOSIT_STEPS;
}

struct GrainHit {
    // FAR for a miss.
    distance: f32,
    colour: u32,
}

// Rays that pass within about a pixel of one another have the same chances, so grains show as specks.
fn trace_grains(ray: Ray, limit: f32) -> GrainHit {
    let span = scene_span(ray);
    let uncut = uncut_span(ray);
    let start = max(span.x, uncut.x);
    let end = min(min(span.y, uncut.y), limit);
    let speck = max(view.grain_size, distance(view.eye, view.centre) / view.focal_length);
    let passing = along(ray, dot(view.centre - ray.origin, ray.direction)) - view.centre;
    // Most of a still's samples have chances of their own, so that a cloud is also a haze.
    let cell = vec3i(vec2i(floor(vec2f(dot(passing, view.right), dot(passing, view.up)) / speck)), i32(select(view.sample, 0, view.sample % 4 == 0)));
    let chance = chances(bitcast<vec3u>(cell));
    let blur = (chances(bitcast<vec3u>(cell + 7919)) - 0.5) * view.voxel;
    var left = -log(1e-6 + chance.x);
    for (var t = start + chance.y * view.voxel; t < end; t += view.voxel) {
        let point = along(ray, t) + blur;
        left -= grain_depth(point);
        if left < 0 {
            return GrainHit(t, atomicLoad(&deposits[grain_words(point) + 1]));
        }
    }
    return GrainHit(FAR, 0);
}

// The share of the key light that reaches a point through the grains that are near it.
fn key_through_grains(point: vec3f) -> f32 {
    var depth = 0.0;
    for (var n = 1.5; n < 30; n *= 1.5) {
        depth += 0.4 * n * grain_depth(point + view.key * n * view.voxel);
    }
    return exp(-depth);
}
