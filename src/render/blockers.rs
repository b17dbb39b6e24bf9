//! The spheres that stand for the bodies when they shade the sky's light, and when they are picked.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};

use super::field_cache::FieldCache;
use super::view::MAX_BLOCKERS;
use crate::sim::BodyView;

const MAX_FOR_ONE_BODY: usize = 40;
/// The sites of a body that its spheres are fitted to.
const SAMPLES: usize = 2000;

/// Each field's spheres, in its own frame.
#[derive(Default)]
pub struct Blockers {
    fits: FieldCache<Fit>,
}

struct Fit {
    volume: f32,
    /// The number of spheres that it was allowed when it was fitted.
    allowed: usize,
    spheres: Vec<Vec4>,
}

impl Blockers {
    /// Centres and radii in the scene, the largest first, each with the index of its body.
    pub fn follow(&mut self, bodies: &[BodyView]) -> Vec<(Vec4, usize)> {
        self.fits.follow(bodies, |body| Fit {
            volume: body.field.volume().max(body.field.lattice.cell_volume()) as f32,
            allowed: 0,
            spheres: Vec::new(),
        });
        let total: f32 = bodies.iter().map(|body| self.fits.get(body).volume.sqrt()).sum();
        let mut all = Vec::new();
        for body in bodies {
            let fit = self.fits.get(body);
            let share = (fit.volume.sqrt() / total * MAX_BLOCKERS as f32) as usize;
            let allowed = share.clamp(1, MAX_FOR_ONE_BODY);
            // A share that has grown a little, as other bodies shrank, is not worth a new fit.
            if !(fit.allowed..2 * fit.allowed).contains(&allowed) {
                fit.spheres = cluster(sites_within(body), allowed, fit.volume);
                fit.allowed = allowed;
            }
            all.extend(fit.spheres.iter().map(|sphere| {
                let centre = body.translation + body.orientation * sphere.truncate();
                (centre.extend(sphere.w), body.index)
            }));
        }
        all.sort_by(|a, b| b.0.w.total_cmp(&a.0.w));
        all
    }
}

/// Up to `SAMPLES` of them.
fn sites_within(body: &BodyView) -> Vec<Vec3> {
    let distances = &body.field.distances;
    let within: Vec<usize> = (0..distances.len()).filter(|&i| distances[i] < body.level).collect();
    // A stride of many would pick out planes of the lattice.
    let scattered =
        |n: usize| ((n as f64 * 0.618_033_988_75).fract() * within.len() as f64) as usize;
    let pick = |n| within[if within.len() > SAMPLES { scattered(n) } else { n }];
    (0..within.len().min(SAMPLES)).map(|n| body.field.lattice.site(pick(n))).collect()
}

/// Lloyd's clustering, started from the furthest points. Each sphere has its cluster's volume.
fn cluster(points: Vec<Vec3>, count: usize, volume: f32) -> Vec<Vec4> {
    let Some(&first) = points.first() else { return Vec::new() };
    let (mut centres, mut gaps) = (vec![first], vec![f32::INFINITY; points.len()]);
    while centres.len() < count.min(points.len() / 4) {
        let newest = centres[centres.len() - 1];
        gaps.iter_mut()
            .zip(&points)
            .for_each(|(gap, point)| *gap = gap.min(point.distance_squared(newest)));
        centres.extend(
            (0..points.len())
                .max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))
                .map(|index| points[index]),
        );
    }
    let mut sums = Vec::new();
    for _ in 0..6 {
        sums = vec![Vec4::ZERO; centres.len()];
        for point in &points {
            let distance = |&index: &usize| centres[index].distance_squared(*point).to_bits();
            sums[(0..centres.len()).min_by_key(distance).unwrap_or(0)] += point.extend(1.0);
        }
        sums.retain(|sum| sum.w > 0.0);
        centres = sums.iter().map(|sum| sum.truncate() / sum.w).collect();
    }
    let radius = |members: f32| (members / points.len() as f32 * volume * 3.0 / (4.0 * PI)).cbrt();
    centres.iter().zip(sums).map(|(centre, sum)| centre.extend(radius(sum.w))).collect()
}
