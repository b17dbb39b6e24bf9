// Traces each pixel's ray through everything but the spray. That is the refraction map.

// The share of the light at the vessel's base that is the table's, as if the two were wet.
const BASE_CONTACT = 0.45;
// The background is graded, as a schlieren photograph's is. A ray that solute turns by this angle
// sees it brighter or darker by half of the contrast.
const SCHLIEREN_ANGLE = 0.016;
const SCHLIEREN_CONTRAST = 0.62;
// A ray that is reflected this often in a row within glass is trapped in a wall. What it would show
// changes from pixel to pixel, so it shows the green of a pane's edge.
const MAX_TRAPPED = 2u;
const EDGE_GREEN = vec3f(0.085, 0.135, 0.125);

struct Seen {
    light: vec3f,
    // The depth of the first liquid or solid.
    depth: f32,
    entry: Surface,
    sighting: Sighting,
}

fn schlieren(deflection: vec3f) -> f32 {
    let turn = dot(deflection, 0.8 * view.right + 0.6 * view.up) / SCHLIEREN_ANGLE;
    return 1 + SCHLIEREN_CONTRAST * turn / (1 + turn * turn);
}

// Follows the refracted path to its end, and then the first reflection from the liquid's surface.
// Any other reflection shows the surroundings alone.
fn see(start: Ray) -> Seen {
    var seen = Seen(vec3f(0), FAR, Surface(vec3f(0), FAR), Sighting(vec3f(0), NONE));
    var path = path_from(start, open_medium_at(start.origin));
    var mirrored = path;
    mirrored.through = vec3f(0);
    var is_mirrored = false;
    var events = 0u;
    var trapped = 0u;
    var deflection = vec3f(0);
    for (var n = 0u; n < 2 * view.max_events; n++) {
        let hit = advance(&path);
        let point = along(path.ray, min(hit.distance, 1e12));
        let normal = normal_at(path.ray, hit);
        deflection += path.deflection;
        seen.light += path.glow * ambience();
        // The strokes have drawn the lightning that is in plain sight.
        if seen.depth < FAR {
            seen.light += path.through * lightning_along(path.ray, hit.distance);
        }
        if !is_mirrored && seen.sighting.body >= SIGHTED_LIQUID && hit.what == BODY {
            seen.sighting = Sighting(point, bodies[hit.body].index);
        } else if !is_mirrored && seen.sighting.body == NONE && path.medium == IN_LIQUID {
            seen.sighting = Sighting(along(path.ray, hit.distance / 2), SIGHTED_LIQUID);
        }

        let opacity = max(opacity_at(path, hit, point), BASE_CONTACT * f32(is_base(point, hit)));
        if opacity > 0 {
            let grading = select(1, schlieren(deflection), hit.what <= FLOOR);
            seen.light += path.through * opacity * grading * shade(path.ray, hit, normal);
            path.through *= 1 - opacity;
        }
        let was_in_glass = path.medium == IN_GLASS;
        let was_dry = path.medium != IN_LIQUID;
        if !is_spent(path) {
            let reflected = bend(&path, hit, normal);
            if hit.what == LIQUID_FACE && was_dry && seen.depth == FAR {
                mirrored = reflected;
            } else {
                seen.light += reflected.through * surroundings(point, reflected.ray.direction, 0);
            }
        } else if hit.what == LIQUID_FACE && seen.depth == FAR {
            seen.sighting = Sighting(point, SIGHTED_LIQUID);
        }
        if seen.depth == FAR && hit.what != SKY && (opacity > 0 || path.medium == IN_LIQUID) {
            seen.depth = dot(point - view.eye, view.forward);
            if was_dry && path.medium == IN_LIQUID {
                seen.entry = Surface(facing(select(-normal, normal, hit.what == LIQUID_FACE), start.direction), seen.depth);
            }
        }

        events++;
        trapped = select(0, trapped + 1, was_in_glass && path.medium == IN_GLASS);
        let is_over = events == view.max_events || trapped == MAX_TRAPPED;
        if is_over {
            seen.light += path.through * EDGE_GREEN * ambience();
        }
        if is_over || is_spent(path) {
            if is_mirrored || is_spent(mirrored) {
                break;
            }
            path = mirrored;
            is_mirrored = true;
            events = 0;
            deflection = vec3f(0);
        }
    }
    return seen;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !is_on_screen(pixel) {
        return;
    }
    let index = index_of(pixel);
    has_bath = view.bath_high.z > view.bath_low.z;
    let seen = see(pixel_ray(pixel));
    backdrop[index] = vec4f(seen.light, seen.depth);
    bulk[index] = seen.entry;
    sightings[index] = seen.sighting;

    // The splats' raw depths, ready to be smoothed.
    let front = bitcast<f32>(atomicLoad(&splats[index].front));
    let back = bitcast<f32>(atomicLoad(&splats[index_of(pixel & vec2i(~1))].back));
    depths[index] = vec2f(front, max(back, front));
}
