use glam::Vec3;

use crate::device::{Buffer, shared};

shared! {
    ---
    /// A solute, and what it does to the solvent. Its amounts are integers, so that exchanges are exact.
    struct Substance {
        /// The amount in a saturated liquid particle.
        saturation: i64,
        /// ln(viscosity over the solvent's), at even steps from no solute to saturation.
        log_viscosities: Buffer<f32>,
        /// Tables at the same steps for the diffusivity, and for the factors of a concentrated
        /// diffusion layer.
        log_diffusivities: Buffer<f32>,
        log_forced_factors: Buffer<f32>,
        log_natural_factors: Buffer<f32>,
        log_still_factors: Buffer<f32>,
        /// The volume of a unit of its solid, in liquid particles.
        unit: f32,
        /// The volume that a unit takes up in solution, where a particle's is `WHOLE`.
        swelling: f32,
        density: f32,
        /// What a particle's volume of solid adds to its density over the solvent's.
        density_slope: f32,
        /// In dilute solution.
        diffusivity: f32,
        /// The optical depth that a unit gives, by channel.
        tint: Vec3,
    }

    struct Solution {
        substances: Buffer<Substance>,
        solvent_density: f32,
        /// Kinematic.
        solvent_viscosity: f32,
        /// The most of any one of the bodies' substances that a volume of liquid can take up, by volume.
        max_saturated_fraction: f32,
        padding: f32,
    }
}
