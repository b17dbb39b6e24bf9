//! Checkpoints: a model, a state and a run's progress, in one file. docs/long-runs.md gives the format.

mod format_1;
mod lumps;
mod progress;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use progress::Progress;

use crate::device::free_host_bytes;
use crate::error::BadInput;
use crate::model::Model;
use crate::sim::{Simulation, State};

pub const NAME: &str = "checkpoint.noyes";
const MAGIC: &[u8] = b"Noyes checkpoint\n";
const VERSION: u32 = 2;
/// The magic line, the version and the checksum.
const HEADER: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();
/// The memory that opening a checkpoint takes, over its size.
const MEMORY_FACTOR: u64 = 4;

#[derive(Deserialize, Serialize)]
pub struct Checkpoint<M = Model, P = Progress> {
    pub model: M,
    pub state: State,
    pub progress: P,
}

pub fn encode(simulation: &Simulation, progress: &Progress) -> Result<Vec<u8>> {
    let checkpoint =
        Checkpoint { model: &**simulation.model(), state: simulation.state()?, progress };
    let mut bytes = vec![0; HEADER];
    ciborium::into_writer(&checkpoint, &mut bytes)?;
    let header = header(VERSION, &bytes[HEADER..]);
    bytes[..HEADER].copy_from_slice(&header);
    Ok(bytes)
}

/// What stands before these contents in a file.
pub fn header(version: u32, contents: &[u8]) -> Vec<u8> {
    [MAGIC, &version.to_le_bytes(), &xxh3_64(contents).to_le_bytes()].concat()
}

pub fn read(path: &Path) -> Result<Checkpoint, BadInput> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        (&file).take(HEADER as u64).read_to_end(&mut bytes)?;
        version(&bytes)?;
        let (needed, free) = (MEMORY_FACTOR * file.metadata()?.len(), free_host_bytes()?);
        ensure!(needed <= free, "reading it needs {needed} bytes of memory, and {free} are free");
        file.read_to_end(&mut bytes)?;
        decode(&bytes)
    };
    read().map_err(|error| BadInput(format!("cannot resume from {}: {error:#}", path.display())))
}

fn version(bytes: &[u8]) -> Result<u32> {
    let rest = bytes.strip_prefix(MAGIC).context("it is not a Noyes checkpoint")?;
    let version = u32::from_le_bytes(*rest.first_chunk().context("it is damaged: it ends early")?);
    ensure!(
        version <= VERSION,
        "it has format {version}, and this Noyes reads up to {VERSION}; use a newer Noyes"
    );
    Ok(version)
}

/// Checks the model and the progress. The state is checked when a simulation is given it.
pub fn decode(bytes: &[u8]) -> Result<Checkpoint> {
    let version = version(bytes)?;
    let contents = bytes.get(HEADER..).context("it is damaged: it ends early")?;
    ensure!(
        version > 0 && bytes[..HEADER] == header(version, contents),
        "it is damaged: its contents do not match their checksum"
    );
    let parse_and_check = || {
        let checkpoint: Checkpoint =
            if version == 1 { format_1::migrate(parse(contents)?)? } else { parse(contents)? };
        checkpoint.model.check()?;
        checkpoint.progress.check(&checkpoint.model)?;
        anyhow::Ok(checkpoint)
    };
    parse_and_check().context("it is damaged")
}

fn parse<T: DeserializeOwned>(contents: &[u8]) -> Result<T> {
    ciborium::from_reader(contents)
        .map_err(|_| anyhow!("its contents do not have the shape of its format"))
}
