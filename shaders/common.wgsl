// What every pass has: the bindings and the camera. The structs come from src/render/view.rs and
// the layouts in src/sim. Depths are linear, in metres along the camera's axis.

alias Vec3 = vec3f;
alias Vec4 = vec4f;
alias Quat = vec4f;
alias UVec3 = vec3u;

const PI = 3.14159265;
const FAR = 1e30;

// What the particles leave in a pixel. Depths are stored as their bits, which order as they do.
struct Splats {
    front: atomic<u32>,
    back: atomic<u32>,
    thickness: atomic<u32>,
    owner: atomic<u32>,
}

struct Voxel {
    liquid: f32,
    // What walls and bodies leave for liquid.
    room: f32,
    solute: f32,
    // To the nearest wall, in voxels.
    gap: f32,
}

// A dielectric surface as a pixel sees it.
struct Surface {
    normal: vec3f,
    depth: f32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> walls: array<Wall, WALL_COUNT>;
@group(0) @binding(2) var<uniform> blockers: array<Blocker, MAX_BLOCKERS>;
@group(0) @binding(3) var<uniform> shadow_tables: array<vec4f, 2 * SHADOW_TABLE>;
// Points along each bolt's main channel, with its brightness.
@group(0) @binding(4) var<uniform> bolts: array<vec4f, MAX_BOLTS * BOLT_POINTS>;
@group(0) @binding(5) var<storage, read> strokes: array<Stroke>;
@group(0) @binding(6) var<storage, read> distances: array<f32>;
// For each voxel: 16-bit sums of the liquid and its solute, then any tints, and then any grains.
@group(0) @binding(7) var<storage, read_write> deposits: array<atomic<u32>>;
// A `Voxel` for each voxel, and then for each coarse voxel, which is two across.
@group(0) @binding(8) var<storage, read_write> voxels: array<Voxel>;
@group(0) @binding(9) var<storage, read_write> photons: array<atomic<u32>>;
// The key light that reaches each texel of the table, and the share of the sky's light.
@group(0) @binding(10) var<storage, read_write> floor_light: array<vec4f>;

@group(1) @binding(0) var<storage, read_write> splats: array<Splats>;
// The front and back depths of the liquid, twice over: filters go from one half to the other.
@group(1) @binding(1) var<storage, read_write> depths: array<vec2f>;
// The liquid's surface as the splats give it, and where the pixel's ray enters the bulk.
@group(1) @binding(2) var<storage, read_write> surfaces: array<Surface>;
@group(1) @binding(3) var<storage, read_write> bulk: array<Surface>;
// The refraction map: the scene without its spray, and the depth of the first liquid or solid.
@group(1) @binding(4) var<storage, read_write> backdrop: array<vec4f>;
// Linear light, averaged over the samples so far.
@group(1) @binding(5) var<storage, read_write> radiance: array<vec4f>;
@group(1) @binding(6) var<storage, read_write> picture: array<u32>;
// The light of lightning, in pixels and then in two sizes of larger cell.
@group(1) @binding(7) var<storage, read_write> glow: array<atomic<u32>>;
@group(1) @binding(8) var<storage, read_write> sightings: array<Sighting>;

@group(2) @binding(0) var<storage, read> sprites: array<Sprite>;
@group(2) @binding(1) var<storage, read> bodies: array<Body>;
@group(2) @binding(2) var<storage, read> body_tree: array<BodyNode>;
// The distances at the sites of all the bodies' lattices.
@group(2) @binding(3) var<storage, read> body_sites: array<f32>;
// The mass-transfer coefficient for each facing of each block of elements, or -1; then the
// colours of the sites of bodies that have several materials.
@group(2) @binding(4) var<storage, read> body_values: array<f32>;

// The share of liquid, and the gradient of its solute for each voxel of distance.
@group(3) @binding(0) var liquid_volume: texture_3d<f32>;
// Three channels of its solute, and the gap to the nearest wall.
@group(3) @binding(1) var solute_volume: texture_3d<f32>;
// The gradient and the value of the share when it is smoothed, in coarse voxels.
@group(3) @binding(2) var level_volume: texture_3d<f32>;
@group(3) @binding(3) var volume_sampler: sampler;
@group(3) @binding(4) var liquid_target: texture_storage_3d<rgba16float, write>;
@group(3) @binding(5) var solute_target: texture_storage_3d<rgba16float, write>;
@group(3) @binding(6) var level_target: texture_storage_3d<rgba16float, write>;

fn position_of(sprite: Sprite) -> vec3f {
    return vec3f(sprite.x, sprite.y, sprite.z);
}

fn unpack_colour(packed: u32) -> vec3f {
    return pow(unpack4x8unorm(packed).rgb, vec3f(2.2));
}

struct Ray {
    origin: vec3f,
    direction: vec3f,
}

fn along(ray: Ray, distance: f32) -> vec3f {
    return ray.origin + ray.direction * distance;
}

fn is_on_screen(pixel: vec2i) -> bool {
    return all(vec2u(pixel) < vec2u(view.width, view.height));
}

fn index_of(pixel: vec2i) -> u32 {
    return u32(pixel.x) + u32(pixel.y) * view.width;
}

// The direction of a pixel's ray, scaled so that a step along it adds one to the depth.
fn sight(pixel: vec2i) -> vec3f {
    let offset = (vec2f(pixel) + vec2f(view.jitter_x, view.jitter_y) - vec2f(f32(view.width), f32(view.height)) / 2) / view.focal_length;
    return view.forward + view.right * offset.x - view.up * offset.y;
}

fn pixel_ray(pixel: vec2i) -> Ray {
    return Ray(view.eye, normalize(sight(pixel)));
}

// Where a point is on screen, and its depth.
fn project(point: vec3f) -> vec3f {
    let offset = point - view.eye;
    let depth = dot(offset, view.forward);
    let across = vec2f(dot(offset, view.right), -dot(offset, view.up)) * view.focal_length / depth;
    return vec3f(across + vec2f(f32(view.width), f32(view.height)) / 2, depth);
}

// Positive on the side that the cut-away removes.
fn beyond_cut(point: vec3f) -> f32 {
    return dot(point, view.cut_normal) - view.cut_offset;
}

// The part of a ray that lies behind a plane, when the ray starts at `height` over it.
fn span_behind(normal: vec3f, height: f32, direction: vec3f) -> vec2f {
    let rate = dot(direction, normal);
    let crossing = -height / select(rate, 1e-9, abs(rate) < 1e-9);
    return select(vec2f(0, crossing), vec2f(max(crossing, 0), FAR), rate <= -1e-9);
}

// The part of a ray that the cut-away leaves.
fn uncut_span(ray: Ray) -> vec2f {
    return span_behind(view.cut_normal, beyond_cut(ray.origin), ray.direction);
}

fn overlap(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(max(a.x, b.x), min(a.y, b.y));
}

// The distances at which a ray enters and leaves a box. It misses if the first is the greater.
fn box_span(ray: Ray, low: vec3f, high: vec3f) -> vec2f {
    let inverse = 1 / select(ray.direction, vec3f(1e-12), abs(ray.direction) < vec3f(1e-12));
    let a = (low - ray.origin) * inverse;
    let b = (high - ray.origin) * inverse;
    let near = min(a, b);
    let far = max(a, b);
    return vec2f(max(max(near.x, near.y), max(near.z, 0)), min(far.x, min(far.y, far.z)));
}

// A ray's span in the box that holds the whole scene.
fn scene_span(ray: Ray) -> vec2f {
    return box_span(ray, view.low, view.low + vec3f(view.voxels) * view.voxel);
}

// The index of a thread in a dispatch over a list.
fn list_index(id: vec3u) -> u32 {
    return id.x + id.y * LIST_WIDTH;
}

fn voxel_index(voxel: vec3u) -> u32 {
    return voxel.x + view.voxels.x * (voxel.y + view.voxels.y * voxel.z);
}

// The corners of a tetrahedron, whose values give a gradient.
fn tetrahedron(n: u32) -> vec3f {
    return vec3f(vec3u((n + 3) >> 1, n >> 1, n) & vec3u(1)) * 2 - 1;
}

// Numbers from 0 to 1 that pass for random (Jarzynski & Olano 2020).
fn chances(seed: vec3u) -> vec3f {
    var bits = seed * 1664525 + 1013904223;
    for (var round = 0; round < 2; round++) {
        bits.x += bits.y * bits.z;
        bits.y += bits.z * bits.x;
        bits.z += bits.x * bits.y;
        bits ^= bits >> vec3u(16);
    }
    return vec3f(bits >> vec3u(8)) / 16777216;
}

// A value's colour on the legend's scale.
fn colour_of(value: f32) -> vec3f {
    return pow(scale_colour((value - view.colour_low) / (view.colour_high - view.colour_low)), vec3f(2.2));
}

// What the liquid is coloured by.
fn value_of(sprite: Sprite) -> f32 {
    return vec3f(sprite.concentration, sprite.speed, sprite.pressure)[view.coloured_by];
}

// Adds a pixel's light to its mean.
fn add_sample(pixel: vec2i, light: vec3f) {
    let index = index_of(pixel);
    // One glint must not outweigh a pixel's other samples.
    let colour = clamp(light + drawn_lightning(pixel), vec3f(0), vec3f(4));
    let before = select(radiance[index].rgb, colour, view.sample == 0);
    radiance[index] = vec4f(mix(before, colour, 1 / f32(view.sample + 1)), 1);
}
