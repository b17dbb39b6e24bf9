// What a body is coloured by.

fn material_colour(body: Body, point: vec3f) -> vec3f {
    if body.first_colour == NONE {
        return unpack_colour(body.colour);
    }
    let at = clamp(in_frame_of(body, point) / body.cell, vec3f(0), vec3f(body.counts) - 1.001);
    var colour = vec3f(0);
    for (var n = 0u; n < 8; n++) {
        let site = vec3u(at) + ((vec3u(n) >> vec3u(0, 1, 2)) & vec3u(1));
        let shares = 1 - abs(at - vec3f(site));
        let index = site_index(body, site);
        colour += shares.x * shares.y * shares.z * unpack_colour(u32(body_values[body.first_colour + index]));
    }
    return colour;
}

// The position of the body's particle that is nearest a point of its own frame.
fn nearest_particle(body: Body, local: vec3f) -> vec3f {
    return round(local / body.cell) * body.cell;
}

// The share of its solute that the nearest particle has left.
fn residual_solute(body: Body, local: vec3f) -> f32 {
    let site = vec3u(clamp(round(local / body.cell), vec3f(0), vec3f(body.counts - 1)));
    return body_values[body.first_value + site_index(body, site)];
}

// The mean of the elements in the eight blocks round a point, each as far as it faces the same way.
fn transfer_coefficient(body: Body, local: vec3f, normal: vec3f) -> f32 {
    let at = (local - body.first_block) / body.block;
    var sum = vec2f(0, 1e-12);
    for (var n = 0u; n < 24; n++) {
        let axis = n % 3;
        let block = floor(at) + vec3f((vec3u(n / 3) >> vec3u(0, 1, 2)) & vec3u(1));
        let held = vec3u(clamp(block, vec3f(0), vec3f(body.blocks - 1)));
        let index = held.x + body.blocks.x * (held.y + body.blocks.y * held.z);
        let value = body_values[body.first_value + 6 * index + 2 * axis + u32(normal[axis] < 0)];
        let shares = 1.001 - abs(at - block);
        sum += select(0, shares.x * shares.y * shares.z * normal[axis] * normal[axis], value >= 0) * vec2f(value, 1);
    }
    return sum.x / sum.y;
}

fn is_painted(body: Body) -> bool {
    return view.coloured_by >= BY_TRANSFER && body.is_soluble != 0;
}

// The particle style gives each of the body's particles one colour.
fn paint(body: Body, point: vec3f, normal: vec3f) -> vec3f {
    let local = in_frame_of(body, point);
    if view.coloured_by != BY_TRANSFER {
        return colour_of(100 * residual_solute(body, local));
    }
    let at = select(local, nearest_particle(body, local), view.style == PARTICLE_STYLE);
    return colour_of(1e6 * transfer_coefficient(body, at, unrotate(body.orientation, normal)));
}
