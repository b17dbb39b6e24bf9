//! Removes the faces that lie on other faces.
//!
//! A face and its back cancel in the winding number. That is right for the wall between two solids
//! that touch, and wrong for a double-sided surface. So a wall loses both copies and a surface one.

use std::cell::LazyCell;
use std::collections::HashMap;

use glam::DVec3;
use rayon::prelude::*;

use super::edges::{Edges, HalfEdge};
use super::triangle_tree::{Triangle, TriangleTree, area_vector, centroid};

/// Two triangles can be of one polygon if the cosine of their dihedral angle is at most this.
const MAX_DIHEDRAL_COSINE: f64 = -0.3;

pub fn remove_duplicates(triangles: &mut Vec<Triangle>, edges: &mut Edges) {
    if edges.iter().all(|edge| edge.len() <= 2) {
        return;
    }
    let repeats = merge_equal_triangles(triangles, edges);
    let patch_of = patches(triangles, edges, &repeats);
    let mut copies = count_copies(edges, &patch_of, &repeats);
    // Solids that touch and are also double-sided have four copies of their wall: two passes.
    while copies.iter().any(|&count| count > 1) {
        let is_wall = find_walls(triangles, edges, &patch_of, &copies);
        for (count, is_wall) in copies.iter_mut().zip(is_wall).filter(|(count, _)| **count > 1) {
            *count = if is_wall { 0 } else { count.div_ceil(2) };
        }
    }
    let is_kept: Vec<bool> = patch_of.iter().map(|&patch| copies[patch] == 1).collect();
    edges.retain(triangles, &is_kept);
}

/// Keeps the first triangle with each three vertices, and returns how many there were of each.
fn merge_equal_triangles(triangles: &mut Vec<Triangle>, edges: &mut Edges) -> Vec<u32> {
    let mut keyed: Vec<([u32; 3], u32)> =
        (0..triangles.len() as u32).map(|n| ([0; 3], n)).collect();
    for half in edges.iter().flatten() {
        keyed[half.triangle as usize].0[usize::from(half.side)] = half.start();
    }
    keyed.iter_mut().for_each(|(vertices, _)| vertices.sort_unstable());
    keyed.par_sort_unstable();
    let mut repeats = vec![0; triangles.len()];
    for equal in keyed.chunk_by(|a, b| a.0 == b.0) {
        repeats[equal[0].1 as usize] = equal.len() as u32;
    }
    edges.retain(triangles, &repeats.iter().map(|&count| count > 0).collect::<Vec<_>>());
    repeats.retain(|&count| count > 0);
    repeats
}

/// Each triangle's patch, named by its first triangle. Patches end where the surface branches, has
/// a crease or changes its number of repeats. So a polygon and its back are patches with the same
/// vertices even if they are divided along different diagonals.
fn patches(triangles: &[Triangle], edges: &Edges, repeats: &[u32]) -> Vec<usize> {
    let facing = |half: &HalfEdge| {
        let normal = area_vector(&triangles[half.triangle as usize]).as_dvec3();
        if half.rises { normal } else { -normal }
    };
    // A triangle without area makes no crease.
    let is_smooth = |a: DVec3, b: DVec3| a.dot(b) <= MAX_DIHEDRAL_COSINE * a.length() * b.length();
    let mut sets = DisjointSets::new(triangles.len());
    for edge in edges.iter() {
        if let [a, b] = edge
            && repeats[a.triangle as usize] == repeats[b.triangle as usize]
            && is_smooth(facing(a), facing(b))
        {
            sets.join(a.triangle as usize, b.triangle as usize);
        }
    }
    (0..triangles.len()).map(|triangle| sets.first(triangle)).collect()
}

/// For the first patch with each set of vertices, how many have that set. Zero for the others.
fn count_copies(edges: &Edges, patch_of: &[usize], repeats: &[u32]) -> Vec<u32> {
    let corner = |half: &HalfEdge| (patch_of[half.triangle as usize] as u32, half.start());
    let mut corners: Vec<(u32, u32)> = edges.iter().flatten().map(corner).collect();
    corners.par_sort_unstable();
    corners.dedup();
    let (mut copies, mut firsts) = (vec![0; patch_of.len()], HashMap::new());
    for patch in corners.chunk_by(|a, b| a.0 == b.0) {
        let vertices: Vec<u32> = patch.iter().map(|&(_, vertex)| vertex).collect();
        let own = patch[0].0 as usize;
        copies[*firsts.entry(vertices).or_insert(own)] += repeats[own];
    }
    copies
}

/// Whether each repeated patch is part of a wall. Such patches are joined into sheets, and a sheet
/// is a wall if the single faces close up without it along most of its rim, or if it has no rim and
/// they enclose it.
fn find_walls(
    triangles: &[Triangle],
    edges: &Edges,
    patch_of: &[usize],
    copies: &[u32],
) -> Vec<bool> {
    let (mut sheets, mut votes) = (DisjointSets::new(copies.len()), vec![0_i32; copies.len()]);
    for edge in edges.iter() {
        let patches = edge.iter().map(|half| patch_of[half.triangle as usize]);
        let singles = patches.clone().filter(|&patch| copies[patch] == 1).count();
        let repeated = patches.filter(|&patch| copies[patch] > 1);
        let Some(first) = repeated.clone().next() else { continue };
        if singles == 0 {
            repeated.for_each(|patch| sheets.join(first, patch));
        } else if repeated.clone().count() % 2 == 1 {
            repeated.for_each(|patch| votes[patch] += if singles % 2 == 0 { 1 } else { -1 });
        }
    }
    let mut wall_votes = vec![0; copies.len()];
    for (patch, vote) in votes.into_iter().enumerate() {
        wall_votes[sheets.first(patch)] += vote;
    }
    let singles = LazyCell::new(|| {
        let singles = triangles.iter().zip(patch_of).filter(|&(_, &patch)| copies[patch] == 1);
        TriangleTree::new(singles.map(|(&triangle, _)| triangle).collect())
    });
    let mut is_wall: Vec<bool> = wall_votes.iter().map(|&votes| votes >= 0).collect();
    for (triangle, &patch) in triangles.iter().zip(patch_of).filter(|(_, p)| copies[**p] > 1) {
        let sheet = sheets.first(patch);
        if wall_votes[sheet] == 0 && is_wall[sheet] {
            is_wall[sheet] = singles.winding_number(centroid(triangle)).abs() > 0.5;
        }
    }
    (0..copies.len()).map(|patch| is_wall[sheets.first(patch)]).collect()
}

/// Union-find, where a set is named by its lowest member.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    fn first(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.parents[a.max(b)] = a.min(b);
    }
}
