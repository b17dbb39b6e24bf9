//! Weakly compressible smoothed particle hydrodynamics (SPH), the source paper's solver.

mod constants;
pub mod layout;
mod seeds;
mod settle;

use bytemuck::Zeroable;
use glam::Vec3;

use constants::{COMPRESSION, HALF_STEP_VELOCITY, KINEMATIC_PRESSURE};
use layout::{Reference, Sph, Zones};

use super::contract::{LiquidSolver, Scheduler, SolverLimits, SolverStages, Start};
use crate::columns::Columns;
use crate::device::{Buffer, Device, Schedule, Stage};
use crate::error::{Result, check};
use crate::model::Model;
use crate::sim::core::layout::{EXCHANGING, FAULT_CROWDED, FIXED_ONE, REBUILDING, padded_capacity};
use crate::sim::core::{ID, POSITION, ParticleFields, VELOCITY};
use crate::sim::dissolution::offers;
use crate::sim::engine::Engine;
use crate::sim::layout::World;
use crate::sim::search::layout::ROWS;
use crate::sim::search::{self, GridPlan};
use crate::sim::stored::{load_all, load_next_phase, store_all};

/// On a GPU a turn of the loop costs about as much as an idle step.
const STEPS_IN_A_TURN: usize = 4;

const REFERENCE_POSITION: &str = "sph.reference_position";
const NEXT_PHASE: &str = "sph.next_phase";
const ZONE_SPEEDS: &str = "sph.zones.squared_speed";
/// What the list's layout was chosen for.
const CAPACITY: &str = "sph.capacity";

pub struct SphSolver {
    constants: Sph,
    grid: GridPlan,
    wall_speed: f32,
    density: f32,
}

impl SphSolver {
    pub fn new(model: &Model) -> Self {
        let (constants, grid) = constants::choose(model);
        Self {
            constants,
            grid,
            wall_speed: model.wall_speed,
            density: model.scene.liquid.density() as f32,
        }
    }

    /// The list is not stored. It follows from where the particles and walls were when it was made.
    fn rebuild_as_stored(&self, engine: &mut Engine, columns: &Columns) -> Result<()> {
        let (status, mut fields) = (engine.status, engine.download_fields(|_| true)?);
        let (positions, ids): (Vec<Vec3>, Vec<u32>) = (fields.get(POSITION)?, fields.get(ID)?);
        let references: Vec<Vec3> = columns.get(REFERENCE_POSITION)?;
        let is_near = |(a, b): (&Vec3, &Vec3)| a.distance(*b) < 1e3 * self.constants.support;
        check!(
            references.len() == positions.len() && references.iter().zip(&positions).all(is_near),
            "`{REFERENCE_POSITION}` does not fit the particles"
        );
        let mut then = status;
        then.clock.time =
            engine.device.download_one(engine.world.liquid.sph.state, 0)?.rebuild_time;
        then.clock.phase = REBUILDING;
        engine.set_status(then)?;
        fields.put(POSITION, &references);
        engine.upload_fields(&fields)?;
        engine.run(&[Stage::PoseWallsNow, Stage::DeriveViscosities])?;
        let mut world = engine.world;
        world.sources.drain_count = 0;
        let stages = Schedule::sequence([search::sort(), list(&world)]);
        engine.device.follow(&world, &stages)?;
        let sorted: Vec<u32> = engine.download_field(ID)?;
        check!(sorted == ids, "the particles are not in the order of `{REFERENCE_POSITION}`");

        fields.put(POSITION, &positions);
        engine.upload_fields(&fields)?;
        engine.set_status(status)?;
        engine.run(&[Stage::PoseWallsNow, Stage::DeriveViscosities])
    }
}

fn list(world: &World) -> Schedule {
    Schedule::sequence([
        Schedule::of("list", &[Stage::IndexBodies]).only_if(!world.bodies.all.is_empty()),
        Schedule::of("list", &[Stage::SetReferences, Stage::ListNeighbours]),
    ])
}

