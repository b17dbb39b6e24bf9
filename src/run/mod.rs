//! From what a user chose to results: the set-up, the run loop, and what it writes.

mod budget;
mod cadence;
pub mod estimate;
mod filming;
mod hands;
mod options;
mod overrides;
mod pace;
mod photographer;
mod results;
mod resume;
mod run_loop;
mod setup;
pub mod warnings;

pub use hands::{Hands, Holding};
pub use options::{Destination, RunOptions};
pub use overrides::Overrides;
pub use pace::Pace;
pub use run_loop::Run;
pub use setup::{Prepared, Setup};

pub use crate::io::{Colour, Outputs, Pass, Picture, Style};
