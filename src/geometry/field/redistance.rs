//! Makes a field a true distance again, where it has stopped being one: along the inner seams of
//! joined shapes, and where solid has gone.
//!
//! Each site's nearest point of the surface is passed on through the lattice (Danielsson 1980).
//! That is only good to a part of a cell, so a value that agrees with it so well is left alone, and
//! an exact field stays exact. The surface that is used lies half a cell out, which keeps a sheet
//! that is thinner than a cell.

use std::ops::Range;

use glam::{IVec3, UVec3, Vec3};

use super::DistanceField;

/// How far a true distance may be under and over the one that is found, in cells. The points that
/// are passed on miss sharp edges, so what is found is too long there.
const TOLERANCE: Range<f32> = -0.9..0.35;

#[derive(Clone, Copy)]
struct Nearest {
    point: Vec3,
    distance_squared: f32,
}

impl Nearest {
    const NONE: Self = Self { point: Vec3::splat(1e15), distance_squared: 1e29 };

    fn offer(&mut self, from: Vec3, point: Vec3) {
        let distance_squared = from.distance_squared(point);
        if distance_squared < self.distance_squared {
            *self = Self { point, distance_squared };
        }
    }
}

impl DistanceField {
    pub fn redistance(&mut self) {
        let level = self.lattice.cell.min_element() / 2.0;
        let crossings = self.map(|index, at| self.nearest_crossing(index, at, level));
        let mut nearest: Vec<Nearest> =
            crossings.iter().map(|crossing| crossing.unwrap_or(Nearest::NONE)).collect();
        for direction in [1, -1] {
            self.sweep(&mut nearest, direction);
        }
        let cell = self.lattice.cell.max_element();
        for ((distance, nearest), crossing) in self.distances.iter_mut().zip(nearest).zip(crossings)
        {
            if crossing.is_none() && nearest.distance_squared < Nearest::NONE.distance_squared {
                let (own, found) = (*distance - level, nearest.distance_squared.sqrt());
                if !TOLERANCE.contains(&((own.abs() - found) / cell)) {
                    *distance = level + found.copysign(own);
                }
            }
        }
    }

    /// Where the field passes through a level, between a site and its six neighbours.
    fn nearest_crossing(&self, index: usize, at: UVec3, level: f32) -> Option<Nearest> {
        let (own, mut found) = (self.distances[index] - level, None);
        for (axis, stride) in self.strides().into_iter().enumerate() {
            let below = (at[axis] > 0).then(|| (index - stride, -1.0));
            let above = (at[axis] + 1 < self.lattice.counts[axis]).then_some((index + stride, 1.0));
            for (other, side) in [below, above].into_iter().flatten() {
                let theirs = self.distances[other] - level;
                if (own < 0.0) != (theirs < 0.0) {
                    let (here, step) = (self.lattice.position(at), side * own / (own - theirs));
                    let point = here + Vec3::AXES[axis] * self.lattice.cell * step;
                    found.get_or_insert(Nearest::NONE).offer(here, point);
                }
            }
        }
        found
    }

    /// Takes the rows in order, or in reverse. Each hears from the four before it, and then from itself.
    fn sweep(&self, nearest: &mut [Nearest], direction: i32) {
        let counts = self.lattice.counts;
        let (length, rows) = (counts.x as usize, counts.y as usize * counts.z as usize);
        let step = Vec3::X * self.lattice.cell;
        for turn in 0..rows {
            let first = length * if direction > 0 { turn } else { rows - 1 - turn };
            let at = self.lattice.coordinates(first);
            let start = self.lattice.position(at);
            for (y, z) in [(-1, 0), (-1, -1), (0, -1), (1, -1)] {
                let other = at.as_ivec3() + IVec3::new(0, y, z) * direction;
                if other.min_element() >= 0 && other.as_uvec3().cmplt(counts).all() {
                    let theirs = self.lattice.index(other.as_uvec3());
                    for x in 0..length {
                        let point = nearest[theirs + x].point;
                        nearest[first + x].offer(start + step * x as f32, point);
                    }
                }
            }
            let onwards = (1..length).map(|x| (x, x - 1));
            for (x, from) in onwards.chain((1..length).rev().map(|x| (x - 1, x))) {
                let point = nearest[first + from].point;
                nearest[first + x].offer(start + step * x as f32, point);
            }
        }
    }
}
