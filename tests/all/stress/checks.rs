//! Runs a random scene and its twin, and holds them to what physics demands of any scene.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use glam::DVec3;
use noyes::model::{Body, Geometry, Model, Plan, Powder, PowderSource};
use noyes::scene::{Motion, Source};
use noyes::sim::{Backend, Particles, Sample, Simulation};

use super::frame::GRAVITY;
use super::generator::{Kind, RandomScene, Variant, generate};
use super::measures::{Solids, energy, liquid_masses, volume_dissolved};

/// A share of the liquid's volume.
const VOLUME_ERROR: f64 = 0.01;
/// Liquid takes the place of what dissolves every few steps, so it may lag by this many samples.
const BIRTH_LAG: usize = 2;
/// The energy that may appear would lift the liquid by this many spacings, which is about what an
/// error of 1% in its volume does. A wall's work is measured to this share.
const ENERGY_LIFT: f64 = 0.1;
const WORK_ERROR: f64 = 0.25;
/// No body is faster than this many times the speed of a fall through the container plus the walls'.
const SPEED_FACTOR: f64 = 2.0;
/// A share of the smaller solid's longest side.
const OVERLAP: f64 = 0.05;
/// How deep in a wall a liquid particle's centre may be, in spacings.
const LIQUID_OVERLAP: f64 = 0.25;
/// A jet from an impact is faster than a body, but no particle exceeds this many times that speed.
const JET_FACTOR: f64 = 4.0;
/// In a scene at rest: how far a body may move, in spacings, and the liquid's rms speed over
/// √(g·size). Nothing holds a float sideways, so it may drift at that speed too.
const DRIFT: f64 = 0.5;
const SIMMER: f64 = 0.01;
/// The speed of its fastest particle then, over √(g·size).
const FLICKER: f64 = 0.1;
/// How far a probe's reading in a pool at rest may be from its depth, in spacings of head.
const PROBE_ERROR: f64 = 0.5;
/// Twins differ in their particles' lattices, and splashes and bounces magnify that. So they are
/// compared early: bodies after this many samples, and the liquid and the solute after this many.
const EARLY_SAMPLE: usize = 2;
const LATER_SAMPLE: usize = 6;
/// How far apart their bodies and their liquids' centres may be then, in spacings.
const TWIN_BODY_GAP: f64 = 1.0;
const TWIN_LIQUID_GAP: f64 = 0.25;
/// How much the masses that they have dissolved may differ, as a share.
const TWIN_SOLUTE_GAP: f64 = 0.1;

/// For each check, the worst that it found as a multiple of what is allowed, and where that was.
#[derive(Default)]
pub struct Findings(pub BTreeMap<&'static str, (f64, String)>);

impl Findings {
    fn note(&mut self, check: &'static str, found: f64, allowed: f64, place: impl Fn() -> String) {
        let ratio = if found.is_nan() { f64::INFINITY } else { found / allowed };
        if self.0.get(check).is_none_or(|worst| ratio > worst.0) {
            self.0.insert(check, (ratio, place()));
        }
    }
}

fn start(scene: &RandomScene, folder: &Path, backend: &Backend) -> Result<(Simulation, Geometry)> {
    let source = Source::from_text("random.toml", &scene.text);
    let explain = |error| anyhow!("refused: {}", source.explain(&error).0);
    let parsed = source.scene().map_err(|error| anyhow!(error.0))?;
    let plan = Plan::new(parsed, folder).map_err(explain)?;
    Ok((Simulation::new(plan.build().map_err(explain)?.into(), backend)?, plan.geometry))
}

fn sample_at(simulation: &mut Simulation, number: usize) -> Result<Sample> {
    let interval = simulation.model().scene.simulation.sample_interval.0;
    simulation.advance_to(number as f64 * interval)?;
    let sample = simulation.sample()?;
    sample.check_contained()?;
    Ok(sample)
}

/// Whether all work is done by gravity, and by walls on the liquid.
fn is_closed(model: &Model) -> bool {
    let has_loose_solids = !model.bodies.is_empty() || !model.powders.is_empty();
    let is_driven = |body: &Body| body.motion != Motion::Free && !body.trajectory.is_still();
    let is_late = |powder: &Powder| matches!(powder.source, PowderSource::Poured(at) if at > 0.0);
    model.emitters.is_empty()
        && !model.powders.iter().any(is_late)
        && model.held_body().is_none()
        && model.bodies.iter().all(|body| body.is_present() && !is_driven(body))
        && (model.wall_speed == 0.0 || !has_loose_solids)
}

struct Watch<'a> {
    scene: &'a RandomScene,
    /// Those before the one that is being checked.
    samples: Vec<Sample>,
    first_energy: f64,
    solids: Solids,
    findings: Findings,
}

