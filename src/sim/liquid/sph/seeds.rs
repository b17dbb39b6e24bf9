//! The particles that SPH starts from, and their planting in the world at time zero.

use bytemuck::Zeroable;
use glam::Vec3;

use super::constants::{COMPRESSION, HALF_STEP_VELOCITY};
use super::layout::{EquationOfState, SphState};
use crate::columns::Columns;
use crate::device::Stage;
use crate::error::Result;
use crate::model::{LiquidParticle, Model};
use crate::sim::core::layout::{EXCHANGING, REBUILDING};
use crate::sim::engine::Engine;
use crate::sim::liquid::contract::Scheduler;
use crate::sim::liquid::seeds;

#[derive(Clone, Copy)]
pub struct Seed {
    pub position: Vec3,
    pub velocity: Vec3,
    pub compression: f32,
    pub fill: u32,
}

/// The liquid of the pools, then any other liquid.
pub fn of(model: &Model, equation: EquationOfState) -> Vec<Seed> {
    let liquid = model.liquid.iter().map(|particle| Seed {
        position: particle.position,
        velocity: particle.velocity,
        compression: equation.compression(particle.kinematic_pressure),
        fill: particle.fill,
    });
    liquid.collect()
}

/// `is_still` holds the walls and the bodies where they start.
pub fn plant(
    engine: &mut Engine,
    model: &Model,
    seeds: &[Seed],
    is_still: bool,
    schedule: Scheduler,
) -> Result<()> {
    let mut columns = Columns::default();
    let velocities: Vec<Vec3> = seeds.iter().map(|seed| seed.velocity).collect();
    columns.put(HALF_STEP_VELOCITY, &velocities);
    columns.put(COMPRESSION, &seeds.iter().map(|seed| seed.compression).collect::<Vec<_>>());
    let common = |&Seed { position, velocity, fill, .. }: &Seed| LiquidParticle {
        position,
        velocity,
        kinematic_pressure: 0.0,
        fill,
    };
    seeds::plant(engine, model, &seeds.iter().map(common).collect::<Vec<_>>(), columns, is_still)?;
    start_state(engine, &velocities)?;
    engine.run(&[Stage::DerivePressures, Stage::DeriveViscosities])?;
    engine.rebuild(&schedule(&engine.world), REBUILDING | EXCHANGING)
}

/// For particles that have these velocities, and no past.
pub fn start_state(engine: &mut Engine, velocities: &[Vec3]) -> Result<()> {
    let sph = engine.world.liquid.sph;
    let max_speed_squared = velocities.iter().map(|v| v.length_squared()).fold(0.0, f32::max);
    engine.device.upload(
        sph.zones.squared_speeds,
        &vec![max_speed_squared; sph.zones.squared_speeds.len()],
    )?;
    engine.device.upload(sph.state, &[SphState { max_speed_squared, ..Zeroable::zeroed() }])
}
