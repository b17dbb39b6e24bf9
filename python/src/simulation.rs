//! The library's run loop. Options and results that have many parts pass as JSON.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use glam::{DVec3, Quat};
use noyes::run::{Outputs, Picture};
use noyes::{Backend, Destination, Overrides, RunOptions, Setup};
use numpy::{PyArray1, PyArray3, PyArrayMethods};
use pyo3::prelude::*;

use crate::calls::{Signals, detached, from_json, to_json};
use crate::fields::DeviceArray;

#[pyclass(frozen, module = "noyes")]
pub struct Run(Mutex<noyes::Run>);

impl Run {
    /// Threads take turns with it.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut noyes::Run, &mut Signals) -> Result<T, noyes::Error> + Send,
    ) -> PyResult<T> {
        detached(py, |signals| {
            work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), signals)
        })
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(
        py: Python<'_>,
        overrides: &str,
        backend: &str,
        out: Option<PathBuf>,
        force: bool,
        outputs: &str,
    ) -> PyResult<Self> {
        detached(py, |_| {
            let (overrides, outputs): (Overrides, Outputs) =
                (from_json(overrides)?, from_json(outputs)?);
            let backend: Backend = backend.parse()?;
            let destination = out.map_or(Destination::Nowhere, Destination::Folder);
            let options = RunOptions { destination, force, outputs, ..RunOptions::default() };
            let scene = Setup::new(&overrides, &backend)?.build(&backend)?;
            Ok(Self(Mutex::new(noyes::Run::start(scene, &backend, options)?)))
        })
    }

    fn clock(&self, py: Python<'_>) -> PyResult<(f64, u64)> {
        self.with(py, |run, _| Ok((run.simulation().time(), run.simulation().steps())))
    }

    fn advance_to(&self, py: Python<'_>, time: f64) -> PyResult<()> {
        self.with(py, |run, signals| run.advance_to(time, || signals.look()))
    }

    fn step(&self, py: Python<'_>, count: u64) -> PyResult<()> {
        self.with(py, |run, signals| run.step(count, || signals.look()))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |run, signals| run.finish(|_| signals.look()).map(drop))
    }

    fn move_hand(
        &self,
        py: Python<'_>,
        position: Option<[f64; 3]>,
        turn: Option<[f32; 4]>,
        seconds: f64,
    ) -> PyResult<()> {
        self.with(py, |run, _| {
            run.move_hand(position.map(DVec3::from), turn.map(Quat::from_array), seconds)
        })
    }

    fn export(&self, py: Python<'_>) -> PyResult<Vec<(String, DeviceArray)>> {
        self.with(py, |run, _| run.simulation_mut().export().map(DeviceArray::all_of))
    }

    fn picture<'py>(&self, py: Python<'py>, picture: &str) -> PyResult<Bound<'py, PyArray3<u8>>> {
        let (size, pixels) = self.with(py, |run, _| {
            let picture: Picture = from_json(picture)?;
            Ok((picture.size(), run.picture(&picture)?))
        })?;
        PyArray1::from_vec(py, pixels.into_flattened()).reshape([
            size.y as usize,
            size.x as usize,
            4,
        ])
    }

    fn sample(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |run, _| Ok(to_json(&run.simulation_mut().sample()?)))
    }

    fn summary(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |run, _| Ok(to_json(&run.summary()?)))
    }

    fn take_notes(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |run, _| Ok(run.take_notes()))
    }
}
