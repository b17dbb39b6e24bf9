//! The spheres that stand for the bodies when they cast shadows.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};

use super::view::MAX_BLOCKERS;
use crate::error::Result;
use crate::sim::Simulation;
use crate::sim::core::layout::NONE;
use crate::sim::solids::layout::{Body, Solid};

const MAX_FOR_ONE_BODY: usize = 40;
/// The particles of a body that its spheres are fitted to.
const SAMPLES: usize = 2000;

/// Each body's spheres, in its lattice's frame.
#[derive(Default)]
pub struct Blockers {
    fits: Vec<Fit>,
}

struct Fit {
    particles: u32,
    spheres: Vec<Vec4>,
}

impl Blockers {
    /// The spheres as the bodies are now. See `placed`.
    pub fn follow(&mut self, simulation: &Simulation) -> Result<Vec<(Vec4, usize)>> {
        let bodies = simulation.body_records()?;
        if self.are_stale(&bodies) {
            *self = Self::fit(&bodies, &simulation.solids()?);
        }
        Ok(self.placed(&bodies))
    }

    /// Whether a body has broken, or lost more than a few percent of its particles, since the last fit.
    fn are_stale(&self, bodies: &[Body]) -> bool {
        let has_changed = |(fit, body): (&Fit, &Body)| {
            u64::from(body.particles) * 100 < u64::from(fit.particles) * 97
                || body.particles > fit.particles
        };
        self.fits.len() != bodies.len() || self.fits.iter().zip(bodies).any(has_changed)
    }

    fn fit(bodies: &[Body], solids: &[Solid]) -> Self {
        let mut points = vec![Vec::new(); bodies.len()];
        for solid in solids.iter().filter(|solid| solid.body != NONE) {
            points[solid.body as usize].push(solid.cell * bodies[solid.body as usize].cell_size);
        }
        let total: f32 = bodies.iter().map(|body| (body.particles as f32).sqrt()).sum();
        let fit = |(body, points): (&Body, Vec<Vec3>)| {
            let share = ((body.particles as f32).sqrt() / total * MAX_BLOCKERS as f32) as usize;
            let count = share.min(MAX_FOR_ONE_BODY).min(points.len() / 4).max(1);
            let volume = body.cell_size.element_product() * points.len() as f32;
            // A stride of many would pick out planes of the lattice.
            let pick = |n: usize| {
                points[((n as f64 * 0.618_033_988_75).fract() * points.len() as f64) as usize]
            };
            let sample =
                if points.len() > SAMPLES { (0..SAMPLES).map(pick).collect() } else { points };
            Fit { particles: body.particles, spheres: cluster(sample, count, volume) }
        };
        Self { fits: bodies.iter().zip(points).map(fit).collect() }
    }

    /// Centres and radii in the scene, the largest first, each with the index of its body.
    fn placed(&self, bodies: &[Body]) -> Vec<(Vec4, usize)> {
        let place = |body: &Body, sphere: &Vec4| {
            let lever = body.orientation * (sphere.truncate() - body.centre_cell * body.cell_size);
            (body.centre.as_vec3() + lever).extend(sphere.w)
        };
        let fits = self.fits.iter().zip(bodies).enumerate();
        let mut all: Vec<(Vec4, usize)> = fits
            .flat_map(|(index, (fit, body))| {
                fit.spheres.iter().map(move |s| (place(body, s), index))
            })
            .collect();
        all.sort_by(|a, b| b.0.w.total_cmp(&a.0.w));
        all
    }
}

/// Lloyd's clustering, started from the furthest points. Each sphere has its cluster's volume.
fn cluster(points: Vec<Vec3>, count: usize, volume: f32) -> Vec<Vec4> {
    let Some(&first) = points.first() else { return Vec::new() };
    let (mut centres, mut gaps) = (vec![first], vec![f32::INFINITY; points.len()]);
    while centres.len() < count {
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
