//! A run's folder, and all that it writes there.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cadence::Cadence;
use super::filming::Filming;
use super::options::{Destination, RunOptions};
use crate::io::checkpoint::{self, Progress};
use crate::io::{Folder, History, Outputs, SUMMARY, Tables, VtkSeries, write_meshes};
use crate::lightning::Storm;
use crate::model::Model;
use crate::sim::{Backend, Simulation};

const CURVE: &str = "dissolution.svg";

pub struct Results {
    pub tables: Tables,
    folder: Arc<Folder>,
    outputs: Outputs,
    filming: Option<Filming>,
    vtk: Option<(Cadence, VtkSeries)>,
    meshes: Option<Cadence>,
    checkpoints: Option<Cadence>,
    last_saved: Instant,
    max_unsaved_time: Duration,
}

impl Results {
    /// `None` for a run that writes nothing.
    pub fn create(
        name: &str,
        model: &Arc<Model>,
        backend: &Backend,
        options: &RunOptions,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        if matches!(options.destination, Destination::Nowhere) {
            return Ok(None);
        }
        options.outputs.check()?;
        let filming = Filming::start(&options.outputs, options, backend, model, None, notes)?;
        let others = [
            SUMMARY,
            CURVE,
            "final.png",
            "frames/000000.png",
            "meshes/liquid_000000.ply",
            VtkSeries::INDEX,
            checkpoint::NAME,
        ];
        let folder = match &options.destination {
            Destination::Folder(path) => {
                Folder::claim(path, &[&Tables::NAMES[..], &others].concat(), options.force)?
            }
            _ => Folder::fresh(name)?,
        };
        let progress = Progress { outputs: options.outputs.clone(), ..Progress::default() };
        Self::open(folder, model, &progress, None, filming, options).map(Some)
    }

    /// Goes on from some progress. `done` is the time up to which all has been written.
    pub fn open(
        folder: Folder,
        model: &Arc<Model>,
        progress: &Progress,
        done: Option<f64>,
        filming: Option<Filming>,
        options: &RunOptions,
    ) -> Result<Self> {
        let (folder, outputs) = (Arc::new(folder), progress.outputs.clone());
        let tables = Tables::open(&folder, model, progress.ledger.clone())?;
        if done.is_some() {
            let tables = Tables::NAMES.into_iter().filter(|&name| folder.files().contains(name));
            folder.keep_only(
                &progress.files.iter().cloned().chain(tables.map(String::from)).collect(),
            )?;
        }
        let series = || VtkSeries::start(folder.clone(), model.clone(), progress.vtk_times.clone());
        Ok(Self {
            vtk: outputs.vtk.map(|rate| (Cadence::every(1.0 / rate, done), series())),
            meshes: outputs.meshes.map(|rate| Cadence::every(1.0 / rate, done)),
            checkpoints: outputs.checkpoint_every.map(|interval| Cadence::every(interval, done)),
            last_saved: Instant::now(),
            max_unsaved_time: options.max_unsaved_time,
            tables,
            folder,
            outputs,
            filming,
        })
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    pub fn resume_command(&self) -> Option<String> {
        let path = self.folder.path.join(checkpoint::NAME);
        path.exists().then(|| format!("noyes run --resume {path:?}"))
    }

    /// The next simulated time at which a file is due.
    pub fn next_due(&self) -> f64 {
        let frames = self.filming.iter().flat_map(|filming| &filming.cadence);
        let cadences = frames
            .chain(self.vtk.iter().map(|vtk| &vtk.0))
            .chain(&self.meshes)
            .chain(&self.checkpoints);
        cadences.map(Cadence::next).fold(f64::INFINITY, f64::min)
    }

    pub fn write_what_is_due(&mut self, simulation: &mut Simulation, storm: &Storm) -> Result<()> {
        if let Some((cadence, series)) = &mut self.vtk {
            cadence
                .due(simulation.time())
                .take(1)
                .try_for_each(|number| series.add(number, simulation))?;
        }
        if let Some(number) = self.meshes.as_mut().and_then(|it| it.due(simulation.time()).next()) {
            write_meshes(&self.folder, number, simulation)?;
        }
        self.filming
            .as_mut()
            .map_or(Ok(()), |filming| filming.film(simulation, storm, &self.folder))
    }

    /// Why the video has stopped, if it has.
    pub fn take_failure(&mut self) -> Option<anyhow::Error> {
        self.filming.as_mut()?.failure.take()
    }

    /// At the end, any checkpoint that the run has is brought up to date, so that none is stale.
    pub fn is_checkpoint_due(&mut self, time: f64, is_over: bool) -> bool {
        let is_scheduled =
            self.checkpoints.as_mut().is_some_and(|cadence| !cadence.due(time).is_empty());
        if is_over {
            return self.checkpoints.is_some() || self.folder.files().contains(checkpoint::NAME);
        }
        is_scheduled || self.last_saved.elapsed() >= self.max_unsaved_time
    }

    /// Adds the progress of the files to the run's own.
    pub fn checkpoint(&mut self, simulation: &Simulation, mut progress: Progress) -> Result<()> {
        if let Some((_, series)) = &mut self.vtk {
            series.flush()?;
            progress.vtk_times = series.times.clone();
        }
        self.folder.reserve(checkpoint::NAME)?;
        progress.files = self.folder.files().clone();
        progress.ledger = self.tables.ledger()?;
        progress.outputs = self.outputs.clone();
        self.folder.write_durably(checkpoint::NAME, &checkpoint::encode(simulation, &progress)?)?;
        self.last_saved = Instant::now();
        Ok(())
    }

    pub fn write_summary(
        &mut self,
        simulation: &mut Simulation,
        history: &History,
        warnings: &[String],
        storm: &Storm,
    ) -> Result<()> {
        self.vtk.as_mut().map_or(Ok(()), |(_, series)| series.flush())?;
        self.folder.write(CURVE, history.curve(simulation.model())?)?;
        let pictured = self
            .filming
            .as_mut()
            .map_or(Ok(()), |filming| filming.take_last(simulation, storm, &self.folder));
        // It comes last, so that a folder that has it has everything.
        let summary = history.summary(simulation, warnings)?;
        self.folder.write(SUMMARY, serde_json::to_string_pretty(&summary)? + "\n")?;
        pictured
    }

    pub fn end_video(&mut self) -> Result<()> {
        self.filming.as_mut().map_or(Ok(()), Filming::end_video)
    }
}
