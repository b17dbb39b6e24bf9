use crate::device::{Buffer, shared};

shared! {
    ---
    /// Sums over the liquid, during an exchange. Each of `TALLIES` has a line of the cache to itself.
    struct SoluteTally {
        dissolved: i64,
        /// What is to be added to the state's.
        remainder: i64,
        padding: [i64; 14],
    }

    struct DissolutionState {
        /// When solute was last exchanged.
        exchange_time: f64,
        /// Solute on its way through a grid. Between steps it is only what rounding has left over.
        remainder: i64,
        /// A slowly falling bound on the mass-transfer coefficient, with `speedup`.
        max_transfer_coefficient: f32,
        /// One less the liquid's mean concentration over the solubility.
        mean_undersaturation: f32,
        /// Whether any body has vacated the volume of a particle.
        has_births: u32,
        padding: u32,
    }

    struct Dissolution {
        state: Buffer<DissolutionState>,
        tallies: Buffer<SoluteTally>,
        speedup: f32,
        /// A fixed mass-transfer coefficient, or a negative number for one that follows the flow.
        transfer_coefficient: f32,
        /// A body's stream reaches at least this far from its surface.
        min_stream_depth: f32,
        padding: f32,
    }
}
