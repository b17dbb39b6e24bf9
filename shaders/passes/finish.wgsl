// From linear light to the picture: tone mapping, and the smoothing of jagged edges.

// Colours below the knee are kept. Above it they roll off to white.
fn tone_map(light: vec3f) -> vec3f {
    let knee = 0.7;
    let peak = max(light.r, max(light.g, light.b));
    if peak <= knee {
        return light;
    }
    let mapped = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    return mix(light * mapped / peak, vec3f(mapped), 1 - 1 / (0.25 * (peak - mapped) + 1));
}

fn encode_srgb(colour: vec3f) -> vec3f {
    return select(1.055 * pow(colour, vec3f(1 / 2.4)) - 0.055, 12.92 * colour, colour < vec3f(0.0031308));
}

fn shown_at(pixel: vec2i) -> vec3f {
    let value = radiance[index_of(clamp(pixel, vec2i(0), vec2i(i32(view.width), i32(view.height)) - 1))].rgb;
    switch view.shown {
        case SHOW_PICTURE, SHOW_REFRACTION_MAP: { return encode_srgb(tone_map(value)); }
        case SHOW_THICKNESS: { return value / (2 * view.size); }
        case SHOW_NORMALS: { return value / 2 + 0.5; }
        case SHOW_SHADOWS: { return value; }
        default: { return saturate(0.5 - (value - dot(view.centre - view.eye, view.forward)) / (2 * view.size)); }
    }
}

// Blurs along an edge, as Lottes's FXAA does, where one sample a pixel has left steps in it.
fn antialias(pixel: vec2i) -> vec3f {
    let centre = shown_at(pixel);
    let luma = vec3f(0.3, 0.6, 0.1);
    let corners = vec4f(dot(shown_at(pixel + vec2i(-1, -1)), luma), dot(shown_at(pixel + vec2i(1, -1)), luma),
        dot(shown_at(pixel + vec2i(-1, 1)), luma), dot(shown_at(pixel + vec2i(1, 1)), luma));
    let gradient = vec2f(dot(corners, vec4f(-1, 1, -1, 1)), dot(corners, vec4f(-1, -1, 1, 1)));
    if view.sample > 0 || length(gradient) < 0.06 {
        return centre;
    }
    let edge = vec2f(-gradient.y, gradient.x) / max(abs(gradient.x), abs(gradient.y));
    var sum = centre;
    for (var n = 0; n < 4; n++) {
        let offset = edge * array(1.0, -1.0, 2.0, -2.0)[n];
        let t = fract(offset);
        let low = pixel + vec2i(floor(offset));
        sum += mix(shown_at(low), shown_at(low + vec2i(t > vec2f(0))), max(t.x, t.y)) * select(0.5, 0.8, n < 2);
    }
    return sum / 3.6;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let colour = antialias(pixel);
    // A little noise hides the bands in smooth gradients.
    let dither = fract(52.9829 * fract(dot(vec2f(pixel), vec2f(0.06711, 0.00584)))) - 0.5;
    picture[index_of(pixel)] = pack4x8unorm(vec4f(colour + dither / 255, 1));
}
