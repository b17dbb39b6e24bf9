use glam::{DVec3, Vec3};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::FixedVec3;

shared! {
    const PROBE_PRESSURE: u32 = 0;
    const PROBE_CONCENTRATION: u32 = 1;
    const PROBE_SPEED: u32 = 2;
    const PROBE_HEIGHT: u32 = 3;
    /// The unit of a probe's fixed-point sum, in the unit of what it measures.
    const PROBE_QUANTUM: f32 = 0.0009765625;
    /// The unit of the fixed-point sum of positions, in spacings.
    const POSITION_QUANTUM: f32 = 4096.0;
    /// The steps in each unit of a sprite's `tint`.
    const TINT_STEPS: f32 = 128.0;
    ---
    struct Probe {
        position: Vec3,
        measure: u32,
        /// The direction in which it measures height.
        up: Vec3,
        padding: u32,
        radius: f32,
        /// The one that it reads, or `NONE` for all.
        substance: u32,
        weight: i64,
        sum: i64,
    }

    /// Sums over all particles, for one row of output. Each of `TALLIES` fills a line of the cache.
    struct Totals {
        position: FixedVec3,
        compression: i64,
        dissolved: [i64; 8],
        escaped: i64,
        /// The index of one of the escaped particles.
        escapee: u64,
        max_concentration: f32,
        max_speed_squared: f32,
        /// The variance of the concentration, over the square of its mean.
        variance: i64,
    }

    /// A particle of liquid as the renderer sees it. A `Vec3` would have WGSL pad it to 32 bytes.
    struct Sprite {
        x: f32,
        y: f32,
        z: f32,
        concentration: f32,
        speed: f32,
        pressure: f32,
        /// Its optical depth in ten bits a channel, where there are several substances.
        tint: u32,
    }

    struct ExportedFields {
        origin: DVec3,
        id: Buffer<i64>,
        position: Buffer<DVec3>,
        velocity: Buffer<Vec3>,
        pressure: Buffer<f32>,
        concentrations: Buffer<f64>,
    }

    struct Diagnostics {
        totals: Buffer<Totals>,
        probes: Buffer<Probe>,
        /// For a point that the scene has no probe at.
        spare_probes: Buffer<Probe>,
        /// It has no memory until sprites are asked for.
        sprites: Buffer<Sprite>,
        /// These are set only for the stages that use them.
        exported: ExportedFields,
        mean_concentration: f32,
        variance_unit: f32,
    }
}
