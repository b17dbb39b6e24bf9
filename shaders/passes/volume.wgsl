// Turns the deposits into the volume that liquid.wgsl traces rays through.
//
// The liquid's share is taken of the room that walls and bodies leave, so it stays near one right
// up to them, and its surface meets them cleanly.

// Where there is less room than this, the smoothed share stands in for the fine one.
const MIN_ROOM = 0.15;

fn place_in(counts: vec3u, index: u32) -> vec3u {
    return vec3u(index % counts.x, index / counts.x % counts.y, index / (counts.x * counts.y));
}

fn coarse_index(voxel: vec3u) -> u32 {
    let counts = view.voxels / 2;
    return view.voxels.x * view.voxels.y * view.voxels.z + voxel.x + counts.x * (voxel.y + counts.y * voxel.z);
}

// The share of a voxel's deposits that would come from behind a flat surface at this distance.
fn share_behind(distance: f32) -> f32 {
    return 1 - smoothstep(-1.0, 1.0, distance / view.voxel);
}

// A body is taken for a slab of its own thickness, and for less of one if it is narrower than a voxel.
fn share_of_body(body: Body, point: vec3f) -> f32 {
    let distance = body_distance(body, in_frame_of(body, point));
    // The integral of a deposit's weight over its peak.
    let width = 4.0 / 3 * view.voxel;
    return (share_behind(distance) - share_behind(distance + body.thickness)) * min(body.breadth_squared / (width * width), 1);
}

// Bodies that together are smaller than a voxel are shared out as one particle, however many they are.
fn share_of_bodies(point: vec3f) -> f32 {
    var share = 0.0;
    var walk = start_walk();
    while walk.node != 0 {
        let node = body_tree[walk.node];
        let is_near = all(abs(point - clamp(point, node.low, node.high)) < vec3f(view.voxel));
        if is_near && all(node.high - node.low < vec3f(view.voxel)) {
            let shares = saturate(1 - abs(point - (node.low + node.high) / 2) / view.voxel) / view.voxel;
            share += node.volume * shares.x * shares.y * shares.z;
        } else if is_near && node.body == NONE {
            walk = descend(walk, false);
            continue;
        } else if is_near {
            share += share_of_body(bodies[node.body], point);
        }
        walk = pass_over(walk);
    }
    return share;
}

@compute @workgroup_size(256)
fn measure_room(@builtin(global_invocation_id) id: vec3u) {
    let index = list_index(id);
    let voxel = place_in(view.voxels, index);
    if voxel.z >= view.voxels.z {
        return;
    }
    let point = view.low + (vec3f(voxel) + 0.5) * view.voxel;
    let gaps = vec2f(wall_0(point), min(opaque_distance(point), clear_distance(point)));
    let room = (1 - share_behind(gaps.x)) * (1 - share_behind(gaps.y)) - share_of_bodies(point);
    let word = atomicLoad(&deposits[view.deposit_words * index]);
    let sums = vec2f(vec2u(word & 0xffff, word >> 16)) / DEPOSIT_STEPS;
    voxels[index] = Voxel(sums.x, max(room, 0), sums.y, min(gaps.x, gaps.y) / view.voxel);
}

@compute @workgroup_size(256)
fn coarsen(@builtin(global_invocation_id) id: vec3u) {
    let coarse = place_in(view.voxels / 2, list_index(id));
    if coarse.z >= view.voxels.z / 2 {
        return;
    }
    var sum = vec2f(0);
    for (var n = 0u; n < 64; n++) {
        let step = (vec3u(n) >> vec3u(0, 2, 4)) & vec3u(3);
        let voxel = 2 * coarse + step - 1;
        let weights = (2 - abs(vec3f(step) - 1.5)) / 4;
        if all(voxel < view.voxels) {
            let other = voxels[voxel_index(voxel)];
            sum += vec2f(other.liquid, other.room) * weights.x * weights.y * weights.z;
        }
    }
    voxels[coarse_index(coarse)] = Voxel(sum.x, sum.y, 0, 0);
}

// Each of the three is a gradient and then a value.
fn quotient(above: vec4f, below: vec4f) -> vec4f {
    let value = above.w / below.w;
    return vec4f((above.xyz - value * below.xyz) / below.w, value);
}

@compute @workgroup_size(256)
fn smooth_level(@builtin(global_invocation_id) id: vec3u) {
    let coarse = place_in(view.voxels / 2, list_index(id));
    if coarse.z >= view.voxels.z / 2 {
        return;
    }
    var liquid = vec4f(0);
    var room = vec4f(0, 0, 0, 1e-4);
    for (var n = 0; n < 125; n++) {
        let step = vec3i(n % 5, n / 5 % 5, n / 25) - 2;
        let voxel = vec3u(vec3i(coarse) + step);
        let weights = select(select(vec3f(1), vec3f(4), abs(step) == vec3i(1)), vec3f(6), step == vec3i(0)) / 16;
        if all(voxel < view.voxels / 2) {
            let other = voxels[coarse_index(voxel)];
            let weight = vec4f(vec3f(step) / 2, 1) * weights.x * weights.y * weights.z;
            liquid += other.liquid * weight;
            room += other.room * weight;
        }
    }
    let level = min(quotient(liquid, room), vec4f(1.2));
    // No other thread reads this member here.
    voxels[coarse_index(coarse)].solute = level.w;
    textureStore(level_target, coarse, level);
}

fn tint_in(index: u32) -> vec3f {
    let first = view.deposit_words * index;
    let word = atomicLoad(&deposits[first + 1]);
    return vec3f(vec3u(word & 0xffff, word >> 16, atomicLoad(&deposits[first + 2]))) / DEPOSIT_STEPS;
}

@compute @workgroup_size(256)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    let voxel = place_in(view.voxels, list_index(id));
    if voxel.z >= view.voxels.z {
        return;
    }
    let level = voxels[coarse_index(voxel / 2)].solute;
    var liquid = vec4f(0, 0, 0, 1e-3);
    var solute = vec4f(0);
    var tint = vec3f(0);
    var room = 0.0;
    for (var n = 0; n < 27 && level > 0; n++) {
        let step = vec3i(n % 3, n / 3 % 3, n / 9) - 1;
        let at = vec3u(vec3i(voxel) + step);
        if all(at < view.voxels) {
            let other = voxels[voxel_index(at)];
            let weight = vec4f(2 * vec3f(step), 1) * exp2(-3 - f32(dot(step, step)));
            liquid += other.liquid * weight;
            solute += other.solute * weight;
            room += other.room * weight.w;
            if view.is_tinted_by_sprite != 0 {
                tint += tint_in(voxel_index(at)) * weight.w;
            }
        }
    }
    let lack = max(MIN_ROOM - room, 0);
    let share = min((liquid.w + lack * level) / (room + lack), 1.2);
    let mean = quotient(solute, liquid);
    textureStore(liquid_target, voxel, vec4f(share, mean.xyz * smoothstep(0.1, 0.4, liquid.w)));
    textureStore(solute_target, voxel, vec4f(select(vec3f(mean.w), tint / liquid.w, view.is_tinted_by_sprite != 0), voxels[list_index(id)].gap));
}
