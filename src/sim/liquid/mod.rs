//! The liquid solvers.

mod contract;
pub mod layout;
pub mod sph;

pub use contract::{LiquidSolver, Start};

use crate::model::Model;

/// The solver that a model runs on.
pub fn solver_for(model: &Model) -> Box<dyn LiquidSolver> {
    Box::new(sph::SphSolver::new(model))
}
