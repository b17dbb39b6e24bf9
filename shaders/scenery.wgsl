// The things that stop a ray: the table, the obstacles, the bodies and the grains.

const SKY = 0u;
const FLOOR = 1u;
const OBSTACLE = 2u;
const BODY = 3u;
const GRAIN = 4u;
// These three only bend a ray.
const GLASS_FACE = 5u;
const LIQUID_FACE = 6u;
const BATH_FACE = 7u;

struct Hit {
    distance: f32,
    what: u32,
    // Which, if it is a body; or a grain's colour.
    body: u32,
}

fn nearer(a: Hit, b: Hit) -> Hit {
    if b.distance < a.distance {
        return b;
    }
    return a;
}

fn trace_floor(ray: Ray) -> Hit {
    let is_met = ray.direction.z < -1e-6 && ray.origin.z > view.floor_low.z - view.spacing;
    return Hit(select(FAR, max((view.floor_low.z - ray.origin.z) / ray.direction.z, 0), is_met), FLOOR, NONE);
}

// `limit` is what the ray meets if it meets none of these.
fn trace_scenery(ray: Ray, limit: Hit) -> Hit {
    var hit = nearer(limit, trace_floor(ray));
    if HAS_OPAQUE_WALLS {
        let span = overlap(box_span(ray, view.obstacles_low, view.obstacles_high), vec2f(0, hit.distance));
        hit = nearer(hit, Hit(trace_field(OPAQUE_FIELD, 1, ray, span, tolerance()), OBSTACLE, NONE));
    }
    let found = trace_bodies(ray, hit.distance, false);
    hit = nearer(hit, Hit(found.distance, BODY, found.body));
    if view.grain_count > 0 {
        let grain = trace_grains(ray, hit.distance);
        hit = nearer(hit, Hit(grain.distance, GRAIN, grain.colour));
    }
    return hit;
}

// Outward.
fn normal_at(ray: Ray, hit: Hit) -> vec3f {
    let point = along(ray, hit.distance);
    switch hit.what {
        case OBSTACLE: { return field_normal(OPAQUE_FIELD, point, 0.004 * view.size); }
        case GLASS_FACE: { return field_normal(GLASS_FIELD, point, 0.06 * view.glass_thickness); }
        case LIQUID_FACE: { return boundary_normal(point); }
        case BATH_FACE: {
            let offset = point - (view.bath_low + view.bath_high) / 2;
            let beyond = abs(offset) - (view.bath_high - view.bath_low) / 2;
            // Its edges are rounded, which draws its waterline.
            return normalize(sign(offset) * max(beyond + 0.012 * view.size, vec3f(1e-9)));
        }
        case BODY: {
            // The ray was in the body when it crossed the cut, to within rounding.
            if hit.distance < 1.00001 * uncut_span(ray).x {
                return view.cut_normal;
            }
            return body_normal(bodies[hit.body], point);
        }
        default: { return vec3f(0, 0, 1); }
    }
}
