//! `--record`: a hand's poses, as a hand file.

use std::fs::File;
use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glam::DVec3;

use super::csv_file::{CsvFile, number_cell, point_cells};
use crate::haptics::{HandPath, Pose};
use crate::scene::BadInput;

/// Rows are at least this far apart in time, so that nine figures tell them apart.
const MIN_INTERVAL: f64 = 5e-4;

/// The cells of `HandPath::COLUMNS`, for a pose that is measured from an origin.
pub fn pose_cells(time: f64, Pose { position, turn }: Pose, origin: DVec3) -> Vec<String> {
    let turn = [turn.w, turn.x, turn.y, turn.z].map(|part| number_cell(part.into()));
    [&[number_cell(time)][..], &point_cells(origin + position.as_dvec3(), origin), &turn].concat()
}

pub struct Recording {
    path: PathBuf,
    file: Option<CsvFile>,
    last_time: f64,
}

impl Recording {
    /// Nothing is written until the first pose.
    pub fn new(path: &Path, force: bool) -> Result<Self> {
        let header = HandPath::COLUMNS.join(",") + "\n";
        let starts_as_ours = File::open(path)
            .and_then(|file| read_to_string(file.take(header.len() as u64)))
            .is_ok_and(|start| start == header);
        if path.exists() && !starts_as_ours {
            bail!(BadInput(format!(
                "{} exists and is not a recording; choose another name",
                path.display()
            )));
        }
        if path.exists() && !force {
            bail!(BadInput(format!("{} exists; add --force to replace it", path.display())));
        }
        if !std::path::absolute(path)?.parent().is_some_and(Path::is_dir) {
            bail!(BadInput(format!("--record {}: there is no such folder", path.display())));
        }
        Ok(Self { path: path.into(), file: None, last_time: f64::NEG_INFINITY })
    }

    /// Where time has gone back, a new take starts beside the first: `NAME-2.csv`, and so on.
    pub fn add(&mut self, time: f64, pose: Pose, origin: DVec3) -> Result<()> {
        let header = || HandPath::COLUMNS.map(String::from).into();
        let file = match self.file.take() {
            None => CsvFile::create(&self.path, header())?,
            Some(_) if time < self.last_time => {
                let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
                let mut takes =
                    (2..).map(|take| self.path.with_file_name(format!("{stem}-{take}.csv")));
                self.last_time = f64::NEG_INFINITY;
                CsvFile::create(&takes.find(|path| !path.exists()).unwrap_or_default(), header())?
            }
            Some(file) => file,
        };
        let file = self.file.insert(file);
        if time >= self.last_time + MIN_INTERVAL {
            self.last_time = time;
            file.append([pose_cells(time, pose, origin)])?;
        }
        Ok(())
    }
}
