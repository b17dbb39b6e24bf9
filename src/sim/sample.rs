//! The state of a run at one time, summed up in SI.

use glam::{DVec3, Mat3, Quat, Vec3};
use serde::Serialize;

use super::core::layout::{FIXED_ONE, FixedVec3};
use super::diagnostics::layout::{POSITION_QUANTUM, PROBE_QUANTUM, Probe};
use super::geometry::WallSample;
use super::powders::PowderSample;
use super::simulation::Simulation;
use super::solids::layout::Body;
use crate::device::Stage;
use crate::error::{Fault, Result};
use crate::model::Model;

/// A simulation at one time, summed up. Values are SI, in the scene's coordinates.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sample {
    pub time: f64,
    /// The experiment's clock, in s.
    pub lab_time: f64,
    /// This and the next are sums over all substances.
    pub undissolved: f64,
    /// In the liquid that is in the scene now.
    pub dissolved: f64,
    /// The solute that emitters have added and drains have removed so far.
    pub poured: f64,
    pub drained: f64,
    /// The part of `drained` that went as grains.
    pub washed_out: f64,
    /// The percentage dissolved of the soluble solid that the scene starts with.
    pub dissolved_percent: f64,
    /// In the order of the model's.
    pub substances: Vec<SubstanceSample>,
    pub mean_concentration: f64,
    pub max_concentration: f64,
    /// The concentration's standard deviation over its mean, among the liquid's particles. It is
    /// zero with no solute.
    pub concentration_cov: f64,
    pub liquid_particles: u32,
    /// The space that the liquid really takes up.
    pub liquid_volume: f64,
    /// Not a number where there is no liquid.
    pub liquid_centre: DVec3,
    pub max_speed: f32,
    pub mean_compression: f64,
    pub escaped_particles: u64,
    /// Where one of those is.
    pub escapee: DVec3,
    /// The emitters that have stopped because the container is full.
    pub choked_emitters: usize,
    pub bodies: Vec<BodySample>,
    pub powders: Vec<PowderSample>,
    /// The container, then the obstacles.
    pub walls: Vec<WallSample>,
    /// In the scene's order. A dry probe reads zero.
    pub probes: Vec<f64>,
}

/// One substance at one time, in kg.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SubstanceSample {
    /// What the scene starts with as solid.
    pub dose: f64,
    pub undissolved: f64,
    /// In the liquid that is in the scene now.
    pub dissolved: f64,
    /// What emitters have added and drains have removed so far.
    pub poured: f64,
    pub drained: f64,
    /// The part of `drained` that went as grains.
    pub washed_out: f64,
}

impl SubstanceSample {
    /// All that the scene started with, wherever it is now.
    pub fn starting_solute(&self) -> f64 {
        self.undissolved + self.dissolved + self.drained - self.poured
    }

    /// The percentage of the dose that has dissolved. It is zero where there is none.
    pub fn dissolved_percent(&self) -> f64 {
        let gone = self.dose - self.undissolved - self.washed_out;
        if gone > 1e-12 * self.dose { 100.0 * gone / self.dose } else { 0.0 }
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            dose: self.dose + other.dose,
            undissolved: self.undissolved + other.undissolved,
            dissolved: self.dissolved + other.dissolved,
            poured: self.poured + other.poured,
            drained: self.drained + other.drained,
            washed_out: self.washed_out + other.washed_out,
        }
    }
}

/// A body, or a piece of one, at one time.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BodySample {
    pub name: String,
    /// Its volume in cells of its own lattice. It is zero before it enters the scene, and when it has gone.
    pub particles: u32,
    /// Undissolved.
    pub mass: f64,
    pub centre: DVec3,
    pub velocity: Vec3,
    pub orientation: Quat,
    pub angular_velocity: Vec3,
    /// About the centre of mass, in the body's own frame.
    pub inertia: Mat3,
    /// The liquid's force and its torque about the centre, summed over time from the start.
    pub impulse: DVec3,
    pub angular_impulse: DVec3,
    pub wetted_area: f64,
    /// The mean of the mass-transfer coefficient k over that, without `speedup`.
    pub transfer_coefficient: f32,
}

impl Sample {
    /// A particle outside the container is a fault.
    pub fn check_contained(&self) -> Result<(), Fault> {
        let cause = "a particle left the container; is liquid squeezed with no way out?";
        if self.escaped_particles == 0 {
            Ok(())
        } else {
            Err(Fault { time: self.time, place: self.escapee, cause: cause.into() })
        }
    }

