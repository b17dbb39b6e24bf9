// A ray's path through air, glass, liquid and clear bodies. The eye's rays and the key light's both
// follow one: `advance` takes it to what it meets next, and `bend` takes it through that.

const IN_AIR = 0u;
const IN_GLASS = 1u;
const IN_LIQUID = 2u;
const IN_BATH = 3u;
const IN_BODY = 4u;

// Soda-lime glass is a little green. This is its optical depth through the vessel's wall.
const GLASS_DEPTH = vec3f(0.016, 0.008, 0.01);
// Solute bends a ray by no more than this angle, as the ray then leaves the layer that bends it.
const MAX_DEFLECTION = 0.2;

// The key light's rays leave the bath out, as its shadow is wider than the light map.
var<private> has_bath = false;

struct Path {
    ray: Ray,
    medium: u32,
    // The body that it is in, if it is in one.
    body: u32,
    index: f32,
    // The share of the light that gets along it.
    through: vec3f,
    // By the solute on its last leg, in radians.
    deflection: vec3f,
    // What a tinted solute has scattered into that leg. Without it, a tint would be lost against the dark wall.
    glow: vec3f,
}

fn is_in_bath(point: vec3f) -> bool {
    return has_bath && all(point > view.bath_low) && all(point < view.bath_high);
}

// At a point that is in no solid.
fn open_medium_at(point: vec3f) -> u32 {
    if wall_0(point) < 0 {
        return select(IN_AIR, IN_BATH, is_in_bath(point));
    }
    let is_wet = view.has_liquid != 0 && max(above_rim(point), beyond_cut(point)) < 0 && liquid_share(point) > LIQUID_LEVEL;
    return select(IN_AIR, IN_LIQUID, is_wet);
}

fn index_in(medium: u32) -> f32 {
    return select(WATER_INDEX, 1.0, medium == IN_AIR);
}

fn path_from(ray: Ray, medium: u32) -> Path {
    return Path(ray, medium, NONE, index_in(medium), vec3f(1), vec3f(0), vec3f(0));
}

// The bath has no face inside the vessel.
fn trace_bath(ray: Ray, medium: u32) -> f32 {
    let span = box_span(ray, view.bath_low, view.bath_high);
    if medium == IN_BATH {
        return max(span.y, 0);
    }
    let is_met = medium == IN_AIR && span.x > 0 && span.x < span.y && wall_0(along(ray, span.x)) < 0;
    return select(FAR, span.x, is_met);
}

// Finds what the path meets next, and absorbs its light on the way there.
fn advance(path: ptr<function, Path>) -> Hit {
    let ray = (*path).ray;
    let medium = (*path).medium;
    (*path).deflection = vec3f(0);
    (*path).glow = vec3f(0);
    if medium == IN_BODY {
        let body = bodies[(*path).body];
        let distance = min(leave_body(body, ray), max(uncut_span(ray).y, 0));
        // It has about its own colour through its thickest part.
        let colour = max(unpack_colour(body.colour), vec3f(1e-3));
        (*path).through *= pow(colour / max(colour.r, max(colour.g, colour.b)), vec3f(0.85 * distance / max(body.thickness, body.min_cell)));
        return Hit(distance, BODY, (*path).body);
    }
    let to_glass = trace_field(GLASS_FIELD, select(1.0, -1.0, medium == IN_GLASS), ray, scene_span(ray), 0.15 * view.glass_thickness);
    var hit = nearer(Hit(FAR, SKY, NONE), Hit(to_glass, GLASS_FACE, NONE));
    if medium == IN_GLASS && hit.what == GLASS_FACE {
        (*path).through *= exp(-GLASS_DEPTH * ((*path).index - 1) * 2 * to_glass / view.glass_thickness);
        return nearer(hit, trace_floor(ray));
    }
    if has_bath {
        hit = nearer(hit, Hit(trace_bath(ray, medium), BATH_FACE, NONE));
    }
    hit = trace_scenery(ray, hit);
    if medium == IN_BATH {
        (*path).through *= transmittance(min(hit.distance, 2 * view.size), vec3f(0));
    }
    if view.has_liquid == 0 || medium == IN_BATH {
        return hit;
    }
    let crossing = cross_liquid(ray, hit.distance, medium == IN_LIQUID);
    hit = nearer(hit, Hit(crossing.distance, LIQUID_FACE, NONE));
    if medium == IN_LIQUID {
        let depth = view.solute_absorption * crossing.solute;
        let deepest = max(max(depth.r, depth.g), max(depth.b, 1e-6));
        (*path).glow = (*path).through * view.solute_glow * (1 - exp(-deepest)) * exp(-2.5 * depth / deepest);
        (*path).through *= transmittance(min(hit.distance, 2 * view.size), crossing.solute);
        // The ray is traced straight, and turned towards the richer liquid at the leg's end.
        let turn = (crossing.gradient - ray.direction * dot(crossing.gradient, ray.direction)) * view.index_gain / WATER_INDEX;
        (*path).deflection = turn / (1 + length(turn) / MAX_DEFLECTION);
    }
    return hit;
}

