//! Fills the liquid's shapes with particles, keeping their true volume.
//!
//! Fills that touch share one lattice. A cell that a surface cuts gets a particle with a chance
//! equal to its share of liquid, by ordered dithering, so the count is right on every stretch of wall.

use glam::{Quat, Vec3};
use rayon::prelude::*;

use super::bodies::{Footprint, Footprints};
use super::shapes::Geometry;
use super::substances::{self, Mixture, Substance};
use super::{levels, millimetres};
use crate::geometry::{Bounds, Lattice, NarrowBand, spread_points};
use crate::scene::units::vector;
use crate::scene::{Scene, SceneError, Settings, require};

const SAMPLES_IN_CUT_CELL: usize = 32;
/// How far walls are looked for, in half diagonals of a cell. Whole blocks of cells can then be
/// found to be clear of them.
const WALL_SEARCH: f32 = 6.0;

/// In spacings. A shallower pool has too little pressure to need relieving of it.
const DEEP_POOL: f32 = 7.5;

/// Liquid that starts at rest and has nowhere to fall. It settles before the run begins.
#[derive(Clone, Debug)]
pub struct Pool {
    pub bounds: Bounds,
    pub particles: usize,
    /// The height of the true shape's centroid, against gravity. It is `None` where the pool has no
    /// free surface.
    pub centroid_height: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct LiquidParticle {
    pub position: Vec3,
    pub velocity: Vec3,
    /// Over the solvent's density.
    pub kinematic_pressure: f32,
    /// The index of the fill that it is from, and so of its mixture.
    pub fill: u32,
}

/// The liquid at the start.
#[derive(Default)]
pub struct Filled {
    /// The pools' particles, then the others.
    pub particles: Vec<LiquidParticle>,
    pub pools: Vec<Pool>,
    /// Gravity times the depth of the deepest liquid that has nowhere to fall.
    pub pool_pressure: f32,
}

/// The liquid in one lattice cell.
#[derive(Clone, Copy)]
struct Drop {
    position: Vec3,
    fill: u32,
    share: f32,
    /// Cells with the highest priority get the particles.
    priority: f32,
    /// The height of the liquid's centroid.
    height: f32,
    air: Air,
}

#[derive(Clone, Copy, Default)]
struct Air {
    below: bool,
    beside: bool,
    above: bool,
}

/// Fills that touch, and all that they must keep out of.
struct Region<'a> {
    fills: Vec<usize>,
    bounds: Bounds,
    geometry: &'a Geometry,
    bodies: &'a Footprints<'a>,
    spacing: f32,
    up: Vec3,
}

pub fn pour(
    scene: &Scene,
    geometry: &Geometry,
    footprints: &Footprints,
    substances: &[Substance],
    mixtures: &[Mixture],
) -> Result<Filled, SceneError> {
    let (gravity, spacing) = (vector(scene.simulation.gravity), scene.simulation.spacing.f32());
    let up = -gravity.normalize_or_zero();
    let (mut filled, mut moving) = (Filled::default(), Vec::new());
    for region in regions(geometry, footprints, &scene.simulation)? {
        let mut drops = region.drops();
        let sum =
            |term: fn(&Drop) -> f32| drops.iter().map(|drop| f64::from(term(drop))).sum::<f64>();
        let (volume, moment) = (sum(|drop| drop.share), sum(|drop| drop.share * drop.height));
        let (first, count) = (region.fills[0], region.count(scene, &drops, volume));
        require!(
            count > 0,
            "fill.{first}",
            "this fill holds no particle: it lies in walls or bodies, or is small beside the spacing of {}",
            millimetres(spacing)
        );
        let sealed = !drops.iter().any(|d| d.air.below || d.air.beside || d.air.above);
        let held = gravity != Vec3::ZERO && !drops.iter().any(|d| d.air.below || d.air.beside);
        if (sealed || held) && region.bounds.size().dot(up.abs()) >= DEEP_POOL * spacing {
            filled.pool_pressure =
                filled.pool_pressure.max(region.bounds.size().dot(gravity.abs()));
        }
        let is_pool = (sealed || held)
            && region.fills.iter().all(|&f| vector(scene.fill[f].velocity) == Vec3::ZERO);

        // Pressure grows from the top of a fill that stands on something; a falling one has none.
        let mut tops: Vec<f32> = (0..scene.fill.len())
            .map(|f| {
                let bounds = if is_pool { region.bounds } else { geometry.fill_bounds(f) };
                match scene.fill[f].volume {
                    Some(_) if !is_pool => levels::level(&geometry.fills[f], up),
                    _ => bounds.extent_along(up).1,
                }
            })
            .collect();
        for drop in drops.iter().filter(|drop| drop.air.below) {
            tops[drop.fill as usize] = f32::NEG_INFINITY;
        }
        keep_first(&mut drops, count);
        for Drop { position, fill, .. } in drops {
            let source = &scene.fill[fill as usize];
            let density = substances::relative_density(scene, substances, &mixtures[fill as usize]);
            let head = (tops[fill as usize] - position.dot(up)).max(0.0);
            let target = if is_pool { &mut filled.particles } else { &mut moving };
            target.push(LiquidParticle {
                position,
                velocity: vector(source.velocity),
                kinematic_pressure: density * gravity.length() * head,
                fill,
            });
        }
        if is_pool {
            let centroid_height = (!sealed).then_some(moment / volume);
            filled.pools.push(Pool { bounds: region.bounds, particles: count, centroid_height });
        }
    }
    filled.particles.extend(moving);
    Ok(filled)
}

