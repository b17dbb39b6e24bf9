//! Adds a layer to a solid, and measures the part of one that lies within another.

use glam::{UVec3, Vec3};

use super::DistanceField;
use crate::geometry::Lattice;

impl DistanceField {
    /// All that lies within this distance of the solid, on a lattice that has grown to hold it.
    pub fn dilated(&self, thickness: f32) -> Self {
        let Lattice { corner, cell, counts } = self.lattice;
        let added = (thickness / cell - 0.25).ceil().as_uvec3();
        let mut field = self.clone();
        if added != UVec3::ZERO {
            let lattice = Lattice {
                corner: corner - cell * added.as_vec3(),
                cell,
                counts: counts + 2 * added,
            };
            field = Self { lattice, distances: vec![0.0; lattice.site_count()] };
            field.distances = field.map(|_, at| {
                // The way out from the old lattice goes on as it leaves it.
                let nearest = at.saturating_sub(added).min(counts - 1);
                let index = self.lattice.index(nearest);
                let normal = self.gradient(index, nearest).normalize_or_zero();
                let beyond = lattice.position(at) - self.lattice.position(nearest);
                match at == nearest + added {
                    true => self.distances[index],
                    false => (normal * self.distances[index] + beyond).length(),
                }
            });
            field.redistance();
        }
        field.distances.iter_mut().for_each(|distance| *distance -= thickness);
        field
    }

    /// The share of each cell that is solid in both fields. Where both surfaces cross a cell, that is
    /// the lesser share if they face the same way, the overlap if they face each other, and the
    /// product if they are square to each other.
    pub fn fills_within(&self, other: &Self) -> Vec<f32> {
        let (fills, reach) = (self.fills(), self.lattice.cell.length() / 2.0);
        self.map(|index, at| {
            let (own, point) = (fills[index], self.lattice.position(at));
            let distance = if own > 0.0 { other.distance(point) } else { reach };
            if distance.abs() >= reach {
                return own * f32::from(distance < 0.0);
            }
            let slope = other.slope(point);
            let theirs = (0.5 - distance / self.width(slope)).clamp(0.0, 1.0);
            let cosine =
                slope.normalize_or_zero().dot(self.gradient(index, at).normalize_or_zero());
            let parallel =
                if cosine > 0.0 { own.min(theirs) } else { (own + theirs - 1.0).max(0.0) };
            own * theirs + cosine.abs() * (parallel - own * theirs)
        })
    }

    /// The gradient at any point.
    fn slope(&self, point: Vec3) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|axis| {
            let step = Vec3::AXES[axis] * self.lattice.cell;
            (self.distance(point + step) - self.distance(point - step)) / (2.0 * step[axis])
        }))
    }
}