    /// All solute that the scene started with, wherever it is now.
    pub fn starting_solute(&self) -> f64 {
        self.undissolved + self.dissolved + self.drained - self.poured
    }
}

/// The substance and the undissolved mass of each of a body's parts.
fn masses(model: &Model, body: &Body) -> impl Iterator<Item = (Option<usize>, f64)> {
    let materials = &model.makeups[model.bodies[body.origin as usize].field].parts;
    let parts = materials.iter().zip(body.parts());
    parts.map(|(material, part)| {
        (material.substance, part.amount as f64 * part.unit * material.density)
    })
}

/// With only what is solid filled in.
fn solid_samples(model: &Model, bodies: &[Body], powders: &[PowderSample]) -> Vec<SubstanceSample> {
    let whole = |index| SubstanceSample { dose: model.dose(index), ..SubstanceSample::default() };
    let mut samples: Vec<SubstanceSample> = (0..model.substances.len()).map(whole).collect();
    for (substance, mass) in bodies.iter().flat_map(|body| masses(model, body)) {
        let Some(index) = substance else { continue };
        samples[index].undissolved += mass;
    }
    for (powder, sample) in model.powders.iter().zip(powders) {
        let Some(index) = powder.part.substance else { continue };
        samples[index].undissolved += sample.mass;
        samples[index].washed_out += sample.washed_out;
    }
    samples
}

impl BodySample {
    fn new(model: &Model, name: String, body: &Body) -> Self {
        let given = &model.bodies[body.origin as usize];
        Self {
            name,
            particles: body.shape.particles,
            mass: if given.wears() {
                masses(model, body).map(|part| part.1).sum()
            } else {
                given.mass()
            },
            centre: model.origin + body.centre,
            velocity: body.velocity,
            orientation: body.orientation,
            angular_velocity: body.angular_velocity,
            inertia: body.shape.gyration * body.mass,
            impulse: body.impulse,
            angular_impulse: body.angular_impulse,
            wetted_area: body.transfer.wetted_area.into(),
            transfer_coefficient: body.transfer.coefficient,
        }
    }
}

/// A piece that breaks off `name` is `name/2`, `name/3` and so on.
fn body_samples(model: &Model, bodies: &[Body]) -> Vec<BodySample> {
    let sample = |body: &Body| {
        let origin = &model.bodies[body.origin as usize].name;
        let name = if body.piece == 0 {
            origin.clone()
        } else {
            format!("{origin}/{}", u64::from(body.piece) + 1)
        };
        BodySample::new(model, name, body)
    };
    bodies.iter().map(sample).collect()
}

fn reading(probe: &Probe) -> f64 {
    probe.sum as f64 * f64::from(PROBE_QUANTUM) / probe.weight.max(1) as f64
}

fn from_fixed(FixedVec3 { x, y, z }: FixedVec3) -> DVec3 {
    DVec3::new(x as f64, y as f64, z as f64) / f64::from(FIXED_ONE)
}

impl Simulation {
    /// The scene's bodies, then the pieces that have broken off them. Some may have gone.
    pub fn bodies(&self) -> Result<Vec<BodySample>> {
        Ok(body_samples(&self.model, &self.body_records()?))
    }

    /// A sample's `dissolved_percent`, if the scene has soluble solid. It is quicker to find than a
    /// whole sample.
    pub fn dissolved_percent(&mut self) -> Result<Option<f64>> {
        if !self.model.is_dissolving() {
            return Ok(None);
        }
        let (bodies, powders) = (self.body_records()?, self.powders()?);
        let solids = solid_samples(&self.model, &bodies, &powders);
        Ok(Some(
            solids
                .iter()
                .fold(SubstanceSample::default(), SubstanceSample::plus)
                .dissolved_percent(),
        ))
    }

    /// What probes at a point would read now: concentration, speed and pressure. `None` where it is dry.
    #[cfg(feature = "viewer")]
    pub(crate) fn liquid_at(&mut self, position: Vec3) -> Result<Option<[f64; 3]>> {
        use crate::scene::Measure;

        let probes = [Measure::Concentration, Measure::Speed, Measure::Pressure].map(|measure| {
            crate::model::Probe { position, measure, column_area: 0.0, substance: None }
        });
        let mut world = self.engine.world;
        world.diagnostics.probes = world.diagnostics.spare_probes;
        world.diagnostics.clear(&mut self.engine.device, &self.model, &probes)?;
        self.engine.device.run(&world, Stage::SumDiagnostics)?;
        let sums = self.engine.device.download(world.diagnostics.probes)?;
        Ok((sums[0].weight > 0).then(|| [0, 1, 2].map(|n| reading(&sums[n]))))
    }

