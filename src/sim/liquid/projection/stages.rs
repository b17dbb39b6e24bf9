//! The order of the projection solver's stages.

use crate::device::Schedule;
use crate::device::Stage::*;
use crate::sim::core::layout::ITERATING;
use crate::sim::layout::World;
use crate::sim::liquid::contract::SolverStages;

pub fn of(world: &World) -> SolverStages {
    let has_bodies = !world.bodies.all.is_empty();
    let for_bodies = |stages| Schedule::of("coupling", stages).only_if(has_bodies);

    let to_grid = Schedule::sequence([
        Schedule::of("tiles", &[ClearTiles, FindTiles, LinkTiles, BeginGridStep]),
        Schedule::of("solids", &[LocateSolids, CutFaces, MeasureCapacity]),
        Schedule::of("scatter", &[ListMembers, ScatterParticles]),
        for_bodies(&[CouplePointBodies]),
        Schedule::of("surface", &[SmoothFills, FindSurface]),
        Schedule::of("surface", &[AddInflow]).only_if(!world.sources.emitters.is_empty()),
    ]);

    let viscous_iteration = Schedule::sequence([
        Schedule::of("viscosity", &[RelaxRedViscosity, RelaxBlackViscosity]),
        for_bodies(&[RelaxBodyViscosity]),
        Schedule::of("viscosity", &[CountViscousIteration]),
    ]);
    let viscosity = Schedule::sequence([
        Schedule::of("viscosity", &[ApplyForces]),
        for_bodies(&[BuoyElements, PredictBodies]),
        Schedule::of("viscosity", &[BeginViscosity]),
        viscous_iteration.repeat_while(ITERATING),
        Schedule::of("viscosity", &[EndViscosity]),
        for_bodies(&[PressBodies]),
    ]);

    let pressure_iteration = Schedule::sequence([
        Schedule::of("pressure", &[UpdateSolution]),
        Schedule::of("pressure", &[Descend0, Restrict1, Descend1, Restrict2, Descend2]),
        Schedule::of("pressure", &[SolveCoarsest]),
        Schedule::of("pressure", &[Prolong2, Ascend2, Prolong1, Ascend1, Prolong0, Ascend0]),
        for_bodies(&[PushWithCorrection, RespondToCorrection]),
        Schedule::of("pressure", &[Multiply, JudgeIteration]),
    ]);
    let pressure = Schedule::sequence([
        Schedule::of("pressure", &[Assemble, BeginPressure]),
        pressure_iteration.repeat_while(ITERATING),
        Schedule::of("pressure", &[UpdateSolution, Project]),
    ]);

    let to_particles = Schedule::sequence([
        Schedule::of("gather", &[FinishCells, GatherParticles]),
        for_bodies(&[FinishLoads]),
    ]);

    SolverStages {
        adopt: Schedule::default(),
        rebuild: Schedule::sequence([
            Schedule::of("sort", &[KeepSorted]),
            Schedule::of("dissolution", &[PrepareExchange]).only_if(world.solution.saturation > 0),
            for_bodies(&[IndexSolids]),
        ]),
        diffuse: Schedule::default(),
        end_rebuild: Schedule::of("sort", &[EndGridRebuild]),
        advance: Schedule::sequence([to_grid, viscosity, pressure, to_particles]),
        end_step: Schedule::sequence([
            for_bodies(&[ReviewBodies]),
            Schedule::of("move", &[AdvanceWalls, AdvectParticles, EndGridStep]),
        ]),
        steps_in_a_turn: 1,
    }
}
