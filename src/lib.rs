//! Noyes simulates solids dissolving in moving liquid.
//!
//! A scene becomes a read-only model, which a simulation steps on a back end:
//!
//! ```
//! use noyes::model::Plan;
//! use noyes::scene::Source;
//! use noyes::sim::{Backend, Simulation};
//!
//! // `Source::open` reads a file, or takes the name of a built-in scene.
//! let mut source = Source::open("plume".as_ref())?;
//! source.set("simulation.spacing", "8 mm", "my program");
//! let model = Plan::new(source.scene()?, &source.folder)?.build()?;
//!
//! let backend = Backend::cuda().unwrap_or(Backend::Cpu);
//! let mut simulation = Simulation::new(model.into(), &backend)?;
//! simulation.advance_to(0.1)?;
//! let sample = simulation.sample()?;
//! println!("{:.3} g dissolved by {:.2} s", sample.dissolved * 1e3, sample.time);
//! assert!(sample.dissolved > 0.0);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! The modules are in layers, and each uses only those of earlier layers.

// What needs nothing else.
pub mod geometry;
pub mod interrupt;
pub mod layout;
pub mod lightning;
pub mod scene;
mod stderr;

// What a run starts from.
pub mod model;

// The solver.
pub mod sim;

// What is attached to a solver.
pub mod haptics;
pub mod interop;
pub mod setup;

// Pictures and files.
pub mod output;
pub mod render;

// Frames and pictures of a simulation.
pub mod capture;

// What users work with.
pub mod validate;
pub mod viewer;

// The command line.
pub mod cli;
