//! The step, written once as named stages that either back end runs.
//!
//! A run alternates between *steps*, which move things, and *rebuilds*, which sort the particles.
//! Some rebuilds also *exchange* solute. The solver sets the clock's phase to say which is next.
//! Now and then a run pauses for the host to *survey* the bodies' shapes.

use super::core::layout::{EXCHANGING, REBUILDING, STEPPING};
use super::layout::World;
use super::liquid::LiquidSolver;
use super::{dissolution, search};
use crate::device::Schedule;

pub fn schedule(world: &World, solver: &dyn LiquidSolver) -> Schedule {
    let liquid = solver.stages(world);
    let rebuild = Schedule::sequence([
        dissolution::births().only_if(world.is_dissolving()).in_phase(EXCHANGING),
        world.powders.births().in_phase(EXCHANGING),
        world.sources.emit(),
        liquid.adopt,
        search::sort(),
        liquid.rebuild,
        liquid.exchange.in_phase(EXCHANGING),
        liquid.end_rebuild,
    ]);

    // A crew of several blocks needs the GPU to itself.
    let moves = match world.bodies.crew_blocks {
        1 => world.bodies.advance().beside(liquid.beside_bodies),
        _ => Schedule::sequence([world.bodies.advance(), liquid.beside_bodies]),
    };
    let step = Schedule::sequence([liquid.advance, moves, liquid.end_step]);

    let steps = Schedule::sequence(vec![step.in_phase(STEPPING); liquid.steps_in_a_turn]);
    Schedule::sequence([rebuild.in_phase(REBUILDING), steps.repeat_while(STEPPING)])
        .repeat_while(REBUILDING | STEPPING)
}
