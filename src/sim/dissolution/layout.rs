use crate::device::{Buffer, shared};

shared! {
    ---
    /// Sums over the liquid for each substance, during an exchange. Each of `TALLIES` has a line of the cache to itself.
    struct SoluteTally {
        dissolved: [i64; 8],
        /// What is to be added to the state's.
        remainder: [i64; 8],
    }

    struct DissolutionState {
        /// When solute was last exchanged.
        exchange_time: f64,
        /// The solute that is in no solid and no particle, which is only what rounding has left over.
        remainders: [i64; 8],
        /// Over all particles.
        mean_amounts: [i64; 8],
        /// A slowly falling bound on the mass-transfer coefficient, with `speedup`.
        max_transfer_coefficient: f32,
        /// Whether any body has vacated the volume of a particle.
        has_births: u32,
    }

    struct Dissolution {
        state: Buffer<DissolutionState>,
        tallies: Buffer<SoluteTally>,
        speedup: f32,
        /// A fixed mass-transfer coefficient, or a negative number for one that follows the flow.
        transfer_coefficient: f32,
    }
}
