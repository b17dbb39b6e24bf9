//! Totals, probes and sprites. Nothing here changes a run.

pub mod layout;

use bytemuck::Zeroable;

use layout::{Diagnostics, Probe};

use super::core::layout::FIXED_ONE;
use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::model::Model;
use crate::scene::Measure;

impl Diagnostics {
    pub fn allocate(device: &mut Device, model: &Model) -> Result<Self> {
        Ok(Self {
            totals: device.zeros(1)?,
            probes: device.zeros(model.probes.len())?,
            sprites: Buffer::zeroed(),
        })
    }

    /// Readies the sums for `Stage::SumDiagnostics`.
    pub fn clear(&self, device: &mut Device, model: &Model) -> Result<()> {
        let probe = |probe: &crate::model::Probe| Probe {
            position: probe.position,
            measure: match probe.measure {
                Measure::Pressure => layout::PROBE_PRESSURE,
                Measure::Concentration => layout::PROBE_CONCENTRATION,
                Measure::Speed => layout::PROBE_SPEED,
                Measure::Height => layout::PROBE_HEIGHT,
            },
            radius: model.support(),
            weight: (probe.column_area * FIXED_ONE) as i64,
            ..Zeroable::zeroed()
        };
        device.upload(self.totals, &[Zeroable::zeroed()])?;
        device.upload(self.probes, &model.probes.iter().map(probe).collect::<Vec<_>>())
    }
}
