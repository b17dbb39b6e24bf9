//! Calls into the library: without the GIL, open to Ctrl-C, and with its errors as exceptions.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

create_exception!(noyes, Error, PyException, "Any error of Noyes's own.");
create_exception!(noyes, BadInput, Error, "Something that was given is wrong.");
create_exception!(noyes, Fault, Error, "The simulation went wrong.");
create_exception!(noyes, BackendError, Error, "The GPU is missing, is full or has failed.");
create_exception!(noyes, ExternalError, Error, "A file, ffmpeg or Vulkan failed.");

/// Taking the GIL may mean waiting for another thread, so signals are looked for no more often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Signals {
    last_look: Instant,
    raised: Option<PyErr>,
}

impl Signals {
    /// Breaks if a signal's handler has raised an exception, as Ctrl-C's does.
    pub fn look(&mut self) -> ControlFlow<()> {
        if self.raised.is_none() && self.last_look.elapsed() > SIGNAL_INTERVAL {
            self.raised = Python::attach(|py| py.check_signals()).err();
            self.last_look = Instant::now();
        }
        if self.raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Other Python threads go on during the work.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut Signals) -> Result<T, noyes::Error> + Send,
) -> PyResult<T> {
    let mut signals = Signals { last_look: Instant::now(), raised: None };
    let outcome = py.detach(|| work(&mut signals));
    signals.raised.map_or(Ok(()), Err)?;
    outcome.map_err(|error| match error {
        noyes::Error::BadInput(text) => BadInput::new_err(text),
        noyes::Error::Fault(fault) => Fault::new_err(fault.to_string()),
        noyes::Error::Backend(text) => BackendError::new_err(text),
        other => ExternalError::new_err(other.to_string()),
    })
}

pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, noyes::Error> {
    serde_json::from_str(text).map_err(|error| noyes::Error::BadInput(error.to_string()))
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}
