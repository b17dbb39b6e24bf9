//! Chooses the elements that each one's diffusion layer comes from and goes to.

use glam::{Vec2, Vec3};

use super::layout::{ELEMENT_NEIGHBOURS, Element};
use crate::sim::core::layout::NONE;

/// The cosine of the sharpest edge that a layer follows. Beyond one, it starts afresh.
const SHARPEST_EDGE: f32 = 0.35;
/// An element that is nearer than this many widths says little of a gradient.
const MIN_DISTANCE: f32 = 0.3;

/// The largest and nearest of the candidates in each eighth of the way round an element, with any
/// `NONE` last. Elements are about `width` across.
pub fn choose(
    all: &[Element],
    own: &Element,
    candidates: impl Iterator<Item = u32>,
    width: f32,
) -> [u32; ELEMENT_NEIGHBOURS as usize] {
    let normal = own.normal.normalize_or(Vec3::Z);
    let (first, second) = normal.any_orthonormal_pair();
    // On a face that lies along the lattice, this puts each neighbour in the middle of its eighth.
    let turn = Vec2::from_angle(std::f32::consts::FRAC_PI_8);
    let mut best = [(0.0, NONE); ELEMENT_NEIGHBOURS as usize];
    for index in candidates {
        let other = &all[index as usize];
        let offset = other.position - own.position;
        let flat = turn.rotate(Vec2::new(offset.dot(first), offset.dot(second)));
        let is_beside = flat.length_squared()
            > (MIN_DISTANCE * width).powi(2).max(offset.length_squared() / 2.0);
        if is_beside && other.normal.dot(normal) > SHARPEST_EDGE {
            let eighth = usize::from(flat.x < 0.0)
                + 2 * usize::from(flat.y < 0.0)
                + 4 * usize::from(flat.x.abs() < flat.y.abs());
            let merit = other.area / offset.length_squared();
            if merit > best[eighth].0 {
                best[eighth] = (merit, index);
            }
        }
    }
    let mut neighbours = best.map(|(_, index)| index);
    neighbours.sort_unstable();
    neighbours
}
