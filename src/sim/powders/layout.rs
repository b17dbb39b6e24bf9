use glam::Vec3;

use crate::device::{Buffer, shared};
use crate::sim::core::layout::FixedVec3;

shared! {
    /// A parcel's `phase`. One that rests has its weight borne by a solid or by other grains.
    const PARCEL_WAITING: u32 = 0;
    const PARCEL_FREE: u32 = 1;
    const PARCEL_RESTING: u32 = 2;
    const PARCEL_GONE: u32 = 3;
    /// The unit of the fixed-point sums of a powder's speeds, in m/s.
    const GRAIN_SPEED_UNIT: f32 = 1e-2;
    const PARCEL_RUNS: u32 = 512;
    ---
    /// Like grains that move as one.
    struct Parcel {
        amount: i64,
        /// The volume that its solute has taken up and no new liquid has. A particle's is `WHOLE`.
        vacated: i64,
        position: Vec3,
        powder: u32,
        velocity: Vec3,
        /// How many grains it stands for.
        grains: f32,
        /// The liquid's velocity, as it last felt that.
        stream: Vec3,
        phase: u32,
        /// Its force on the liquid beside its weight, over the solvent's density.
        reaction: Vec3,
        /// How that falls for each m/s that the liquid gains.
        resistance: f32,
        /// How far it is to move in this step.
        travel: Vec3,
        /// From 0 in air to 1 in liquid.
        wetness: f32,
        /// The mass-transfer coefficient k, without `speedup`.
        coefficient: f32,
        /// The amount that it offers in this step.
        release: f32,
        /// The lowest of the cells round it, and those of them that it sees.
        home: u32,
        corners: u32,
        /// The weight that it has in liquid, over that of its volume of solvent.
        excess_density: f32,
        padding: u32,
    }

    struct Powder {
        /// When it enters the scene, unless it crumbles from a body.
        start: f64,
        /// The amount in a full parcel.
        quota: i64,
        /// The volume of a unit of that, in m³.
        unit: f32,
        density: f32,
        friction: f32,
        /// Each may be `NONE`.
        substance: u32,
        body: u32,
        first_parcel: u32,
        /// The median diameter of its grains at the start.
        median_diameter: f32,
        /// In sRGB, with red in the lowest byte.
        colour: u32,
    }

    /// What has become of a powder so far. All are amounts.
    struct PowderState {
        /// What its body has shed, and what parcels have carried off of that.
        crumbled: i64,
        released: i64,
        /// What has gone into drains undissolved.
        washed_out: i64,
        /// What its suspended grains would have given to well-mixed liquid, and what they did give.
        /// Both are in 256ths.
        due: i64,
        given: i64,
    }

    /// Sums over a powder's parcels, for one row of output.
    struct PowderTotals {
        amount: i64,
        /// The parts of `amount` that wait and that rest.
        waiting: i64,
        resting: i64,
        /// Each parcel's amount over the quota, and the sums that are weighted by that.
        weight: i64,
        position: FixedVec3,
        velocity: FixedVec3,
        /// Over the median diameter.
        diameter: i64,
        /// The wet area, in that of a full parcel of median grains, and that times k.
        area: i64,
        coefficient: i64,
    }

    struct Powders {
        all: Buffer<Powder>,
        states: Buffer<PowderState>,
        totals: Buffer<PowderTotals>,
        /// They keep their order.
        parcels: Buffer<Parcel>,
        /// What all the parcels have vacated.
        vacated: Buffer<i64>,
        /// Room for that sum over each of `PARCEL_RUNS` runs of parcels.
        run_sums: Buffer<i64>,
    }
}
