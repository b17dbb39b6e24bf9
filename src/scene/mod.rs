//! Scene files: their format, their units, the built-in ones, and errors that show the line.

mod body;
mod builtin;
mod colour;
mod format;
mod formulation;
mod material;
mod motion;
mod placing;
mod scenery;
mod settings;
mod shape;
mod source;
mod temperature;
pub mod units;
pub(crate) mod water;
mod wording;

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

pub use body::{BodySpacing, Copies, Motion};
pub use builtin::{BUILT_IN_SCENES, built_in_materials, example_scenes, spacing_on_cpu};
pub use colour::Rgb;
pub use format::*;
pub use formulation::{Coat, Disintegration, GrainSize, Percentiles, Powder, Region};
pub use material::{Concentration, Finish, Liquid, Material, SolubilityRow};
pub use motion::{Drive, Oscillation, Waypoint};
pub use placing::{Axis, MeshFile, Origin, Scale};
pub use scenery::{Camera, Lightning, Sky, Solver, Vessel};
pub use settings::{Dissolution, EquationOfState, FlowSolver, Settings};
pub use shape::{Part, Placed, Shape};
pub use source::Source;
pub(crate) use source::quoted;
pub use temperature::Temperature;
pub use wording::unknown_name;

pub use crate::error::{BadInput, SceneError};

/// Returns a [`SceneError`] at a key unless a condition holds. Both key and message are format strings.
macro_rules! require {
    ($condition:expr, $key:literal, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::scene::SceneError::new(format!($key), format!($($message)+))),
        }
    };
}
pub(crate) use require;

/// The JSON Schema of scene files, in the draft that editors read.
pub fn schema() -> schemars::Schema {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Scene>()
}

/// Reads a user's file, unless it has more than `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> anyhow::Result<String> {
    let file = File::open(path)?;
    let too_large = || format!("it is larger than the limit of {} MiB", limit >> 20);
    anyhow::ensure!(file.metadata()?.len() <= limit, too_large());
    let text =
        std::io::read_to_string(file.take(limit + 1)).map_err(|error| match error.kind() {
            ErrorKind::InvalidData => anyhow::anyhow!("it is not UTF-8 text; save it as UTF-8"),
            _ => error.into(),
        })?;
    anyhow::ensure!(text.len() as u64 <= limit, too_large());
    Ok(text)
}
