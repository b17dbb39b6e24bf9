//! Emitters and drains.

pub mod layout;

use glam::Vec3;

use layout::{Emitter, Sources};

use super::stored::{load_all, store_all};
use crate::columns::Columns;
use crate::device::{Device, Schedule, Stage};
use crate::error::Result;
use crate::model::Model;

impl Sources {
    pub fn allocate(device: &mut Device, model: &Model) -> Result<Self> {
        let (mut emitters, mut points) = (Vec::new(), Vec::new());
        for emitter in &model.emitters {
            emitters.push(Emitter {
                rotation: emitter.rotation,
                position: emitter.position,
                speed: emitter.speed,
                start: emitter.start,
                stop: emitter.stop,
                solute: emitter.solute,
                half_width: emitter.half_size.x,
                half_height: emitter.half_size.y,
                is_round: emitter.is_round.into(),
                pitch: emitter.pitch,
                first_point: points.len() as u32,
                point_count: emitter.points.len() as u32,
                nozzle_length: model.support() + model.spacing() / 4.0,
                padding: Vec3::ZERO,
            });
            points.extend(&emitter.points);
        }
        Ok(Self {
            emitters: device.buffer_of(&emitters)?,
            outflows: device.zeros(emitters.len())?,
            nozzle_points: device.buffer_of(&points)?,
            totals: device.zeros(1)?,
            drain_count: model.drains.len() as u32,
            padding: 0,
        })
    }

    pub fn emit(&self) -> Schedule {
        Schedule::of("sort", &[Stage::EmitParticles]).only_if(!self.emitters.is_empty())
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        store_all(device, self.outflows, "emitters", columns)?;
        store_all(device, self.totals, "sources", columns)
    }

    pub fn load(&self, device: &mut Device, columns: &Columns) -> Result<()> {
        load_all(device, self.outflows, "emitters", columns)?;
        load_all(device, self.totals, "sources", columns)
    }
}
