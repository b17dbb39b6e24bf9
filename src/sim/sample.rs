//! The state of a run at one time, summed up in SI.

use glam::{DVec3, Mat3, Quat, Vec3};

use super::core::layout::{FIXED_ONE, FixedVec3};
use super::diagnostics::layout::{POSITION_QUANTUM, PROBE_QUANTUM, Probe};
use super::geometry::WallSample;
use super::simulation::Simulation;
use super::solids::layout::Body;
use crate::device::Stage;
use crate::error::{Fault, Result};
use crate::model::Model;

/// A simulation at one time, summed up. Values are SI, in the scene's coordinates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    pub time: f64,
    pub undissolved: f64,
    /// In the liquid that is in the scene now.
    pub dissolved: f64,
    /// The solute that emitters have added and drains have removed so far.
    pub poured: f64,
    pub drained: f64,
    pub mean_concentration: f64,
    pub max_concentration: f64,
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
    /// The container, then the obstacles.
    pub walls: Vec<WallSample>,
    /// In the scene's order. A dry probe reads zero.
    pub probes: Vec<f64>,
}

/// A body, or a piece of one, at one time.
#[derive(Clone, Debug)]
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

impl BodySample {
    fn new(model: &Model, name: String, body: &Body) -> Self {
        Self {
            name,
            particles: body.shape.particles,
            mass: if body.is_soluble != 0 {
                model.solute_mass(body.solute)
            } else {
                model.bodies[body.origin as usize].mass()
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

fn from_fixed(FixedVec3 { x, y, z }: FixedVec3) -> DVec3 {
    DVec3::new(x as f64, y as f64, z as f64) / f64::from(FIXED_ONE)
}

impl Simulation {
    /// The scene's bodies, then the pieces that have broken off them. Some may have gone.
    pub fn bodies(&self) -> Result<Vec<BodySample>> {
        Ok(body_samples(&self.model, &self.body_records()?))
    }

    /// Sums up the simulation as it is now. This never changes its course.
    pub fn sample(&mut self) -> Result<Sample> {
        let world = self.engine.world;
        world.diagnostics.clear(&mut self.engine.device, &self.model)?;
        self.engine.run(&[Stage::SumDiagnostics])?;
        let swelling = self.solver.swelling(&mut self.engine)?;
        let (model, device, counts) = (&self.model, &self.engine.device, self.engine.status.counts);
        let totals = world.diagnostics.totals(device)?;
        let sources = device.download_one(world.sources.totals, 0)?;
        let remainder = device.download_one(world.dissolution.state, 0)?.remainder;
        let bodies = self.body_records()?;

        let liquid = f64::from(counts.particles);
        let positions =
            from_fixed(totals.position) * f64::from(POSITION_QUANTUM) * f64::from(model.spacing());
        let sum = |amount: fn(&Body) -> i64| bodies.iter().map(amount).fold(0, i64::saturating_add);
        let reading = |probe: &Probe| {
            probe.sum as f64 * f64::from(PROBE_QUANTUM) / probe.weight.max(1) as f64
        };
        let escapee = match totals.escaped {
            0 => Vec3::ZERO,
            _ => device.download_one(world.particles.position, totals.escapee as usize)?.truncate(),
        };
        Ok(Sample {
            time: self.time(),
            undissolved: model.solute_mass(sum(|body| body.solute)),
            dissolved: model.solute_mass(totals.dissolved.saturating_add(remainder)),
            poured: model.solute_mass(sources.poured),
            drained: model.solute_mass(sources.drained),
            mean_concentration: model.concentration(totals.dissolved) / liquid.max(1.0),
            max_concentration: model.concentration(totals.max_solute as i64),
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
            walls: world.walls.sample(device, model)?,
            probes: device.download(world.diagnostics.probes)?.iter().map(reading).collect(),
        })
    }
}
