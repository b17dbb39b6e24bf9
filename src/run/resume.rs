//! Going on from a checkpoint.

use std::path::Path;
use std::sync::Arc;

use super::cadence::Cadence;
use super::filming::Filming;
use super::hands::Hands;
use super::options::RunOptions;
use super::results::Results;
use super::run_loop::Run;
use crate::error::{BadInput, Error, Result, check};
use crate::io::checkpoint::{self, Checkpoint};
use crate::io::{Folder, Outputs, Picture, finished_time};
use crate::scene::units::Time;
use crate::sim::{Backend, Simulation};

impl Run {
    /// Goes on from a checkpoint, or from the one in a folder, to a new `duration` if one is given.
    /// Rows and files that came after the checkpoint are dropped, but finished results only with `force`.
    pub fn resume(
        path: &Path,
        duration: Option<f64>,
        backend: &Backend,
        options: RunOptions,
    ) -> Result<Self> {
        let path = if path.is_dir() { path.join(checkpoint::NAME) } else { path.into() };
        let Checkpoint { mut model, state, mut progress } = checkpoint::read(&path)?;
        amend(&mut progress.outputs, &options.outputs)?;
        if let Some(duration) = duration {
            let sampled = progress.history.masses.last().map_or(0.0, |row| row[0]);
            let reached = sampled.min(model.scene.simulation.duration.0);
            check!(
                duration >= reached,
                "the duration is {duration} s, and the checkpoint is already at {reached:.3} s"
            );
            model.set_duration(Time(duration));
        }
        let simulation =
            Simulation::restore(Arc::new(model), &state, backend).map_err(|error| match error {
                Error::BadInput(cause) => Error::BadInput(format!(
                    "cannot resume from {}: it is damaged: {cause}",
                    path.display()
                )),
                other => other,
            })?;
        let (model, time) = (simulation.model(), simulation.time());

        let absolute = std::path::absolute(&path).map_err(|error| BadInput(error.to_string()))?;
        let place = absolute.parent().unwrap_or(&absolute);
        if let Some(finished) = finished_time(place).filter(|_| !options.force) {
            check!(
                finished <= time,
                "{} holds finished results up to {finished:.3} s, and the checkpoint is from {time:.3} s; \
                 add --force to replace them, or copy the checkpoint to an empty folder",
                place.display()
            );
        }
        let mut notes = Vec::new();
        let filming =
            Filming::start(&progress.outputs, &options, backend, model, Some(time), &mut notes)?;
        let folder = Folder::open(place)?;
        if let count @ 1.. = folder.files().difference(&progress.files).count() {
            notes.push(format!(
                "note: the rows and the {count} files that came after this checkpoint are dropped"
            ));
        }
        let results = Results::open(folder, model, &progress, Some(time), filming, &options)?;
        let mut run = Self {
            hands: Hands::new(options.holding),
            samples: Cadence::every(model.scene.simulation.sample_interval.0, Some(time)),
            simulation,
            storm: progress.storm,
            history: progress.history,
            choked_emitters: progress.choked_emitters,
            results: Some(results),
            notes,
            steps_in_a_slice: 1.0,
            photographer: None,
            logbook: None,
        };
        match progress.replay {
            Some(replay) => run.hands.go_on_with(replay, time)?,
            None => run.hands.take_hold(&mut run.simulation),
        }
        Ok(run)
    }
}

/// Adds the outputs that were given with the resume to those that the run had.
fn amend(kept: &mut Outputs, given: &Outputs) -> Result<(), BadInput> {
    given.check()?;
    kept.playback = kept.playback.or(kept.frames.map(|_| 1.0));
    for (name, kept, given) in [
        ("--frames", &mut kept.frames, given.frames),
        ("--playback", &mut kept.playback, given.playback),
        ("--vtk", &mut kept.vtk, given.vtk),
        ("--meshes", &mut kept.meshes, given.meshes),
    ] {
        if let (Some(kept), Some(given)) = (*kept, given) {
            check!(
                kept == given,
                "this run has {name} {kept}, which numbers its files and cannot change"
            );
        }
        *kept = kept.or(given);
    }
    kept.checkpoint_every = given.checkpoint_every.or(kept.checkpoint_every);
    kept.no_picture |= given.no_picture;
    if given.picture != Picture::default() {
        kept.picture = given.picture.clone();
    }
    Ok(())
}
