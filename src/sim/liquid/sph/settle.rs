//! Lets pools come to rest before a run starts.
//!
//! A lattice cut by a round wall or a body is not in balance. So the solver runs for a while with
//! strong damping, walls and bodies held still, and no exchange of solute. Rearranging the particles
//! changes the volume a little; that is measured and given back, so each pool keeps its level.

use glam::Vec3;

use super::constants::COMPRESSION;
use super::layout::EquationOfState;
use super::seeds::{Seed, plant};
use crate::columns::Columns;
use crate::device::Stage;
use crate::error::Result;
use crate::model::{MACH_FACTOR, Model, Pool};
use crate::sim::core::{ID, POSITION};
use crate::sim::engine::Engine;
use crate::sim::functions::kinematic_pressure;
use crate::sim::layout::World;
use crate::sim::liquid::contract::Scheduler;
use crate::sim::liquid::seeds::at_rest;

/// Each round's steps, and the share of its velocity that a particle loses in one of them.
const ROUNDS: [(u64, f32); 5] = [(100, 0.05), (200, 0.02), (300, 0.01), (300, 0.01), (400, 0.01)];
/// In these first rounds the whole pressure puts the particles in order.
const ROUNDS_WITHOUT_RELIEF: usize = 3;

/// Replaces the seeds of the model's pools.
pub fn settle(
    engine: &mut Engine,
    model: &Model,
    seeds: &mut [Seed],
    schedule: Scheduler,
) -> Result<()> {
    let settling = &mut seeds[..model.pooled_particles()];
    let running = engine.world;
    let (stiff, soft) =
        (running.liquid.sph.equation, settling_equation(model, running.liquid.sph.equation));
    // Solute stays with its particle but has no weight, so that layers and fronts stay as given.
    let density = |fill: u32| model.relative_density(&model.mixtures[fill as usize]);
    let weightless = |seed: &Seed| Seed {
        velocity: Vec3::ZERO,
        compression: at_equal_pressure(seed.compression, stiff, soft) / density(seed.fill),
        ..*seed
    };
    let mut particles: Vec<Seed> = settling.iter().map(weightless).collect();
    let up = model.scene.simulation.up();
    let targets: Vec<Level> =
        model.pools.iter().map(|pool| Level::of(pool, up, &particles)).collect();

    engine.world = damped(running, soft);
    let time_step = engine.world.liquid.sph.max_time_step;
    plant(engine, model, &particles, true, schedule)?;
    for (round, (steps, loss)) in ROUNDS.into_iter().enumerate() {
        let sph = &mut engine.world.liquid.sph;
        sph.damping = loss / time_step;
        sph.pool_pressure = if round < ROUNDS_WITHOUT_RELIEF { 0.0 } else { model.pool_pressure };
        engine.resume(
            &schedule(&engine.world),
            f64::INFINITY,
            engine.status.clock.steps + steps,
        )?;
        let mut fields = engine.download_fields(|_| true)?;
        particles = seeds_from(&fields, settling)?;
        if round + 1 == ROUNDS.len() || engine.status.fault.cause != 0 {
            break;
        }
        for (pool, target) in model.pools.iter().zip(&targets) {
            restore_volume(pool, up, target, &mut particles);
        }
        fields.put(COMPRESSION, &particles.iter().map(|seed| seed.compression).collect::<Vec<_>>());
        engine.upload_fields(&fields)?;
        engine.run(&[Stage::DerivePressures, Stage::DeriveViscosities])?;
    }
    engine.world = running;

    for (slot, seed) in settling.iter_mut().zip(particles) {
        let compression = at_equal_pressure(seed.compression * density(seed.fill), soft, stiff);
        *slot = Seed { compression, ..seed };
    }
    Ok(())
}

/// The pools settle at the speed of sound that they would have if nothing else were in the scene.
/// At a higher one, steps are too short for gravity to put the particles in order.
fn settling_equation(model: &Model, equation: EquationOfState) -> EquationOfState {
    let head = |pool: &Pool| pool.bounds.size().dot(model.gravity().abs());
    let own = MACH_FACTOR as f32 * model.pools.iter().map(head).fold(0.0, f32::max).sqrt();
    let sound_speed = if own > 0.0 { own.min(equation.sound_speed) } else { equation.sound_speed };
    EquationOfState { sound_speed, ..equation }
}

fn at_equal_pressure(compression: f32, from: EquationOfState, to: EquationOfState) -> f32 {
    to.compression(kinematic_pressure(from, compression))
}

/// The world at rest, with a little viscosity of the solver's own.
fn damped(world: World, equation: EquationOfState) -> World {
    let mut world = at_rest(world);
    world.solution.solvent_viscosity = 0.0;
    let sph = &mut world.liquid.sph;
    sph.equation = equation;
    sph.min_viscosity = 0.002 * sph.support * sph.equation.sound_speed;
    sph.added_viscosity = 0.0;
    sph.max_time_step = sph.cfl * sph.support / 2.0 / sph.equation.sound_speed;
    world
}

/// `planted` are in the order of their ids.
fn seeds_from(fields: &Columns, planted: &[Seed]) -> Result<Vec<Seed>> {
    let (position, compression): (Vec<Vec3>, Vec<f32>) =
        (fields.get(POSITION)?, fields.get(COMPRESSION)?);
    let ids: Vec<u32> = fields.get(ID)?;
    let seed = |i: usize| Seed {
        position: position[i],
        velocity: Vec3::ZERO,
        compression: compression[i],
        fill: planted[ids[i] as usize].fill,
    };
    Ok((0..position.len()).map(seed).collect())
}

/// Means over a pool's particles.
struct Level {
    members: Vec<usize>,
    height: f64,
    compression: f64,
}

impl Level {
    fn of(pool: &Pool, up: Vec3, particles: &[Seed]) -> Self {
        let near = pool.bounds.padded(pool.bounds.size().min_element() / 8.0);
        let is_member = |&i: &usize| near.distance_squared(particles[i].position) == 0.0;
        let members: Vec<usize> = (0..particles.len()).filter(is_member).collect();
        let mean = |value: &dyn Fn(&Seed) -> f32| {
            members.iter().map(|&i| f64::from(value(&particles[i]))).sum::<f64>()
                / members.len() as f64
        };
        let (height, compression) =
            (mean(&|seed| seed.position.dot(up)), mean(&|seed| seed.compression));
        Self { members, height, compression }
    }
}

/// Adds the compression that will swell a pool to its true level, or a sealed one's back to its
/// starting pressure.
fn restore_volume(pool: &Pool, up: Vec3, start: &Level, particles: &mut [Seed]) {
    let now = Level::of(pool, up, particles);
    let unrelaxed = now.compression - start.compression;
    let floor = f64::from(pool.bounds.extent_along(up).0);
    let shortfall =
        pool.centroid_height.map_or(0.0, |height| (height - now.height) / (height - floor));
    for &index in &now.members {
        particles[index].compression += (shortfall - unrelaxed).clamp(-0.02, 0.02) as f32;
    }
}
