//! The order of the projection solver's stages.

use crate::device::Schedule;
use crate::device::Stage::{self, *};
use crate::sim::core::layout::{ITERATING, STEPPING};
use crate::sim::dissolution;
use crate::sim::layout::World;
use crate::sim::liquid::contract::SolverStages;

fn for_grains(world: &World, stages: &[Stage]) -> Schedule {
    Schedule::of("grains", stages).only_if(world.powders.are_present())
}

fn for_other_solutes(world: &World, stages: &[Stage]) -> Schedule {
    Schedule::of("substances", stages).only_if(world.solution.substances.len() > 1)
}

/// Lays out the grid, and finds the liquid on it.
fn to_grid(world: &World) -> Schedule {
    let for_bodies =
        |stages| Schedule::of("coupling", stages).only_if(!world.bodies.all.is_empty());
    Schedule::sequence([
        Schedule::of("tiles", &[ClearTiles, FindTiles]),
        for_grains(world, &[FindParcelTiles]),
        Schedule::of("tiles", &[AddNeighbourTiles, BeginGridStep, LinkTiles, RecallTiles]),
        for_bodies(&[IndexSolids]),
        Schedule::of("solids", &[LocateSolids, ListCutFaces]),
        Schedule::of("solids", &[CutEdgeFaces]).beside(Schedule::of("solids", &[CutFaces])),
        Schedule::of("solids", &[GroupCells]),
        // The two fill different members of the cells' sums.
        Schedule::of("solids", &[MeasureCapacity])
            .beside(Schedule::of("scatter", &[ListMembers, ScatterParticles])),
        for_other_solutes(world, &[ScatterOtherSolutes]),
        for_grains(world, &[ScatterParcels, FeelGrains]),
        for_bodies(&[MarkHoles]),
    ])
}

fn surface() -> Schedule {
    Schedule::of("surface", &[SmoothFills, FindSurface, CloseDryFaces])
}

fn wetting(world: &World) -> Schedule {
    Schedule::of("coupling", &[WetFromGrid, FloodBodies]).only_if(!world.bodies.all.is_empty())
}

/// Finds how wet the bodies are and how fast they would dissolve, and leaves the run paused.
pub fn first_look(world: &World) -> Schedule {
    let rates = [LookThroughGrid, CarryLayers, SetReleases, WeighBodies];
    Schedule::sequence([
        to_grid(world),
        surface(),
        wetting(world),
        Schedule::of("dissolution", &rates).only_if(world.is_dissolving()),
        Schedule::of("dissolution", &[EndFirstLook]),
    ])
    .in_phase(STEPPING)
}

pub fn of(world: &World) -> SolverStages {
    let has_bodies = !world.bodies.all.is_empty();
    let for_bodies = |stages| Schedule::of("coupling", stages).only_if(has_bodies);

    let forces = Schedule::sequence([
        for_bodies(&[CorrectDrag, ReactToCorrection]),
        Schedule::of("surface", &[AddInflow]).only_if(!world.sources.emitters.is_empty()),
        Schedule::of("viscosity", &[ApplyForces]).beside(wetting(world)),
    ]);

    let viscous_iteration = Schedule::sequence([
        Schedule::of("viscosity", &[RelaxRedViscosity, RelaxBlackViscosity]),
        for_bodies(&[RelaxBodyViscosity]),
        Schedule::of("viscosity", &[CountViscousIteration]),
    ]);
    let viscosity = Schedule::sequence([
        for_bodies(&[BuoyElements, PredictBodies]),
        Schedule::of("viscosity", &[BeginViscosity]),
        viscous_iteration.repeat_while(ITERATING),
        Schedule::of("viscosity", &[EndViscosity]),
        for_bodies(&[PressBodies]),
    ]);

    let pressure_iteration = Schedule::sequence([
        Schedule::of("pressure", &[UpdateSolution]),
        Schedule::of("pressure", &[Descend0, Restrict1, Descend1, Restrict2, Descend2]),
        Schedule::of("pressure", &[Restrict3, SolveCoarsest]),
        Schedule::of("pressure", &[Prolong2, Ascend2, Prolong1, Ascend1, Prolong0, Ascend0]),
        for_bodies(&[PushWithCorrection, RespondToCorrection]),
        Schedule::of("pressure", &[Multiply, JudgeIteration]),
    ]);
    let pressure = Schedule::sequence([
        Schedule::of("pressure", &[Assemble, BeginPressure]),
        pressure_iteration.repeat_while(ITERATING),
        Schedule::of("pressure", &[UpdateSolution, Project]),
    ]);

    let transfer = Schedule::sequence([
        dissolution::offers(world, LookThroughGrid, OfferToCells),
        for_grains(world, &[OfferGrainSolute, GiveGrainSolute]),
        Schedule::of("dissolution", &[GiveToCells]).only_if(world.is_dissolving()),
        for_grains(world, &[ShedCrumbs]).only_if(world.is_dissolving()),
    ]);

    SolverStages {
        adopt: Schedule::default(),
        rebuild: Schedule::of("sort", &[KeepSorted]),
        exchange: Schedule::default(),
        end_rebuild: Schedule::of("sort", &[EndGridRebuild]),
        advance: Schedule::sequence([
            to_grid(world),
            for_bodies(&[CouplePointBodies]),
            surface(),
            forces,
            Schedule::sequence([viscosity, pressure]).beside(transfer),
            Schedule::of("gather", &[FinishCells]),
            for_grains(world, &[AccelerateParcels]),
            for_bodies(&[FinishLoads]),
        ]),
        beside_bodies: Schedule::sequence([
            Schedule::of("gather", &[GatherInTheOpen, GatherNearSolids]),
            for_other_solutes(world, &[GatherOtherSolutes]),
        ]),
        end_step: Schedule::sequence([
            for_bodies(&[ReviewBodies]),
            Schedule::of("dissolution", &[WeighBodies]).only_if(world.is_dissolving()),
            Schedule::of("move", &[AdvanceWalls]),
            Schedule::of("move", &[AdvectParticles]).beside(for_grains(world, &[AdvectParcels])),
            Schedule::of("move", &[EndGridStep]),
        ]),
        steps_in_a_turn: 1,
    }
}
