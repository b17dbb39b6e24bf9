//! A solid as a signed distance field on a lattice: its volume, its area and its surface.
//!
//! With φ the distance and w the width of a cell along the normal, a site holds
//!
//! ```text
//! fill = clamp(½ - φ/w, 0, 1)
//! area = max(1 - |φ|/w, 0)·cell volume/w
//! ```
//!
//! With that width both sums are exact for a plane at any tilt (Engquist, Tornberg & Tsai 2005).

mod crossing;
mod erosion;
mod layers;
mod moments;
mod pieces;
mod redistance;
mod sampling;

use glam::{UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use moments::Moments;
pub use sampling::MARGIN;

use super::{Bounds, Lattice, Placement};
use crate::columns::as_column;

/// The fewest sites that are worth a task of their own.
const SITES_IN_A_TASK: usize = 4096;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct DistanceField {
    pub lattice: Lattice,
    /// At each site, with x running fastest. They are negative inside.
    #[serde(with = "as_column")]
    pub distances: Vec<f32>,
}

/// A site that the surface passes near.
#[derive(Clone, Copy, Debug)]
pub struct SurfaceSite {
    /// The nearest point of the surface, and the outward normal there.
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
    /// The width of its cell along the normal.
    pub width: f32,
}

impl SurfaceSite {
    /// Its share of the area of the surface, when that has receded by `depth`.
    pub fn area(&self, cell: Vec3, depth: f32) -> f32 {
        (1.0 - (self.distance + depth).abs() / self.width).max(0.0) * cell.element_product()
            / self.width
    }
}

impl DistanceField {
    /// Whether its sizes agree and its values are finite.
    pub fn is_sound(&self) -> bool {
        let Lattice { corner, cell, counts } = self.lattice;
        counts.min_element() >= 2
            && counts.as_dvec3().element_product() == self.distances.len() as f64
            && corner.abs().max_element() < 1e9
            && corner.is_finite()
            && cell.to_array().iter().all(|side| (1e-12..1e9).contains(side))
            && self.distances.iter().all(|distance| distance.abs() < 1e12)
    }

    /// The box that its cells fill.
    pub fn bounds(&self) -> Bounds {
        self.lattice.bounds()
    }

    /// The longest side of the solid, to within a cell.
    pub fn size(&self) -> f32 {
        (self.lattice.cell * self.lattice.counts.saturating_sub(UVec3::splat(2 * MARGIN)).as_vec3())
            .max_element()
    }

    /// The box round that one, when the field is placed.
    pub fn placed_bounds(&self, placement: &Placement) -> Bounds {
        Bounds::around(self.bounds().corners().map(|corner| placement.apply(corner)))
    }

    fn strides(&self) -> [usize; 3] {
        let counts = self.lattice.counts.as_usizevec3();
        [1, counts.x, counts.x * counts.y]
    }

    /// Works out a value for each site, from its index and its coordinates.
    pub fn map<T: Clone + Default + Send>(
        &self,
        value: impl Fn(usize, UVec3) -> T + Sync,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.distances.len()];
        let length = self.lattice.counts.x as usize;
        let rows = values.par_chunks_mut(length).with_min_len(SITES_IN_A_TASK.div_ceil(length));
        rows.enumerate().for_each(|(row, values)| {
            let start = self.lattice.coordinates(row * length);
            for (x, slot) in values.iter_mut().enumerate() {
                *slot = value(row * length + x, start.with_x(x as u32));
            }
        });
        values
    }

    /// By central differences. It is shorter than 1 where two faces are equally near.
    pub fn gradient(&self, index: usize, at: UVec3) -> Vec3 {
        let strides = self.strides();
        Vec3::from_array(std::array::from_fn(|axis| {
            let (below, above) =
                (usize::from(at[axis] > 0), usize::from(at[axis] + 1 < self.lattice.counts[axis]));
            (self.distances[index + above * strides[axis]]
                - self.distances[index - below * strides[axis]])
                / ((below + above) as f32 * self.lattice.cell[axis])
        }))
    }

    fn width(&self, gradient: Vec3) -> f32 {
        let (slopes, cell) = (gradient.abs(), self.lattice.cell);
        (slopes.dot(cell) / slopes.element_sum().clamp(1e-6, 1.0)).max(cell.min_element())
    }

    /// The share of each cell that is solid.
    pub fn fills(&self) -> Vec<f32> {
        let reach = self.lattice.cell.length() / 2.0;
        self.map(|index, at| match self.distances[index] {
            distance if distance.abs() >= reach => f32::from(distance < 0.0),
            distance => (0.5 - distance / self.width(self.gradient(index, at))).clamp(0.0, 1.0),
        })
    }

    pub fn volume(&self) -> f64 {
        self.fills().into_iter().map(f64::from).sum::<f64>() * self.lattice.cell_volume()
    }

    /// The sites that hold some of the area, or will when the surface has receded by `depth`.
    pub fn surface(&self, depth: f32) -> Vec<SurfaceSite> {
        let reach = self.lattice.cell.length();
        let is_near = |&index: &usize| (-reach - depth..reach).contains(&self.distances[index]);
        let site = |index: usize| {
            let (at, distance) = (self.lattice.coordinates(index), self.distances[index]);
            let gradient = self.gradient(index, at);
            let (normal, width) = (gradient.normalize_or(Vec3::Z), self.width(gradient));
            let point = self.lattice.position(at) - normal * distance;
            let site = SurfaceSite { point, normal, distance, width };
            // Where the field is no true distance, a gradient can lead from one empty place to another.
            let is_astray = || distance > width / 2.0 && self.distance(point) > width / 2.0;
            ((-width - depth..width).contains(&distance) && !is_astray()).then_some(site)
        };
        let indices = (0..self.distances.len()).into_par_iter().with_min_len(SITES_IN_A_TASK);
        indices.filter(is_near).filter_map(site).collect()
    }

    pub fn area(&self) -> f64 {
        self.surface(0.0).iter().map(|site| f64::from(site.area(self.lattice.cell, 0.0))).sum()
    }

    /// Trilinear within the lattice, and a lower bound beyond it.
    pub fn distance(&self, point: Vec3) -> f32 {
        let Lattice { corner, cell, counts } = self.lattice;
        let wanted = (point - corner) / cell - 0.5;
        let at = wanted.clamp(Vec3::ZERO, (counts - 1).as_vec3());
        let within = self.interpolate(at);
        if at == wanted { within } else { within.hypot(((wanted - at) * cell).length()) }
    }

    /// The same shape on another lattice.
    pub fn resampled(&self, lattice: Lattice) -> Self {
        let sites = (0..lattice.site_count()).into_par_iter().with_min_len(SITES_IN_A_TASK);
        Self { lattice, distances: sites.map(|index| self.distance(lattice.site(index))).collect() }
    }

    /// Between the sites, at a point that is given in their coordinates.
    pub(super) fn interpolate(&self, at: Vec3) -> f32 {
        let low = at.as_uvec3().min(self.lattice.counts - 2);
        let term = |up: Vec3| {
            let weights = (Vec3::ONE - up - (at - low.as_vec3())).abs();
            weights.element_product() * self.distances[self.lattice.index(low + up.as_uvec3())]
        };
        Bounds { min: Vec3::ZERO, max: Vec3::ONE }.corners().into_iter().map(term).sum()
    }

    /// How far out the surface must be moved to enclose a quarter of a cell's depth. It is zero
    /// unless the whole solid has worn thinner than a cell.
    pub fn dilation(&self) -> f32 {
        let deepest = self.distances.iter().copied().fold(f32::MAX, f32::min);
        (deepest + self.lattice.cell.min_element() / 4.0).max(0.0)
    }
}
