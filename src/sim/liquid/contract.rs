//! The contract between a liquid solver and the rest of the simulation.
//!
//! A solver owns its arrays, its stages and its limit on the time step. It is given the solids, and
//! gives back the particles' velocity and pressure and a load on each body. Kernels outside it ask
//! through `kernels/liquid/contract.cuh`.

use crate::columns::Columns;
use crate::device::{Buffer, Device, Schedule};
use crate::error::Result;
use crate::model::Model;
use crate::sim::core::ParticleFields;
use crate::sim::engine::Engine;
use crate::sim::layout::World;

/// A solver's stages, by their places in `sim/step.rs`.
pub struct SolverStages {
    /// Starts its own fields in the particles that have been added.
    pub adopt: Schedule,
    /// Builds whatever it searches with, after the sort.
    pub rebuild: Schedule,
    /// Wets the bodies, and moves solute from them and through the liquid, unless its steps do that.
    pub exchange: Schedule,
    /// A single thread that sets the next phase.
    pub end_rebuild: Schedule,
    /// Takes the liquid through a step, and works out its loads on bodies and walls.
    pub advance: Schedule,
    /// Runs while the bodies move, so it cannot read them.
    pub beside_bodies: Schedule,
    /// Follows the bodies' move. Ends with a single thread that advances the clock and sets the next
    /// phase.
    pub end_step: Schedule,
    /// The steps in one turn of the schedule's inner loop.
    pub steps_in_a_turn: usize,
}

/// What a solver says of itself before it runs.
pub struct SolverLimits {
    /// The time step while nothing moves.
    pub time_step: f32,
    /// See `Settings`.
    pub is_incompressible: bool,
}

/// How a solver takes particles that the simulation has just loaded.
pub enum Start<'a> {
    /// With the columns that it stored, to go on bit for bit.
    Stored(&'a Columns),
    /// With the common fields alone, and this pressure in Pa.
    Fresh(&'a [f32]),
}

/// Makes a world's schedule. A solver that takes steps of its own as it starts is given one.
pub type Scheduler<'a> = &'a dyn Fn(&World) -> Schedule;

pub trait LiquidSolver: Send {
    /// Its fields' and columns' names start with this and a dot.
    fn name(&self) -> &'static str;

    fn limits(&self) -> SolverLimits;

    /// Registers its particle fields, and fills in `world.liquid` and `world.grid`. Returns memory
    /// that the sort may use as it likes.
    fn allocate(
        &self,
        device: &mut Device,
        fields: &mut ParticleFields,
        world: &mut World,
    ) -> Result<Buffer<u32>>;

    fn stages(&self, world: &World) -> SolverStages;

    /// Grows its arrays where the last pause has shown them to be too short.
    fn make_room(&self, _: &mut Engine) -> Result<()> {
        Ok(())
    }

    /// Puts the model's particles and bodies in the world at time zero, with its pools at rest.
    fn begin(&self, engine: &mut Engine, model: &Model, schedule: Scheduler) -> Result<()>;

    /// Stores the state that is not in a particle field.
    fn store(&self, engine: &Engine, columns: &mut Columns) -> Result<()>;

    /// Readies the particles in the world for the next step.
    fn load(&self, engine: &mut Engine, start: Start, schedule: Scheduler) -> Result<()>;

    /// The pressure of each particle, in Pa.
    fn pressures(&self, engine: &Engine) -> Result<Vec<f32>>;

    /// The space that the liquid takes up, less the volume of its particles, in m³.
    fn swelling(&self, engine: &mut Engine) -> Result<f64>;

    /// Figures of its own, for `bench`.
    fn statistics(&self, engine: &mut Engine) -> Result<Vec<(&'static str, f64)>>;

    /// What a user should know of a fault with this cause.
    fn explain(&self, cause: u32) -> &'static str;
}
