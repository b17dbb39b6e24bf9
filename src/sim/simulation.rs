//! A model in a back end's memory, and its stepping.

use std::mem::offset_of;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use glam::Vec3;

use super::core::layout::{EXCHANGING, FAULT_HALTED, FAULT_RAMMED, REBUILDING, Settings};
use super::core::{ParticleFields, register_common_fields};
use super::diagnostics::layout::{Diagnostics, Sprite};
use super::dissolution::layout::Dissolution;
use super::engine::Engine;
use super::geometry::layout::{Wall, WallIndex, Walls};
use super::geometry::{WallField, WallTables};
use super::layout::World;
use super::liquid::{LiquidSolver, solver_for};
use super::powders::layout::Powders;
use super::solids::layout::{Bodies, Body, HandLimits, Hold};
use super::solids::recutting::{self, Recutting};
use super::solids::{Member, Roster, Survey};
use super::sources::layout::Sources;
use super::{materials, step};
use crate::device::{Backend, Buffer, Device, Stage};
use crate::error::{Fault, Result, check};
use crate::model::Model;

/// The group that `profile` reports the host's surveys under.
const SURVEY: &str = "survey";

/// The state of a run, in a back end's memory.
pub struct Simulation {
    pub(super) model: Arc<Model>,
    pub(super) engine: Engine,
    pub(super) solver: Box<dyn LiquidSolver>,
    backend: Backend,
    /// The recutting for the survey that is under way. It is only a head start, and may be dropped.
    pub(super) recutting: Option<Recutting>,
}

/// What a model will take, before it runs.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The memory that it takes on its back end.
    pub device_bytes: u64,
    /// The length of a step while nothing moves, in seconds.
    pub time_step: f32,
}

impl Cost {
    /// What a particle takes away from bodies and obstacles, for refusing a scene before it is built.
    pub(crate) const BYTES_PER_PARTICLE: usize = 216;

    pub fn of(model: &Model) -> Result<Self> {
        model.check()?;
        let solver = solver_for(model);
        let engine = allocate(Device::default(), model, &*solver)?;
        Ok(Self {
            device_bytes: engine.device.allocated_bytes(),
            time_step: solver.limits().time_step,
        })
    }
}

/// A hand moves no faster than the flow is likely to, and presses with a few times its dynamic pressure.
fn hand_limits(model: &Model) -> HandLimits {
    let speed = model.typical_speed();
    HandLimits { max_speed: speed, max_pressure: 3.0 * speed * speed }
}

fn allocate(mut device: Device, model: &Model, solver: &dyn LiquidSolver) -> Result<Engine> {
    let (mut fields, limits) = (ParticleFields::new(model.particle_capacity), solver.limits());
    let status = device.zeros(1)?;
    let mut world = World {
        status,
        settings: Settings {
            gravity: model.gravity(),
            spacing: model.spacing(),
            extent: model.bounds.size().length(),
            support: model.support(),
            is_incompressible: limits.is_incompressible.into(),
            padding: 0,
        },
        particles: register_common_fields(&mut device, &mut fields, model, status)?,
        walls: Walls {
            index: WallIndex::new(&mut device, model)?,
            ..WallTables::of(model).upload(&mut device, model)?
        },
        solution: materials::allocate(&mut device, model)?,
        bodies: Bodies::allocate(&mut device, model, hand_limits(model), limits.time_step)?,
        powders: Powders::allocate(&mut device, model)?,
        dissolution: Dissolution::allocate(&mut device, model)?,
        sources: Sources::allocate(&mut device, &mut fields, model)?,
        diagnostics: Diagnostics::allocate(&mut device, model)?,
        ..Zeroable::zeroed()
    };
    let scratch = solver.allocate(&mut device, &mut fields, &mut world)?;
    world.particles.arrays = fields.table(&mut device, scratch)?;
    let mut roster = Roster::new(model);
    roster.upload(&mut device, &mut world.bodies, model, &roster.at_start(model))?;
    Ok(Engine { device, world, fields, roster, status: Zeroable::zeroed() })
}

impl Simulation {
    /// With no particles yet.
    pub(super) fn allocate(model: Arc<Model>, backend: &Backend) -> Result<Self> {
        model.check()?;
        let solver = solver_for(&model);
        let engine = allocate(Device::new(backend), &model, &*solver)?;
        Ok(Self { model, engine, solver, backend: backend.clone(), recutting: None })
    }

