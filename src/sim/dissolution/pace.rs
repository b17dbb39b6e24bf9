//! How fast bodies dissolve, beside the flow that carries their solute off.
//!
//! A body's *haste* is speedup·k over the speed of the liquid past it, or of its solution's fall if
//! that is greater. It is the depth that its solute would saturate, over its size.

use std::f64::consts::PI;

use crate::error::Result;
use crate::model::{Body, Model};
use crate::scene::Motion;
use crate::sim::Simulation;
use crate::sim::materials::{Convection, layer_factors};

/// The share of a stirrer's speed that the liquid round a body is taken to have.
const STIRRED_SHARE: f64 = 0.3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    pub haste: f64,
    /// The share of the solute that was due to dissolve, and that the liquid had no room for.
    pub refused: f64,
}

/// k and the speed that clears it, for a ball in pure solvent that has a body's area. k is Ranz and
/// Marshall's joined with Steinberger and Treybal's, unless the scene fixes it.
fn likely_transfers(model: &Model) -> Vec<(f64, f64)> {
    let Some(solute) = &model.solute else { return Vec::new() };
    let liquid = &model.scene.liquid;
    let viscosity = (liquid.viscosity.0 / liquid.density.0).max(1e-12);
    let [forced, natural] = [Convection::Forced, Convection::Natural]
        .map(|convection| f64::from(layer_factors(solute, liquid.density.0, convection)[0].exp()));
    let gravity = f64::from(model.gravity().length())
        * (solute.saturated_density / liquid.density.0 - 1.0).abs();
    let jets = model.emitters.iter().map(|emitter| f64::from(emitter.speed));
    let stirring = STIRRED_SHARE * jets.fold(model.wall_speed.into(), f64::max);
    let diameters: Vec<f64> = model.fields.iter().map(|field| (field.area() / PI).sqrt()).collect();
    let transfer = |body: &Body| {
        let diameter = diameters[body.field];
        let own = match body.motion {
            Motion::Held => STIRRED_SHARE * f64::from(model.typical_speed()),
            _ => {
                f64::from(body.velocity.length())
                    + f64::from(body.trajectory.angular_velocity.length()) * diameter / 2.0
            }
        };
        let (speed, schmidt) = (stirring.max(own), viscosity / solute.diffusivity);
        let by_flow = forced * 0.6 * (speed * diameter / viscosity).sqrt() * schmidt.cbrt();
        let by_weight =
            natural * 0.569 * (gravity * diameter.powi(3) * schmidt / viscosity.powi(2)).powf(0.25);
        let sherwood = 2.0 + (by_flow.powi(3) + by_weight.powi(3)).cbrt();
        let given = model.scene.dissolution.transfer_coefficient;
        (
            given.map_or(sherwood * solute.diffusivity / diameter, f64::from),
            speed.max((gravity * diameter).sqrt()),
        )
    };
    model.bodies.iter().filter(|body| body.is_soluble).map(transfer).collect()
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
        Ok(if offered > 0.0 {
            Self { haste: haste / offered, refused: 1.0 - given / offered }
        } else {
            Self::default()
        })
    }
}
