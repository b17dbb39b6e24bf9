//! Makes a surface recede.
//!
//! Each site's distance grows by the depth that its nearest point of the surface has lost. For an
//! even loss that is exact, so convex edges stay sharp. Where a receding face overtakes one that
//! stands still, a site hears of it from upwind: it can lie no more than a cell deeper than its
//! neighbour.

use glam::{UVec3, Vec3};

use super::DistanceField;

/// The share of the volume to be lost by which the result may miss.
const TOLERANCE: f64 = 0.01;
const MAX_TRIES: usize = 4;
/// No depth is scaled up past this many cells.
const MAX_DEPTH: f32 = 1.0;

impl DistanceField {
    /// `depth` takes a point of the surface and its normal. All depths are scaled alike, so that
    /// the solid loses the volume `loss`. It loses nothing within the fields that are `spared`.
    pub fn eroded(
        &self,
        depth: impl Fn(Vec3, Vec3) -> f32 + Sync,
        loss: f64,
        spared: &[&Self],
    ) -> Self {
        let ceilings = (!spared.is_empty()).then(|| self.ceilings(spared));
        let depths = self.map(|index, at| {
            let normal = self.gradient(index, at).normalize_or(Vec3::Z);
            depth(self.lattice.position(at) - normal * self.distances[index], normal)
        });
        let deepest = depths.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let max_scale = (MAX_DEPTH * self.lattice.cell.min_element() / deepest).clamp(1.0, 1e9);
        let (volume, mut scale) = (self.volume(), 1.0);
        let mut eroded = self.receded(&depths, 1.0, ceilings.as_deref());
        for _ in 1..MAX_TRIES {
            let lost = volume - eroded.volume();
            if (lost - loss).abs() <= TOLERANCE * loss || lost <= 0.0 {
                break;
            }
            scale = (scale * loss / lost).clamp(0.0, max_scale.into());
            eroded = self.receded(&depths, scale as f32, ceilings.as_deref());
        }
        eroded
    }

    /// For each site, the distance to the solid that is left within some fields. It is known only
    /// beside such solid: where that has gone, the fields' own surfaces must leave no trace.
    fn ceilings(&self, spared: &[&Self]) -> Vec<f32> {
        let distances = self.map(|index, at| {
            let each = spared.iter().map(|field| field.distance(self.lattice.position(at)));
            each.fold(f32::MAX, f32::min).max(self.distances[index])
        });
        let mut is_beside: Vec<bool> = distances.iter().map(|&distance| distance < 0.0).collect();
        for (axis, stride) in self.strides().into_iter().enumerate() {
            is_beside = self.map(|index, at| {
                is_beside[index]
                    || at[axis] > 0 && is_beside[index - stride]
                    || at[axis] + 1 < self.lattice.counts[axis] && is_beside[index + stride]
            });
        }
        self.map(|index, _| if is_beside[index] { distances[index] } else { f32::MAX })
    }

    fn receded(&self, depths: &[f32], scale: f32, ceilings: Option<&[f32]>) -> Self {
        let moved = |index: usize| self.distances[index] + scale * depths[index];
        let strides = self.strides();
        let upwind = |index: usize, at: UVec3| {
            (0..3).fold(moved(index), |distance, axis| {
                let below = index - usize::from(at[axis] > 0) * strides[axis];
                let above =
                    index + usize::from(at[axis] + 1 < self.lattice.counts[axis]) * strides[axis];
                // No site recedes further than the neighbour that it hears from.
                let heard = |other: usize| {
                    (moved(other) - self.lattice.cell[axis])
                        .min(self.distances[index] + scale * depths[other])
                };
                distance.max(heard(below)).max(heard(above))
            })
        };
        let distances = self.map(|index, at| {
            upwind(index, at).min(ceilings.map_or(f32::MAX, |ceilings| ceilings[index]))
        });
        Self { lattice: self.lattice, distances }
    }
}
