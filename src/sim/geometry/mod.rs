//! Walls, as the signed distance fields that kernels and shaders evaluate.

pub mod layout;
mod tables;
mod wall_field;

pub use tables::WallTables;
pub use wall_field::WallField;
