//! The powders in SI: summed up, and parcel by parcel.

use std::f64::consts::PI;

use bytemuck::zeroed_vec;
use glam::{DVec3, Vec3};

use super::layout::{GRAIN_SPEED_UNIT, PARCEL_FREE, PARCEL_RESTING, PowderState, PowderTotals};
use super::quota;
use crate::device::Stage;
use crate::error::Result;
use crate::model::{Model, Powder};
use crate::sim::Simulation;
use crate::sim::core::layout::{FIXED_ONE, FixedVec3};

/// A powder at one time. Its means are by mass, and are not numbers while it has no grains in the scene.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct PowderSample {
    pub name: String,
    /// Undissolved, with what has yet to enter the scene, but without what is still part of a body.
    pub mass: f64,
    /// The part of `mass` that is in the scene and does not rest on a solid or a bed.
    pub suspended: f64,
    /// What has gone into drains undissolved.
    pub washed_out: f64,
    pub centre: DVec3,
    pub velocity: DVec3,
    pub diameter: f64,
    pub wetted_area: f64,
    /// The mean of the mass-transfer coefficient k over that, without `speedup`.
    pub transfer_coefficient: f64,
}

impl PowderSample {
    fn new(model: &Model, powder: &Powder, state: &PowderState, totals: &PowderTotals) -> Self {
        let unit = model.unit_of(&powder.part);
        let mass = |amount: i64| amount as f64 * unit * powder.part.density;
        let mean = |FixedVec3 { x, y, z }: FixedVec3, unit: f32| {
            DVec3::new(x as f64, y as f64, z as f64) * f64::from(unit) / totals.weight as f64
        };
        let parcel_area = 6.0 * quota(model, powder) as f64 * unit / powder.sizes.d50.0;
        Self {
            name: powder.name.clone(),
            mass: mass(totals.amount.saturating_add(state.crumbled.saturating_sub(state.released))),
            suspended: mass(totals.amount - totals.waiting - totals.resting),
            washed_out: mass(state.washed_out),
            centre: model.origin + mean(totals.position, model.spacing()),
            velocity: mean(totals.velocity, GRAIN_SPEED_UNIT),
            diameter: powder.sizes.d50.0 * totals.diameter as f64 / totals.weight as f64,
            wetted_area: parcel_area * totals.area as f64 / f64::from(FIXED_ONE),
            transfer_coefficient: f64::from(GRAIN_SPEED_UNIT) * totals.coefficient as f64
                / totals.area.max(1) as f64,
        }
    }
}

/// A copy of the parcels that are in the scene. Each stands for many like grains.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Grains {
    /// A parcel keeps its id for life.
    pub id: Vec<u32>,
    /// Its index among the model's powders.
    pub powder: Vec<u32>,
    /// In m, in the scene's coordinates.
    pub position: Vec<DVec3>,
    /// In m/s.
    pub velocity: Vec<Vec3>,
    /// The diameter of one grain, in m.
    pub diameter: Vec<f32>,
    /// The mass of all of its grains, in kg.
    pub mass: Vec<f32>,
    /// k in m/s, without `speedup`.
    pub transfer_coefficient: Vec<f32>,
    /// Whether it lies on a solid or in a bed.
    pub is_resting: Vec<bool>,
}

impl Simulation {
    /// The scene's powders, and then those that its bodies crumble into.
    pub fn powders(&mut self) -> Result<Vec<PowderSample>> {
        let powders = self.engine.world.powders;
        if !powders.are_present() {
            return Ok(Vec::new());
        }
        self.engine.device.upload(powders.totals, &zeroed_vec(powders.totals.len()))?;
        self.engine.run(&[Stage::SumParcels])?;
        let (model, device) = (&self.model, &self.engine.device);
        let (states, totals) = (device.download(powders.states)?, device.download(powders.totals)?);
        let sample = |((powder, state), totals)| PowderSample::new(model, powder, state, totals);
        Ok(model.powders.iter().zip(&states).zip(&totals).map(sample).collect())
    }

    pub fn grains(&self) -> Result<Grains> {
        let mut grains = Grains::default();
        for (id, parcel) in
            (0..).zip(self.engine.device.download(self.engine.world.powders.parcels)?)
        {
            if ![PARCEL_FREE, PARCEL_RESTING].contains(&parcel.phase) {
                continue;
            }
            let part = &self.model.powders[parcel.powder as usize].part;
            let volume = parcel.amount as f64 * self.model.unit_of(part);
            grains.id.push(id);
            grains.powder.push(parcel.powder);
            grains.position.push(self.model.to_scene(parcel.position));
            grains.velocity.push(parcel.velocity);
            grains.diameter.push((6.0 / PI * volume / f64::from(parcel.grains)).cbrt() as f32);
            grains.mass.push((volume * part.density) as f32);
            grains.transfer_coefficient.push(parcel.coefficient);
            grains.is_resting.push(parcel.phase == PARCEL_RESTING);
        }
        Ok(grains)
    }
}
