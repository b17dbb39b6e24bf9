use crate::device::{Buffer, shared};

shared! {
    ---
    struct DissolutionState {
        /// When solute was last exchanged.
        exchange_time: f64,
        /// The solute in liquid particles, summed during an exchange.
        dissolved: i64,
        /// What rounding in diffusion has left over. It is handed back in the next steps.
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
        /// Each particle's solute before the exchange that is under way, and the share of its deficit
        /// that solids offer it. The solver lends their memory. With no solute they are empty.
        previous_solute: Buffer<i64>,
        offers: Buffer<u32>,
        speedup: f32,
        /// A fixed mass-transfer coefficient, or a negative number for one that follows the flow.
        transfer_coefficient: f32,
        /// A body's stream reaches at least this far from its surface.
        min_stream_depth: f32,
        padding: f32,
    }
}
