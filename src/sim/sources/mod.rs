//! Emitters and drains.

pub mod layout;

use bytemuck::Zeroable;

use layout::{Emitter, Sources};

use super::core::ParticleFields;
use super::core::layout::EXCHANGING;
use super::stored::{load_all, store_all};
use crate::columns::Columns;
use crate::device::{Device, Schedule, Stage};
use crate::error::{Result, check};
use crate::model::Model;

const INLET: &str = "particles.inlet";

impl Sources {
    pub fn allocate(
        device: &mut Device,
        fields: &mut ParticleFields,
        model: &Model,
    ) -> Result<Self> {
        let (mut emitters, mut points) = (Vec::new(), Vec::new());
        for emitter in &model.emitters {
            emitters.push(Emitter {
                rotation: emitter.rotation,
                position: emitter.position,
                speed: emitter.speed,
                start: emitter.start,
                stop: emitter.stop,
                mixture: emitter.mixture,
                half_width: emitter.half_size.x,
                half_height: emitter.half_size.y,
                is_round: emitter.is_round.into(),
                pitch: emitter.pitch,
                first_point: points.len() as u32,
                point_count: emitter.points.len() as u32,
                nozzle_length: model.support() + model.spacing() / 4.0,
                padding: 0.0,
            });
            points.extend(&emitter.points);
        }
        let extra_renewals = model.scene.dissolution.speedup as f32 - 1.0;
        let is_renewed = extra_renewals > 0.0
            && !model.substances.is_empty()
            && !emitters.is_empty()
            && !model.drains.is_empty();
        Ok(Self {
            inlets: if is_renewed { fields.scalar(device, INLET)? } else { Zeroable::zeroed() },
            emitters: device.buffer_of(&emitters)?,
            outflows: device.zeros(emitters.len())?,
            nozzle_points: device.buffer_of(&points)?,
            totals: device.zeros(1)?,
            drain_count: model.drains.len() as u32,
            extra_renewals,
        })
    }

    pub fn emit(&self) -> Schedule {
        Schedule::sequence([
            Schedule::of("sort", &[Stage::EmitParticles]).only_if(!self.emitters.is_empty()),
            Schedule::of("sort", &[Stage::BeginRenewal, Stage::RenewLiquid])
                .only_if(!self.inlets.is_empty())
                .in_phase(EXCHANGING),
        ])
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        store_all(device, self.outflows, "emitters", columns)?;
        store_all(device, self.totals, "sources", columns)
    }

    pub fn load(&self, device: &mut Device, columns: &Columns) -> Result<()> {
        let inlets: Vec<u32> = columns.get(INLET).unwrap_or_default();
        check!(
            inlets.iter().all(|&inlet| inlet as usize <= self.emitters.len()),
            "a particle came from no emitter"
        );
        load_all(device, self.outflows, "emitters", columns)?;
        load_all(device, self.totals, "sources", columns)
    }
}
