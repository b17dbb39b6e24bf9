//! The grid's arrays, which grow with the liquid.

use super::layout::{Projection, TILE_CELLS};
use crate::device::Device;
use crate::error::Result;
use crate::sim::engine::Engine;

/// The particles in a full tile.
const TILE_PARTICLES: f64 = 8.0 * TILE_CELLS as f64;

/// Enough for a compact pool, with the tiles round its edge.
pub fn likely_tiles(particles: u32) -> usize {
    ((f64::from(particles) / TILE_PARTICLES).cbrt() + 1.5).powi(3) as usize + 1
}

impl Projection {
    /// Every cell's values are lost.
    pub(super) fn resize(&mut self, device: &mut Device, tiles: usize) -> Result<()> {
        let cells = tiles * TILE_CELLS as usize;
        device.reallocate(&mut self.entries, (4 * tiles).next_power_of_two())?;
        device.reallocate(&mut self.tiles, tiles)?;
        device.reallocate(&mut self.coarse_cells, tiles)?;
        device.reallocate(&mut self.previous_places, tiles)?;
        macro_rules! for_each_cell {
            ($($array:ident),*) => { $(device.reallocate(&mut self.$array, cells)?;)* };
        }
        for_each_cell!(history, past, sites, cuts, groups, sums, fullness, medium, flow, friction);
        for_each_cell!(results, is_coupled, solution, direction, direction_image, correction_image);
        self.cut_list =
            self.friction.slice(TILE_CELLS as usize, cells - TILE_CELLS as usize).cast();
        device.reallocate(&mut self.forcing, if self.has_forcing != 0 { cells } else { 0 })?;
        device.reallocate(&mut self.grains, cells * self.has_grains as usize)?;
        device.reallocate(&mut self.other_solutes, cells * self.other_substances as usize)?;
        for (depth, level) in self.levels.iter_mut().enumerate() {
            let cells = cells >> (3 * depth);
            device.reallocate(&mut level.couplings, cells)?;
            device.reallocate(&mut level.residual, cells)?;
            device.reallocate(&mut level.correction, cells)?;
        }
        Ok(())
    }
}

pub fn fit_bodies(engine: &mut Engine) -> Result<()> {
    engine.device.reserve(&mut engine.world.liquid.projection.bodies, engine.world.bodies.all.len())
}

/// If the last step could not start for lack of tiles, makes room for a quarter more than it wanted.
/// Returns whether it had to.
pub fn fit_tiles(engine: &mut Engine) -> Result<bool> {
    let (device, grid) = (&mut engine.device, &mut engine.world.liquid.projection);
    let wanted = device.download_one(grid.step, 0)?.tiles as usize;
    if wanted <= grid.tiles.len() {
        return Ok(false);
    }
    let (places, history) =
        (device.download(grid.previous_places)?, device.download(grid.history)?);
    grid.resize(device, wanted + wanted / 4)?;
    device.upload(grid.previous_places, &places)?;
    device.upload(grid.history, &history).map(|()| true)
}
