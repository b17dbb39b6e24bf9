use crate::device::{Buffer, shared};

shared! {
    ---
    /// The solvent, and what solute does to it.
    struct Solution {
        /// The solute in a saturated liquid particle; zero with no solute.
        saturation: i64,
        /// ln(viscosity over the solvent's), at even steps from no solute to saturation.
        log_viscosities: Buffer<f32>,
        solvent_density: f32,
        /// Kinematic.
        solvent_viscosity: f32,
        solute_density: f32,
        /// The saturated solution's measured density, which drives natural convection.
        saturated_density: f32,
        diffusivity: f32,
        padding: f32,
    }
}
