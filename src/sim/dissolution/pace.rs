//! How fast bodies dissolve, beside the flow that carries their solute off.
//!
//! A body's *haste* is speedup·k over the speed of the liquid past it, or of its solution's fall if
//! that is greater. It is the depth that its solute would saturate, over its size.

use std::f64::consts::{PI, TAU};

use glam::Vec3;

use crate::error::Result;
use crate::model::{Body, Model, Trajectory};
use crate::scene::Motion;
use crate::sim::Simulation;
use crate::sim::functions::sphere_sherwood;
use crate::sim::materials::{Convection, layer_factors};
use crate::sim::powders::layout::PowderState;

/// The share of a stirrer's speed that the liquid round a body is taken to have.
const STIRRED_SHARE: f64 = 0.3;
/// The turns of a stirrer that a body loses while the liquid gets going, as in the paddle vessel.
const SPIN_UP_TURNS: f64 = 6.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    pub haste: f64,
    /// The share of the solute that was due to dissolve, and that the liquid had no room for. For
    /// grains, what was due is what well-mixed liquid would have taken.
    pub refused: f64,
}

/// How a substance is likely to leave a body, which is taken for a ball of its area in pure solvent.
struct Transfer<'a> {
    body: &'a Body,
    /// k is a grain's, unless the scene fixes it.
    coefficient: f64,
    unstirred_coefficient: f64,
    /// The speed of what carries the solute off.
    speed: f64,
    /// The lab time in which half of the body would go at its first rate.
    half_life: f64,
}

fn likely_transfers<'a>(model: &'a Model) -> Vec<Transfer<'a>> {
    let liquid = &model.scene.liquid;
    let viscosity = liquid.kinematic_viscosity().max(1e-12);
    let factors = |substance| {
        Vec3::from(
            [Convection::Forced, Convection::Natural, Convection::Still]
                .map(|convection| layer_factors(substance, liquid.density(), convection)[0].exp()),
        )
    };
    let factors: Vec<Vec3> = model.substances.iter().map(factors).collect();
    let jets = model.emitters.iter().map(|emitter| f64::from(emitter.speed));
    let stirring = STIRRED_SHARE * jets.fold(model.wall_speed.into(), f64::max);
    let diameters: Vec<f64> = model.fields.iter().map(|field| (field.area() / PI).sqrt()).collect();
    let transfer = |body: &'a Body, index: usize| {
        let solute = &model.substances[index];
        let diameter = diameters[body.field];
        let own = match body.motion {
            Motion::Held => STIRRED_SHARE * f64::from(model.typical_speed()),
            _ => {
                f64::from(body.velocity.length())
                    + f64::from(body.trajectory.angular_velocity.length()) * diameter / 2.0
            }
        };
        let (speed, schmidt) = (stirring.max(own), viscosity / solute.diffusivity);
        let gravity = f64::from(model.gravity().length())
            * (solute.saturated_density / liquid.density() - 1.0).abs();
        let rayleigh = gravity * diameter.powi(3) * schmidt / viscosity.powi(2);
        let coefficient_at = |speed: f64| {
            let reynolds = speed * diameter / viscosity;
            let sherwood =
                sphere_sherwood(reynolds as f32, schmidt as f32, rayleigh as f32, factors[index]);
            let given = model.scene.dissolution.transfer_coefficient;
            given.map_or(f64::from(sherwood) * solute.diffusivity / diameter, f64::from)
        };
        let coefficient = coefficient_at(speed);
        let rate = coefficient * PI * diameter.powi(2) * solute.solubility;
        Transfer {
            body,
            coefficient,
            unstirred_coefficient: coefficient_at(own),
            speed: speed.max((gravity * diameter).sqrt()),
            half_life: body.mass() / 2.0 / rate,
        }
    };
    let mut transfers = Vec::new();
    for body in &model.bodies {
        let substances = model.makeups[body.field].parts.iter().filter_map(|part| part.substance);
        transfers.extend(substances.map(|index| transfer(body, index)));
    }
    transfers
}

/// The greatest mean k that a body is likely to have, in m/s.
#[cfg(feature = "render")]
pub fn likely_coefficient(model: &Model) -> f64 {
    likely_transfers(model).into_iter().map(|transfer| transfer.coefficient).fold(0.0, f64::max)
}

/// The greatest share of a body's time to 50% that is lost while a stirrer gets the liquid going.
/// Only a body whose k the stirring at least doubles has to wait for that.
pub fn likely_spin_up_share(model: &Model) -> f64 {
    let trajectories = model.walls.iter().map(|wall| &wall.trajectory);
    let rate = |trajectory: &Trajectory| f64::from(trajectory.angular_velocity.length());
    let stirrer =
        trajectories.filter(|it| rate(it) > 0.0).max_by(|a, b| rate(a).total_cmp(&rate(b)));
    let Some(stirrer) = stirrer else { return 0.0 };
    let ready = stirrer.start + SPIN_UP_TURNS * TAU / rate(stirrer);
    let (duration, speedup) = (model.scene.simulation.duration.0, model.scene.dissolution.speedup);
    let share = |transfer: Transfer| {
        let start = transfer.body.trajectory.start;
        let end = duration.min(start.max(stirrer.start) + transfer.half_life / speedup);
        let lost = ready.min(end) - start.max(stirrer.start);
        if lost > 0.0 { lost / (end - start) } else { 0.0 }
    };
    let waits = |transfer: &Transfer| transfer.coefficient > 2.0 * transfer.unstirred_coefficient;
    likely_transfers(model).into_iter().filter(waits).map(share).fold(0.0, f64::max)
}

impl Pace {
    /// Before a run. Where nothing flows or falls, solute only diffuses, and that keeps to lab time.
    pub fn likely(model: &Model) -> Self {
        let flowing = likely_transfers(model).into_iter().filter(|transfer| transfer.speed > 0.0);
        let haste = flowing.map(|it| it.coefficient / it.speed).fold(0.0, f64::max);
        Self { haste: haste * model.scene.dissolution.speedup, refused: 0.0 }
    }

    /// The mean over all that has dissolved so far.
    pub fn of(simulation: &Simulation) -> Result<Self> {
        let [mut offered, mut given, mut haste] = [0.0; 3];
        for body in simulation.body_records()? {
            offered += body.transfer.offered;
            given += body.transfer.given;
            haste += body.transfer.haste;
        }
        let refused = |given: f64, due: f64| if due > 0.0 { 1.0 - given / due } else { 0.0 };
        let powders = simulation.engine.device.download(simulation.engine.world.powders.states)?;
        let sum =
            |amount: fn(&PowderState) -> i64| powders.iter().map(|it| amount(it) as f64).sum();
        Ok(Self {
            haste: if offered > 0.0 { haste / offered } else { 0.0 },
            refused: refused(given, offered).max(refused(sum(|it| it.given), sum(|it| it.due))),
        })
    }
}