/// The volume of all the liquid that `pour` would find.
pub fn volume(
    scene: &Scene,
    geometry: &Geometry,
    footprints: &Footprints,
) -> Result<f64, SceneError> {
    let regions = regions(geometry, footprints, &scene.simulation)?;
    let cells: f64 = regions.iter().flat_map(Region::drops).map(|drop| f64::from(drop.share)).sum();
    Ok(cells * scene.simulation.spacing.0.powi(3))
}

/// Keeps the `count` drops of highest priority, in their order.
fn keep_first(drops: &mut Vec<Drop>, count: usize) {
    let mut cut: Vec<usize> = (0..drops.len()).filter(|&index| drops[index].share < 1.0).collect();
    cut.sort_by(|&a, &b| drops[a].priority.total_cmp(&drops[b].priority));
    let surplus = drops.len() - count;
    for index in cut.into_iter().take(surplus) {
        drops[index].share = 0.0;
    }
    drops.retain(|drop| drop.share > 0.0);
}

fn regions<'a>(
    geometry: &'a Geometry,
    bodies: &'a Footprints,
    settings: &Settings,
) -> Result<Vec<Region<'a>>, SceneError> {
    let (spacing, up) = (settings.spacing.f32(), settings.up());
    let touch = |a: Bounds, b: Bounds| !a.padded(spacing / 2.0).intersection(b).is_empty();
    let mut groups: Vec<(Vec<usize>, Bounds)> = Vec::new();
    for index in 0..geometry.fills.len() {
        let (mut fills, mut bounds) = (vec![index], geometry.fill_bounds(index));
        require!(!bounds.is_empty(), "fill.{index}.position", "this fill is outside the container");
        while let Some(found) = groups.iter().position(|group| touch(group.1, bounds)) {
            let (others, their_bounds) = groups.remove(found);
            fills.extend(others);
            bounds = bounds.union(their_bounds);
        }
        fills.sort_unstable();
        groups.push((fills, bounds));
    }
    let region = |(fills, bounds)| Region { fills, bounds, geometry, bodies, spacing, up };
    Ok(groups.into_iter().map(region).collect())
}

