//! The rate at which bodies dissolve.

pub mod layout;

use bytemuck::Zeroable;

use layout::Dissolution;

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
            speedup: given.speedup as f32,
            transfer_coefficient: given.transfer_coefficient.map_or(-1.0, Speed::f32),
            min_stream_depth: model.support(),
            ..Zeroable::zeroed()
        })
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        store_all(device, self.state, "dissolution", columns)
    }

    pub fn load(&self, device: &mut Device, columns: &Columns) -> Result<()> {
        load_all(device, self.state, "dissolution", columns)
    }
}

/// Wets the bodies, and moves solute from them into the liquid.
pub fn transfer(has_bodies: bool, is_dissolving: bool) -> Schedule {
    use Stage::*;
    let stages = [LocateStreams, IndexStreams, SampleStreams, SetRates, OfferSolute, GiveSolute];
    Schedule::sequence([
        Schedule::of("dissolution", &[WetElements]).only_if(has_bodies),
        Schedule::of("dissolution", &stages).only_if(is_dissolving),
    ])
}

pub fn births() -> Schedule {
    Schedule::of("dissolution", &[Stage::ChooseBirths, Stage::ReplaceSolid])
}
