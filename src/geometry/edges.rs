//! Which triangles of a mesh meet along which edges, whether or not its file shares their vertices.

use std::collections::HashMap;

use glam::Vec3;
use rayon::prelude::*;

use super::triangle_tree::Triangle;

/// Corners are one vertex if they round to the same multiple of this share of the mesh's size.
const WELD_GRID: f32 = 1.0 / (1 << 23) as f32;

/// The nearest point of the grid that corners are welded on. The difference of two such points in a
/// mesh is exact.
pub fn snapped(point: Vec3) -> Vec3 {
    (point / WELD_GRID).round() * WELD_GRID
}

/// One side of one triangle.
#[derive(Clone, Copy)]
pub struct HalfEdge {
    /// The lower first.
    pub vertices: [u32; 2],
    /// Whether the triangle runs from the lower vertex to the higher.
    pub rises: bool,
    pub triangle: u32,
    /// The side from this corner to the next.
    pub side: u8,
}

impl HalfEdge {
    /// The vertex that the triangle runs from.
    pub fn start(&self) -> u32 {
        self.vertices[usize::from(!self.rises)]
    }
}

pub struct Edges {
    /// Sorted, so that those of an edge are together.
    halves: Vec<HalfEdge>,
    /// Of each vertex.
    positions: Vec<Vec3>,
}

impl Edges {
    /// Snaps the corners, and removes the triangles that have the same vertex twice. The mesh's size
    /// is 1.
    pub fn weld(triangles: &mut Vec<Triangle>) -> Self {
        let (mut welded, mut positions) = (HashMap::new(), Vec::new());
        let mut halves = Vec::with_capacity(3 * triangles.len());
        triangles.retain_mut(|corners| {
            *corners = corners.map(snapped);
            let [a, b, c] = corners.map(|corner: Vec3| {
                *welded.entry((corner / WELD_GRID).as_ivec3().to_array()).or_insert_with(|| {
                    positions.push(corner);
                    positions.len() as u32 - 1
                })
            });
            let (triangle, is_proper) = ((halves.len() / 3) as u32, a != b && b != c && c != a);
            if is_proper {
                halves.extend([(a, b, 0), (b, c, 1), (c, a, 2)].map(|(p, q, side)| HalfEdge {
                    vertices: [p.min(q), p.max(q)],
                    rises: p < q,
                    triangle,
                    side,
                }));
            }
            is_proper
        });
        halves.par_sort_unstable_by_key(|half| half.vertices);
        Self { halves, positions }
    }

    /// For each edge, the triangles' sides that lie on it.
    pub fn iter(&self) -> impl Iterator<Item = &[HalfEdge]> {
        self.halves.chunk_by(|a, b| a.vertices == b.vertices)
    }

    /// The number of edges on the rims of holes.
    pub fn boundary_count(&self) -> usize {
        self.iter().filter(|edge| edge.len() % 2 == 1).count()
    }

    pub fn position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize]
    }

    /// Keeps the triangles with a true flag, here and in the list.
    pub fn retain(&mut self, triangles: &mut Vec<Triangle>, is_kept: &[bool]) {
        let mut kept = 0;
        let renumber = |&is_kept: &bool| {
            kept += u32::from(is_kept);
            is_kept.then(|| kept - 1)
        };
        let numbers: Vec<Option<u32>> = is_kept.iter().map(renumber).collect();
        self.halves.retain_mut(|half| {
            numbers[half.triangle as usize].map(|number| half.triangle = number).is_some()
        });
        let mut flags = is_kept.iter();
        triangles.retain(|_| flags.next() == Some(&true));
    }
}