impl Region<'_> {
    /// The particles that it gets, when its drops add up to `cells`. Given volumes are met exactly
    /// where the cut cells allow.
    fn count(&self, scene: &Scene, drops: &[Drop], cells: f64) -> usize {
        let given: Option<f64> =
            self.fills.iter().map(|&fill| scene.fill[fill].volume.map(f64::from)).sum();
        let Some(volume) = given else { return cells.round() as usize };
        let full = drops.iter().filter(|drop| drop.share == 1.0).count();
        ((volume / scene.simulation.spacing.0.powi(3)).round() as usize).clamp(full, drops.len())
    }

    fn drops(&self) -> Vec<Drop> {
        let lattice = Lattice::standing_in(self.bounds, self.spacing);
        let reach = lattice.cell.length() / 2.0;
        let depth = NarrowBand::new(lattice, 2.0 * reach, |point| {
            let depths = self.fills.iter().map(|&fill| -self.geometry.fills[fill].distance(point));
            depths.fold(f32::MIN, f32::max)
        });
        let clearance = NarrowBand::new(lattice, reach, |point| {
            self.geometry.clearance(point, WALL_SEARCH * reach)
        });
        let drop = |index: usize| {
            let depth = Some(depth.at(index)).filter(|&depth| depth > -reach)?;
            let clearance = Some(clearance.at(index)).filter(|&clearance| clearance > -reach)?;
            self.drop_in(&lattice, index, depth, clearance)
        };
        (0..lattice.site_count()).into_par_iter().filter_map(drop).collect()
    }

    /// The cell's site is at `depth` in the fills, and `clearance` from the walls.
    fn drop_in(&self, lattice: &Lattice, index: usize, depth: f32, clearance: f32) -> Option<Drop> {
        let cell = lattice.cell_bounds(index);
        let (site, reach) = (cell.centre(), lattice.cell.length() / 2.0);
        let bodies: Vec<&Footprint> = self.bodies.near(site, reach).collect();
        let is_liquid = |&point: &Vec3| {
            (depth >= reach || self.fill_at(point).is_some())
                && (clearance >= reach || self.geometry.is_open(point))
                && !bodies.iter().any(|body| body.contains(point))
        };

        let (mut position, mut height, mut share) = (site, site.dot(self.up), 1.0);
        if depth.min(clearance) < reach || !bodies.is_empty() {
            let numbers = index * SAMPLES_IN_CUT_CELL..(index + 1) * SAMPLES_IN_CUT_CELL;
            let inside: Vec<Vec3> = spread_points(cell, numbers).filter(is_liquid).collect();
            share = inside.len() as f32 / SAMPLES_IN_CUT_CELL as f32;
            if share < 1.0 {
                let middle = inside.iter().sum::<Vec3>() / inside.len() as f32;
                // A thin wall may run through the middle of the cell's liquid.
                position = *inside
                    .iter()
                    .min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)))?;
                position = if is_liquid(&middle) { middle } else { position };
                height = middle.dot(self.up);
            }
        }
        let threshold = lattice.coordinates(index).as_dvec3().dot(glam::dvec3(
            0.819_172_513,
            0.671_043_607,
            0.549_700_478,
        ));
        let air = if depth < lattice.cell.max_element() {
            self.air_around(position, lattice.cell)
        } else {
            Air::default()
        };
        let fill = self.fill_at(position).unwrap_or(self.fills[0]) as u32;
        Some(Drop {
            position,
            fill,
            share,
            priority: share - threshold.fract() as f32,
            height,
            air,
        })
    }

    fn fill_at(&self, point: Vec3) -> Option<usize> {
        self.fills.iter().copied().find(|&fill| self.geometry.fills[fill].contains(point))
    }

    /// Where, within a cell of a point, liquid could go without meeting a wall or a body first.
    fn air_around(&self, point: Vec3, cell: Vec3) -> Air {
        let upright = Quat::from_rotation_arc(Vec3::Z, self.up);
        let leads_to_air = |axis: Vec3| {
            let direction = upright * axis;
            let way = direction * (direction * cell).length();
            let path = (1..=8).map(|step| point + way * (step as f32 / 8.0));
            self.fill_at(point + way).is_none()
                && path
                    .take_while(|&at| self.geometry.is_open(at) && !self.bodies.contains(at))
                    .any(|at| {
                        self.fill_at(at).is_none()
                            && self.geometry.clearance(at, self.spacing) > 0.15 * self.spacing
                    })
        };
        Air {
            below: leads_to_air(-Vec3::Z),
            beside: [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y].into_iter().any(leads_to_air),
            above: leads_to_air(Vec3::Z),
        }
    }
}
