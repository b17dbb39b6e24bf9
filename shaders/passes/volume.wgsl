// Turns the deposits into the volume that rays are traced through.
//
// The liquid's share is taken of the room that walls and bodies leave, so it stays near one right
// up to them, and its surface meets them cleanly.

fn deposit_at(index: u32) -> vec4f {
    let word = atomicLoad(&deposits[view.deposit_words * index]);
    // One substance is the same in each channel.
    var others = (word >> 16) * 0x10001;
    if view.is_tinted_by_sprite != 0 {
        others = atomicLoad(&deposits[view.deposit_words * index + 1]);
    }
    return vec4f(vec4u(word & 0xffff, word >> 16, others & 0xffff, others >> 16)) / DEPOSIT_STEPS;
}

fn voxel_of(index: u32) -> vec3u {
    return vec3u(index % view.voxels.x, index / view.voxels.x % view.voxels.y, index / (view.voxels.x * view.voxels.y));
}

// A surface takes up room over this many grains to each side, much as a particle's deposit does.
const BLUR = 1.15;

// The share of the room about a point that lies behind a flat surface at this distance.
fn share_behind(distance: f32) -> f32 {
    return 1 - smoothstep(-BLUR, BLUR, distance / grain());
}

// A body is taken for a slab of its own thickness, and for less of one if it is narrower than the blur.
fn share_of_body(body: Body, point: vec3f) -> f32 {
    let distance = body_distance(body, in_frame_of(body, point));
    // The blur's integral over its peak.
    let width = 4.0 / 3 * BLUR * grain();
    return (share_behind(distance) - share_behind(distance + body.thickness)) * min(body.breadth_squared / (width * width), 1);
}

// Bodies that together are smaller than a grain are spread as one particle, however many they are.
fn share_of_bodies(point: vec3f) -> f32 {
    let radius = deposit_radius() * view.voxel;
    var share = 0.0;
    var walk = start_walk();
    while walk.node != 0 {
        let node = body_tree[walk.node];
        let is_near = distance(point, clamp(point, node.low, node.high)) < radius;
        if is_near && all(node.high - node.low < vec3f(grain())) {
            let offset = (point - (node.low + node.high) / 2) / radius;
            let rest = saturate(1 - dot(offset, offset));
            share += DEPOSIT_PEAK * node.volume / (radius * radius * radius) * rest * rest * rest;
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
    let voxel = voxel_of(index);
    if voxel.z >= view.voxels.z {
        return;
    }
    let point = view.low + (vec3f(voxel) + 0.5) * view.voxel;
    let room = (1 - share_behind(wall_0(point))) * (1 - share_behind(obstacle_distance(point)));
    occupancy[index] = vec2f(deposit_at(index).x, max(room - share_of_bodies(point), 0));
}

@compute @workgroup_size(256)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    let index = list_index(id);
    let voxel = voxel_of(index);
    if voxel.z >= view.voxels.z {
        return;
    }
    let stride = i32(round(1.2 * grain() / view.voxel));
    var sum = vec2f(0, 1e-3);
    for (var n = 0; n < 27; n++) {
        let step = vec3i(n % 3, n / 3 % 3, n / 9) - 1;
        let other = vec3u(vec3i(voxel) + step * stride);
        if all(other < view.voxels) {
            sum += occupancy[voxel_index(other)] * pow(0.7, f32(dot(step, step)));
        }
    }
    let liquid = deposit_at(index);
    let share = min(sum.x / sum.y, 1.2);
    textureStore(volume_target, voxel, vec4f(share, liquid.yzw / max(liquid.x, 0.02)));
}
