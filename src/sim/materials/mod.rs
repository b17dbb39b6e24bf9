//! The properties of the solution.

pub mod layout;

use layout::Solution;

use super::core::layout::WHOLE;
use crate::device::Device;
use crate::error::Result;
use crate::model::{self, Model};

const _: () = assert!(WHOLE == model::WHOLE);

pub fn allocate(device: &mut Device, model: &Model) -> Result<Solution> {
    let (liquid, solute) = (&model.scene.liquid, model.solute.as_ref());
    Ok(Solution {
        saturation: model.saturation(),
        log_viscosities: device
            .buffer_of(solute.map_or(&[][..], |solute| &solute.log_viscosities))?,
        solvent_density: liquid.density.f32(),
        solvent_viscosity: (liquid.viscosity.0 / liquid.density.0) as f32,
        solute_density: model.solute_density(),
        saturated_density: solute.map_or(liquid.density.0, |solute| solute.saturated_density)
            as f32,
        diffusivity: solute.map_or(0.0, |solute| solute.diffusivity) as f32,
        padding: 0.0,
    })
}
