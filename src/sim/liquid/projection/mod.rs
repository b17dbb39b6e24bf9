//! An incompressible solver. Particles carry the liquid, and pressure is solved on a sparse grid.

mod constants;
pub mod layout;
mod memory;
mod settle;
mod stages;
mod stored;

use bytemuck::Zeroable;
use glam::Vec3;

use layout::{Projection, ProjectionState};

use super::contract::{LiquidSolver, Scheduler, SolverLimits, SolverStages, Start};
use super::seeds;
use crate::columns::Columns;
use crate::device::{Buffer, Device, Stage};
use crate::error::Result;
use crate::model::{LiquidParticle, Model};
use crate::sim::core::layout::{EXCHANGING, FAULT_NOT_CONVERGED, REBUILDING, padded_capacity};
use crate::sim::core::{POSITION, ParticleFields, VELOCITY};
use crate::sim::engine::Engine;
use crate::sim::layout::World;
use crate::sim::search::GridPlan;

/// p/ρ₀, which may be negative.
const KINEMATIC_PRESSURE: &str = "projection.kinematic_pressure";
/// The words that the sort moves for each particle, and that it needs besides.
const SORTED_WORDS: usize = 19;
const SORT_KEY_WORDS: usize = 2;

pub struct ProjectionSolver {
    constants: Projection,
    search: GridPlan,
    capacity: u32,
    density: f32,
}

impl ProjectionSolver {
    pub fn new(model: &Model) -> Self {
        let constants = constants::choose(model);
        Self {
            constants,
            // Nothing is searched for, and rows as wide as a cell keep a cell's particles together.
            search: GridPlan::new(model, 2.0 * constants.cell),
            capacity: model.particle_capacity,
            density: model.scene.liquid.density() as f32,
        }
    }

    /// `is_still` holds the bodies where they start.
    fn plant(
        engine: &mut Engine,
        model: &Model,
        seeds: &[LiquidParticle],
        is_still: bool,
        schedule: Scheduler,
    ) -> Result<()> {
        seeds::plant(engine, model, seeds, Columns::default(), is_still)?;
        let pressures: Vec<f32> = seeds.iter().map(|seed| seed.kinematic_pressure).collect();
        Self::start_afresh(engine, &pressures, schedule)
    }

    /// Goes on from particles that have only their common fields. `pressures` are over the density.
    fn start_afresh(engine: &mut Engine, pressures: &[f32], schedule: Scheduler) -> Result<()> {
        let mut fields = engine.download_fields(|name| name.starts_with("particles."))?;
        let max_speed =
            fields.get::<Vec3>(VELOCITY)?.into_iter().map(Vec3::length).fold(0.0, f32::max);
        fields.put(KINEMATIC_PRESSURE, pressures);
        engine.upload_fields(&fields)?;
        let grid = engine.world.liquid.projection;
        engine.device.upload(grid.state, &[ProjectionState { max_speed, ..Zeroable::zeroed() }])?;
        engine.device.upload(grid.step, &[Zeroable::zeroed()])?;
        memory::fit_bodies(engine)?;
        engine.run(&[Stage::StartClock])?;
        engine.read_status()?;
        engine.rebuild(&schedule(&engine.world), REBUILDING | EXCHANGING)?;
        // The first sample needs to know how wet the bodies are.
        while !engine.world.bodies.all.is_empty() {
            engine.resume(&stages::first_look(&engine.world), f64::INFINITY, u64::MAX)?;
            if !memory::fit_tiles(engine)? {
                break;
            }
        }
        Ok(())
    }
}

