//! Units are SI, and positions are relative to the model's origin.

use glam::{Vec3, Vec4};

use crate::device::layout::BLOCK;
use crate::device::{Buffer, shared};

shared! {
    /// A liquid particle's volume, where that is counted in integers.
    const WHOLE: i64 = 68719476736;
    /// The index that stands for nothing.
    const NONE: u32 = 4294967295;
    /// The fixed-point scale of sums of dimensionless numbers near 1.
    const FIXED_ONE: f32 = 16777216.0;

    /// The clock's phase is `PAUSED`, `STEPPING`, or `REBUILDING` with or without `EXCHANGING`.
    const PAUSED: u32 = 0;
    const STEPPING: u32 = 1;
    const REBUILDING: u32 = 2;
    const EXCHANGING: u32 = 4;
    /// Within a step, a solver sets this bit too while it iterates.
    const ITERATING: u32 = 8;

    const FAULT_NOT_FINITE: u32 = 1;
    const FAULT_CROWDED: u32 = 2;
    const FAULT_RAMMED: u32 = 3;
    const FAULT_HALTED: u32 = 4;
    const FAULT_NOT_CONVERGED: u32 = 5;
    /// A sum over all particles is kept in this many parts, so that threads do not queue for it.
    const TALLIES: u32 = 32;
    ---
    struct Settings {
        gravity: Vec3,
        /// The distance between liquid particles.
        spacing: f32,
        /// The diagonal of the box round the container.
        extent: f32,
        /// How far from a particle its neighbours are looked for.
        support: f32,
        /// Whether pressure is solved on a grid. It then has no sound in it, and a small body is not
        /// resolved at all.
        is_incompressible: u32,
        padding: u32,
    }

    struct FixedVec3 {
        x: i64,
        y: i64,
        z: i64,
    }

    /// A sum of floats with no rounding, in bins by their exponents.
    struct ExactSum {
        bins: [i64; 16],
    }

    struct Clock {
        time: f64,
        steps: u64,
        /// The length of the next step, and of the last.
        time_step: f32,
        previous_time_step: f32,
        phase: u32,
        /// The phase to go on with after a pause.
        next_phase: u32,
        /// The host has asked for a pause at whichever of these comes first.
        stop_time: f64,
        stop_step: u64,
        /// Whether the run pauses for the host to survey the bodies.
        wants_survey: u32,
        /// The length of the bodies' last substep, or zero if they have taken none.
        previous_substep: f32,
    }

    struct Fault {
        /// Zero while all is well.
        cause: u32,
        place: Vec3,
        /// The body and the wall that it concerns, or `NONE`.
        body: u32,
        wall: u32,
    }

    struct ParticleCounts {
        particles: u32,
        /// The room that the bodies take up, in particles. Emitters leave that much.
        reserved: u32,
        /// The particles that the rebuild under way has added at the end, and will leave out of its
        /// sort.
        added: u32,
        removed: u32,
        next_id: u32,
        padding: u32,
    }

    /// What the host reads at each pause.
    struct Status {
        clock: Clock,
        fault: Fault,
        counts: ParticleCounts,
    }

    /// An array that follows the particles through a sort.
    struct ParticleArray {
        values: Buffer<u32>,
        /// Where the sort puts them.
        sorted: Buffer<u32>,
        /// For each particle: 1, 2 or 4.
        words: u32,
        padding: u32,
    }

    /// The fields that every solver has. `register_common_fields` says what each is.
    struct Particles {
        id: Buffer<u32>,
        position: Buffer<Vec4>,
        velocity: Buffer<Vec4>,
        /// Each substance has `solute_stride` values.
        solutes: Buffer<i64>,
        counts: Buffer<ParticleCounts>,
        /// The array of every field, the solver's too.
        arrays: Buffer<ParticleArray>,
        capacity: u32,
        solute_stride: u32,
    }
}

/// Arrays of particles are padded to whole blocks of threads.
pub fn padded_capacity(capacity: u32) -> usize {
    capacity.next_multiple_of(BLOCK) as usize
}