impl Watch<'_> {
    fn check_conservation(&mut self, simulation: &Simulation, now: &Sample, particles: &Particles) {
        let (model, when) = (simulation.model(), || format!("at {:.4} s", now.time));
        let first = &self.samples[0];
        let volume = f64::from(now.liquid_particles) * model.particle_volume();
        self.findings.note(
            "volume",
            (now.liquid_volume - volume).abs(),
            VOLUME_ERROR * volume,
            when,
        );
        for (first, now) in first.substances.iter().zip(&now.substances) {
            let drift = (now.starting_solute() - first.starting_solute()).abs();
            let allowed = 1e-9 * (first.starting_solute() + now.poured) + f64::MIN_POSITIVE;
            self.findings.note("solute", drift, allowed, when);
        }
        if model.emitters.is_empty() {
            let due = |sample| volume_dissolved(model, first, sample) / model.particle_volume();
            let earlier = &self.samples[self.samples.len().saturating_sub(BIRTH_LAG)];
            let born = f64::from(now.liquid_particles) - f64::from(first.liquid_particles);
            // Each source may owe a part of a particle.
            let sources = (now.bodies.len() + now.powders.len() + 1) as f64;
            self.findings.note("births", (born - due(now)).max(due(earlier) - born), sources, when);
        }
        if is_closed(model) {
            let weight = GRAVITY * liquid_masses(model, particles).iter().sum::<f64>();
            let work: f64 = now.walls.iter().map(|wall| wall.work).sum();
            let gain = energy(simulation, now, particles) - self.first_energy - work;
            let allowed =
                ENERGY_LIFT * weight * f64::from(model.spacing()) + WORK_ERROR * work.abs();
            self.findings.note("energy", gain, allowed, when);
        }
        let fastest = 2.0_f64.sqrt() * self.scene.frame.speed() + f64::from(model.wall_speed);
        self.findings.note("jet", now.max_speed.into(), JET_FACTOR * fastest, when);
        for body in now.bodies.iter().filter(|body| body.mass > 0.0) {
            let place = || format!("{} {}", body.name, when());
            self.findings.note(
                "speed",
                body.velocity.length().into(),
                SPEED_FACTOR * fastest,
                place,
            );
        }
    }

    fn check_overlaps(&mut self, simulation: &Simulation, now: &Sample, particles: &Particles) {
        let (model, solids) = (simulation.model(), self.solids.now(simulation, now));
        for (index, solid) in solids.iter().enumerate() {
            for other in &solids[..index] {
                let depth =
                    solid.points.iter().map(|&point| other.depth(point)).fold(0.0, f32::max);
                let place = || format!("{} in {} at {:.4} s", solid.name, other.name, now.time);
                let allowed = OVERLAP * f64::from(solid.size.min(other.size));
                self.findings.note("overlap", depth.into(), allowed, place);
            }
        }
        for wall in &solids[..now.walls.len()] {
            let depths =
                particles.liquid().map(|i| wall.depth(model.to_local(particles.position[i])));
            let depth = depths.fold(0.0, f32::max) / model.spacing();
            let place = || format!("{} at {:.4} s", wall.name, now.time);
            self.findings.note("liquid in wall", depth.into(), LIQUID_OVERLAP, place);
        }
    }

    fn check_probes(&mut self, model: &Model, now: &Sample) {
        let [speed, concentration, pressure, height] = now.probes[..] else { return };
        let when = || format!("at {:.4} s", now.time);
        // A mean is no greater than the greatest value, but for rounding.
        let fastest = f64::from(now.max_speed) + 1e-4 * self.scene.frame.speed();
        self.findings.note("speed probe", speed, fastest, when);
        let strongest = 1.001 * now.max_concentration + 1e-4;
        self.findings.note("concentration probe", concentration, strongest, when);
        let Some(immersion) = self.scene.immersion else { return };
        let allowed = PROBE_ERROR * f64::from(model.spacing());
        let head = pressure / (model.scene.liquid.density() * GRAVITY);
        self.findings.note("pressure probe", (head - immersion.depth).abs(), allowed, when);
        if immersion.is_clear_above {
            self.findings.note("height probe", (height - immersion.depth).abs(), allowed, when);
        }
    }

    fn check_rest(&mut self, model: &Model, now: &Sample, particles: &Particles) {
        let (speed, when) = (self.scene.frame.speed(), || format!("at {:.4} s", now.time));
        for ((first, body), given) in
            self.samples[0].bodies.iter().zip(&now.bodies).zip(&model.bodies)
        {
            let (shift, place) =
                (body.centre - first.centre, || format!("{} {}", body.name, when()));
            let floats = f64::from(given.density) < model.scene.liquid.density();
            let drift = if floats { shift.z.abs() } else { shift.length() };
            self.findings.note("drift", drift, DRIFT * f64::from(model.spacing()), place);
            self.findings.note(
                "float",
                body.velocity.truncate().length().into(),
                SIMMER * speed,
                place,
            );
        }
        let squares: f32 = particles.liquid().map(|i| particles.velocity[i].length_squared()).sum();
        let mean = (f64::from(squares) / f64::from(now.liquid_particles)).sqrt();
        self.findings.note("simmer", mean, SIMMER * speed, when);
        self.findings.note("flicker", now.max_speed.into(), FLICKER * speed, when);
    }
}