impl LiquidSolver for ProjectionSolver {
    fn name(&self) -> &'static str {
        "projection"
    }

    fn limits(&self) -> SolverLimits {
        let Projection { max_time_step, sample_interval, .. } = self.constants;
        let steps = (sample_interval / f64::from(max_time_step) - 1e-4).ceil().max(1.0);
        SolverLimits { time_step: (sample_interval / steps) as f32, is_incompressible: true }
    }

    fn allocate(
        &self,
        device: &mut Device,
        fields: &mut ParticleFields,
        world: &mut World,
    ) -> Result<Buffer<u32>> {
        let gradient_a = fields.vector(device, "projection.gradient_x")?;
        let gradient_b = fields.vector(device, "projection.gradient_y")?;
        fields.in_padding_of("projection.gradient_x", "projection.gradient_zx");
        fields.in_padding_of("projection.gradient_y", "projection.gradient_zy");
        fields.in_padding_of(VELOCITY, "projection.gradient_zz");
        fields.in_padding_of(POSITION, KINEMATIC_PRESSURE);

        // The sort and the step take turns with this memory.
        let length = padded_capacity(self.capacity);
        let scratch: Buffer<u32> = device.zeros((SORTED_WORDS + SORT_KEY_WORDS) * length)?;
        let words = |first: usize, count: usize| scratch.slice(first * length, count * length);
        world.grid = self.search.allocate(device, words(SORTED_WORDS, SORT_KEY_WORDS))?;
        world.liquid.projection = Projection {
            state: device.zeros(1)?,
            step: device.zeros(1)?,
            gradient_a,
            gradient_b,
            displacements: words(0, 4).cast(),
            homes: words(4, 1),
            corners: words(5, 1),
            members: words(6, 1),
            lengths: device.zeros(1)?,
            walls: device.zeros(world.walls.count as usize)?,
            ..self.constants
        };
        world.liquid.projection.resize(device, memory::likely_tiles(self.capacity))?;
        Ok(words(0, SORTED_WORDS))
    }

    fn stages(&self, world: &World) -> SolverStages {
        stages::of(world)
    }

    fn make_room(&self, engine: &mut Engine) -> Result<()> {
        memory::fit_bodies(engine)?;
        memory::fit_tiles(engine).map(drop)
    }

    fn begin(&self, engine: &mut Engine, model: &Model, schedule: Scheduler) -> Result<()> {
        let mut seeds = model.liquid.clone();
        if !model.pools.is_empty() {
            settle::settle(engine, model, &mut seeds, schedule)?;
        }
        // A fault while settling stands, for the simulation to report.
        if engine.status.fault.cause == 0 {
            Self::plant(engine, model, &seeds, false, schedule)?;
        }
        Ok(())
    }

    fn store(&self, engine: &Engine, columns: &mut Columns) -> Result<()> {
        stored::store(engine, columns)
    }

    fn load(&self, engine: &mut Engine, start: Start, schedule: Scheduler) -> Result<()> {
        match start {
            Start::Stored(columns) => stored::load(engine, columns),
            Start::Fresh(pressures) => {
                let kinematic: Vec<f32> = pressures.iter().map(|p| p / self.density).collect();
                Self::start_afresh(engine, &kinematic, schedule)
            }
        }
    }

    fn pressures(&self, engine: &Engine) -> Result<Vec<f32>> {
        let kinematic: Vec<f32> = engine.download_field(KINEMATIC_PRESSURE)?;
        Ok(kinematic.into_iter().map(|pressure| pressure.max(0.0) * self.density).collect())
    }

    fn swelling(&self, engine: &mut Engine) -> Result<f64> {
        Ok(engine.device.download_one(engine.world.liquid.projection.state, 0)?.swelling)
    }

    fn statistics(&self, engine: &mut Engine) -> Result<Vec<(&'static str, f64)>> {
        let step = engine.device.download_one(engine.world.liquid.projection.step, 0)?;
        Ok(vec![
            ("iterations", step.all_iterations as f64 / step.solves.max(1) as f64),
            ("tiles", step.previous_tiles.saturating_sub(1).into()),
        ])
    }

    fn explain(&self, cause: u32) -> &'static str {
        match cause {
            FAULT_NOT_CONVERGED => {
                "the pressure solve did not converge; does something squeeze liquid that has no way out?"
            }
            _ => "a value stopped being finite; does something squeeze liquid that has no way out?",
        }
    }
}