// The vessel's base lies on the table.
fn is_base(point: vec3f, hit: Hit) -> bool {
    return hit.what == GLASS_FACE && point.z < view.floor_low.z + 0.1 * view.glass_thickness;
}

// The share of the path's light that stops at what it has met.
fn opacity_at(path: Path, hit: Hit, point: vec3f) -> f32 {
    switch hit.what {
        case GLASS_FACE, BATH_FACE: { return 0; }
        case LIQUID_FACE: { return f32(view.style == SLICE_STYLE && path.medium == IN_AIR && beyond_cut(point) > -0.1 * tolerance()); }
        case BODY: { return select(opacity_of(bodies[hit.body], Ray(point, path.ray.direction)), 0, path.medium == IN_BODY); }
        default: { return 1; }
    }
}

// Takes the path through a face by Snell's law, or back from it if it is totally reflected. Returns
// the path of what Fresnel's law reflects besides.
fn bend(path: ptr<function, Path>, hit: Hit, outward: vec3f) -> Path {
    let near = *path;
    let point = along(near.ray, hit.distance);
    let direction = normalize(near.ray.direction + near.deflection);
    let is_leaving = near.medium == IN_GLASS || near.medium == IN_BODY
        || (near.medium == IN_LIQUID && hit.what == LIQUID_FACE) || (near.medium == IN_BATH && hit.what == BATH_FACE);
    let towards = select(outward, -outward, is_leaving);
    var normal = facing(towards, direction);
    var clearance = 0.02 * view.glass_thickness;
    if hit.what == LIQUID_FACE {
        clearance = 0.05 * view.voxel;
        normal = rippled(normal, point, direction);
    } else if hit.what == BODY {
        clearance = 0.1 * bodies[hit.body].min_cell;
    }
    let beyond = point - towards * clearance;

    var far = near;
    if !is_leaving && (hit.what == GLASS_FACE || hit.what == BODY) {
        far.medium = select(IN_GLASS, IN_BODY, hit.what == BODY);
        far.body = hit.body;
        far.index = select(GLASS_INDEX, view.vessel_index, hit.what == GLASS_FACE && clear_distance(beyond) > clearance);
    } else {
        far.medium = open_medium_at(beyond);
        if hit.what == LIQUID_FACE {
            far.medium = select(IN_LIQUID, IN_AIR, is_leaving);
        }
        far.index = index_in(far.medium);
    }
    let share = fresnel(-dot(normal, direction), near.index / far.index);
    var reflected = near;
    reflected.ray = Ray(point + towards * clearance, reflect(direction, normal));
    if share >= 1 {
        *path = reflected;
        reflected.through = vec3f(0);
        return reflected;
    }
    far.ray = Ray(beyond, normalize(refract(direction, normal, near.index / far.index)));
    far.through *= 1 - share;
    reflected.through *= share;
    *path = far;
    return reflected;
}

fn is_spent(path: Path) -> bool {
    return all(path.through < vec3f(0.004));
}
