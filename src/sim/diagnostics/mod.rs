//! Totals, probes and sprites. Nothing here changes a run.

pub mod layout;

use bytemuck::Zeroable;

use layout::{Diagnostics, Probe, Totals};

use super::core::layout::{FIXED_ONE, FixedVec3, NONE, TALLIES};
use crate::device::Device;
use crate::error::Result;
use crate::model::Model;
use crate::scene::Measure;

impl Diagnostics {
    pub fn allocate(device: &mut Device, model: &Model) -> Result<Self> {
        Ok(Self {
            totals: device.zeros(TALLIES as usize)?,
            probes: device.zeros(model.probes.len())?,
            spare_probes: device.zeros(3)?,
            ..Zeroable::zeroed()
        })
    }

    /// The totals as `Stage::SumDiagnostics` has left them.
    pub fn totals(&self, device: &Device) -> Result<Totals> {
        let join = |a: Totals, b: Totals| Totals {
            position: FixedVec3 {
                x: a.position.x + b.position.x,
                y: a.position.y + b.position.y,
                z: a.position.z + b.position.z,
            },
            compression: a.compression.saturating_add(b.compression),
            dissolved: std::array::from_fn(|s| a.dissolved[s].saturating_add(b.dissolved[s])),
            escaped: a.escaped + b.escaped,
            escapee: a.escapee.max(b.escapee),
            max_concentration: a.max_concentration.max(b.max_concentration),
            max_speed_squared: a.max_speed_squared.max(b.max_speed_squared),
            variance: a.variance + b.variance,
        };
        Ok(device.download(self.totals)?.into_iter().fold(Zeroable::zeroed(), join))
    }

    /// Readies the sums for `Stage::SumDiagnostics`.
    pub fn clear(
        &self,
        device: &mut Device,
        model: &Model,
        probes: &[crate::model::Probe],
    ) -> Result<()> {
        let probe = |probe: &crate::model::Probe| Probe {
            position: probe.position,
            measure: match probe.measure {
                Measure::Pressure => layout::PROBE_PRESSURE,
                Measure::Concentration => layout::PROBE_CONCENTRATION,
                Measure::Speed => layout::PROBE_SPEED,
                Measure::Height => layout::PROBE_HEIGHT,
            },
            up: model.scene.simulation.up(),
            padding: 0,
            radius: model.support(),
            weight: (probe.column_area * FIXED_ONE) as i64,
            substance: probe.substance.map_or(NONE, |index| index as u32),
            sum: 0,
        };
        device.upload(self.totals, &[Zeroable::zeroed(); TALLIES as usize])?;
        device.upload(self.probes, &probes.iter().map(probe).collect::<Vec<_>>())
    }
}
