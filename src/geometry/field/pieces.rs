//! Finds the separate pieces of a solid. Cells that hold any solid join through faces, edges and
//! corners, and a union-find over their runs along x labels them.

use std::ops::Range;

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::{DistanceField, MARGIN};
use crate::geometry::Lattice;

/// Solid cells in a row.
struct Run {
    start: UVec3,
    end: u32,
}

impl DistanceField {
    /// In the order of their first sites. Each has a lattice that is no larger than it needs, and
    /// comes with its volume.
    pub fn pieces(&self) -> Vec<(Self, f64)> {
        let fills = self.fills();
        let (runs, rows) = self.runs(&fills);
        let mut groups: Vec<Vec<&Run>> = Vec::new();
        let mut group_of = vec![0; runs.len()];
        for (index, root) in self.roots(&runs, &rows).into_iter().enumerate() {
            if root == index {
                group_of[root] = groups.len();
                groups.push(Vec::new());
            }
            groups[group_of[root]].push(&runs[index]);
        }
        let is_whole = groups.len() == 1;
        groups.par_iter().map(|runs| self.piece(runs, &fills, is_whole)).collect()
    }

    /// Also which of them are in each row.
    fn runs(&self, fills: &[f32]) -> (Vec<Run>, Vec<Range<usize>>) {
        let (mut runs, mut rows, length) = (Vec::new(), Vec::new(), self.lattice.counts.x as usize);
        for (row, fills) in fills.chunks(length).enumerate() {
            let (first, mut start) = (runs.len(), self.lattice.coordinates(row * length));
            for stretch in fills.chunk_by(|a, b| (*a > 0.0) == (*b > 0.0)) {
                let end = start.x + stretch.len() as u32;
                runs.extend((stretch[0] > 0.0).then_some(Run { start, end }));
                start.x = end;
            }
            rows.push(first..runs.len());
        }
        (runs, rows)
    }

    /// For each run, the first run of its piece.
    fn roots(&self, runs: &[Run], rows: &[Range<usize>]) -> Vec<usize> {
        fn root(parents: &mut [usize], mut index: usize) -> usize {
            while parents[index] != index {
                parents[index] = parents[parents[index]];
                index = parents[index];
            }
            index
        }
        let (mut parents, counts) = (Vec::from_iter(0..runs.len()), self.lattice.counts);
        for (index, run) in runs.iter().enumerate() {
            for (y, z) in [(-1, 0), (-1, -1), (0, -1), (1, -1)] {
                let at = run.start.as_ivec3() + IVec3::new(0, y, z);
                if at.min_element() < 0 || at.y as u32 == counts.y {
                    continue;
                }
                for other in rows[at.y as usize + at.z as usize * counts.y as usize].clone() {
                    if runs[other].start.x <= run.end && run.start.x <= runs[other].end {
                        let (ours, theirs) = (root(&mut parents, index), root(&mut parents, other));
                        parents[ours.max(theirs)] = ours.min(theirs);
                    }
                }
            }
        }
        (0..runs.len()).map(|index| root(&mut parents, index)).collect()
    }

    fn piece(&self, runs: &[&Run], fills: &[f32], is_whole: bool) -> (Self, f64) {
        let low = runs.iter().fold(UVec3::MAX, |low, run| low.min(run.start));
        let high =
            runs.iter().fold(UVec3::ZERO, |high, run| high.max(run.start.with_x(run.end - 1)));
        let low = low.saturating_sub(UVec3::splat(MARGIN));
        let Lattice { corner, cell, counts } = self.lattice;
        let lattice = Lattice {
            corner: corner + low.as_vec3() * cell,
            cell,
            counts: (high + MARGIN + 1).min(counts) - low,
        };
        let mut piece = Self { lattice, distances: vec![0.0; lattice.site_count()] };
        // All solid is cleared away, and then the piece's own is put back.
        piece.distances = piece.map(|_, at| {
            let index = self.lattice.index(low + at);
            if fills[index] > 0.0 { cell.length() } else { self.distances[index] }
        });
        let mut filled = 0.0;
        for run in runs {
            let (from, to) = (self.lattice.index(run.start), piece.lattice.index(run.start - low));
            let length = (run.end - run.start.x) as usize;
            piece.distances[to..][..length].copy_from_slice(&self.distances[from..][..length]);
            filled += f64::from(fills[from..][..length].iter().sum::<f32>());
        }
        if !is_whole {
            piece.redistance();
        }
        (piece, filled * lattice.cell_volume())
    }
}
