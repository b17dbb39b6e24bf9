//! All that the next step depends on, as named columns in the host's memory.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::core::layout::{Clock, ParticleCounts, Status};
use super::core::{ID, POSITION, PRESSURE, VELOCITY, solute_field};
use super::engine::Engine;
use super::geometry::LOADS;
use super::liquid::Start;
use super::simulation::Simulation;
use super::solids::layout::BodyState;
use super::step;
use crate::columns::Columns;
use crate::device::{Backend, Stage};
use crate::error::{Result, check};
use crate::model::Model;

/// Members of the clock that belong to the solver, or to one call of `advance`.
const DERIVED_OF_CLOCK: &[&str] =
    &["phase", "next_phase", "stop_time", "stop_step", "wants_survey"];
const NEXT_ID: &str = "particles.next_id";
const RESERVED: &str = "particles.reserved";
const BUOYANT_GRAVITY: &str = "liquid.buoyant_gravity";

/// A simulation at one time. It goes back into any simulation of the same model.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct State {
    /// What every solver has.
    pub columns: Columns,
    /// With this, the same solver goes on bit for bit. Without it, any solver starts from `columns`.
    pub solver: Option<SolverState>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SolverState {
    pub name: String,
    pub columns: Columns,
}

impl Simulation {
    pub fn state(&self) -> Result<State> {
        let Engine { device, world, status, .. } = &self.engine;
        let mut columns = self.engine.download_fields(|_| true)?;
        columns.put(PRESSURE, &self.solver.pressures(&self.engine)?);
        columns.put(NEXT_ID, &[status.counts.next_id]);
        columns.put_records("clock", DERIVED_OF_CLOCK, &[status.clock]);
        world.walls.store(device, &mut columns)?;
        columns.put(RESERVED, &[status.counts.reserved]);
        columns
            .put(BUOYANT_GRAVITY, &[device.download_one(world.bodies.state, 0)?.buoyant_gravity]);
        self.engine.roster.store(&self.model, &self.engine.members()?, &mut columns);
        world.powders.store(device, &mut columns)?;
        world.dissolution.store(device, &mut columns)?;
        world.sources.store(device, &mut columns)?;
        self.solver.store(&self.engine, &mut columns)?;
        let name = self.solver.name();
        let solver =
            SolverState { name: name.into(), columns: columns.split_off(&format!("{name}.")) };
        Ok(State { columns, solver: Some(solver) })
    }

    /// Goes on from a state of this model.
    pub fn restore(model: Arc<Model>, state: &State, backend: &Backend) -> Result<Self> {
        let mut simulation = Self::allocate(model, backend)?;
        simulation.set_state(state).map(|()| simulation)
    }

    /// Goes back, or on, to a state of the same model. One that does not fit it is refused, and
    /// leaves the simulation stopped until it is given one that does.
    pub fn set_state(&mut self, state: &State) -> Result<()> {
        self.recutting = None;
        self.load(state).or_else(|error| self.engine.halt().and(Err(error)))?;
        self.survey()
    }

    fn load(&mut self, state: &State) -> Result<()> {
        let Self { model, engine, solver, .. } = self;
        let own = state.solver.as_ref().filter(|stored| stored.name == solver.name());
        let mut columns = state.columns.clone();
        columns.extend(own.map(|own| own.columns.clone()).unwrap_or_default());

        let mut clock = [Clock::zeroed()];
        columns.read_records("clock", DERIVED_OF_CLOCK, &mut clock)?;
        let [clock] = clock;
        let is_sound = |value: f64| (0.0..1e15).contains(&value);
        check!(
            is_sound(clock.time)
                && clock.time_step > 0.0
                && is_sound(clock.time_step.into())
                && is_sound(clock.previous_time_step.into())
                && is_sound(clock.previous_substep.into()),
            "the clock's time or step is out of range"
        );
        engine.set_status(Status {
            clock,
            counts: count_particles(model, &columns)?,
            ..Zeroable::zeroed()
        })?;
        engine.upload_fields(&columns)?;
        let (world, device) = (engine.world, &mut engine.device);
        world.walls.load(device, &columns)?;
        let buoyant_gravity = columns.single(BUOYANT_GRAVITY)?;
        device
            .upload(world.bodies.state, &[BodyState { buoyant_gravity, ..Zeroable::zeroed() }])?;
        world.powders.load(device, model, &columns)?;
        world.dissolution.load(device, &columns)?;
        world.sources.load(device, &columns)?;
        engine.set_members(model, &engine.roster.load(model, &columns)?)?;
        engine.run(&[Stage::PoseWallsNow])?;

        let pressures: Vec<f32> = columns.get(PRESSURE)?;
        let start = if own.is_some() { Start::Stored(&columns) } else { Start::Fresh(&pressures) };
        solver.load(engine, start, &|world| step::schedule(world, &**solver))
    }

    /// A fingerprint of all that the next step depends on.
    pub fn state_hash(&self) -> Result<String> {
        let (mut state, mut hasher) = (self.state()?, Xxh3::new());
        // No step depends on the loads that have been measured.
        state.columns.split_off(&format!("{LOADS}."));
        state.columns.hash_into(&mut hasher);
        if let Some(mut solver) = state.solver {
            // A run that was extended may have had more room.
            solver.columns.split_off(&format!("{}.capacity", solver.name));
            solver.columns.hash_into(&mut hasher);
        }
        Ok(format!("{:016x}", hasher.digest()))
    }
}

/// Also checks the common fields.
fn count_particles(model: &Model, columns: &Columns) -> Result<ParticleCounts> {
    let positions: Vec<Vec3> = columns.get(POSITION)?;
    let (count, capacity) = (positions.len(), model.particle_capacity);
    check!(
        count <= capacity as usize,
        "there are {count} particles, and the scene has room for {capacity}"
    );
    let is_near = |&position: &Vec3| model.is_near_container(position);
    check!(positions.iter().all(is_near), "a particle is far outside the container");
    check!(
        columns.get::<Vec3>(VELOCITY)?.iter().all(|velocity| velocity.is_finite()),
        "a particle's velocity is not finite"
    );
    check!(columns.get::<u32>(ID)?.len() == count, "`{ID}` must have {count} rows");
    for (index, substance) in model.substances.iter().enumerate() {
        let held = 0..=substance.saturation();
        check!(
            columns.get::<i64>(&solute_field(index))?.iter().all(|amount| held.contains(amount)),
            "a particle has less solute than none, or more than it can hold"
        );
    }
    Ok(ParticleCounts {
        particles: count as u32,
        reserved: columns.single::<u32>(RESERVED)?.min(capacity),
        next_id: columns.single(NEXT_ID)?,
        ..Zeroable::zeroed()
    })
}
