//! The constants and the structs that the shaders read.

use glam::{Quat, UVec3, Vec3, Vec4};

crate::device::shared! {
    /// The index that stands for nothing.
    const NONE: u32 = 4294967295;
    /// The threads in one line of a dispatch over a list.
    const LIST_WIDTH: u32 = 1048576;
    const SPLAT_LANES: u32 = 8;
    /// The fixed-point scales of sums that shaders make with atomics.
    const THICKNESS_STEPS: f32 = 1024.0;
    const DEPOSIT_STEPS: f32 = 4096.0;
    const PHOTON_STEPS: f32 = 4096.0;

    /// In a whole scene. With more bodies than this, the smallest cast no shadow.
    const MAX_BLOCKERS: u32 = 128;
    /// The entries in each of the two shadow tables.
    const SHADOW_TABLE: u32 = 128;
    /// The largest logarithm, less its constant part, that the linear exponential is used for.
    const LINEAR_EXP_LIMIT: f32 = 0.25;
    /// For shadows, the sky's radiance is 1 plus this times the height of the direction.
    const SKY_GRADIENT: f32 = 0.5;

    const GLOW_STEPS: f32 = 65536.0;
    /// The segments of lightning that are drawn, the bolts that give light, and the points along each of those.
    const MAX_STROKES: u32 = 65535;
    const MAX_BOLTS: u32 = 16;
    const BOLT_POINTS: u32 = 20;

    const GLASS_INDEX: f32 = 1.5;

    const PARTICLE_STYLE: u32 = 1;
    const SLICE_STYLE: u32 = 2;
    /// A slice's values are deposited as shares of the legend's range, with this added.
    const SLICE_MARGIN: f32 = 2.0;

    const MATT: u32 = 0;
    const CRYSTAL: u32 = 1;
    const CLEAR: u32 = 2;
    const METAL: u32 = 3;

    /// In place of a body's index in a `Sighting`.
    const SIGHTED_LIQUID: u32 = 4294967294;

    /// The first of the colours that are a body's.
    const BY_TRANSFER: u32 = 3;

    const SHOW_PICTURE: u32 = 0;
    const SHOW_RAW_DEPTH: u32 = 1;
    const SHOW_DEPTH: u32 = 2;
    const SHOW_BACK_DEPTH: u32 = 3;
    const SHOW_THICKNESS: u32 = 4;
    const SHOW_NORMALS: u32 = 5;
    const SHOW_REFRACTION_MAP: u32 = 6;
    const SHOW_SCENE_DEPTH: u32 = 7;
    const SHOW_SHADOWS: u32 = 8;
    ---
    struct View {
        eye: Vec3,
        /// In pixels.
        focal_length: f32,
        right: Vec3,
        width: u32,
        up: Vec3,
        height: u32,
        forward: Vec3,
        /// The number of the liquid's sprites that are drawn.
        count: u32,
        /// The volume's low corner, and the width of a voxel.
        low: Vec3,
        voxel: f32,
        voxels: UVec3,
        spacing: f32,
        /// What lies beyond this plane is cut away.
        cut_normal: Vec3,
        cut_offset: f32,
        /// The low corner of the floor's light map, and the width of a texel.
        floor_low: Vec3,
        floor_texel: f32,
        /// The container's middle, and half its diagonal.
        centre: Vec3,
        size: f32,
        /// Per metre, by channel.
        water_absorption: Vec3,
        floor_texels: u32,
        /// Per metre, at `tint_concentration`.
        solute_absorption: Vec3,
        tint_concentration: f32,
        /// Towards the key light.
        key: Vec3,
        sample: u32,
        /// Level, and towards the scene's own camera.
        front: Vec3,
        has_grid: u32,
        /// The plane of the vessel's rim.
        rim_normal: Vec3,
        rim_offset: f32,
        /// The bath's box, which is empty if there is none.
        bath_low: Vec3,
        glass_thickness: f32,
        bath_high: Vec3,
        /// The vessel's refractive index.
        vessel_index: f32,
        /// The box in which opaque obstacles are drawn.
        obstacles_low: Vec3,
        /// How far the liquid climbs a wall.
        meniscus: f32,
        obstacles_high: Vec3,
        /// What the solute adds to the refractive index at `tint_concentration`.
        index_gain: f32,
        /// Where in its pixel this sample is.
        jitter_x: f32,
        jitter_y: f32,
        blocker_count: u32,
        style: u32,
        coloured_by: u32,
        /// The values at the ends of the colour scale.
        colour_low: f32,
        colour_high: f32,
        shown: u32,
        /// Whether rays are traced through the liquid.
        has_liquid: u32,
        stroke_count: u32,
        bolt_count: u32,
        /// How brightly the studio is lit, up to 1. At 0 the sky is a storm's.
        daylight: f32,
        /// The sprites of parcels, and the diameter of their grains.
        first_grain: u32,
        grain_count: u32,
        grain_size: f32,
        body_count: u32,
        /// Whether each sprite has its own colour, as there are several substances.
        is_tinted_by_sprite: u32,
        /// For each voxel in `deposits`.
        deposit_words: u32,
        /// The most faces that a ray goes through.
        max_events: u32,
        /// The light that a thick cloud of tinted solute scatters.
        solute_glow: f32,
    }

    /// What a pixel shows.
    struct Sighting {
        point: Vec3,
        /// A body's `index`, `SIGHTED_LIQUID` or `NONE`.
        body: u32,
    }

    struct Body {
        orientation: Quat,
        /// Where the first site of its lattice is in the scene.
        origin: Vec3,
        /// The field's value at the surface.
        level: f32,
        cell: Vec3,
        /// Where its distances start, among those of all bodies.
        first_site: u32,
        counts: UVec3,
        is_soluble: u32,
        /// As the simulation numbers it.
        index: u32,
        /// The diameter of the largest ball within it, and its volume over that.
        thickness: f32,
        breadth_squared: f32,
        min_cell: f32,
        /// The blocks of its elements: the middle of the first, their size and their number, and where
        /// their values start among those of all bodies.
        first_block: Vec3,
        first_value: u32,
        block: Vec3,
        /// In sRGB, with red in the lowest byte.
        colour: u32,
        blocks: UVec3,
        /// Where the colours of its sites start among the values of all bodies, or `NONE`.
        first_colour: u32,
        finish: u32,
        /// The size of the features of its texture.
        grain: f32,
        padding: f32,
        more_padding: f32,
    }

    /// A box in the tree of bodies.
    struct BodyNode {
        low: Vec3,
        /// A place in the array of bodies, or `NONE` if the node has children.
        body: u32,
        high: Vec3,
        /// Of all the solid in it.
        volume: f32,
    }

    /// A sphere that stands for part of a body.
    struct Blocker {
        sphere: Vec4,
        padding: UVec3,
        /// The body's `index`.
        owner: u32,
    }

    /// A segment of lightning.
    struct Stroke {
        start: Vec3,
        radius: f32,
        end: Vec3,
        brightness: f32,
    }
}
