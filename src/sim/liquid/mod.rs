//! The liquid solvers.

mod contract;
pub mod layout;
pub mod projection;
mod seeds;
pub mod sph;

pub use contract::{LiquidSolver, Start};

use crate::model::Model;
use crate::scene::FlowSolver;

/// The solver that a model runs on.
pub fn solver_for(model: &Model) -> Box<dyn LiquidSolver> {
    match model.scene.simulation.solver() {
        // With no liquid there is nothing to solve, and SPH then only keeps the time.
        FlowSolver::Projection if !model.is_dry() => {
            Box::new(projection::ProjectionSolver::new(model))
        }
        _ => Box::new(sph::SphSolver::new(model)),
    }
}
