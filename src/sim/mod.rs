//! The simulation. It knows no window, file format or command line.
//!
//! Each folder is the subsystem of the same name in `kernels/`, with its structs, arrays and stages.

mod body_views;
#[cfg(feature = "viewer")]
mod change;
pub(crate) mod core;
pub(crate) mod diagnostics;
mod dissolution;
mod engine;
mod export;
mod functions;
pub(crate) mod geometry;
mod layout;
mod liquid;
mod materials;
mod particles;
mod powders;
mod sample;
mod search;
mod simulation;
pub(crate) mod solids;
mod sources;
mod state;
mod step;
mod stored;
mod surfaces;

pub use body_views::{BodyView, SurfaceView};
#[cfg(feature = "render")]
pub(crate) use dissolution::pace::likely_coefficient;
pub(crate) use dissolution::pace::{Pace, likely_spin_up_share};
pub use export::{Export, ExportedField};
pub use geometry::{MeanLoad, WallSample};
pub use particles::Particles;
pub use powders::{Grains, PowderSample};
pub use sample::{BodySample, Sample, SubstanceSample};
pub use simulation::{Cost, Simulation};
pub use state::{SolverState, State};
pub use surfaces::SurfaceElement;

pub use crate::device::Backend;
pub use crate::error::Fault;
