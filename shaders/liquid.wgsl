// The bulk of the liquid: reading its volume, and tracing rays through it.
//
// The volume has the liquid's share of the open space at two scales: fine, F, and smoothed over
// about 2.4 voxels, C. The surface is where
//
//     φ = C + sign(F - C)·max(|F - C| - DISORDER, 0)
//
// is a half. So the particles' disorder leaves no mark on it, while a jet or a crater keeps its shape.

const LIQUID_LEVEL = 0.5;
const DISORDER = 0.15;
// Outside these values of C, no surface is near.
const DRY = 0.02;
const DROWNED = 0.93;
// A particle that is outside the surface, and where C is under this, is spray.
const SPRAY = 0.25;
// The meniscus's slope at a wall. It falls off exponentially, as a real one does.
const MENISCUS_SLOPE = 0.7;

fn in_volume(point: vec3f) -> vec3f {
    return (point - view.low) / (vec3f(view.voxels) * view.voxel);
}

fn liquid_at(point: vec3f) -> vec4f {
    return textureSampleLevel(liquid_volume, volume_sampler, in_volume(point), 0);
}

fn solute_at(point: vec3f) -> vec4f {
    return textureSampleLevel(solute_volume, volume_sampler, in_volume(point), 0);
}

fn level_at(point: vec3f) -> vec4f {
    return textureSampleLevel(level_volume, volume_sampler, in_volume(point), 0);
}

// How far the meniscus lifts the surface at this many voxels from a wall.
fn meniscus_lift(gap: f32) -> f32 {
    return view.meniscus * exp(-max(gap, 0) * view.voxel * MENISCUS_SLOPE / view.meniscus);
}

// Where a point would be if there were no meniscus. `level` is that at the point.
fn without_meniscus(point: vec3f, level: vec4f, gap: f32) -> vec3f {
    return point + level.xyz / max(length(level.xyz), 0.03) * meniscus_lift(gap);
}

// φ.
fn liquid_share(point: vec3f) -> f32 {
    let level = level_at(point);
    if level.w < DRY || level.w > DROWNED {
        return level.w;
    }
    let gap = solute_at(point).w;
    let lowered = without_meniscus(point, level, gap);
    let smoothed = level_at(lowered).w;
    let detail = liquid_at(lowered).x - smoothed;
    // Particles lie in layers along a wall.
    let disorder = DISORDER * (2 - smoothstep(0.5, 3, gap));
    return smoothed + sign(detail) * max(abs(detail) - disorder, 0);
}

fn is_spray(point: vec3f) -> bool {
    return level_at(point).w < SPRAY && liquid_share(point) < LIQUID_LEVEL;
}

// Outward, at a point of the surface.
fn liquid_normal(point: vec3f) -> vec3f {
    let gap = solute_at(point).w;
    let lowered = without_meniscus(point, level_at(point), gap);
    let level = level_at(lowered);
    var fine = vec3f(0);
    // A mirror shows every tilt, so the slope is smoothed further than the level.
    var broad = vec3f(0);
    var from_wall = vec3f(0);
    for (var n = 0u; n < 4; n++) {
        let offset = tetrahedron(n) * 0.7 * view.voxel;
        fine += tetrahedron(n) / 2.8 * liquid_at(lowered + offset).x;
        broad += level_at(lowered + 2.6 * offset).xyz / 4;
        from_wall += tetrahedron(n) / 2.8 * solute_at(point + offset).w;
    }
    let sharpness = smoothstep(0.04, 0.25, abs(level.w - LIQUID_LEVEL));
    let normal = normalize(vec3f(0, 0, 1e-6) - mix(broad, fine, 0.6 * sharpness));
    let slope = MENISCUS_SLOPE * meniscus_lift(gap) / view.meniscus;
    return normalize(normal + (from_wall - normal * dot(from_wall, normal)) * slope);
}

// The liquid is below the vessel's rim, and the cut-away leaves a part of it.
fn liquid_span(ray: Ray) -> vec2f {
    let below_rim = span_behind(view.rim_normal, above_rim(ray.origin), ray.direction);
    return overlap(overlap(uncut_span(ray), below_rim), scene_span(ray));
}

// Outward, where a ray has met the liquid's surface, the cut or the plane of the rim.
fn boundary_normal(point: vec3f) -> vec3f {
    if max(beyond_cut(point), above_rim(point)) > -0.1 * tolerance() {
        return select(view.rim_normal, view.cut_normal, beyond_cut(point) > above_rim(point));
    }
    return liquid_normal(point);
}

struct Crossing {
    // Where the ray changes between liquid and air, or FAR.
    distance: f32,
    // Up to there or the limit: the integral of the solute, and of its gradient.
    solute: vec3f,
    gradient: vec3f,
}

// `limit` is no further than the first glass.
fn cross_liquid(ray: Ray, limit: f32, inside: bool) -> Crossing {
    var crossing = Crossing(FAR, vec3f(0), vec3f(0));
    let span = liquid_span(ray);
    let end = min(span.y, limit);
    if !inside && (span.x >= end || wall_0(along(ray, (span.x + end) / 2)) < 0) {
        return crossing;
    }
    let side = select(-1.0, 1.0, inside);
    // The last place on the ray's own side and the first beyond, each with its margin over the level.
    var before = vec2f(span.x, 1e-3);
    var beyond = vec2f(FAR, 0);
    var t = span.x + select(0, min(0.5 * view.voxel, (end - span.x) / 2), inside || span.x == 0);
    var refinements = 0;
    // A still's samples read the solute a little aside, which hides its voxels.
    let blur = (chances(vec3u(view.sample, 5, 6)) - 0.5) * view.voxel * select(0, 1.5, view.sample > 0);
    for (var n = 0; n < 400 && refinements < 4; n++) {
        let point = along(ray, t);
        let margin = side * (liquid_share(point) - LIQUID_LEVEL);
        if margin >= 0 && inside {
            let middle = along(ray, (before.x + t) / 2) + blur;
            crossing.solute += solute_at(middle).xyz * (t - before.x);
            crossing.gradient += liquid_at(middle).yzw * (t - before.x) / view.voxel;
        }
        if margin < 0 {
            beyond = vec2f(t, margin);
        } else {
            before = vec2f(t, max(margin, 1e-6));
        }
        if beyond.x < FAR {
            crossing.distance = mix(before.x, beyond.x, before.y / (before.y - beyond.y));
            t = mix(crossing.distance, (before.x + beyond.x) / 2, 0.3);
            refinements++;
        } else if t >= end {
            break;
        } else {
            t = min(t + view.voxel * select(1.0, select(3.5, 2.0, inside), margin > 0.44) * max(f32(n) / 150, 1), end);
        }
    }
    if inside && crossing.distance == FAR && span.y < limit {
        crossing.distance = max(span.y, 0);
    }
    return crossing;
}
