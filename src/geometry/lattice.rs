//! Lattices of equal cells, and evenly spread points for measuring volumes.

use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::Bounds;

/// Cells fitted to a box, so that its faces fall between sites.
#[derive(Clone, Copy, Debug, serde::Deserialize, PartialEq, serde::Serialize)]
pub struct Lattice {
    /// The low corner of the first cell.
    pub corner: Vec3,
    pub cell: Vec3,
    pub counts: UVec3,
}

/// The most that a cell's side is stretched or squeezed.
const MAX_STRETCH: f32 = 1.15;

impl Lattice {
    /// For a solid: centred on the box, and covering it with as few cells to spare as can be.
    pub fn centred_on(bounds: Bounds, spacing: f32) -> Self {
        let sides = bounds.size() / spacing;
        let choices = Bounds { min: sides.floor().max(Vec3::ONE), max: sides.ceil() }.corners();
        let fitted = |counts: Vec3| sides / counts / (sides / counts).element_product().cbrt();
        let counts = choices
            .into_iter()
            .filter(|counts| counts.element_product() >= 0.99 * sides.element_product())
            .filter(|&counts| {
                fitted(counts).max(fitted(counts).recip()).max_element() < MAX_STRETCH
            })
            .min_by(|a, b| a.element_product().total_cmp(&b.element_product()));
        let (counts, cell) = match counts {
            Some(counts) => (counts, fitted(counts) * spacing),
            None => ((sides - 1e-3).ceil().max(Vec3::ONE), Vec3::splat(spacing)),
        };
        Self { corner: bounds.centre() - counts * cell / 2.0, cell, counts: counts.as_uvec3() }
    }

    /// For a liquid: flush with the box's floor and sides. The top layer may be part full.
    pub fn standing_in(bounds: Bounds, spacing: f32) -> Self {
        let sides = bounds.size() / spacing;
        let stretch = (sides / sides.round().max(Vec3::ONE))
            .clamp(Vec3::splat(1.0 / MAX_STRETCH), Vec3::splat(MAX_STRETCH));
        let cell = stretch.with_z(1.0 / (stretch.x * stretch.y)) * spacing;
        let counts = (bounds.size() / cell - 1e-2).ceil().max(Vec3::ONE);
        let corner = (bounds.centre() - counts * cell / 2.0).with_z(bounds.min.z);
        Self { corner, cell, counts: counts.as_uvec3() }
    }

    /// The box that its cells fill.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.corner, max: self.corner + self.cell * self.counts.as_vec3() }
    }

    pub fn site_count(&self) -> usize {
        self.counts.as_usizevec3().element_product()
    }

    /// The cell with this index; x runs fastest.
    pub fn coordinates(&self, index: usize) -> UVec3 {
        let (across, along) = (self.counts.x as usize, self.counts.y as usize);
        UVec3::new(
            (index % across) as u32,
            (index / across % along) as u32,
            (index / across / along) as u32,
        )
    }

    /// The inverse of `coordinates`.
    pub fn index(&self, at: UVec3) -> usize {
        let (at, counts) = (at.as_usizevec3(), self.counts.as_usizevec3());
        at.x + counts.x * (at.y + counts.y * at.z)
    }

    /// The index of the cell that holds a point.
    pub fn index_at(&self, point: Vec3) -> Option<usize> {
        let at = (point - self.corner) / self.cell;
        (at.cmpge(Vec3::ZERO).all() && at.as_uvec3().cmplt(self.counts).all())
            .then(|| self.index(at.as_uvec3()))
    }

    pub fn cell_bounds(&self, index: usize) -> Bounds {
        let min = self.corner + self.coordinates(index).as_vec3() * self.cell;
        Bounds { min, max: min + self.cell }
    }

    pub fn site(&self, index: usize) -> Vec3 {
        self.cell_bounds(index).centre()
    }

    /// The position of the site with these coordinates.
    pub fn position(&self, at: UVec3) -> Vec3 {
        self.corner + (at.as_vec3() + 0.5) * self.cell
    }

    pub fn cell_volume(&self) -> f64 {
        self.cell.as_dvec3().element_product()
    }
}

/// The points with these numbers in Roberts's R₃ sequence, which spreads them evenly over a box.
pub fn spread_points(
    bounds: Bounds,
    numbers: std::ops::Range<usize>,
) -> impl Iterator<Item = Vec3> {
    const ROOT: f64 = 1.220_744_084_605_759_6;
    const STRIDE: DVec3 = DVec3::new(1.0 / ROOT, 1.0 / (ROOT * ROOT), 1.0 / (ROOT * ROOT * ROOT));
    // The slight shrinking keeps rounding from putting a point outside a face that the box shares.
    numbers.map(move |n| {
        bounds.centre()
            + ((STRIDE * n as f64 + 0.5).fract() - 0.5).as_vec3() * bounds.size() * 0.9995
    })
}

/// An estimate, good to about a part in a thousand of the box.
pub fn volume_within(bounds: Bounds, contains: impl Fn(Vec3) -> bool + Sync) -> f64 {
    const BATCHES: usize = 64;
    const BATCH: usize = 512;
    if bounds.is_empty() {
        return 0.0;
    }
    let inside = |batch| {
        spread_points(bounds, batch * BATCH..(batch + 1) * BATCH).filter(|&p| contains(p)).count()
    };
    let hits: usize = (0..BATCHES).into_par_iter().map(inside).sum();
    bounds.volume() * hits as f64 / (BATCHES * BATCH) as f64
}
