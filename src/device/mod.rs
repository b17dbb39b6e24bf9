//! Memory on a back end, and a way to run stages on it. All of the solver's unsafe code is here.
//!
//! Uploads and downloads are checked here. What the kernels index is the simulation's to keep in
//! range: it checks every model and state that it is given, and nothing outside the crate can
//! reach a device.

mod backend;
mod buffer;
mod cpu;
mod cuda;
mod gpu;
mod graph;
mod host_memory;
pub mod layout;
mod processor;
mod schedule;
mod shared;
mod stage;

pub use backend::{Backend, Device};
pub use buffer::Buffer;
#[cfg(feature = "render")]
pub use gpu::Gpu;
pub use host_memory::free_host_bytes;
pub use schedule::Schedule;
pub use shared::Shared;
pub(crate) use shared::{host_function, shared};
pub use stage::Stage;
