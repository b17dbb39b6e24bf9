// Draws each particle as a sphere (Kim & Park 2017, Figs. 4 and 6): the front depth, the back depth
// and the thickness. SPLAT_LANES threads share a sphere's pixels.

// Radii in spacings. The liquid's spheres overlap, so that they leave no holes.
const LIQUID_RADIUS = 0.85;
const BEAD_RADIUS = 0.5;

struct Disc {
    centre: vec3f,
    radius: f32,
    low: vec2i,
    high: vec2i,
}

fn disc_of(sprite: Sprite) -> Disc {
    let beads = view.style == PARTICLE_STYLE;
    let at = project(position_of(sprite));
    // A sphere is never so small that it falls between pixels.
    let radius = max(view.spacing * select(LIQUID_RADIUS, BEAD_RADIUS, beads), 0.75 * at.z / view.focal_length);
    if at.z < 4 * radius || beyond_cut(position_of(sprite)) > 0 {
        return Disc(vec3f(0), 0, vec2i(1), vec2i(0));
    }
    let offset = position_of(sprite) - view.eye;
    let reach = radius * view.focal_length / (at.z - radius) * length(offset) / at.z + 0.5;
    let size = vec2f(f32(view.width), f32(view.height));
    return Disc(offset, radius, vec2i(clamp(at.xy - reach, vec2f(0), size)), vec2i(clamp(at.xy + reach, vec2f(-1), size - 1)));
}

// The depth of the sphere's middle along a pixel's ray, and half the chord's; that is negative for a miss.
fn chord(disc: Disc, pixel: vec2i) -> vec2f {
    let direction = sight(pixel);
    let middle = dot(disc.centre, direction) / dot(direction, direction);
    let miss = disc.centre - direction * middle;
    let squared = (disc.radius * disc.radius - dot(miss, miss)) / dot(direction, direction);
    return vec2f(middle, select(-1.0, sqrt(abs(squared)), squared > 0));
}

// The picture traces the bulk of the liquid, so only the rest is drawn for it.
fn is_drawn(sprite: Sprite) -> bool {
    return view.style == PARTICLE_STYLE || (view.shown != SHOW_PICTURE) || is_spray(position_of(sprite));
}

fn draw(id: vec3u, claiming: bool) {
    let particle = list_index(id) / SPLAT_LANES;
    if particle >= view.count || !is_drawn(sprites[particle]) {
        return;
    }
    let disc = disc_of(sprites[particle]);
    let lane = i32(id.x % SPLAT_LANES);
    // A sphere adds its particle's volume, whatever its size.
    let density = pow(view.spacing / max(disc.radius, 1e-12), 3) / (4 * PI / 3);
    for (var y = disc.low.y + lane / 4; y <= disc.high.y; y += i32(SPLAT_LANES) / 4) {
        for (var x = disc.low.x + lane % 4; x <= disc.high.x; x += 4) {
            let cut = chord(disc, vec2i(x, y));
            if cut.y < 0 {
                continue;
            }
            let index = index_of(vec2i(x, y));
            let front = bitcast<u32>(cut.x - cut.y);
            let nearest = atomicLoad(&splats[index].front);
            if claiming {
                if front == nearest {
                    atomicMin(&splats[index].owner, particle);
                }
                continue;
            }
            if front < nearest {
                atomicMin(&splats[index].front, front);
            }
            // These two are smoothed so much that one pixel in four is enough.
            if view.style != PARTICLE_STYLE && ((x | y) & 1) == 0 {
                atomicMax(&splats[index].back, bitcast<u32>(cut.x + cut.y));
                atomicAdd(&splats[index].thickness, u32(2 * cut.y * density / view.spacing * THICKNESS_STEPS + 0.5));
            }
        }
    }
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    draw(id, false);
}

// Finds which particle is in front in each pixel.
@compute @workgroup_size(256)
fn claim(@builtin(global_invocation_id) id: vec3u) {
    draw(id, true);
}
