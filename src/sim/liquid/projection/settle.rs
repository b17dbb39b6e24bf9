//! Lets pools come to rest before a run starts.
//!
//! A lattice that a round wall or a body has cut is a little uneven, and would start ripples. So the
//! solver takes some steps with the solids held still, and the liquid is stopped every few steps.

use glam::Vec3;

use super::layout::Projection;
use super::{ProjectionSolver, memory};
use crate::device::Stage;
use crate::error::Result;
use crate::model::{LiquidParticle, Model};
use crate::sim::core::{ID, POSITION};
use crate::sim::engine::Engine;
use crate::sim::liquid::contract::Scheduler;
use crate::sim::liquid::seeds::at_rest;

/// The steps of each round. A ripple is stopped best a quarter of its period after it starts, so the
/// rounds differ.
const ROUNDS: [u64; 10] = [3, 3, 3, 6, 3, 12, 3, 6, 3, 3];

/// Moves the seeds of the model's pools.
pub fn settle(
    engine: &mut Engine,
    model: &Model,
    seeds: &mut [LiquidParticle],
    schedule: Scheduler,
) -> Result<()> {
    let settling = &mut seeds[..model.pooled_particles()];
    let mut running = engine.world;
    engine.world = at_rest(running);
    engine.world.dissolution.speedup = 0.0;
    engine.world.liquid.projection.sample_interval = 1e3;
    ProjectionSolver::plant(engine, model, settling, true, schedule)?;
    for steps in ROUNDS {
        let last_step = engine.status.clock.steps + steps;
        while engine.status.clock.steps < last_step && engine.status.fault.cause == 0 {
            engine.resume(&schedule(&engine.world), f64::INFINITY, last_step)?;
            memory::fit_tiles(engine)?;
        }
        engine.run(&[Stage::StopParticles])?;
    }
    let fields = engine.download_fields(|name| [ID, POSITION].contains(&name))?;
    for (id, position) in fields.get::<u32>(ID)?.into_iter().zip(fields.get::<Vec3>(POSITION)?) {
        settling[id as usize].position = position;
    }
    // The grid may have grown.
    let sample_interval = running.liquid.projection.sample_interval;
    running.liquid.projection = Projection { sample_interval, ..engine.world.liquid.projection };
    engine.world = running;
    Ok(())
}
