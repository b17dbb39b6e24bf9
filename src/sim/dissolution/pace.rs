//! How fast bodies dissolve, beside the flow that carries their solute off.
//!
//! A body's *haste* is speedup·k over the speed of the liquid past it, or of its solution's fall if
//! that is greater. It is the depth that its solute would saturate, over its size.

use std::f64::consts::PI;

use glam::Vec3;

use crate::error::Result;
use crate::model::{Body, Model};
use crate::scene::Motion;
use crate::sim::Simulation;
use crate::sim::functions::sphere_sherwood;
use crate::sim::materials::{Convection, layer_factors};
use crate::sim::powders::layout::PowderState;

/// The share of a stirrer's speed that the liquid round a body is taken to have.
const STIRRED_SHARE: f64 = 0.3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    pub haste: f64,
    /// The share of the solute that was due to dissolve, and that the liquid had no room for. For
    /// grains, what was due is what well-mixed liquid would have taken.
    pub refused: f64,
}

/// k and the speed that clears it, for a ball in pure solvent that has a body's area, and for each
/// substance in that body. k is a grain's, unless the scene fixes it.
fn likely_transfers(model: &Model) -> Vec<(f64, f64)> {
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
    let transfer = |body: &Body, index: usize| {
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
        let [reynolds, rayleigh] = [
            speed * diameter / viscosity,
            gravity * diameter.powi(3) * schmidt / viscosity.powi(2),
        ];
        let sherwood = f64::from(sphere_sherwood(
            reynolds as f32,
            schmidt as f32,
            rayleigh as f32,
            factors[index],
        ));
        let given = model.scene.dissolution.transfer_coefficient;
        (
            given.map_or(sherwood * solute.diffusivity / diameter, f64::from),
            speed.max((gravity * diameter).sqrt()),
        )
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
    likely_transfers(model).into_iter().map(|transfer| transfer.0).fold(0.0, f64::max)
}

impl Pace {
    /// Before a run. Where nothing flows or falls, solute only diffuses, and that keeps to lab time.
    pub fn likely(model: &Model) -> Self {
        let flowing = likely_transfers(model).into_iter().filter(|transfer| transfer.1 > 0.0);
        let haste = flowing.map(|(coefficient, speed)| coefficient / speed).fold(0.0, f64::max);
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
