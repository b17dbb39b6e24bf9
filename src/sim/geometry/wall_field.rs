//! The kernels' own distance to a wall, on the host.

use std::sync::Mutex;

use glam::Vec3;

use super::layout::{Kinematics, Wall, Walls};
use super::tables::WallTables;
use crate::device::{Backend, Device};
use crate::error::Result;
use crate::model::Model;
use crate::sim::functions::{distance_to_wall, wall_kinematics};

pub struct WallField {
    walls: Walls,
    /// The container, the obstacles and the drains as they start.
    pub at_start: Vec<Wall>,
    /// It only keeps the memory of `walls`.
    _memory: Mutex<Device>,
}

impl WallField {
    pub fn new(model: &Model) -> Result<Self> {
        let (tables, mut device) = (WallTables::of(model), Device::new(&Backend::Cpu));
        let walls = tables.upload(&mut device, model)?;
        Ok(Self { walls, at_start: tables.walls, _memory: device.into() })
    }

    /// Where the container or an obstacle is at some time.
    pub fn pose(&self, index: usize, time: f64) -> Wall {
        assert!(index < self.walls.trajectories.len(), "there is no wall {index}");
        let Kinematics { position, rotation, .. } = wall_kinematics(self.walls, index as u32, time);
        Wall { position, rotation, ..self.at_start[index] }
    }

    /// Negative in the wall. `pose` says where the wall with this index is.
    pub fn distance(&self, index: usize, pose: &Wall, point: Vec3) -> f32 {
        let wall =
            Wall { position: pose.position, rotation: pose.rotation, ..self.at_start[index] };
        distance_to_wall(self.walls, wall, point)
    }
}
