//! The liquid's load on the walls.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::layout::{WallLoad, Walls};
use crate::columns::Columns;
use crate::device::Device;
use crate::error::Result;
use crate::model::Model;
use crate::scene::units::exact_vector;

/// The name of the loads' table in a state.
pub const LOADS: &str = "wall_loads";
/// Members that are zero between steps.
const DERIVED: &[&str] = &["force", "torque"];

/// The liquid's load on a wall, summed over time from the start. It is measured every few steps,
/// so a mean is the difference between two samples over the difference in their `duration`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WallSample {
    /// The time that the measurements so far stand for.
    pub duration: f64,
    pub impulse: DVec3,
    /// About the wall's `position`, wherever that was at the time.
    pub angular_impulse: DVec3,
    /// What the wall has done on the liquid.
    pub work: f64,
}

/// The liquid's mean load on a wall over some time.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct MeanLoad {
    pub force: DVec3,
    pub torque: DVec3,
    /// What the wall puts into the liquid.
    pub power: f64,
}

impl WallSample {
    /// `None` if nothing has been measured since the earlier sample.
    pub fn mean_since(&self, earlier: &Self) -> Option<MeanLoad> {
        let duration = self.duration - earlier.duration;
        (duration > 0.0).then(|| MeanLoad {
            force: (self.impulse - earlier.impulse) / duration,
            torque: (self.angular_impulse - earlier.angular_impulse) / duration,
            power: (self.work - earlier.work) / duration,
        })
    }
}

impl Walls {
    pub fn sample(&self, device: &Device, model: &Model) -> Result<Vec<WallSample>> {
        let mass = model.scene.liquid.density() * model.scene.simulation.spacing.0.powi(3);
        let sample = |(index, load): (usize, &WallLoad)| {
            // The kernels' frame of a wall that does not turn may be nearer its parts than `position` is.
            let given =
                if index == 0 { &model.scene.container } else { &model.scene.obstacle[index - 1] };
            let position = exact_vector(given.drive().starting_pose().0);
            let arm = model.to_scene(model.walls[index].trajectory.position) - position;
            WallSample {
                duration: load.duration,
                impulse: load.impulse * mass,
                angular_impulse: (load.angular_impulse + arm.cross(load.impulse)) * mass,
                work: load.work * mass,
            }
        };
        Ok(device.download(self.loads)?.iter().enumerate().map(sample).collect())
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        columns.put_records(LOADS, DERIVED, &device.download(self.loads)?);
        Ok(())
    }

    /// Loads that a state lacks start from zero.
    pub fn load(&self, device: &mut Device, columns: &Columns) -> Result<()> {
        let mut loads = bytemuck::zeroed_vec(self.loads.len());
        columns.read_records(LOADS, DERIVED, &mut loads)?;
        device.upload(self.loads, &loads)
    }
}
