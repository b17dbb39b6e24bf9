// What a clear medium does to a ray.

const WATER_INDEX = 1.333;

// The share of unpolarised light that is reflected. `ratio` is the near index over the far one.
fn fresnel(cosine: f32, ratio: f32) -> f32 {
    let c = clamp(cosine, 1e-4, 1);
    let sine_squared = ratio * ratio * (1 - c * c);
    if sine_squared >= 1 {
        return 1;
    }
    let t = sqrt(1 - sine_squared);
    let amplitudes = vec2f(ratio * c - t, ratio * t - c) / vec2f(ratio * c + t, ratio * t + c);
    return dot(amplitudes, amplitudes) / 2;
}

// Beer-Lambert, by channel.
fn transmittance(path: f32, solute: vec3f) -> vec3f {
    return exp(-view.water_absorption * path - view.solute_absorption * solute);
}

// A normal that a ray comes at from the front, however rough the estimate of it was.
fn facing(normal: vec3f, direction: vec3f) -> vec3f {
    return normalize(normal - direction * max(dot(normal, direction) + 0.02, 0));
}
