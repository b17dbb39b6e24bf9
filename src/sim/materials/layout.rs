use crate::device::{Buffer, shared};

shared! {
    ---
    /// The solvent, and what solute does to it.
    struct Solution {
        /// The solute in a saturated liquid particle; zero with no solute.
        saturation: i64,
        /// ln(viscosity over the solvent's), at even steps from no solute to saturation.
        log_viscosities: Buffer<f32>,
        /// The same for the diffusivity, and for the factors of a concentrated diffusion layer.
        log_diffusivities: Buffer<f32>,
        log_forced_factors: Buffer<f32>,
        log_natural_factors: Buffer<f32>,
        log_still_factors: Buffer<f32>,
        /// The solute that takes up a particle's volume once it has dissolved.
        solute_per_birth: i64,
        solvent_density: f32,
        /// Kinematic.
        solvent_viscosity: f32,
        solute_density: f32,
        /// What a particle's volume of solid adds to its density over the solvent's.
        density_slope: f32,
        /// In dilute solution.
        diffusivity: f32,
        padding: f32,
    }
}
