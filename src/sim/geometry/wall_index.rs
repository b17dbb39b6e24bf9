//! Lists the walls that matter in each cell of a coarse grid, so that kernels can skip the rest.

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::layout::{WALL_INDEX_REACH, WallIndex};
use crate::device::Device;
use crate::error::Result;
use crate::geometry::{BoxTree, Lattice};
use crate::model::Model;

/// With no more still obstacles than this, all walls are simply tried.
const FEW_OBSTACLES: usize = 3;
/// The width of the finest cells, in spacings.
const CELL: f32 = 4.0;
const MAX_CELLS_ALONG: f32 = 48.0;

impl WallIndex {
    pub fn new(device: &mut Device, model: &Model) -> Result<Self> {
        let is_local = |&index: &usize| index > 0 && model.walls[index].trajectory.is_still();
        let (local, everywhere): (Vec<usize>, Vec<usize>) =
            (0..model.walls.len()).partition(is_local);
        if local.len() <= FEW_OBSTACLES {
            return Ok(Self::zeroed());
        }
        let reach = WALL_INDEX_REACH * model.spacing();
        let tree = BoxTree::new(local.iter().map(|&index| {
            let wall = &model.walls[index];
            wall.bounds.moved(wall.trajectory.position).padded(reach)
        }));
        let size = model.bounds.size();
        let cell = (size / MAX_CELLS_ALONG).max(Vec3::splat(CELL * model.spacing()));
        let counts = (size / cell).ceil().max(Vec3::ONE).as_uvec3();
        let lattice = Lattice { corner: model.bounds.min, cell, counts };
        let list_in = |site: usize| {
            let near = tree.touching(lattice.cell_bounds(site)).map(|leaf| local[leaf]);
            let mut list: Vec<u32> =
                near.chain(everywhere.iter().copied()).map(|index| index as u32).collect();
            list.sort_unstable();
            list
        };
        let lists: Vec<Vec<u32>> = (0..lattice.site_count()).into_par_iter().map(list_in).collect();
        let mut starts = vec![0];
        for list in &lists {
            starts.push(starts[starts.len() - 1] + list.len() as u32);
        }
        Ok(Self {
            starts: device.buffer_of(&starts)?,
            members: device.buffer_of(&lists.concat())?,
            corner: lattice.corner,
            cell,
            counts,
            reach,
        })
    }
}
