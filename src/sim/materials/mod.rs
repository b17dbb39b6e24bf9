//! The properties of the solution.

mod layer_factors;
pub mod layout;

pub use layer_factors::{Convection, layer_factors};
use layout::Solution;

use super::core::layout::WHOLE;
use crate::device::Device;
use crate::error::Result;
use crate::model::{self, Model};

const _: () = assert!(WHOLE == model::WHOLE);

pub fn allocate(device: &mut Device, model: &Model) -> Result<Solution> {
    let (liquid, solute) = (&model.scene.liquid, model.solute.as_ref());
    let factors = |convection| {
        solute.map_or(Vec::new(), |solute| layer_factors(solute, liquid.density.0, convection))
    };
    Ok(Solution {
        saturation: model.saturation(),
        log_viscosities: device
            .buffer_of(solute.map_or(&[][..], |solute| &solute.log_viscosities))?,
        log_diffusivities: device
            .buffer_of(solute.map_or(&[][..], |solute| &solute.log_diffusivities))?,
        log_forced_factors: device.buffer_of(&factors(Convection::Forced))?,
        log_natural_factors: device.buffer_of(&factors(Convection::Natural))?,
        log_still_factors: device.buffer_of(&factors(Convection::Still))?,
        solute_per_birth: model.solute_per_birth(),
        solvent_density: liquid.density.f32(),
        solvent_viscosity: (liquid.viscosity.0 / liquid.density.0) as f32,
        solute_density: model.solute_density(),
        density_slope: model.relative_density(model.solute_density()) - 1.0,
        diffusivity: solute.map_or(0.0, |solute| solute.diffusivity) as f32,
        padding: 0.0,
    })
}
