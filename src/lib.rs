//! Noyes simulates solids dissolving in moving liquid.
//!
//! A scene becomes a read-only [`Model`], which a [`Simulation`] steps on a [`Backend`]:
//!
//! ```
//! use noyes::{Backend, Overrides, Setup, Simulation};
//!
//! // A scene is a file, or the name of a built-in one.
//! let overrides = Overrides::scene("plume").with("simulation.spacing", "8 mm");
//! let backend = Backend::cuda().unwrap_or(Backend::Cpu);
//! let scene = Setup::new(&overrides, &backend)?.build(&backend)?;
//!
//! let mut simulation = Simulation::new(scene.model.clone(), &backend)?;
//! simulation.advance_to(0.1)?;
//! let (sample, particles) = (simulation.sample()?, simulation.particles()?);
//! println!("{:.3} g dissolved by {:.2} s", sample.dissolved * 1e3, sample.time);
//! assert!(particles.liquid().any(|index| particles.concentration[index] > 0.0));
//! # Ok::<(), noyes::Error>(())
//! ```
//!
//! A [`Run`] is what the command line and the viewer use. It adds samples, tables, pictures and
//! checkpoints:
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use noyes::{Backend, Destination, Overrides, Run, RunOptions, Setup};
//!
//! let overrides = Overrides::scene("default").with("simulation.duration", "20 ms");
//! let scene = Setup::new(&overrides, &Backend::Cpu)?.build(&Backend::Cpu)?;
//! // `Destination::Folder` would write the files that `noyes run` writes.
//! let options = RunOptions { destination: Destination::Nowhere, ..RunOptions::default() };
//! let mut run = Run::start(scene, &Backend::Cpu, options)?;
//! run.finish(|_| ControlFlow::Continue(()))?;
//! assert_eq!(run.history().masses.len(), 2);
//! # Ok::<(), noyes::Error>(())
//! ```
//!
//! The features `render`, `viewer` and `cli` each add to the one before, and are on by default. A
//! program that only simulates can leave them all out with `default-features = false`.
//!
//! The modules are in layers, and each uses only those of earlier layers. Those that these pages
//! leave out serve the `noyes` program and its tests, and may change in any release.

// What needs nothing else.
mod error;
mod figures;
#[cfg_attr(not(feature = "viewer"), allow(dead_code))]
mod interrupt;
mod spreadsheet;
#[cfg(feature = "render")]
mod stderr;

// Data with names.
#[doc(hidden)]
pub mod columns;

// Shapes, and the scene files that describe them.
#[doc(hidden)]
pub mod geometry;
pub mod scene;

// Memory on a back end, and what a run starts from.
mod device;
pub mod model;

// The simulation.
pub mod sim;

// What is attached to a simulation.
#[doc(hidden)]
pub mod haptics;
pub mod lightning;

// Files.
#[doc(hidden)]
pub mod io;

// Pictures.
#[cfg(feature = "render")]
#[doc(hidden)]
pub mod render;

// The run loop.
pub mod run;

// Many runs, and their comparison.
pub mod study;

// What users work with.
#[cfg(feature = "cli")]
mod validate;
#[cfg(feature = "viewer")]
#[doc(hidden)]
pub mod viewer;

// The command line.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use error::{Error, Fault};
pub use model::Model;
pub use run::{Destination, Overrides, Run, RunOptions, Setup};
pub use sim::{Backend, Particles, Sample, Simulation};
