//! Walls, as the signed distance fields that kernels and shaders evaluate.

pub mod layout;
mod loads;
mod tables;
mod trajectories;
mod wall_field;
mod wall_index;

pub use loads::{LOADS, MeanLoad, WallSample};
pub use tables::WallTables;
pub use wall_field::WallField;
