// Reading the volume that the liquid was deposited in, and tracing rays through it.

const LIQUID_LEVEL = 0.5;
// The weight (1 - r²)³ times this has an integral of one.
const DEPOSIT_PEAK = 315 / (64 * PI);

fn volume_at(point: vec3f) -> vec4f {
    return textureSampleLevel(volume, volume_sampler, (point - view.low) / (vec3f(view.voxels) * view.voxel), 0);
}

// The width of the smallest thing that the volume can show.
fn grain() -> f32 {
    return max(view.spacing, view.voxel);
}

// A particle's volume is spread this far, in voxels.
fn deposit_radius() -> f32 {
    return max(1.8 * view.spacing / view.voxel, 1.3);
}

// The liquid's outward normal, from the corners of a cube.
fn rough_normal(point: vec3f) -> vec3f {
    var sum = vec3f(0, 0, 1e-4);
    for (var n = 0u; n < 8; n++) {
        let corner = vec3f(vec3u(n, n >> 1, n >> 2) & vec3u(1)) * 2 - 1;
        sum -= corner * volume_at(point + corner * grain()).x;
    }
    return normalize(sum);
}

// The liquid's outward normal, from a ring of samples that evens out single particles.
fn liquid_normal(point: vec3f) -> vec3f {
    let rough = rough_normal(point);
    let across = normalize(cross(rough, select(vec3f(0, 0, 1), vec3f(1, 0, 0), abs(rough.z) > 0.7)));
    let rise = volume_at(point - rough * grain() / 2).x - volume_at(point + rough * grain() / 2).x;
    var slope = vec3f(0);
    for (var n = 0.0; n < 12; n += 1) {
        let outward = across * cos(n * PI / 6) + cross(rough, across) * sin(n * PI / 6);
        slope += outward * volume_at(point + outward * 2.2 * grain()).x / (6 * 2.2);
    }
    return normalize(rough * max(rise, 0.1) - slope);
}

struct Crossing {
    // Where the ray changes between liquid and air, or FAR.
    distance: f32,
    // The integral of the concentration over the tint's, up to there or the limit.
    solute: vec3f,
}

fn cross_liquid(ray: Ray, limit: f32, inside: bool) -> Crossing {
    let steps = clamp(ceil(limit / grain()), 1, 160);
    let step = limit / steps;
    let side = select(-1.0, 1.0, inside);
    var solute = vec3f(0);
    var before = 1e-3;
    for (var n = 0.0; n < steps; n += 1) {
        let sample = volume_at(along(ray, (n + 0.5) * step));
        let margin = side * (sample.x - LIQUID_LEVEL);
        // A ray starts at a surface, which may not be just where the volume has it.
        if margin < 0 && (n + 0.5) * step > grain() * select(0.0, 1.5, inside && before <= 1e-3) {
            return Crossing(max(n - 0.5 + before / (before - margin), 0) * step, solute);
        }
        solute += sample.yzw * step;
        before = max(margin, 1e-3);
    }
    return Crossing(FAR, solute);
}
