//! About how long a run will take by the wall clock, before it starts.

use crate::model::Model;
use crate::scene::FlowSolver;
use crate::sim::{Backend, Cost};

/// The multiprocessors of the H200, against which the GPU's costs were checked.
const REFERENCE_PROCESSORS: f64 = 132.0;
/// In a step of the projection solver, the fastest wall or jet moves this many spacings.
const COURANT_SPACINGS: f64 = 3.4;

/// In seconds.
struct StepCost {
    fixed: f64,
    for_each_particle: f64,
    /// What any bodies add, and what each does.
    with_bodies: f64,
    for_each_body: f64,
}

/// On the GPU these are for that card, and on the CPU for one core of an AMD EPYC.
fn step_cost(solver: FlowSolver, backend: &Backend) -> StepCost {
    let [fixed, for_each_particle, with_bodies, for_each_body] = match (backend, solver) {
        (Backend::Cuda(_), FlowSolver::Projection) => [0.55e-3, 0.6e-9, 0.45e-3, 2e-5],
        (Backend::Cuda(_), FlowSolver::Sph) => [0.03e-3, 0.5e-9, 0.08e-3, 2e-6],
        (Backend::Cpu, FlowSolver::Projection) => [1.5e-3, 1.1e-6, 1.5e-3, 1e-4],
        (Backend::Cpu, FlowSolver::Sph) => [0.0, 0.45e-6, 0.5e-3, 1e-5],
    };
    StepCost { fixed, for_each_particle, with_bodies, for_each_body }
}

/// The steps, and the seconds that they take. It leaves out the start and any pictures.
pub fn steps_and_wall_time(model: &Model, cost: &Cost, backend: &Backend) -> (f64, f64) {
    let settings = &model.scene.simulation;
    let fastest =
        model.emitters.iter().map(|emitter| emitter.speed).fold(model.wall_speed, f32::max);
    let by_flow = match settings.solver() {
        FlowSolver::Projection => COURANT_SPACINGS * settings.spacing.0 / f64::from(fastest),
        FlowSolver::Sph => f64::INFINITY,
    };
    let steps = (settings.duration.0 / by_flow.min(cost.time_step.into())).ceil();
    let StepCost { fixed, for_each_particle, with_bodies, for_each_body } =
        step_cost(settings.solver(), backend);
    let reference = if backend.ordinal().is_some() { REFERENCE_PROCESSORS } else { 1.0 };
    let particles = model.sprite_capacity() as f64 * reference / backend.processors() as f64;
    let bodies = model.bodies.len() as f64;
    let step = fixed
        + for_each_particle * particles
        + with_bodies * bodies.min(1.0)
        + for_each_body * bodies;
    (steps, steps * step)
}
