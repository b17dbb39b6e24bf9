//! Closes the holes of a mesh, each with a fan of triangles from the middle of its rim.

use std::collections::BTreeMap;

use glam::Vec3;

use super::edges::{Edges, snapped};
use super::triangle_tree::Triangle;

/// The triangles that would make the mesh watertight, once those with a true flag have been flipped.
pub fn caps(edges: &Edges, is_flipped: &[bool]) -> Vec<Triangle> {
    // For each vertex, the ends of the edges from it that no triangle runs back along.
    let mut unmatched: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for edge in edges.iter() {
        let rising = edge.iter().filter(|half| half.rises != is_flipped[half.triangle as usize]);
        let (rising, [low, high]) = (rising.count(), edge[0].vertices);
        let falling = edge.len() - rising;
        let (from, to) = if rising > falling { (low, high) } else { (high, low) };
        for _ in 0..rising.abs_diff(falling) {
            unmatched.entry(from).or_default().push(to);
        }
    }
    let mut caps = Vec::new();
    for start in unmatched.keys().copied().collect::<Vec<_>>() {
        // As many of those edges leave a vertex as reach it, so a walk can stop only where it began.
        let walk = std::iter::successors(Some(start), |from| unmatched.get_mut(from)?.pop());
        let rim: Vec<Vec3> = walk.map(|vertex| edges.position(vertex)).collect();
        let middle = snapped(rim.iter().sum::<Vec3>() / rim.len() as f32);
        caps.extend(rim.windows(2).map(|ends| [ends[1], ends[0], middle]));
    }
    caps
}
