//! Chooses the points of a surface from which contacts are sought.

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::layout::Feeler;
use crate::geometry::SurfaceSite;

/// The points of a surface that feelers are chosen from, besides its outermost.
const CANDIDATES: usize = 1500;
/// Feelers need not be nearer to each other than this many cells.
const MIN_REACH: f32 = 1.5;

/// At most `budget` of them, in the field's frame, and how far a point of the surface may be from
/// the nearest. `level` is the field's value on the surface.
pub fn choose(surface: &[SurfaceSite], level: f32, cell: f32, budget: usize) -> (Vec<Feeler>, f32) {
    // Sites outside a corner point right at it.
    let is_just_outside =
        |site: &&SurfaceSite| (0.0..site.width).contains(&(site.distance - level));
    let feeler = |site: &SurfaceSite| Feeler {
        position: site.point + site.normal * level,
        normal: site.normal,
        body: 0,
    };
    let mut points: Vec<Feeler> = surface.iter().filter(is_just_outside).map(feeler).collect();
    if points.is_empty() {
        points = surface.iter().map(feeler).collect();
    }

    // The outermost points in 26 directions, with the diagonals first, take in every corner of a box.
    let mut directions: Vec<IVec3> =
        (0..27).map(|n| IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).collect();
    directions.sort_by_key(|direction| -direction.length_squared());
    let outermost = |direction: &IVec3| {
        let direction = direction.as_vec3().normalize();
        // Among points that are about as far out, the one that faces that way.
        let reach = |feeler: &Feeler| (feeler.position + 0.1 * cell * feeler.normal).dot(direction);
        let reaches = points.iter().map(|feeler| (reach(feeler), feeler));
        reaches.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, feeler)| feeler)
    };
    let mut chosen: Vec<Feeler> = Vec::new();
    for outermost in directions[..26].par_iter().map(outermost).collect::<Vec<_>>() {
        let is_new = |new: &&Feeler| {
            chosen.iter().all(|old| {
                old.position.distance(new.position) > cell || old.normal.dot(new.normal) < 0.0
            })
        };
        chosen.extend(outermost.filter(is_new).copied());
    }

    // The rest go, one by one, to the point that is furthest from any. The far side of a plate
    // counts as far.
    let pick =
        |n: usize| points[((n as f64 * 0.618_033_988_75).fract() * points.len() as f64) as usize];
    let candidates: Vec<Feeler> = (0..points.len().min(CANDIDATES)).map(pick).collect();
    let (mut gaps, mut heard) = (vec![f32::MAX; candidates.len()], 0);
    loop {
        for feeler in &chosen[heard..] {
            for (gap, candidate) in gaps.iter_mut().zip(&candidates) {
                let penalty = if feeler.normal.dot(candidate.normal) < -0.5 { 4.0 } else { 1.0 };
                *gap =
                    gap.min(penalty * Vec3::distance_squared(feeler.position, candidate.position));
            }
        }
        heard = chosen.len();
        let furthest = gaps.iter().zip(&candidates).max_by(|a, b| a.0.total_cmp(b.0));
        let reach = furthest.map_or(0.0, |(gap, _)| gap.sqrt());
        match furthest {
            Some((_, &feeler)) if chosen.len() < budget && reach > MIN_REACH * cell => {
                chosen.push(feeler)
            }
            _ => return (chosen, reach + cell),
        }
    }
}
