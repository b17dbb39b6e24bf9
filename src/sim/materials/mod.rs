//! The properties of the solution.

mod layer_factors;
pub mod layout;

pub use layer_factors::{Convection, layer_factors};
use layout::{Solution, Substance};

use super::core::layout::WHOLE;
use crate::device::Device;
use crate::error::Result;
use crate::model::{self, Model};

const _: () = assert!(WHOLE == model::WHOLE);
// The layouts give the lengths of their arrays as numbers.
const _: () = assert!(model::MAX_SUBSTANCES == 8 && model::MAX_PARTS == 6);

fn substance(device: &mut Device, model: &Model, index: usize) -> Result<Substance> {
    let (given, solvent) = (&model.substances[index], model.scene.liquid.density());
    let mut factors = |convection| device.buffer_of(&layer_factors(given, solvent, convection));
    Ok(Substance {
        saturation: given.saturation(),
        log_forced_factors: factors(Convection::Forced)?,
        log_natural_factors: factors(Convection::Natural)?,
        log_still_factors: factors(Convection::Still)?,
        log_viscosities: device.buffer_of(&given.log_viscosities)?,
        log_diffusivities: device.buffer_of(&given.log_diffusivities)?,
        unit: (given.whole as f32).recip(),
        swelling: given.swelling(&model.scene) as f32,
        density: given.density as f32,
        density_slope: (given.density_slope(solvent) * given.density) as f32,
        diffusivity: given.diffusivity as f32,
        tint: model.solution_depth(index) / model.tint_amount(index).max(1) as f32,
    })
}

pub fn allocate(device: &mut Device, model: &Model) -> Result<Solution> {
    let substances = (0..model.substances.len()).map(|index| substance(device, model, index));
    let substances: Vec<Substance> = substances.collect::<Result<_>>()?;
    let in_bodies = model.makeups.iter().flat_map(|makeup| &makeup.parts);
    let in_bodies = in_bodies.filter_map(|part| substances.get(part.substance?));
    let fractions = in_bodies.map(|substance| substance.saturation as f32 * substance.unit);
    Ok(Solution {
        substances: device.buffer_of(&substances)?,
        solvent_density: model.scene.liquid.density() as f32,
        solvent_viscosity: model.scene.liquid.kinematic_viscosity() as f32,
        max_saturated_fraction: fractions.fold(0.0, f32::max),
        padding: 0.0,
    })
}
