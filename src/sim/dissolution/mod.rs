//! The rate at which bodies dissolve.

pub mod layout;
pub mod pace;

use layout::Dissolution;

use super::core::layout::TALLIES;
use super::layout::World;
use super::stored::{load_all, store_all};
use crate::columns::Columns;
use crate::device::{Device, Schedule, Stage};
use crate::error::Result;
use crate::model::Model;
use crate::scene::units::Speed;

impl Dissolution {
    pub fn allocate(device: &mut Device, model: &Model) -> Result<Self> {
        let given = &model.scene.dissolution;
        Ok(Self {
            state: device.zeros(1)?,
            tallies: device.zeros(TALLIES as usize)?,
            speedup: given.speedup as f32,
            transfer_coefficient: given.transfer_coefficient.map_or(-1.0, Speed::f32),
        })
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        store_all(device, self.state, "dissolution", columns)
    }

    pub fn load(&self, device: &mut Device, columns: &Columns) -> Result<()> {
        load_all(device, self.state, "dissolution", columns)
    }
}

/// Follows the wetting. Its stages are the solver's own: one that looks outside each element's
/// diffusion layer, and one that offers solute to the liquid.
pub fn offers(world: &World, look: Stage, offer: Stage) -> Schedule {
    Schedule::sequence([
        Schedule::of("dissolution", &[look, Stage::CarryLayers, Stage::SetReleases]),
        Schedule::of("grains", &[Stage::SetCrumbs]).only_if(world.powders.are_present()),
        Schedule::of("dissolution", &[Stage::RationReleases, offer]),
    ])
    .only_if(world.is_dissolving())
}

pub fn births() -> Schedule {
    Schedule::of("dissolution", &[Stage::ChooseBirths, Stage::ReplaceSolid])
}