    /// Follows `Stage::SumDiagnostics`.
    fn concentration_cov(&mut self, mean: f64, max: f32) -> Result<f64> {
        /// The most that the sum can reach, in its unit.
        const MAX_SUM: f32 = 1e11;
        if mean < 1e-30 {
            return Ok(0.0);
        }
        let (mut world, count) = (self.engine.world, self.particle_count() as f32);
        world.diagnostics.mean_concentration = mean as f32;
        world.diagnostics.variance_unit = count * (max / mean as f32) / MAX_SUM;
        self.engine.device.run(&world, Stage::SumVariance)?;
        let sum = world.diagnostics.totals(&self.engine.device)?.variance as f64;
        Ok((sum * f64::from(world.diagnostics.variance_unit / FIXED_ONE / count)).sqrt())
    }

    /// Sums up the simulation as it is now. This never changes its course.
    pub fn sample(&mut self) -> Result<Sample> {
        let world = self.engine.world;
        world.diagnostics.clear(&mut self.engine.device, &self.model, &self.model.probes)?;
        self.engine.run(&[Stage::SumDiagnostics])?;
        let swelling = self.solver.swelling(&mut self.engine)?;
        let powders = self.powders()?;
        let totals = world.diagnostics.totals(&self.engine.device)?;
        let in_particles = self.model.substances.iter().zip(totals.dissolved);
        let mean_concentration = in_particles
            .fold(0.0, |sum, (it, all)| sum + it.concentration(all))
            / self.particle_count().max(1) as f64;
        let concentration_cov =
            self.concentration_cov(mean_concentration, totals.max_concentration)?;
        let (model, device, counts) = (&self.model, &self.engine.device, self.engine.status.counts);
        let sources = device.download_one(world.sources.totals, 0)?;
        let remainders = device.download_one(world.dissolution.state, 0)?.remainders;
        let bodies = self.body_records()?;

        let liquid = f64::from(counts.particles);
        let positions =
            from_fixed(totals.position) * f64::from(POSITION_QUANTUM) * f64::from(model.spacing());
        let mut substances = solid_samples(model, &bodies, &powders);
        for (index, sample) in substances.iter_mut().enumerate() {
            let mass = |amount: i64| model.solute_mass(index, amount);
            sample.dissolved = mass(totals.dissolved[index].saturating_add(remainders[index]));
            sample.poured = mass(sources.poured[index]);
            sample.drained = mass(sources.drained[index]) + sample.washed_out;
        }
        let all = substances.iter().fold(SubstanceSample::default(), SubstanceSample::plus);
        let escapee = match totals.escaped {
            0 => Vec3::ZERO,
            _ => device.download_one(world.particles.position, totals.escapee as usize)?.truncate(),
        };
        Ok(Sample {
            time: self.time(),
            lab_time: model.lab_time(self.time()),
            undissolved: all.undissolved,
            dissolved: all.dissolved,
            poured: all.poured,
            drained: all.drained,
            washed_out: all.washed_out,
            dissolved_percent: all.dissolved_percent(),
            substances,
            mean_concentration,
            concentration_cov,
            max_concentration: totals.max_concentration.into(),
            liquid_particles: counts.particles,
            liquid_volume: liquid * model.scene.simulation.spacing.0.powi(3) + swelling,
            liquid_centre: model.origin + positions / liquid,
            max_speed: totals.max_speed_squared.sqrt(),
            mean_compression: totals.compression as f64 / liquid.max(1.0) / f64::from(FIXED_ONE),
            escaped_particles: totals.escaped as u64,
            escapee: model.to_scene(escapee),
            choked_emitters: device
                .download(world.sources.outflows)?
                .iter()
                .filter(|outflow| outflow.is_choked != 0)
                .count(),
            bodies: body_samples(model, &bodies),
            powders,
            walls: world.walls.sample(device, model)?,
            probes: device.download(world.diagnostics.probes)?.iter().map(reading).collect(),
        })
    }
}
