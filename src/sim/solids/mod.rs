//! Rigid bodies, each with a distance field on a lattice of its own.

mod elements;
mod feelers;
pub mod layout;
mod neighbours;
mod parts;
pub mod recutting;
mod roster;
mod shape;
mod site_pool;
mod stored;
mod survey;

use bytemuck::Zeroable;

use layout::{BRISK_SUBSTEP, Bodies, Body, BodyGrid, HandLimits, Script};
pub use roster::{Member, Roster};
pub use shape::{IN_OPENING, Shape};
pub use stored::put_fields;
pub use survey::Survey;

use super::geometry::layout::Trajectory;
use crate::device::{Device, Schedule, Stage};
use crate::error::Result;
use crate::model::Model;

/// A step of the liquid may be any length, but a schedule may not.
const MAX_SUBSTEPS: u32 = 64;
/// The finest cell of the grids that find bodies, in spacings.
const FINEST_GRID_CELL: f32 = 1.0 / 256.0;

impl Bodies {
    /// With no bodies yet. `time_step` is the liquid's longest.
    pub fn allocate(
        device: &mut Device,
        model: &Model,
        hand_limits: HandLimits,
        time_step: f32,
    ) -> Result<Self> {
        let mut waypoints = Vec::new();
        let script = |body: &crate::model::Body| Script {
            trajectory: Trajectory::new(&body.trajectory, &mut waypoints),
            placed: body.orientation,
            has_trajectory: (body.trajectory.has_path() || body.trajectory.frequency > 0.0).into(),
            ..Zeroable::zeroed()
        };
        let scripts: Vec<Script> = model.bodies.iter().map(script).collect();
        let mut grid = || -> Result<BodyGrid> {
            let finest_cell = FINEST_GRID_CELL * model.spacing();
            Ok(BodyGrid { state: device.zeros(1)?, finest_cell, ..Zeroable::zeroed() })
        };
        Ok(Self {
            neighbourhood: grid()?,
            wetting: grid()?,
            state: device.zeros(1)?,
            crew: device.zeros(1)?,
            crew_blocks: 1,
            scripts: device.buffer_of(&scripts)?,
            waypoints: device.buffer_of(&waypoints)?,
            hand_limits,
            substeps: ((time_step / BRISK_SUBSTEP).ceil() as u32).clamp(1, MAX_SUBSTEPS),
            any_wears: model.bodies.iter().any(crate::model::Body::wears).into(),
            ..Zeroable::zeroed()
        })
    }

    /// The scene's bodies, then the pieces that have broken off them.
    pub fn download(&self, device: &Device) -> Result<Vec<Body>> {
        device.download(self.all.slice(0, device.download_one(self.state, 0)?.bodies as usize))
    }

    /// Takes the bodies through one step of the liquid, whose loads they have.
    pub fn advance(&self) -> Schedule {
        let substep = Schedule::of("bodies", &[Stage::FindContacts, Stage::MoveBodies]);
        let step = if self.has_few_feelers != 0 {
            Schedule::of("bodies", &[Stage::MoveBodies])
        } else {
            Schedule::sequence(vec![substep; self.substeps as usize])
        };
        step.only_if(!self.all.is_empty())
    }
}
