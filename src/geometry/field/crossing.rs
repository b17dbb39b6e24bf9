//! Takes a point to the surface, by the field's sign alone.
//!
//! A field is no true distance at a convex corner, where it is nearly level inside, or where a
//! receding face has met one that stands still. A step down its gradient misses the surface there.

use glam::Vec3;

use super::DistanceField;

/// A search goes this many strides each way, and each is this many cells long.
const STRIDES: u32 = 8;
const STRIDE: f32 = 0.25;
/// A point within this many cells of the surface is on it.
const ON_SURFACE: f32 = 0.005;
const BISECTIONS: u32 = 6;

impl DistanceField {
    /// The nearest point on the line along `normal` at which the field passes outwards through
    /// `level`, if there is one within two cells.
    pub fn crossing_along(&self, point: Vec3, normal: Vec3, level: f32) -> Option<Vec3> {
        let height = self.distance(point) - level;
        if height.abs() < ON_SURFACE * self.lattice.cell.min_element() {
            return Some(point);
        }
        let stride = normal * (-STRIDE * height.signum() / (normal / self.lattice.cell).length());
        let is_across = |at: Vec3| (self.distance(at) < level) != (height < 0.0);
        let mut far = (1..=STRIDES).map(|n| point + stride * n as f32).find(|&at| is_across(at))?;
        let mut near = far - stride;
        for _ in 0..BISECTIONS {
            let middle = near.midpoint(far);
            *if is_across(middle) { &mut far } else { &mut near } = middle;
        }
        Some(near.midpoint(far))
    }
}
