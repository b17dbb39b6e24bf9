//! A CSV file that holds only whole rows, and that a resumed run can go on with.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glam::DVec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::figures::rounded;
use crate::scene::BadInput;

/// Fewer rows than this are not worth a thread.
const ROWS_IN_A_BATCH: usize = 24;

/// A name as a spreadsheet will show it, and not take for a formula.
pub fn text_cell(text: &str) -> String {
    let guard = if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
    {
        "'"
    } else {
        ""
    };
    format!("{guard}{text}")
}

/// Nine figures, with no trailing zeros. What is not a number is left empty.
pub fn number_cell(value: f64) -> String {
    cell(value, 9)
}

/// A point of a scene, with a figure more for each power of ten that the origin is from zero in metres.
pub fn point_cells(point: DVec3, origin: DVec3) -> [String; 3] {
    [0, 1, 2].map(|axis| {
        cell(point[axis], 9 + origin[axis].abs().log10().ceil().clamp(0.0, 7.0) as usize)
    })
}

fn cell(value: f64, figures: usize) -> String {
    match rounded(value, figures) {
        rounded if rounded.fract() == 0.0 => (rounded + 0.0).to_string(),
        rounded if rounded.is_finite() => format!("{rounded:?}"),
        _ => String::new(),
    }
}

/// The length of a file at some time, and the hash of what it held.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Mark(u64, u64);

pub struct CsvFile {
    path: PathBuf,
    file: File,
    /// The cells in its header. A table that an earlier version started may have fewer columns.
    width: usize,
    length: u64,
    hasher: Xxh3,
}

impl CsvFile {
    /// Replaces any file at the path.
    pub fn create(path: &Path, header: Vec<String>) -> Result<Self> {
        let file = File::create(path).and_then(|_| File::options().append(true).open(path));
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let mut table =
            Self { path: path.into(), file, width: header.len(), length: 0, hasher: Xxh3::new() };
        table.append([header])?;
        Ok(table)
    }

    /// Opens a file that still starts as it did at a mark, or returns `None` if it has gone. What
    /// follows the mark stays until [`rewind`](Self::rewind).
    pub fn reopen(path: &Path, Mark(length, hash): Mark) -> Result<Option<Self>> {
        let file = match File::options().read(true).append(true).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.with_context(|| format!("cannot open {}", path.display()))?,
        };
        let (mut start, mut hasher) = (Vec::new(), Xxh3::new());
        (&file).take(length).read_to_end(&mut start)?;
        hasher.update(&start);
        if hasher.digest() != hash {
            bail!(BadInput(format!(
                "{} has changed since the checkpoint; move it away, and a new one will be started",
                path.display()
            )));
        }
        let width = csv::Reader::from_reader(&start[..]).byte_headers()?.len();
        Ok(Some(Self { path: path.into(), file, width, length, hasher }))
    }

    /// Cuts off whatever follows the last whole row.
    pub fn rewind(&self) -> std::io::Result<()> {
        self.file.set_len(self.length)
    }

    pub fn append(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        self.write(&self.encode(rows)?)
    }

    /// Appends a row for each item, and formats them on all cores.
    pub fn append_many<T: Sync>(
        &mut self,
        items: &[T],
        row: impl Fn(&T) -> Vec<String> + Sync,
    ) -> Result<()> {
        let batches =
            items.par_chunks(ROWS_IN_A_BATCH).map(|batch| self.encode(batch.iter().map(&row)));
        self.write(&batches.collect::<Result<Vec<_>>>()?.concat())
    }

    fn encode(&self, rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.into_iter().try_for_each(|row| writer.write_record(row.iter().take(self.width)))?;
        Ok(writer.into_inner()?)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.file.write_all(bytes).inspect_err(|_| drop(self.rewind()));
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        self.length += bytes.len() as u64;
        self.hasher.update(bytes);
        Ok(())
    }

    /// Also makes sure that the rows are on the disk.
    pub fn mark(&self) -> Result<Mark> {
        self.file.sync_data().with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(Mark(self.length, self.hasher.digest()))
    }
}
