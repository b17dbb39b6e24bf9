// Soft shadows. Those of the key light and of obstacles come from the fields. Those that bodies cast under
// the whole sky come from spherical-harmonic exponentiation (Ren et al. 2006): each of the spheres
// that stand for the bodies adds the logarithm of its visibility, and the sum is exponentiated once.
//
// src/render/harmonics.rs makes the tables, and writes `sh_product`. A function is 16 coefficients
// in a mat4x4f.

const ROOT_FOUR_PI = 3.5449077;

// A function that is symmetric about an axis, from its four bands' coefficients times √(4π/(2l + 1)).
fn sh_zonal(axis: vec3f, bands: vec4f) -> mat4x4f {
    let x = axis.x;
    let y = axis.y;
    let z = axis.z;
    let five = 5 * z * z;
    return mat4x4f(
        vec4f(0.282095, 0.488603 * vec3f(y, z, x)) * bands.xyyy,
        vec4f(1.092548 * x * y, 1.092548 * y * z, 0.315392 * (3 * z * z - 1), 1.092548 * x * z) * bands.z,
        vec4f(0.546274 * (x * x - y * y), 0.590044 * y * (3 * x * x - y * y), 2.890611 * x * y * z, 0.457046 * y * (five - 1)) * bands.zwww,
        vec4f(0.373176 * z * (five - 3), 0.457046 * x * (five - 1), 1.445306 * z * (x * x - y * y), 0.590044 * x * (x * x - 3 * y * y)) * bands.w,
    );
}

fn sh_dot(a: mat4x4f, b: mat4x4f) -> f32 {
    return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) + dot(a[3], b[3]);
}

// `at` is from 0 to 1.
fn shadow_table(table: u32, at: f32) -> vec4f {
    let place = saturate(at) * f32(SHADOW_TABLE - 1);
    let low = min(u32(place), SHADOW_TABLE - 2);
    return mix(shadow_tables[table * SHADOW_TABLE + low], shadow_tables[table * SHADOW_TABLE + low + 1], place - f32(low));
}

// The constant part is taken out and exponentiated exactly. The rest is halved until the best
// linear fit a + b·f serves, and the result squared as many times.
fn sh_exp(logarithm: mat4x4f) -> mat4x4f {
    var varying_part = logarithm;
    varying_part[0].x = 0;
    let size = sqrt(sh_dot(varying_part, varying_part));
    let halvings = clamp(ceil(log2(max(size, 1e-6) / LINEAR_EXP_LIMIT)), 0, 10);
    let scale = exp2(-halvings);
    let fit = shadow_table(1, size * scale / LINEAR_EXP_LIMIT);
    var result = varying_part * (fit.y * scale);
    result[0].x = fit.x * ROOT_FOUR_PI;
    result *= exp(logarithm[0].x / ROOT_FOUR_PI * scale);
    for (var n = 0.0; n < halvings; n += 1) {
        result = sh_product(result, result);
    }
    return result;
}

// A sphere as a point on a surface should see it: only what is above the surface blocks light.
fn blocker_above(sphere: vec4f, point: vec3f, normal: vec3f) -> vec4f {
    var centre = sphere.xyz - point;
    var radius = sphere.w;
    let height = dot(centre, normal);
    if height <= -radius || (height <= 0 && length(centre) < radius) {
        return vec4f(normal, 0);
    }
    if length(centre) < radius {
        return vec4f(centre, height);
    }
    if height < radius {
        let foot = centre - normal * height;
        let rim = sqrt(radius * radius - height * height);
        radius = (radius + height) / 2;
        centre = foot + normal * radius;
        if height <= 0 {
            radius *= saturate((length(foot) - rim) / max(rim, 1e-12));
        }
    }
    return vec4f(centre, radius);
}

// The share of the sky's light on a surface that gets past the bodies. The sky is brightest overhead.
// The spheres of the body `own` are left out, as they stand proud of its surface.
fn sky_visibility(point: vec3f, normal: vec3f, own: u32) -> f32 {
    if view.blocker_count == 0 {
        return 1;
    }
    var logarithm = mat4x4f();
    for (var n = 0u; n < view.blocker_count; n++) {
        let sphere = blocker_above(blockers[n].sphere, point, normal);
        let distance = max(length(sphere.xyz), 1e-12);
        if sphere.w > 0.02 * distance && blockers[n].owner != own && beyond_cut(blockers[n].sphere.xyz) < 0 {
            logarithm += sh_zonal(sphere.xyz / distance, shadow_table(0, asin(saturate(sphere.w / distance)) / (PI / 2)));
        }
    }
    let cosine = sh_zonal(normal, vec4f(PI, 2 * PI / 3, PI / 4, 0));
    let lit = sh_product(cosine, sh_zonal(vec3f(0, 0, 1), vec4f(4 * PI, 4 * PI / 3 * SKY_GRADIENT, 0, 0)));
    return saturate(sh_dot(sh_exp(logarithm), lit) / (ROOT_FOUR_PI * lit[0].x));
}

// How open a surface is, from how much nearer the obstacles are than a flat surface would be.
fn obstacle_occlusion(point: vec3f, normal: vec3f) -> f32 {
    var open = 1.0;
    for (var n = 1.0; n <= 4 && HAS_OPAQUE_WALLS; n += 1) {
        let height = view.size * 0.012 * n * n;
        open *= 1 - 0.25 * saturate(1 - distance_to(OPAQUE_FIELD, point + normal * height) / height);
    }
    return open;
}

// A ray that passes close to something is in its penumbra.
fn key_visibility(point: vec3f) -> f32 {
    let ray = Ray(point, view.key);
    var light = 1.0;
    let span = scene_span(ray);
    var t = max(span.x, 0.01 * view.size);
    for (var n = 0; n < 64 && t < span.y && light > 0 && HAS_OPAQUE_WALLS; n++) {
        let free = distance_to(OPAQUE_FIELD, along(ray, t));
        light = min(light, 0.5 + free / (0.25 * t));
        t += max(free, 0.01 * view.size);
    }
    return smoothstep(0, 1, light) * smoothstep(0, 1, trace_bodies(ray, FAR, true).clearance);
}
