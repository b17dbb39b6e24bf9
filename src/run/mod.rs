//! From what a user chose to results: the set-up, the run loop, and what it writes.

mod budget;
mod cadence;
pub mod estimate;
mod filming;
mod hands;
#[cfg_attr(not(feature = "viewer"), expect(dead_code))]
mod logbook;
mod options;
mod overrides;
mod own_mesh;
mod pace;
mod photographer;
#[cfg(feature = "viewer")]
mod real_time;
mod results;
mod resume;
mod run_loop;
mod setup;
pub mod warnings;

pub use hands::{Hands, Holding};
#[cfg(feature = "viewer")]
pub(crate) use logbook::Logbook;
pub use options::{Destination, RunOptions};
pub use overrides::Overrides;
pub use pace::Pace;
pub use run_loop::Run;
pub use setup::{Prepared, Setup};

pub use crate::io::{Annotation, Colour, Outputs, Pass, Picture, Plane, Style};
