//! The particles that SPH starts from, and their planting in the world at time zero.

use bytemuck::Zeroable;
use glam::Vec3;

use super::constants::{COMPRESSION, HALF_STEP_VELOCITY};
use super::layout::{EquationOfState, SphState};
use crate::columns::{Columns, Element};
use crate::device::Stage;
use crate::error::Result;
use crate::model::Model;
use crate::sim::core::layout::{EXCHANGING, ParticleCounts, REBUILDING, Status};
use crate::sim::core::{ID, POSITION, SOLUTE, VELOCITY};
use crate::sim::engine::Engine;
use crate::sim::geometry::WallTables;
use crate::sim::liquid::contract::Scheduler;
use crate::sim::solids::Member;

#[derive(Clone, Copy)]
pub struct Seed {
    pub position: Vec3,
    pub velocity: Vec3,
    pub compression: f32,
    pub solute: i64,
}

/// The liquid of the pools, then any other liquid.
pub fn of(model: &Model, equation: EquationOfState) -> Vec<Seed> {
    let liquid = model.liquid.iter().map(|particle| Seed {
        position: particle.position,
        velocity: particle.velocity,
        compression: equation.compression(particle.kinematic_pressure),
        solute: particle.solute,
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
    fn put<T: Element>(columns: &mut Columns, name: &str, seeds: &[Seed], value: fn(&Seed) -> T) {
        columns.put(name, &seeds.iter().map(value).collect::<Vec<_>>());
    }
    let count = seeds.len() as u32;
    let mut columns = Columns::default();
    columns.put(ID, &(0..count).collect::<Vec<_>>());
    put(&mut columns, POSITION, seeds, |seed| seed.position);
    put(&mut columns, VELOCITY, seeds, |seed| seed.velocity);
    put(&mut columns, HALF_STEP_VELOCITY, seeds, |seed| seed.velocity);
    put(&mut columns, COMPRESSION, seeds, |seed| seed.compression);
    put(&mut columns, SOLUTE, seeds, |seed| seed.solute);
    let reserved = (model.starting_particles - model.liquid_particles()) as u32;
    let counts =
        ParticleCounts { particles: count, reserved, next_id: count, ..Zeroable::zeroed() };
    engine.set_status(Status { counts, ..Zeroable::zeroed() })?;
    engine.upload_fields(&columns)?;

    let mut members = engine.roster.at_start(model);
    for Member { body, .. } in members.iter_mut().filter(|_| is_still) {
        body.is_driven = 1;
        body.is_waiting = 0;
        body.velocity = Vec3::ZERO;
        body.angular_velocity = Vec3::ZERO;
    }
    engine.set_members(model, &members)?;
    let (world, device) = (engine.world, &mut engine.device);
    device.upload(world.walls.all, &WallTables::of(model).walls)?;
    world.dissolution.load(device, &Columns::default())?;
    let max_speed_squared =
        seeds.iter().map(|seed| seed.velocity.length_squared()).fold(0.0, f32::max);
    device
        .upload(world.liquid.sph.state, &[SphState { max_speed_squared, ..Zeroable::zeroed() }])?;
    engine.run(&[Stage::PoseWallsNow, Stage::DerivePressures, Stage::DeriveViscosities])?;
    engine.rebuild(&schedule(&world), REBUILDING | EXCHANGING)
}
