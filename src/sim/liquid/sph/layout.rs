use glam::{UVec3, Vec3, Vec4};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::ParticleCounts;

shared! {
    /// No range of neighbours is longer, at any support.
    const MAX_RANGE_SIZE: u32 = 128;
    ---
    struct EquationOfState {
        sound_speed: f32,
        /// Tait's if not zero, else the ideal gas's.
        is_tait: u32,
    }

    /// What a flat wall at some distance holds of a particle's support.
    struct HalfSpace {
        /// Σ V·W
        share: f32,
        /// -d(share)/d(distance)
        slope: f32,
        /// Σ V·F·z², the share of the gradient along the normal
        moment: f32,
    }

    /// A particle as of the last rebuild.
    struct Reference {
        alignment: [Vec4; 0],
        position: Vec3,
        flags: u32,
    }

    /// What other particles do to one.
    struct Rates {
        alignment: [Vec4; 0],
        /// Over the volume and the solvent's density.
        force: Vec3,
        /// Over the solvent's density.
        density_rate: f32,
    }

    /// What the places of its neighbours say of a particle.
    struct Summation {
        /// ρ/ρ₀, with the share that walls cover.
        density: f32,
        /// √(2·S:S).
        shear_rate: f32,
        /// Whether no body or nozzle spoils the sum.
        is_clear: u32,
    }

    /// Sums over the particles whose summation density is their true one.
    struct InteriorSums {
        particles: i64,
        /// In fixed point.
        compression: i64,
    }

    struct SphState {
        rebuild_time: f64,
        /// The step at which solute was last exchanged.
        exchange_step: u64,
        /// The greatest displacements since the last rebuild.
        max_displacement: Vec3,
        max_negative_displacement: Vec3,
        max_displacement_squared: f32,
        /// A slowly falling bound on the squared speed of every particle.
        max_speed_squared: f32,
        /// Gravity times the liquid's mean density over the solvent's.
        buoyant_gravity: Vec3,
        /// A bound on how far any point of a body has moved since the last rebuild.
        body_travel: f32,
    }

    /// A coarse grid over the container, on which the relief follows the flow.
    struct Zones {
        /// A slowly falling bound on the squared speed of the liquid in each.
        squared_speeds: Buffer<f32>,
        /// The pressure, over the solvent's density, that is left to keep its particles evenly spread.
        kept_pressures: Buffer<f32>,
        corner: Vec3,
        per_metre: f32,
        counts: UVec3,
        padding: u32,
    }

    struct Sph {
        state: Buffer<SphState>,
        counts: Buffer<ParticleCounts>,
        /// The velocity half a step ago, and the compression in its padding.
        half_step: Buffer<Vec4>,
        references: Buffer<Reference>,
        rates: Buffer<Rates>,
        neighbour_ranges: Buffer<u32>,
        occlusion_bits: Buffer<u32>,
        /// The share of its deficit that solids offer each particle. It is kept only within a rebuild.
        offers: Buffer<u32>,
        /// The distance to an occluding wall, up to the list's reach. It is kept only within a rebuild.
        clearances: Buffer<f32>,
        /// The particles' solute as it was before the exchange that is under way.
        previous_solutes: Buffer<i64>,
        neighbour_count: Buffer<i64>,
        /// They are kept only from one stage to the next.
        summations: Buffer<Summation>,
        interior: Buffer<InteriorSums>,
        zones: Zones,
        equation: EquationOfState,
        capacity: u32,
        spacing: f32,
        /// The kernel's radius.
        support: f32,
        /// How much further than that the neighbour list reaches.
        skin: f32,
        /// -V·W'(r)/r at r = 0, scaled so that a lattice gives exact gradients.
        gradient_scale: f32,
        cfl: f32,
        /// The limit from viscosity and gravity.
        max_time_step: f32,
        /// The limit on the time between exchanges from diffusion.
        max_diffusion_interval: f32,
        /// The largest share of their difference in solute that two particles exchange at once, over F/F(0).
        max_mixing: f32,
        /// Kinematic. A particle has max(physical, `min_viscosity`) + `added_viscosity`.
        min_viscosity: f32,
        added_viscosity: f32,
        /// The rate at which velocity decays while a fill settles; zero in a run.
        damping: f32,
        /// Gravity times the depth of the deepest liquid that starts with nowhere to fall.
        pool_pressure: f32,
        /// A range's size takes this many of its word's bits, and has this limit.
        range_bits: u32,
        max_range_size: u32,
        /// The words of occlusion bits beside each range.
        occlusion_words: u32,
        /// The GPU threads that share a particle in a rebuild.
        team_size: u32,
        /// Whether the scene never has any liquid.
        is_dry: u32,
        /// Σ W/W(0) over a cubic lattice.
        lattice_weight: f32,
        padding: f32,
    }
}