    /// Puts a model on a back end at time zero, and lets its pools settle.
    pub fn new(model: Arc<Model>, backend: &Backend) -> Result<Self> {
        model.check_start()?;
        let mut simulation = Self::allocate(model, backend)?;
        let Self { model, engine, solver, .. } = &mut simulation;
        solver.begin(engine, model, &|world| step::schedule(world, &**solver))?;
        simulation.check_fault().map(|()| simulation)
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// In simulated seconds.
    pub fn time(&self) -> f64 {
        self.engine.status.clock.time
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.engine.status.clock.steps
    }

    /// The length of the next step.
    pub fn time_step(&self) -> f32 {
        self.engine.status.clock.time_step
    }

    /// The number of particles of liquid.
    pub fn particle_count(&self) -> usize {
        self.engine.particle_count()
    }

    /// Steps until the time is at least `time`, or `max_steps` have been taken. Where a run
    /// pauses never changes its course.
    pub fn advance(&mut self, time: f64, max_steps: u64) -> Result<()> {
        let last_step = self.steps().saturating_add(max_steps);
        while self.time() < time && self.steps() < last_step {
            self.check_fault()?;
            let schedule = step::schedule(&self.engine.world, &*self.solver);
            self.engine.resume(&schedule, time, last_step)?;
            self.survey()?;
        }
        Ok(())
    }

    /// Reports any fault, and brings the bodies' shapes up to date if the kernels have asked for it.
    pub(super) fn survey(&mut self) -> Result<()> {
        self.check_fault()?;
        self.solver.make_room(&mut self.engine)?;
        while self.engine.status.clock.wants_survey != 0 {
            let mut members = self.engine.members()?;
            let is_under_way = members.iter().any(|member| member.body.is_marked());
            if !is_under_way && recutting::mark(&self.model, self.time(), &mut members) {
                return self.begin_recutting(members);
            }
            let (model, poses) = (&*self.model, self.walls()?);
            let recut = match self.recutting.take() {
                Some(work) => work.finish(),
                None => recutting::recut(model, &self.engine.roster, &members),
            };
            // Only a driven body that breaks needs the walls.
            let field = LazyLock::new(|| WallField::new(model).ok());
            let clearance = |point: Vec3| {
                let distances = poses
                    .iter()
                    .enumerate()
                    .filter_map(|(index, pose)| Some(field.as_ref()?.distance(index, pose, point)));
                distances.fold(f32::MAX, f32::min)
            };
            Survey { model, roster: &self.engine.roster, time: self.time(), clearance: &clearance }
                .run(&mut members, recut);
            self.engine.set_members(model, &members)?;
            self.solver.make_room(&mut self.engine)?;
            self.engine.status.clock.wants_survey = 0;
            let schedule = step::schedule(&self.engine.world, &*self.solver);
            self.engine.rebuild(&schedule, REBUILDING | EXCHANGING)?;
            self.check_fault()?;
        }
        Ok(())
    }

    /// Lets the run go on while the marked members' new shapes are worked out.
    fn begin_recutting(&mut self, members: Vec<Member>) -> Result<()> {
        let records: Vec<Body> = members.iter().map(|member| member.body).collect();
        self.recutting = Some(Recutting::start(&self.model, &self.engine.roster, members));
        self.engine.status.clock.wants_survey = 0;
        self.engine.device.upload(self.engine.world.bodies.all, &records)?;
        self.engine.run(&[Stage::MarkElements])
    }

    /// Steps until the time is at least `time`.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        self.advance(time, u64::MAX)
    }

    pub fn step(&mut self, steps: u64) -> Result<()> {
        self.advance(f64::INFINITY, steps)
    }

