//! Makes a field from a shape, or from the fills of a lattice's cells.

use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::DistanceField;
use crate::geometry::{Bounds, Lattice, Shape, spread_points};

/// The empty cells round a solid.
pub const MARGIN: u32 = 2;
/// The points that share the cells which a surface cuts, to measure its volume.
const VOLUME_SAMPLES: usize = 200_000;

impl DistanceField {
    /// Returns the shape's own volume too, which is good to a few parts in ten thousand. `cells`
    /// fill its bounding box exactly, so flat faces there fall between sites.
    pub fn of_shape(shape: &Shape, cells: UVec3) -> (Self, f64) {
        let bounds = shape.bounds();
        let cell = bounds.size() / cells.as_vec3();
        Self::on_lattice(shape, Lattice { corner: bounds.min, cell, counts: cells })
    }

    /// As `of_shape`, on a lattice that covers the shape.
    pub fn on_lattice(shape: &Shape, Lattice { corner, cell, counts }: Lattice) -> (Self, f64) {
        let lattice =
            Lattice { corner: corner - cell * MARGIN as f32, cell, counts: counts + 2 * MARGIN };
        let sites = (0..lattice.site_count()).into_par_iter();
        let distances = sites.map(|index| shape.distance(lattice.site(index))).collect();
        let mut field = Self { lattice, distances };
        let volume = field.measure(shape);
        field.redistance();
        (field, volume)
    }

    fn measure(&self, shape: &Shape) -> f64 {
        let reach = self.lattice.cell.length() / 2.0;
        let cut: Vec<usize> =
            (0..self.distances.len()).filter(|&i| self.distances[i].abs() < reach).collect();
        let whole = self.distances.iter().filter(|&&distance| distance <= -reach).count();
        let each = (VOLUME_SAMPLES / cut.len().max(1)).clamp(4, 4096);
        let hits = |(n, &index): (usize, &usize)| {
            let points = spread_points(self.lattice.cell_bounds(index), n * each..(n + 1) * each);
            points.filter(|&point| shape.contains(point)).count()
        };
        let hits: usize = cut.par_iter().enumerate().map(hits).sum();
        (whole as f64 + hits as f64 / each as f64) * self.lattice.cell_volume()
    }

    /// From one or more cells: the whole-numbered coordinates of each, and the share of it that is solid.
    pub fn of_fills(cell: Vec3, fills: &[(Vec3, f32)]) -> Self {
        let bounds = Bounds::around(fills.iter().map(|fill| fill.0)).padded(MARGIN as f32);
        let lattice = Lattice {
            corner: (bounds.min - 0.5) * cell,
            cell,
            counts: bounds.size().as_uvec3() + 1,
        };
        let width = cell.min_element();
        let mut field = Self { lattice, distances: vec![1.5 * width; lattice.site_count()] };
        // An empty cell takes its distance from the nearest solid, and any other from its own fill.
        for &(at, fill) in fills {
            for step in (0..27).map(|n| (IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).as_vec3()) {
                let index = field.lattice.index((at + step - bounds.min).as_uvec3());
                field.distances[index] =
                    field.distances[index].min((step * cell).length() / 2.0 + (1.0 - fill) * width);
            }
        }
        for &(at, fill) in fills {
            let index = field.lattice.index((at - bounds.min).as_uvec3());
            field.distances[index] = (0.5 - fill.max(0.01)) * width;
        }
        field.redistance();
        field
    }
}
