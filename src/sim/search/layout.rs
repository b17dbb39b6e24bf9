use glam::UVec3;

use crate::device::{Buffer, shared};

shared! {
    /// The rows of the grid that a particle's neighbours lie in.
    const ROWS: u32 = 25;
    /// The cells that one thread block scans.
    const SCAN_TILE: u32 = 4096;
    ---
    struct Grid {
        /// Each particle's cell, and each cell's particles. They are kept only within a sort.
        keys: Buffer<u32>,
        order: Buffer<u32>,
        cell_counts: Buffer<u32>,
        cell_starts: Buffer<u32>,
        tile_counts: Buffer<u32>,
        /// The cells in a row, then the rows along y and z, which are powers of two.
        cells: UVec3,
        /// How far a search reaches.
        radius: f32,
        row_start: f32,
        cells_per_metre: f32,
    }
}
