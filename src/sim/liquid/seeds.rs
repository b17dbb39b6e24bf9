//! Puts a model's particles, bodies and walls in the world at time zero.

use bytemuck::Zeroable;
use glam::Vec3;

use crate::columns::Columns;
use crate::device::{Buffer, Stage};
use crate::error::Result;
use crate::model::{LiquidParticle, Mixture, Model};
use crate::sim::core::layout::{ParticleCounts, Status};
use crate::sim::core::{ID, POSITION, VELOCITY, solute_field};
use crate::sim::engine::Engine;
use crate::sim::geometry::WallTables;
use crate::sim::layout::World;
use crate::sim::solids::Member;
use crate::sim::solids::layout::BodyState;

/// `columns` has any fields of the solver's own. `is_still` holds the bodies where they start.
pub fn plant(
    engine: &mut Engine,
    model: &Model,
    seeds: &[LiquidParticle],
    mut columns: Columns,
    is_still: bool,
) -> Result<()> {
    let count = seeds.len() as u32;
    columns.put(ID, &(0..count).collect::<Vec<_>>());
    columns.put(POSITION, &seeds.iter().map(|seed| seed.position).collect::<Vec<_>>());
    columns.put(VELOCITY, &seeds.iter().map(|seed| seed.velocity).collect::<Vec<_>>());
    let mut mean = Mixture::default();
    for (index, mean) in mean.iter_mut().enumerate().take(model.substances.len()) {
        let amounts: Vec<i64> =
            seeds.iter().map(|seed| model.mixtures[seed.fill as usize][index]).collect();
        *mean = amounts.iter().sum::<i64>() / i64::from(count.max(1));
        columns.put(&solute_field(index), &amounts);
    }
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
    let density = model.relative_density(&mean);
    let state = BodyState { buoyant_gravity: model.gravity() * density, ..Zeroable::zeroed() };
    engine.device.upload(engine.world.bodies.state, &[state])?;
    engine.set_members(model, &members)?;
    let (world, device) = (engine.world, &mut engine.device);
    device.upload(world.walls.all, &WallTables::of(model).walls)?;
    world.dissolution.load(device, &Columns::default())?;
    engine.run(&[Stage::PoseWallsNow, Stage::LiftOutOfWalls])
}

/// The world in which pools settle, which has no solute, no grains, no sources, and still walls.
pub fn at_rest(mut world: World) -> World {
    world.solution.substances = Buffer::zeroed();
    world.bodies.any_wears = 0;
    world.powders.parcels = Buffer::zeroed();
    world.walls.max_speed = 0.0;
    world.walls.moving = Buffer::zeroed();
    world.walls.loads = Buffer::zeroed();
    world.sources.emitters = Buffer::zeroed();
    world.sources.drain_count = 0;
    world.bodies.scripts = Buffer::zeroed();
    world.bodies.substeps = 1;
    world
}