    /// Takes some steps one stage at a time, and returns the time spent in each group of stages.
    /// The groups and their order depend on the scene alone.
    pub fn profile(&mut self, steps: u64) -> Result<Vec<(&'static str, Duration)>> {
        self.check_fault()?;
        let schedule = step::schedule(&self.engine.world, &*self.solver);
        let mut spent: Vec<_> =
            schedule.groups().into_iter().map(|group| (group, Duration::ZERO)).collect();
        let last_step = self.steps() + steps;
        spent.extend(self.engine.world.is_dissolving().then_some((SURVEY, Duration::ZERO)));
        let mut add = |group: &str, time: Duration| {
            spent.iter_mut().filter(|entry| entry.0 == group).for_each(|entry| entry.1 += time);
        };
        while self.steps() < last_step {
            self.engine.unpause(f64::INFINITY, last_step)?;
            let (mut phase, engine) = (self.engine.status.clock.phase, &mut self.engine);
            schedule.walk(&mut phase, &mut |stage, group| {
                add(group, engine.device.time(&engine.world, stage)?);
                engine.read_status().map(|()| engine.status.clock.phase)
            })?;
            let start = Instant::now();
            self.survey()?;
            add(SURVEY, start.elapsed());
        }
        Ok(spent)
    }

    /// Figures of the solver's own, by name, such as SPH's mean number of `neighbours`.
    pub fn solver_statistics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.solver.statistics(&mut self.engine)
    }

    fn check_fault(&self) -> Result<()> {
        let fault = self.engine.status.fault;
        let cause = match fault.cause {
            0 => return Ok(()),
            FAULT_RAMMED => format!(
                "the driven body `{}` went into the wall `{}`, and nothing can stop it",
                self.bodies()?[fault.body as usize].name,
                self.model.scene.wall_names()[fault.wall as usize]
            ),
            FAULT_HALTED => "it was given a state that does not fit its scene".into(),
            cause => self.solver.explain(cause).into(),
        };
        Err(Fault { time: self.time(), place: self.model.to_scene(fault.place), cause }.into())
    }

    /// The scene's bodies, then the pieces that have broken off them. Some may not be in the scene.
    pub(crate) fn body_records(&self) -> Result<Vec<Body>> {
        self.engine.world.bodies.download(&self.engine.device)
    }

    pub(crate) fn body_record(&self, index: usize) -> Result<Body> {
        check!(index < self.engine.roster.shapes.len(), "there is no body {index}");
        self.engine.device.download_one(self.engine.world.bodies.all, index)
    }

    /// Puts a body in a hand, moves the hand, or lets go. A driven body is driven no longer.
    pub(crate) fn hold(&mut self, index: usize, hold: Hold) -> Result<()> {
        let (bodies, device) = (self.engine.world.bodies.all, &mut self.engine.device);
        check!(index < self.engine.roster.shapes.len(), "there is no body {index}");
        device.upload(bodies.member(index, offset_of!(Body, is_driven)), &[0_u32])?;
        device.upload(bodies.member(index, offset_of!(Body, hold)), &[hold])
    }

    /// Moves the point at which a body is held, which is in its own frame.
    pub(crate) fn set_grip(&mut self, index: usize, grip: Vec3) -> Result<()> {
        let bodies = self.engine.world.bodies.all;
        self.engine.device.upload(bodies.member(index, offset_of!(Body, grip)), &[grip])
    }

    /// The container, then the obstacles, where they are now, about the model's origin.
    #[doc(hidden)]
    pub fn walls(&self) -> Result<Vec<Wall>> {
        let walls = self.engine.world.walls;
        self.engine.device.download(walls.all.slice(0, walls.count as usize))
    }

    /// One for each particle, and then one for each parcel of grains.
    pub(crate) fn sprite_count(&self) -> usize {
        self.particle_count() + self.engine.world.powders.parcels.len()
    }

    /// The particles as the renderer sees them, copied to the host.
    #[doc(hidden)]
    pub fn sprites(&mut self) -> Result<Vec<Sprite>> {
        let Engine { device, world, .. } = &mut self.engine;
        if world.diagnostics.sprites.is_empty() {
            world.diagnostics.sprites = device.zeros(self.model.sprite_capacity())?;
        }
        let sprites = world.diagnostics.sprites;
        self.write_sprites(sprites)?;
        self.engine.device.download(sprites.slice(0, self.sprite_count()))
    }

    /// Queues the writing of the sprites into a buffer on the simulation's back end.
    pub(crate) fn write_sprites(&mut self, target: Buffer<Sprite>) -> Result<()> {
        check!(
            self.sprite_count() <= target.len(),
            "the sprites' buffer was made for a smaller scene"
        );
        let mut world = self.engine.world;
        world.diagnostics.sprites = target;
        if world.powders.are_present() {
            self.engine.device.run(&world, Stage::WriteGrainSprites)?;
        }
        self.engine.device.run(&world, Stage::WriteSprites)
    }
}
