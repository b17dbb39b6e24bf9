// How solids look: the light on them, and what each finish does with it.

// The optical depth of scattering through the thickest part of a crystal, and of a clear body.
const CRYSTAL_CLOUDINESS = 1.7;
const CLEAR_CLOUDINESS = 0.22;
// The crystal's facets and its clouds, in the grains of its texture.
const FACET_SIZE = 0.7;
const CLOUD_SIZE = 3.0;

struct Coating {
    colour: vec3f,
    finish: u32,
}

struct Lighting {
    key: f32,
    sky: f32,
    flash: vec3f,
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
    var lift = 0.005 * view.size;
    if hit.what == BODY {
        lift = 0.5 * length(bodies[hit.body].cell * unrotate(bodies[hit.body].orientation, normal));
    }
    var sky = sky_past_bodies(point, normal, hit) * obstacle_occlusion(point, normal);
    if hit.what == BODY {
        // Less light reaches it just above the floor that it lies on.
        let height = max(wall_0(point), 0) / (0.2 * max(bodies[hit.body].thickness, bodies[hit.body].min_cell));
        sky *= 1 - 0.75 * exp(-height) * (1 - saturate(normal.z));
    }
    return Lighting(key_visibility(point + normal * lift), sky, lightning_on(point, normal));
}

// Three smooth fields of values from 0 to 1, which change over a unit of distance.
fn solid_noise(at: vec3f) -> vec3f {
    let t = smoothstep(vec3f(0), vec3f(1), fract(at));
    var sum = vec3f(0);
    for (var n = 0u; n < 8; n++) {
        let corner = (vec3u(n) >> vec3u(0, 1, 2)) & vec3u(1);
        let shares = mix(1 - t, t, vec3f(corner));
        sum += shares.x * shares.y * shares.z * chances(bitcast<vec3u>(vec3i(floor(at))) + corner);
    }
    return sum;
}

// A body's texture is fixed in it, so it is uncovered as the body wears away.
fn texture_place(body: Body, point: vec3f) -> vec3f {
    return unrotate(normalize(vec4f(1, 2, 3, 5)), in_frame_of(body, point)) / body.grain;
}

// The share of a ray that a body scatters. The rest goes on through it.
fn opacity_of(body: Body, ray: Ray) -> f32 {
    if (body.finish != CRYSTAL && body.finish != CLEAR) || is_painted(body) {
        return 1;
    }
    var cloudiness = CLEAR_CLOUDINESS;
    if body.finish == CRYSTAL {
        cloudiness = CRYSTAL_CLOUDINESS * (0.6 + 0.8 * solid_noise(texture_place(body, ray.origin) / CLOUD_SIZE).x);
    }
    // Even a crystal's edge has a frosted skin.
    let path = leave_body(body, ray) / max(body.thickness, body.min_cell);
    return 1 - exp(-cloudiness * (path + 0.1));
}

// The lamps' light on a matt surface. `wrap` is how far it reaches past the edge of the shade.
fn diffuse_light(normal: vec3f, light: Lighting, wrap: f32) -> vec3f {
    let key = KEY_LIGHT * mix(light.key, 1, 0.45 * wrap) * saturate((dot(normal, view.key) + wrap) / (1 + wrap));
    let fill = FILL_LIGHT * mix(light.sky, 1, 0.35 * wrap) * (0.85 + 0.3 * normal.z + 0.15 * dot(normal, view.front));
    return (key * 0.75 + fill * 0.95) * ambience() + light.flash;
}

fn shade_matter(ray: Ray, hit: Hit, normal: vec3f) -> vec3f {
    let point = along(ray, hit.distance);
    var look = Coating(vec3f(0), MATT);
    var texture = vec3f(0);
    if hit.what == BODY {
        let body = bodies[hit.body];
        if is_painted(body) {
            // Its colour is to be read, so it is lit from the eye and has no shadows.
            return paint(body, point, normal) * (0.55 - 0.45 * dot(normal, ray.direction));
        }
        look = Coating(material_colour(body, point), body.finish);
        let place = texture_place(body, point) / FACET_SIZE;
        // A crystal's facets are flat, and any other surface is finely pitted.
        texture = select(solid_noise(2 * place), chances(bitcast<vec3u>(vec3i(floor(place)))), body.finish == CRYSTAL) - 0.5;
    } else {
        look = obstacle_look(point);
    }
    let light = light_on(point, normal, hit);
    let is_metal = look.finish == METAL;
    let is_translucent = look.finish == CRYSTAL || look.finish == CLEAR;
    let relief = select(select(0.25, 0.5, look.finish == CRYSTAL), 0, is_metal || look.finish == CLEAR);
    let facet = normalize(normal + texture * relief);
    // Light that has been inside a crystal has forgotten the facet that it came in by.
    let diffuse = look.colour * (1 + 0.4 * relief * texture.x) * diffuse_light(normalize(mix(facet, normal, 0.6)), light, select(0.1, 0.6, is_translucent));

    let roughness = select(select(0.4, 0.03, is_translucent), 0.12, is_metal);
    let mirrored = surroundings(point, reflect(ray.direction, facet), roughness) * light.sky;
    if is_metal {
        return 0.16 * diffuse + 0.95 * look.colour * min(mirrored, vec3f(1.2 + 2 * light.key));
    }
    let glint = 1.2 * light.key * f32(look.finish == CRYSTAL) * pow(saturate(dot(reflect(ray.direction, facet), view.key)), 60);
    return mix(diffuse, mirrored, select(0.3, 1.0, is_translucent) * fresnel(-dot(normal, ray.direction), 1 / 1.25)) + glint * ambience();
}

fn shade(ray: Ray, hit: Hit, normal: vec3f) -> vec3f {
    let point = along(ray, hit.distance);
    switch hit.what {
        case SKY: { return sky(ray); }
        case OBSTACLE, BODY: { return shade_matter(ray, hit, normal); }
        case GRAIN: {
            // Each grain turns a facet of its own to the light.
            let facet = 0.25 + 0.6 * chances(bitcast<vec3u>(vec3i(floor(point / view.grain_size)))).x;
            let open = key_through_grains(point);
            return unpack_colour(hit.body) * (KEY_LIGHT * facet * open + FILL_LIGHT * (0.4 + 0.6 * sqrt(open))) * ambience();
        }
        case LIQUID_FACE: {
            return colour_of(mix(view.colour_low, view.colour_high, solute_at(point).x - SLICE_MARGIN));
        }
        default: {
            if view.daylight == 0 {
                return shade_wet_ground(point, ray.direction);
            }
            return shade_table(ray, point);
        }
    }
}
