//! The grid that particles are sorted into.

pub mod layout;

use glam::{UVec3, Vec2, Vec3Swizzles};

use layout::{Grid, SCAN_TILE};

use crate::device::{Buffer, Device, Schedule, Stage};
use crate::error::Result;
use crate::geometry::Bounds;
use crate::model::Model;

const CELLS_PER_PARTICLE: u64 = 3;
/// In spacings.
const MAX_CELL_LENGTH: f32 = 64.0;

/// The grid's size, before it has any memory.
pub struct GridPlan {
    container: Bounds,
    radius: f32,
    cells: UVec3,
    /// Whether distant rows share cells.
    pub is_wrapped: bool,
}

impl GridPlan {
    /// Spends a few cells a particle on covering the container. Longer cells cost only time in the
    /// sort, so rows wrap round only when cells have grown very long.
    pub fn new(model: &Model, radius: f32) -> Self {
        let wall = &model.walls[0];
        let at_start = wall.bounds.corners().map(|corner| corner + wall.trajectory.position);
        let container =
            if wall.trajectory.has_path() { model.bounds } else { Bounds::around(at_start) };
        let size = container.size();
        let budget =
            (CELLS_PER_PARTICLE * u64::from(model.particle_capacity)).max(4 * u64::from(SCAN_TILE));
        let covering = (size.yz() / (radius / 2.0) + 1.0).min(Vec2::splat(1e6)).as_uvec2();
        let covering = covering.map(|rows| rows.next_power_of_two().max(8));
        let min_cells =
            ((size.x / (MAX_CELL_LENGTH * model.spacing())).ceil() as u64).clamp(1, budget);
        let mut rows = covering;
        while rows.as_u64vec2().element_product().saturating_mul(min_cells) > budget
            && rows.max_element() > 8
        {
            let widest = rows.max_position();
            rows[widest] /= 2;
        }
        let cells = (budget / rows.as_u64vec2().element_product())
            .min((4.0 * size.x / radius).ceil() as u64);
        Self {
            container,
            radius,
            cells: UVec3::new(cells.max(1) as u32, rows.x, rows.y),
            is_wrapped: rows != covering,
        }
    }

    /// `scratch` has two words for each particle, which the grid uses only within a sort.
    pub fn allocate(&self, device: &mut Device, scratch: Buffer<u32>) -> Result<Grid> {
        let cells = self.cells.element_product().next_multiple_of(SCAN_TILE) as usize;
        let particles = scratch.len() / 2;
        Ok(Grid {
            keys: scratch.slice(0, particles),
            order: scratch.slice(particles, particles),
            cell_counts: device.zeros(cells)?,
            cell_starts: device.zeros(cells + 1)?,
            tile_counts: device.zeros(cells / SCAN_TILE as usize)?,
            cells: self.cells,
            radius: self.radius,
            row_start: self.container.min.x,
            cells_per_metre: self.cells.x as f32 / self.container.size().x,
        })
    }
}

/// The solver's first stage after these must call `adopt_sorted`.
pub fn sort() -> Schedule {
    use Stage::{DrainOrCount, Gather, ScanCells, Scatter, SumTiles};
    Schedule::of("sort", &[DrainOrCount, SumTiles, ScanCells, Scatter, Gather])
}
