// The things that stop a ray: the floor, the obstacles, the bodies and the grains. Finding them, and lighting them.

const SKY = 0u;
const FLOOR = 1u;
const OBSTACLE = 2u;
const BODY = 3u;
const GRAIN = 4u;

struct Hit {
    distance: f32,
    what: u32,
    // Which, if it is a body; or a grain's colour.
    body: u32,
}

fn trace_scenery(ray: Ray) -> Hit {
    var hit = Hit(FAR, SKY, NONE);
    if ray.direction.z < -1e-6 && ray.origin.z > view.floor_low.z - view.spacing {
        hit = Hit(max((view.floor_low.z - ray.origin.z) / ray.direction.z, 0), FLOOR, NONE);
    }
    if WALL_COUNT > 1 {
        let span = scene_span(ray);
        let distance = trace_field(OBSTACLES, 1, ray, vec2f(span.x, min(span.y, hit.distance)));
        if distance < hit.distance {
            hit = Hit(max(distance, 0), OBSTACLE, NONE);
        }
    }
    let found = trace_bodies(ray, hit.distance, false);
    if found.distance < hit.distance {
        hit = Hit(found.distance, BODY, found.body);
    }
    if view.grain_count > 0 {
        let grain = trace_grains(ray, hit.distance);
        if grain.distance < hit.distance {
            hit = Hit(grain.distance, GRAIN, grain.colour);
        }
    }
    return hit;
}

fn floor_light_at(point: vec3f) -> vec4f {
    let last = f32(view.floor_texels - 1);
    let at = (point.xy - view.floor_low.xy) / view.floor_texel - 0.5;
    let held = clamp(at, vec2f(0), vec2f(last - 0.001));
    let first = u32(held.x) + u32(held.y) * view.floor_texels;
    let t = fract(held);
    let near = mix(floor_light[first], floor_light[first + 1], t.x);
    let far = mix(floor_light[first + view.floor_texels], floor_light[first + view.floor_texels + 1], t.x);
    let edge = min(held, last - held);
    return mix(vec4f(1), mix(near, far, t.y), smoothstep(0, 0.08 * last, min(edge.x, edge.y)));
}

// Pale tiles, which show refraction, fading into the horizon.
fn shade_floor(point: vec3f) -> vec3f {
    let offset = (point.xy - view.centre.xy) / view.size;
    let blur = max(distance(point, view.eye) / view.focal_length / view.size * 8, 0.012);
    let from_joint = abs(fract(offset * 5) - 0.5);
    let joint = (1 - smoothstep(0.012, 0.012 + blur, min(from_joint.x, from_joint.y))) * min(0.03 / blur, 1);
    let colour = vec3f(0.58, 0.58, 0.57) * (1 - 0.4 * joint);
    let light = floor_light_at(point);
    let lit = colour * (ambience() * (SUNLIGHT * view.sun.z * light.rgb + SKYLIGHT * light.a) + lightning_on(point, vec3f(0, 0, 1)));
    return mix(HORIZON * ambience(), lit, exp(-dot(offset, offset) / 60));
}

// A storm's wind ruffles level water, far more finely than particles could show.
fn rippled(normal: vec3f, point: vec3f, direction: vec3f) -> vec3f {
    if view.daylight > 0 || normal.z < 0.7 {
        return normal;
    }
    let at = point.xy / view.size * vec2f(26, 44);
    // Near the horizon, the ripples that face away are hidden.
    let steepness = 0.22 * smoothstep(-0.05, 0.12, -direction.z);
    return facing(normalize(normal + vec3f((vec2f(billows(at), billows(at + 31.7)) - 0.5) * steepness, 0)), direction);
}

// The floor in a storm: dark, and flooded with ripples that mirror the sky.
fn shade_wet_ground(point: vec3f, direction: vec3f) -> vec3f {
    let normal = rippled(vec3f(0, 0, 1), point, direction);
    let bounced = reflect(direction, normal);
    let mirrored = Ray(point, vec3f(bounced.xy, abs(bounced.z)));
    let ground = vec3f(0.04, 0.05, 0.06) * (ambience() + lightning_on(point, normal));
    return mix(ground, storm_sky(mirrored.direction) + lightning_along(mirrored, FAR), fresnel(-dot(normal, direction), 1 / WATER_INDEX));
}

// What a surface reflects, without tracing again.
fn surroundings(direction: vec3f) -> vec3f {
    return mix(0.6 * ambience() * (0.35 + 0.65 * smoothstep(0.15, 0.5, -direction.z)), sky(direction), smoothstep(-0.1, 0.05, direction.z));
}

struct Lighting {
    sun: f32,
    sky: f32,
    flash: vec3f,
}

// Of an obstacle, a body or the floor.
fn normal_at(ray: Ray, hit: Hit) -> vec3f {
    let point = along(ray, hit.distance);
    if hit.what == OBSTACLE {
        return field_normal(OBSTACLES, point, 0.004 * view.size);
    }
    if hit.what != BODY {
        return vec3f(0, 0, 1);
    }
    // The ray was in the body when it crossed the cut, to within rounding.
    if hit.distance < 1.00001 * uncut_span(ray).x {
        return view.cut_normal;
    }
    return body_normal(bodies[hit.body], point);
}

