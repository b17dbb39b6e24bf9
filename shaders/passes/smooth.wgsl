// The narrow-range filter (Truong & Yuksel 2018): a Gaussian over the liquid's depths that takes in
// only what belongs to the same sheet of liquid. Nearer samples are left out with their mirror
// images, so slopes stay true. Further ones are pulled in to just behind the slope, so edges round
// off and drops stay apart.

// In spacings.
const SIGMA = 1.7;
const RANGE = 2.5;
const FURTHER = 0.4;
const TAPS = 12;

fn is_liquid(depth: f32) -> bool {
    return depth < FAR;
}

// `half` is the half of `depths` to read. `narrow` passes remove the pattern that wide ones leave.
fn smooth_along(pixel: vec2i, axis: vec2i, half: u32, narrow: bool) {
    if !is_on_screen(pixel) {
        return;
    }
    let pixels = view.width * view.height;
    let own = depths[half * pixels + index_of(pixel)];
    var sum = vec3f(0, 0, 1);
    if is_liquid(own.x) {
        let wide = min(SIGMA * view.spacing * view.focal_length / own.x, 64);
        let sigma = select(wide, wide / 4, narrow);
        let stride = max(2.5 * sigma / TAPS, 1);
        let range = RANGE * view.spacing + 4 * stride * own.x / view.focal_length;
        let rounding = FURTHER * view.spacing;
        var last = vec2f(own.x);
        for (var tap = 1.0; tap <= TAPS && tap * stride < 3 * sigma + 1; tap += 1) {
            let offset = axis * i32(tap * stride);
            if !is_on_screen(pixel + offset) || !is_on_screen(pixel - offset) {
                break;
            }
            let a = depths[half * pixels + index_of(pixel + offset)];
            let b = depths[half * pixels + index_of(pixel - offset)];
            let front = vec2f(a.x, b.x);
            if any(front < min(last, vec2f(own.x)) - range) {
                continue;
            }
            let further = front > max(last, vec2f(own.x)) + vec2f(range);
            last = select(front, last, further);
            let fronts = select(front - own.x, rounding + select(own.x - front.yx, vec2f(0), further.yx), further);
            let backs = select(vec2f(a.y, b.y) - own.y, vec2f(0), further);
            sum += vec3f(fronts.x + fronts.y, backs.x + backs.y, 2) * exp(-0.5 * pow(tap * stride / sigma, 2));
        }
    }
    depths[(1 - half) * pixels + index_of(pixel)] = own + sum.xy / sum.z;
}

@compute @workgroup_size(8, 8)
fn across(@builtin(global_invocation_id) id: vec3u) {
    smooth_along(vec2i(id.xy), vec2i(1, 0), 0, false);
}

@compute @workgroup_size(8, 8)
fn down(@builtin(global_invocation_id) id: vec3u) {
    smooth_along(vec2i(id.xy), vec2i(0, 1), 1, false);
}

@compute @workgroup_size(8, 8)
fn clean_across(@builtin(global_invocation_id) id: vec3u) {
    smooth_along(vec2i(id.xy), vec2i(1, 0), 0, true);
}

@compute @workgroup_size(8, 8)
fn clean_down(@builtin(global_invocation_id) id: vec3u) {
    smooth_along(vec2i(id.xy), vec2i(0, 1), 1, true);
}