/// The samples that twins are compared by, in the units of the container.
struct Course {
    bodies: Vec<DVec3>,
    liquid_centre: DVec3,
    dissolved_percent: f64,
}

impl Course {
    fn new(scene: &RandomScene, early: &Sample, later: &Sample) -> Self {
        let present = early.bodies.iter().filter(|body| body.particles > 0);
        Self {
            bodies: present.map(|body| scene.frame.undo(body.centre)).collect(),
            liquid_centre: scene.frame.undo(later.liquid_centre),
            dissolved_percent: later.dissolved_percent,
        }
    }

    fn of(scene: &RandomScene, folder: &Path, backend: &Backend) -> Result<Self> {
        let mut simulation = start(scene, folder, backend)?.0;
        let early = sample_at(&mut simulation, EARLY_SAMPLE)?;
        Ok(Self::new(scene, &early, &sample_at(&mut simulation, LATER_SAMPLE)?))
    }

    /// The gaps between their bodies, their liquids and their solute, each over what is allowed.
    fn gaps(&self, other: &Self, spacing: f64) -> [f64; 3] {
        // A mirror changes the order of a body's copies.
        let to_nearest = |ours: &DVec3| {
            other.bodies.iter().map(|theirs| ours.distance(*theirs)).fold(f64::INFINITY, f64::min)
        };
        let (ours, theirs) = (self.dissolved_percent, other.dissolved_percent);
        [
            self.bodies.iter().map(to_nearest).fold(0.0, f64::max) / (TWIN_BODY_GAP * spacing),
            self.liquid_centre.distance(other.liquid_centre) / (TWIN_LIQUID_GAP * spacing),
            (ours - theirs).abs() / (TWIN_SOLUTE_GAP * ours.max(theirs) + f64::MIN_POSITIVE),
        ]
    }
}

/// Some scenes turn on a near miss, and any change of the lattice changes their course. So where
/// the twin differs, it is also allowed twice the gaps that slightly different spacings make.
fn check_twin(
    seed: u64,
    own: &Course,
    folder: &Path,
    backend: &Backend,
    findings: &mut Findings,
) -> Result<()> {
    let spacing = generate(seed, Variant::Plain).spacing;
    let gaps_to = |variant| {
        Course::of(&generate(seed, variant), folder, backend).map(|it| own.gaps(&it, spacing))
    };
    let (gaps, mut scatter) = (gaps_to(Variant::Twin)?, DVec3::ZERO);
    if gaps.iter().any(|&gap| gap > 1.0) {
        for factor in [0.98, 1.02] {
            scatter = scatter.max(gaps_to(Variant::Respaced(factor))?.into());
        }
    }
    for (n, check) in ["twin's bodies", "twin's liquid", "twin's solute"].into_iter().enumerate() {
        let both = || format!("{:.2} against a scatter of {:.2}", gaps[n], scatter[n]);
        findings.note(check, gaps[n], 1.0 + 2.0 * scatter[n], both);
    }
    Ok(())
}

/// Meshes are in `folder`. A refusal of the scene, or a fault in its run, is an error.
pub fn examine(seed: u64, folder: &Path, backend: &Backend) -> Result<Findings> {
    let scene = &generate(seed, Variant::Plain);
    let (mut simulation, geometry) = start(scene, folder, backend)?;
    let (model, first) = (simulation.model().clone(), sample_at(&mut simulation, 0)?);
    let mut watch = Watch {
        scene,
        first_energy: energy(&simulation, &first, &simulation.particles()?),
        solids: Solids::new(&geometry, &simulation, &first),
        findings: Findings::default(),
        samples: vec![first],
    };
    let settings = &model.scene.simulation;
    for number in 1..=(settings.duration.0 / settings.sample_interval.0).round() as usize {
        let now = sample_at(&mut simulation, number)?;
        let particles = simulation.particles()?;
        watch.check_conservation(&simulation, &now, &particles);
        watch.check_overlaps(&simulation, &now, &particles);
        watch.check_probes(&model, &now);
        if scene.kind == Kind::AtRest {
            watch.check_rest(&model, &now, &particles);
        }
        watch.samples.push(now);
    }
    let course = Course::new(scene, &watch.samples[EARLY_SAMPLE], &watch.samples[LATER_SAMPLE]);
    check_twin(seed, &course, folder, backend, &mut watch.findings)?;
    Ok(watch.findings)
}
