//! The buffers of a glTF file, and the arrays of numbers in them.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::document::{
    Attributes, COMPRESSED, Document, Int, Sparse, SparseArray, is_compressed, named,
};
use crate::geometry::mesh_file::scalar::Scalar;
use crate::geometry::mesh_file::{MAX_BYTES, item, read_bytes};

/// The document's buffers. Each is loaded when first needed, so that an unused one may be missing.
pub struct Data<'a> {
    pub document: &'a Document,
    folder: &'a Path,
    binary: Option<&'a [u8]>,
    buffers: Vec<OnceCell<Vec<u8>>>,
    bytes_loaded: Cell<u64>,
}

impl<'a> Data<'a> {
    /// `binary` is a GLB file's own chunk, and other buffers are looked for in `folder`.
    pub fn new(document: &'a Document, folder: &'a Path, binary: Option<&'a [u8]>) -> Self {
        let buffers = vec![OnceCell::new(); document.buffers.len()];
        Self { document, folder, binary, buffers, bytes_loaded: Cell::new(0) }
    }

    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let Some(uri) = &item(&self.document.buffers, index, "a buffer")?.uri else {
            return self.binary.filter(|_| index == 0).context("a buffer of it has no data");
        };
        if let Some(bytes) = self.buffers[index].get() {
            return Ok(bytes);
        }
        let bytes = self.load(uri)?;
        self.bytes_loaded.update(|loaded| loaded + bytes.len() as u64);
        ensure!(self.bytes_loaded.get() <= MAX_BYTES, "its buffers are over the limit of 1 GiB");
        Ok(self.buffers[index].get_or_init(|| bytes))
    }

    fn load(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let text = data.split_once(";base64,").map(|(_, text)| text.trim_end_matches('='));
            let bytes = text.and_then(|text| STANDARD_NO_PAD.decode(text).ok());
            return bytes.context("a buffer embedded in it is not valid base64");
        }
        let name = uri.trim_start_matches("file://").trim_start_matches("file:");
        let name: Vec<u8> = percent_decode_str(name).collect();
        read_bytes(&self.folder.join(OsStr::from_bytes(&name)))
            .with_context(|| format!("its buffer {uri} cannot be read"))
    }

    /// The bytes of `count` elements of `size` bytes in a view, and the stride between them.
    fn elements(&self, view: Int, offset: Int, count: Int, size: usize) -> Result<(&[u8], usize)> {
        let view = item(&self.document.buffer_views, view.0, "a buffer view")?;
        let buffer = match self.buffer(view.buffer.0) {
            Err(_) if is_compressed(view.extensions.keys()) => bail!(COMPRESSED),
            buffer => buffer?,
        };
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
        ensure!(stride >= size, "a buffer view's stride is less than the size of its elements");
        let length = count
            .0
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = buffer.get(view.byte_offset.0..).and_then(|b| b.get(..view.byte_length.0));
        let bytes = bytes.and_then(|bytes| bytes.get(offset.0..)?.get(..length));
        Ok((bytes.context("its buffers are too short")?, stride))
    }

    pub fn array<const N: usize>(&self, index: Int) -> Result<Array<'_, N>> {
        let accessor = self.document.accessor(index)?;
        ensure!(
            matches!(
                (accessor.r#type.as_str(), N),
                ("SCALAR", 1) | ("VEC3", 3) | ("VEC4", 4) | ("MAT4", 16)
            ),
            "its accessor {} is of the wrong type",
            index.0
        );
        let (scalar, full_scale) = component_type(accessor.component_type)?;
        let size = N * scalar.size();
        let dense = accessor
            .buffer_view
            .map(|view| self.elements(view, accessor.byte_offset, accessor.count, size));
        let mut sparse = HashMap::new();
        if let Some(Sparse { count, indices, values }) = &accessor.sparse {
            let (index_scalar, _) = component_type(indices.component_type)?;
            let chunks = |array: &SparseArray, size| {
                let elements = self.elements(array.buffer_view, array.byte_offset, *count, size);
                elements.map(|(bytes, stride)| bytes.chunks(stride))
            };
            let indices = chunks(indices, index_scalar.size())?;
            let indices = indices.map(|bytes| index_scalar.read_le(bytes) as usize);
            sparse.extend(indices.zip(chunks(values, size)?));
        }
        Ok(Array {
            count: accessor.count.0,
            scalar,
            full_scale: full_scale.filter(|_| accessor.normalized),
            dense: dense.transpose()?,
            sparse,
        })
    }

    pub fn attribute<const N: usize>(
        &self,
        attributes: &Attributes,
        name: &str,
    ) -> Result<Option<Array<'_, N>>> {
        named(attributes, name).map(|accessor| self.array(accessor)).transpose()
    }
}

/// The type that a code stands for, and the value that stands for 1 if it is normalized.
fn component_type(code: Int) -> Result<(Scalar, Option<f64>)> {
    Ok(match code.0 {
        5120 => (Scalar::I8, Some(i8::MAX.into())),
        5121 => (Scalar::U8, Some(u8::MAX.into())),
        5122 => (Scalar::I16, Some(i16::MAX.into())),
        5123 => (Scalar::U16, Some(u16::MAX.into())),
        5124 => (Scalar::I32, None),
        5125 => (Scalar::U32, None),
        5126 => (Scalar::F32, None),
        5130 => (Scalar::F64, None),
        code => bail!("its component type {code} is not supported"),
    })
}

/// An accessor's elements of `N` numbers, decoded on demand.
pub struct Array<'a, const N: usize> {
    count: usize,
    scalar: Scalar,
    full_scale: Option<f64>,
    /// The bytes and their stride. Without them every element is zero.
    dense: Option<(&'a [u8], usize)>,
    /// The elements that replace those.
    sparse: HashMap<usize, &'a [u8]>,
}

impl<const N: usize> Array<'_, N> {
    pub fn has_data(&self) -> bool {
        self.dense.is_some()
    }

    pub fn get(&self, index: usize) -> Result<[f64; N]> {
        ensure!(index < self.count, "it refers to a vertex or a joint that it does not have");
        let dense = || self.dense.map(|(bytes, stride)| &bytes[index * stride..]);
        let Some(bytes) = self.sparse.get(&index).copied().or_else(dense) else {
            return Ok([0.0; N]);
        };
        Ok(std::array::from_fn(|n| {
            let number = self.scalar.read_le(&bytes[n * self.scalar.size()..]);
            self.full_scale.map_or(number, |full_scale| (number / full_scale).max(-1.0))
        }))
    }
}

pub fn get_or<const N: usize>(
    array: &Option<Array<N>>,
    index: usize,
    default: [f64; N],
) -> Result<[f64; N]> {
    array.as_ref().map_or(Ok(default), |array| array.get(index))
}