// The share of the sky's light on a surface that the bodies let through.
fn sky_past_bodies(point: vec3f, normal: vec3f, hit: Hit) -> f32 {
    var own = NONE;
    var open = 1.0;
    if hit.what == BODY {
        own = bodies[hit.body].index;
        open = self_occlusion(bodies[hit.body], point, normal);
    }
    return open * sky_visibility(point, normal, own);
}

fn light_on(point: vec3f, normal: vec3f, hit: Hit) -> Lighting {
    // A shadow ray starts clear of its own surface.
    var lift = 0.5 * grain();
    if hit.what == BODY {
        lift = 0.5 * length(bodies[hit.body].cell * unrotate(bodies[hit.body].orientation, normal));
    }
    let sky = sky_past_bodies(point, normal, hit) * obstacle_occlusion(point, normal);
    return Lighting(sun_visibility(point + normal * lift), sky, lightning_on(point, normal));
}

fn shade_matter(colour: vec3f, metal: f32, normal: vec3f, direction: vec3f, light: Lighting) -> vec3f {
    // Light that has been through a crystal softens the edge of its shade.
    let sun = SUNLIGHT * light.sun * saturate((dot(normal, view.sun) + 0.2) / 1.2);
    let ambient = SKYLIGHT * light.sky * (1.1 + 0.25 * normal.z);
    let gloss = mix(0.6 * fresnel(-dot(normal, direction), 1 / 1.4), 0.85, metal);
    let mirrored = min(surroundings(reflect(direction, normal)), vec3f(1.5 + 8 * light.sun)) * light.sky;
    return mix(colour * ((sun + ambient) * ambience() + light.flash), mirrored * mix(vec3f(1), colour * 1.6, metal), gloss);
}

fn shade(ray: Ray, hit: Hit) -> vec3f {
    if hit.what == SKY {
        return sky(ray.direction);
    }
    let point = along(ray, hit.distance);
    if hit.what == FLOOR && view.daylight == 0 {
        return shade_wet_ground(point, ray.direction);
    }
    if hit.what == FLOOR {
        return shade_floor(point);
    }
    if hit.what == GRAIN {
        // Each grain turns a facet of its own to the sun.
        let facet = 0.25 + 0.6 * chances(bitcast<vec3u>(vec3i(floor(point / view.grain_size)))).x;
        return unpack_colour(hit.body) * (SUNLIGHT * facet * sun_through_grains(point) + SKYLIGHT) * ambience();
    }
    var colour = vec3f(0.42, 0.44, 0.47);
    if hit.what == BODY {
        colour = material_colour(bodies[hit.body], point);
    }
    let normal = normal_at(ray, hit);
    if hit.what == BODY && is_painted(bodies[hit.body]) {
        // Its colour is to be read, so it is lit from the eye and has no shadows.
        return paint(bodies[hit.body], point, normal) * (0.55 - 0.45 * dot(normal, ray.direction));
    }
    return shade_matter(colour, f32(hit.what == OBSTACLE), normal, ray.direction, light_on(point, normal, hit));
}

// A thin wall of glass over what is behind it. Its edges catch the light; its lid is left out.
fn through_glass(behind: vec3f, point: vec3f, normal: vec3f, direction: vec3f) -> vec3f {
    if beyond_cut(point) > -4 * tolerance() || point.z < view.floor_low.z + 4 * tolerance() {
        return behind;
    }
    let width = 0.012 * view.size;
    let edge = 1 - smoothstep(0.55, 0.95, distance_to(CONTAINER, point + normal * width) / width);
    let wall = 1 - smoothstep(0.9, 0.99, -normal.z);
    let cosine = abs(dot(normal, direction));
    let tinted = behind * exp(-vec3f(0.035, 0.018, 0.02) * wall / max(cosine, 0.03));
    let glazed = mix(tinted, surroundings(reflect(direction, normal)), wall * fresnel(cosine, 1 / GLASS_INDEX));
    return mix(glazed, vec3f(0.2, 0.3, 0.32) * ambience(), 0.5 * edge);
}

// Puts the container's near wall in front of a pixel's light, and adds that to the mean.
fn add_sample(pixel: vec2i, light: vec3f) {
    let index = index_of(pixel);
    let near = glass[index];
    var colour = light;
    if near.depth > 0 && near.depth < FAR {
        colour = through_glass(colour, view.eye + sight(pixel) * near.depth, near.normal, normalize(sight(pixel)));
    }
    // One glint must not outweigh a pixel's other samples.
    colour = clamp(colour + drawn_lightning(pixel), vec3f(0), vec3f(8));
    let before = select(radiance[index].rgb, colour, view.sample == 0);
    radiance[index] = vec4f(mix(before, colour, 1 / f32(view.sample + 1)), 1);
}
