//! The compiled part of the Python package. `noyes/__init__.py` gives it its types and its defaults.

mod calls;
mod fields;
mod simulation;

use std::path::PathBuf;

use noyes::study::{Column, Table};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// One of a run's tables, by column: an array of numbers, or a list of names.
#[pyfunction]
fn read_table(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let columns = PyDict::new(py);
    for (name, column) in calls::detached(py, |_| Ok(Table::read(&path)?))?.columns {
        match column {
            Column::Numbers(values) => columns.set_item(name, PyArray1::from_vec(py, values)),
            Column::Text(values) => columns.set_item(name, values),
        }?;
    }
    Ok(columns)
}

#[pymodule]
mod _noyes {
    #[pymodule_export]
    use super::calls::{BackendError, BadInput, Error, ExternalError, Fault};
    #[pymodule_export]
    use super::fields::DeviceArray;
    #[pymodule_export]
    use super::read_table;
    #[pymodule_export]
    use super::simulation::Run;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
