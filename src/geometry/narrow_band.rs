//! A signed distance at the sites of a lattice, which is evaluated only in a band round its surface
//! and interpolated elsewhere. A mesh's distance is costly, and most of all far from the mesh.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::{Bounds, DistanceField, Lattice};

/// The cells of the lattice along each side of a *block*.
const BLOCK_SIDE: u32 = 4;

pub struct NarrowBand<Distance> {
    lattice: Lattice,
    distance: Distance,
    /// The distance at the corners of the blocks.
    coarse: DistanceField,
    /// For the block that has each of those as its lowest corner, whether it is outside the band.
    is_far: Vec<bool>,
}

impl<Distance: Fn(Vec3) -> f32 + Sync> NarrowBand<Distance> {
    /// The band reaches `half_width` to each side of the surface.
    pub fn new(lattice: Lattice, half_width: f32, distance: Distance) -> Self {
        let block = lattice.cell * BLOCK_SIDE as f32;
        let corners = Lattice {
            corner: lattice.site(0) - block / 2.0,
            cell: block,
            counts: (lattice.counts - 1) / BLOCK_SIDE + 2,
        };
        let sites = (0..corners.site_count()).into_par_iter();
        let distances = sites.map(|index| distance(corners.site(index))).collect();
        let coarse = DistanceField { lattice: corners, distances };
        // Every point of a block is within half a diagonal of one of its corners.
        let far = half_width + block.length() / 2.0;
        let steps = Bounds { min: Vec3::ZERO, max: Vec3::ONE }.corners().map(Vec3::as_uvec3);
        let is_far = coarse.map(|_, lowest: UVec3| {
            let at = |step: UVec3| corners.index((lowest + step).min(corners.counts - 1));
            let values = steps.map(|step| coarse.distances[at(step)]);
            // The sign of an open mesh's distance changes across its holes, far from any triangle.
            values.iter().all(|&value| value > far) || values.iter().all(|&value| value < -far)
        });
        Self { lattice, distance, coarse, is_far }
    }

    /// At the site with this index. Only a site outside the band can be given a value outside it.
    pub fn at(&self, index: usize) -> f32 {
        let at = self.lattice.coordinates(index);
        if self.is_far[self.coarse.lattice.index(at / BLOCK_SIDE)] {
            self.coarse.interpolate(at.as_vec3() / BLOCK_SIDE as f32)
        } else {
            (self.distance)(self.lattice.site(index))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sites_on_the_lattices_edge_keep_their_sign() {
        for step in 1..100 {
            let cell = Vec3::splat(0.0013 * step as f32);
            let lattice = Lattice { corner: Vec3::splat(-0.025), cell, counts: UVec3::splat(6) };
            let band = NarrowBand::new(lattice, cell.x, |_| -10.0);
            assert!((0..lattice.site_count()).all(|index| band.at(index) < 0.0), "with {cell}");
        }
    }

    #[test]
    fn it_is_exact_in_the_band_and_close_outside() {
        let cell = Vec3::new(1.0, 1.1, 0.9);
        let lattice = Lattice { corner: Vec3::splat(-20.0), cell, counts: UVec3::new(41, 38, 43) };
        // A speck that fits between the corners of a block, and a large ball.
        let distance = |point: Vec3| {
            (point.distance(Vec3::splat(14.0)) - 0.6).min(point.distance(Vec3::splat(-5.0)) - 12.0)
        };
        let band = NarrowBand::new(lattice, 2.0, distance);
        assert!(band.is_far.iter().filter(|&&is_far| is_far).count() > band.is_far.len() / 3);
        for index in 0..lattice.site_count() {
            let (found, exact) = (band.at(index), distance(lattice.site(index)));
            assert!(
                found == exact || exact.abs() > 2.0 && found.abs() > 2.0 && found * exact > 0.0
            );
            assert!((found - exact).abs() < BLOCK_SIDE as f32, "{found} is not {exact}");
        }
    }
}
