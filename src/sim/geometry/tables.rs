use bytemuck::Zeroable;
use glam::Quat;

use super::layout::{self, Node, Trajectory, Wall, WallIndex, Walls};
use crate::device::Device;
use crate::error::Result;
use crate::model::{self, Model, Primitive};

const _: () = assert!(layout::SHAPE_STACK as usize == model::MAX_NESTING);

/// In spacings.
const MIN_TRACE_STEP: f32 = 0.02;

/// The container, the obstacles and the drains at rest where they start, with all of their shapes in one array.
#[derive(Default)]
pub struct WallTables {
    pub walls: Vec<Wall>,
    pub nodes: Vec<Node>,
    pub distances: Vec<f32>,
}

impl WallTables {
    pub fn of(model: &Model) -> Self {
        let mut tables = Self::default();
        for wall in model.walls.iter().chain(&model.drains) {
            tables.walls.push(Wall {
                rotation: Quat::IDENTITY,
                position: wall.trajectory.position,
                turns: wall.trajectory.turns().into(),
                first_node: tables.nodes.len() as u32,
                node_count: wall.nodes.len() as u32,
                radius: wall.bounds.radius(),
                ..Zeroable::zeroed()
            });
            wall.nodes.iter().for_each(|node| tables.add_node(node));
        }
        tables
    }

    fn add_node(&mut self, node: &model::Node) {
        let mut record = Node::zeroed();
        match node {
            model::Node::CsgMin => record.kind = layout::CSG_MIN,
            model::Node::CsgMax => record.kind = layout::CSG_MAX,
            &model::Node::Primitive { ref primitive, size, position, rotation, side } => {
                record = Node { size, position, rotation, side, ..record };
                record.kind = match primitive {
                    Primitive::Sphere => layout::SPHERE,
                    Primitive::Box => layout::BOX,
                    Primitive::Cylinder => layout::CYLINDER,
                    Primitive::Capsule => layout::CAPSULE,
                    Primitive::Torus => layout::TORUS,
                    Primitive::Mesh(grid) => {
                        record.points = grid.points;
                        record.cell_size = grid.cell_size;
                        record.first_point = self.distances.len() as u32;
                        self.distances.extend(&grid.distances);
                        layout::MESH
                    }
                };
            }
        }
        self.nodes.push(record);
    }

    /// The walls have no index, so a search would try them all.
    pub fn upload(&self, device: &mut Device, model: &Model) -> Result<Walls> {
        let mut waypoints = Vec::new();
        let trajectory = |wall: &model::Wall| Trajectory::new(&wall.trajectory, &mut waypoints);
        let trajectories: Vec<_> = model.walls.iter().map(trajectory).collect();
        let dynamic_pressure = model.typical_speed().powi(2);
        let is_moving = |&index: &u32| !model.walls[index as usize].trajectory.is_still();
        let moving: Vec<u32> = (0..model.walls.len() as u32).filter(is_moving).collect();
        Ok(Walls {
            index: WallIndex::zeroed(),
            moving: device.buffer_of(&moving)?,
            trajectories: device.buffer_of(&trajectories)?,
            waypoints: device.buffer_of(&waypoints)?,
            loads: device.zeros(model.walls.len())?,
            force_unit: dynamic_pressure / model.spacing(),
            torque_unit: dynamic_pressure,
            all: device.buffer_of(&self.walls)?,
            nodes: device.buffer_of(&self.nodes)?,
            distances: device.buffer_of(&self.distances)?,
            count: model.walls.len() as u32,
            first_occluder: model.is_container_convex.into(),
            max_speed: model.wall_speed,
            min_trace_step: MIN_TRACE_STEP * model.spacing(),
        })
    }
}