impl LiquidSolver for SphSolver {
    fn name(&self) -> &'static str {
        "sph"
    }

    fn limits(&self) -> SolverLimits {
        let Sph { cfl, support, max_time_step, equation, is_dry, .. } = self.constants;
        let sound_speed = equation.sound_speed;
        let acoustic = cfl * support / 2.0 / (sound_speed + self.wall_speed);
        SolverLimits {
            time_step: if is_dry != 0 { max_time_step } else { acoustic.min(max_time_step) },
            is_incompressible: false,
        }
    }

    fn allocate(
        &self,
        device: &mut Device,
        fields: &mut ParticleFields,
        world: &mut World,
    ) -> Result<Buffer<u32>> {
        let length = padded_capacity(self.constants.capacity);
        let half_step = fields.vector(device, HALF_STEP_VELOCITY)?;
        fields.in_padding_of(HALF_STEP_VELOCITY, COMPRESSION);
        fields.in_padding_of(POSITION, KINEMATIC_PRESSURE);
        // Rates are not kept across a rebuild, and a sort is over before the list is made. So both lend their memory.
        let rates = device.zeros(length)?;
        let neighbour_ranges = device.zeros(length * ROWS as usize)?;
        let words: Buffer<u32> = Buffer::cast(rates);
        world.grid = self.grid.allocate(device, words.slice(0, 2 * length))?;
        let zones = self.constants.zones.counts.element_product() as usize;
        world.liquid.sph = Sph {
            state: device.zeros(1)?,
            counts: world.particles.counts,
            half_step,
            references: device.zeros(length)?,
            rates,
            neighbour_ranges,
            occlusion_bits: device
                .zeros(length * (ROWS * self.constants.occlusion_words) as usize)?,
            clearances: words.slice(2 * length, length).cast(),
            offers: match world.particles.solutes.len() {
                slots if slots > length => device.zeros(slots)?,
                _ => words.slice(3 * length, length),
            },
            previous_solutes: device.zeros(world.particles.solutes.len())?,
            neighbour_count: device.zeros(1)?,
            summations: rates.cast(),
            interior: device.zeros(1)?,
            zones: Zones {
                squared_speeds: device.zeros(zones)?,
                kept_pressures: device.zeros(zones)?,
                ..self.constants.zones
            },
            ..self.constants
        };
        Ok(neighbour_ranges)
    }

    fn stages(&self, world: &World) -> SolverStages {
        use Stage::*;
        let has_bodies = !world.bodies.all.is_empty();
        let has_emitters = !world.sources.emitters.is_empty();
        let (has_solute, is_dissolving) =
            (!world.solution.substances.is_empty(), world.is_dissolving());
        let dissolution =
            |stages, is_needed| Schedule::of("dissolution", stages).only_if(is_needed);
        let sum_pairs = if self.constants.team_size > 1 { SumFewPairs } else { SumPairs };
        SolverStages {
            adopt: Schedule::of("sort", &[AdoptParticles]).only_if(is_dissolving || has_emitters),
            rebuild: list(world),
            exchange: Schedule::sequence([
                Schedule::of("list", &[SumDensities, RelaxDensities]),
                dissolution(&[WetElements, FloodBodies], has_bodies),
                offers(world, LookThroughParticles, OfferSolute),
                dissolution(&[GiveSolute], is_dissolving),
                dissolution(&[DiffuseSolute, SettleSolute], has_solute),
                dissolution(&[WeighBodies], is_dissolving),
            ]),
            end_rebuild: Schedule::of("list", &[EndRebuild]),
            advance: Schedule::sequence([
                Schedule::of("pairs", &[ChooseKeptPressures])
                    .only_if(world.liquid.sph.pool_pressure > 0.0),
                Schedule::of("pairs", &[sum_pairs]),
                Schedule::of("pairs", &[CorrectNozzleRates]).only_if(has_emitters),
                Schedule::of("move", &[LoadWalls]).only_if(!world.walls.loads.is_empty()),
                Schedule::of(
                    "move",
                    &[if has_bodies { MoveParticlesAmongBodies } else { MoveParticles }],
                ),
                Schedule::of("bodies", &[BuoyElements]).only_if(has_bodies),
            ])
            .only_if(self.constants.is_dry == 0),
            beside_bodies: Schedule::default(),
            end_step: Schedule::of("move", &[EndStep]),
            steps_in_a_turn: STEPS_IN_A_TURN,
        }
    }

    fn begin(&self, engine: &mut Engine, model: &Model, schedule: Scheduler) -> Result<()> {
        let mut seeds = seeds::of(model, self.constants.equation);
        if !model.pools.is_empty() {
            settle::settle(engine, model, &mut seeds, schedule)?;
        }
        // A fault while settling stands, for the simulation to report.
        if engine.status.fault.cause == 0 {
            seeds::plant(engine, model, &seeds, false, schedule)?;
        }
        Ok(())
    }

    fn store(&self, engine: &Engine, columns: &mut Columns) -> Result<()> {
        let sph = engine.world.liquid.sph;
        let references =
            engine.device.download(sph.references.slice(0, engine.particle_count()))?;
        let position = |reference: &Reference| reference.position;
        columns.put(REFERENCE_POSITION, &references.iter().map(position).collect::<Vec<_>>());
        columns.put(NEXT_PHASE, &[engine.status.clock.next_phase]);
        columns.put(CAPACITY, &[sph.capacity]);
        columns.put(ZONE_SPEEDS, &engine.device.download(sph.zones.squared_speeds)?);
        store_all(&engine.device, sph.state, "sph", columns)
    }

    fn load(&self, engine: &mut Engine, start: Start, schedule: Scheduler) -> Result<()> {
        let sph = engine.world.liquid.sph;
        let phase = match start {
            Start::Stored(columns) => {
                let phase = load_next_phase(NEXT_PHASE, columns)?;
                load_all(&mut engine.device, sph.state, "sph", columns)?;
                let mut speeds: Vec<f32> = columns.get(ZONE_SPEEDS).unwrap_or_default();
                speeds.resize(
                    sph.zones.squared_speeds.len(),
                    engine.device.download_one(sph.state, 0)?.max_speed_squared,
                );
                engine.device.upload(sph.zones.squared_speeds, &speeds)?;
                engine.status.clock.next_phase = phase;
                if columns.single::<u32>(CAPACITY)? == sph.capacity {
                    return self.rebuild_as_stored(engine, columns);
                }
                phase & EXCHANGING | REBUILDING
            }
            Start::Fresh(pressures) => {
                let mut fields = engine.download_fields(|_| true)?;
                let velocities: Vec<Vec3> = fields.get(VELOCITY)?;
                let compression =
                    |pressure: &f32| sph.equation.compression(pressure / self.density);
                fields.put(COMPRESSION, &pressures.iter().map(compression).collect::<Vec<_>>());
                fields.put(HALF_STEP_VELOCITY, &velocities);
                engine.upload_fields(&fields)?;
                seeds::start_state(engine, &velocities)?;
                engine.run(&[Stage::DerivePressures])?;
                REBUILDING | EXCHANGING
            }
        };
        engine.run(&[Stage::DeriveViscosities])?;
        engine.rebuild(&schedule(&engine.world), phase)
    }

    fn pressures(&self, engine: &Engine) -> Result<Vec<f32>> {
        let kinematic: Vec<f32> = engine.download_field(KINEMATIC_PRESSURE)?;
        Ok(kinematic.into_iter().map(|pressure| pressure.max(0.0) * self.density).collect())
    }

    /// All of the liquid is taken to be as dense as its interior. One with no interior has no swelling.
    fn swelling(&self, engine: &mut Engine) -> Result<f64> {
        let sums = engine.world.liquid.sph.interior;
        engine.device.upload(sums, &[Zeroable::zeroed()])?;
        engine.run(&[Stage::SumDensities, Stage::SumInterior])?;
        let interior = engine.device.download_one(sums, 0)?;
        let compression =
            interior.compression as f64 / f64::from(FIXED_ONE) / interior.particles.max(1) as f64;
        let volume = engine.particle_count() as f64 * f64::from(self.constants.spacing).powi(3);
        Ok(volume / (1.0 + compression) - volume)
    }

    fn statistics(&self, engine: &mut Engine) -> Result<Vec<(&'static str, f64)>> {
        let total = engine.world.liquid.sph.neighbour_count;
        engine.device.upload(total, &[0])?;
        engine.run(&[Stage::CountNeighbours])?;
        let liquid = f64::from(engine.status.counts.particles.max(1));
        Ok(vec![("neighbours", engine.device.download_one(total, 0)? as f64 / liquid)])
    }

    fn explain(&self, cause: u32) -> &'static str {
        match cause {
            FAULT_CROWDED => {
                "particles were crushed together. Something squeezes liquid that has no way out, or \
                 `simulation.sound_speed` is too low for the flow"
            }
            _ => {
                "a value stopped being finite; try a higher `simulation.sound_speed` or a lower `simulation.cfl`"
            }
        }
    }
}
