//! The centre and the inertia of a solid.
//!
//! Kim & Park 2017 subtract each lost particle from the inertia tensor. We sum afresh over the
//! particles that remain, which gathers no error.

use glam::{DMat3, DVec3, Mat3, Vec3};

use super::DistanceField;

#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub volume: f64,
    pub centre: Vec3,
    /// The inertia tensor about the centre, over the mass.
    pub gyration: Mat3,
}

impl DistanceField {
    /// At an even density.
    pub fn moments(&self) -> Moments {
        self.moments_of(&self.fills())
    }

    /// With these masses in its cells. `volume` is then their sum times a cell's volume.
    pub fn moments_of(&self, fills: &[f32]) -> Moments {
        let outer = |a: DVec3| DMat3::from_cols(a * a.x, a * a.y, a * a.z);
        let (mut total, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
        let length = self.lattice.counts.x as usize;
        for (row, fills) in fills.chunks(length).enumerate() {
            // Σ fill, Σ fill·x and Σ fill·x² along the row.
            let powers = |(&fill, x): (&f32, u32)| {
                DVec3::new(1.0, x.into(), f64::from(x).powi(2)) * f64::from(fill)
            };
            let sums: DVec3 = fills.iter().zip(0..).map(powers).sum();
            if sums.x > 0.0 {
                let mean =
                    self.lattice.coordinates(row * length).as_dvec3().with_x(sums.y / sums.x);
                total += sums.x;
                first += mean * sums.x;
                second += outer(mean) * sums.x + outer(DVec3::X) * (sums.z - sums.y * mean.x);
            }
        }
        let total = total.max(1e-9);
        let (mean, cell) = (first / total, DMat3::from_diagonal(self.lattice.cell.as_dvec3()));
        let mut spread = second / total - outer(mean);
        // What lies in one layer of cells has the spread of a cell.
        for axis in 0..3 {
            spread.col_mut(axis)[axis] = spread.col(axis)[axis].max(1.0 / 12.0);
        }
        let spread = cell * spread * cell;
        Moments {
            volume: total * self.lattice.cell_volume(),
            centre: self.lattice.corner + (mean.as_vec3() + 0.5) * self.lattice.cell,
            gyration: (DMat3::IDENTITY * spread.diagonal().element_sum() - spread).as_mat3(),
        }
    }
}
