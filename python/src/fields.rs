//! A field of the particles in its back end's memory, which other libraries read through DLPack.

use std::sync::{Arc, Mutex, PoisonError};

use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::{DlpackExporter, ExportRequest, export_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use noyes::columns::{Element, Scalar};
use noyes::sim::{Export, ExportedField};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use crate::calls::detached;

#[pyclass(frozen, module = "noyes")]
#[derive(Clone)]
pub struct DeviceArray {
    /// Each tensor that is made from it holds this too, so the memory lasts as long as any does.
    memory: Arc<Mutex<Export>>,
    field: ExportedField,
    /// The number of its GPU among the CUDA devices.
    ordinal: Option<usize>,
}

impl DeviceArray {
    /// Each field, with its name.
    pub fn all_of(export: Export) -> Vec<(String, Self)> {
        let (fields, ordinal) = (export.fields.clone(), export.backend.ordinal());
        let memory = Arc::new(Mutex::new(export));
        let named = |field: ExportedField| {
            (field.name.clone(), Self { memory: memory.clone(), field, ordinal })
        };
        fields.into_iter().map(named).collect()
    }

    fn dimensions(&self) -> Vec<usize> {
        match self.field.kind.width {
            1 => vec![self.field.rows],
            width => vec![self.field.rows, width.into()],
        }
    }

    fn tensor<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let shape = self.dimensions();
        let strides = &[usize::from(self.field.kind.width), 1][..shape.len()];
        let prepared = Dynamic::new(&shape[..], strides).prepare_as::<M>();
        let mut tensor = prepared
            .map_err(|error| PyBufferError::new_err(error.to_string()))?
            .initialize(self.memory.clone());
        tensor.set_data(self.field.address() as *mut _);
        tensor.set_device(self.device());
        tensor.set_dtype(match self.field.kind.scalar {
            Scalar::F32 => DLDataType::of::<f32>(),
            Scalar::F64 => DLDataType::of::<f64>(),
            _ => DLDataType::of::<i64>(),
        });
        // SAFETY: the memory holds rows of that shape and type, and the tensor keeps it alive.
        Ok(unsafe { tensor.finish() })
    }

    fn copied<'py, T: Element + numpy::Element>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let values: Vec<T> = detached(py, |_| {
            self.memory.lock().unwrap_or_else(PoisonError::into_inner).download(&self.field)
        })?;
        Ok(PyArray1::from_vec(py, values).reshape(self.dimensions())?.into_any())
    }
}

impl DlpackExporter for DeviceArray {
    fn device(&self) -> DLDevice {
        self.ordinal.map_or(DLDevice::CPU, |ordinal| DLDevice::cuda(ordinal as i32))
    }

    fn flags(&self) -> DlpackFlags {
        DlpackFlags::empty()
    }

    /// The values were all there when it was made, so no stream need wait.
    fn prepare_export(&self, _: Python<'_>, _: &ExportRequest<'_>) -> PyResult<()> {
        Ok(())
    }

    fn export_legacy(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensor>> {
        self.tensor()
    }

    fn export_versioned(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensorVersioned>> {
        self.tensor()
    }
}

#[pymethods]
impl DeviceArray {
    #[getter]
    fn address(&self) -> u64 {
        self.field.address()
    }

    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.field.kind.scalar {
            Scalar::F32 => self.copied::<f32>(py),
            Scalar::F64 => self.copied::<f64>(py),
            _ => self.copied::<i64>(py),
        }
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        export_dlpack(self, py, ExportRequest::parse(stream, max_version, dl_device, copy)?)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device().device_type.0, self.device().device_id)
    }
}
