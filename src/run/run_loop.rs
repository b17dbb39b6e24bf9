//! The run loop: it steps a simulation, and stops wherever a sample, a bolt or a file is due.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::{DVec3, Quat};

use super::cadence::Cadence;
use super::hands::Hands;
use super::logbook::Logbook;
use super::options::RunOptions;
use super::pace::Pace;
use super::photographer::Photographer;
use super::results::Results;
use super::setup::Prepared;
use super::warnings;
use crate::error::{Error, Result, check};
use crate::io::checkpoint::Progress;
use crate::io::{History, Outputs, Picture};
use crate::lightning::Storm;
use crate::sim::{Backend, Simulation, State};

/// A run with no live hand comes back to its caller about this often.
const SLICE: Duration = Duration::from_millis(500);

/// A simulation with all that goes on round it: samples, the check that nothing has left the
/// container, hands, lightning, and any files.
pub struct Run {
    // Dropped first, so that a device's force ends at once.
    pub(crate) hands: Hands,
    pub(crate) simulation: Simulation,
    pub(crate) storm: Storm,
    pub(super) history: History,
    pub(super) samples: Cadence,
    /// The most emitters that have been stopped at once by a full container.
    pub(super) choked_emitters: usize,
    pub(super) results: Option<Results>,
    pub(super) notes: Vec<String>,
    /// As the last call of `advance_to` and of `picture` left them.
    pub(super) steps_in_a_slice: f64,
    pub(super) photographer: Option<(Picture, Photographer)>,
    /// The records of a run that writes no tables as it goes, but may be asked for them.
    pub(crate) logbook: Option<Logbook>,
}

impl Run {
    /// Refuses what cannot be written before any work is spent on the simulation.
    pub fn start(scene: Prepared, backend: &Backend, options: RunOptions) -> Result<Self> {
        let Prepared { name, model, storm, mut notes } = scene;
        let results = Results::create(&name, &model, backend, &options, &mut notes)?;
        let mut run = Self {
            hands: Hands::new(options.holding),
            samples: Cadence::every(model.scene.simulation.sample_interval.0, None),
            simulation: Simulation::new(model, backend)?,
            storm,
            history: History::default(),
            choked_emitters: 0,
            results,
            notes,
            steps_in_a_slice: 1.0,
            photographer: None,
            logbook: None,
        };
        run.hands.take_hold(&mut run.simulation);
        Ok(run)
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The masses at each sample so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// For what does not change its course, such as a sample or a picture.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Where its files go.
    pub fn folder(&self) -> Option<&std::path::Path> {
        self.results.as_ref().map(Results::path)
    }

    /// What the user should be told, a line each, since this was last asked.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.notes.extend(self.hands.take_warnings().map(|warning| format!("note: {warning}")));
        std::mem::take(&mut self.notes)
    }

    /// Runs to the scene's end, and writes the summary. `between` is called a few times a second,
    /// and can stop the run, which then leaves a checkpoint. Returns whether it reached the end.
    pub fn finish(&mut self, between: impl FnMut(&mut Self) -> ControlFlow<()>) -> Result<bool> {
        let outcome = self.step_to_end(between);
        self.hands.clear();
        let outcome = outcome.and_then(|is_over| self.close(is_over).map(|()| is_over));
        match (outcome, self.results.as_ref().and_then(Results::resume_command)) {
            (Err(Error::External(cause)), Some(command)) => Err(Error::External(format!(
                "{cause}; when that is mended, go on with `{command}`"
            ))),
            (Err(Error::Backend(cause)), Some(command)) => {
                Err(Error::Backend(format!("{cause}; when that is mended, go on with `{command}`")))
            }
            (outcome, _) => outcome,
        }
    }

    /// The command that goes on from its checkpoint, if it has one.
    pub fn resume_command(&self) -> Option<String> {
        self.results.as_ref()?.resume_command()
    }

    fn step_to_end(
        &mut self,
        mut between: impl FnMut(&mut Self) -> ControlFlow<()>,
    ) -> Result<bool> {
        let duration = self.simulation.model().scene.simulation.duration.0;
        let mut pace = if self.hands.is_live() {
            Pace::real_time(&self.simulation)
        } else {
            Pace::flat_out(SLICE)
        };
        loop {
            self.do_what_is_due()?;
            // A haptic device or a picture that fails leaves the simulation and the tables sound.
            let failure =
                self.hands.failure.take().or_else(|| self.results.as_mut()?.take_failure());
            let time = self.simulation.time();
            let is_over = time >= duration;
            let is_cut_short = failure.is_some() || between(self).is_break() && !is_over;
            if self
                .results
                .as_mut()
                .is_some_and(|results| results.is_checkpoint_due(time, is_over) || is_cut_short)
            {
                self.checkpoint()?;
            }
            if is_over || is_cut_short {
                return failure.map_or(Ok(is_over), |failure| Err(failure.into()));
            }
            if !self.step_slice(&mut pace, duration)? {
                std::thread::sleep(Pace::LIVE_SLICE / 2);
            }
        }
    }

    /// Steps until the time is at least `time`. `between` is called a few times a second, and can stop
    /// it early.
    pub fn advance_to(
        &mut self,
        time: f64,
        mut between: impl FnMut() -> ControlFlow<()>,
    ) -> Result<()> {
        check!(time.is_finite(), "a time must be a finite number");
        let mut pace = Pace::flat_out(SLICE).with_steps(self.steps_in_a_slice);
        while self.simulation.time() < time && between().is_continue() {
            self.advance(&mut pace, time)?;
        }
        self.steps_in_a_slice = pace.steps();
        self.hands.failure.take().map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// As `advance_to`, for a number of steps.
    pub fn step(&mut self, count: u64, mut between: impl FnMut() -> ControlFlow<()>) -> Result<()> {
        let last = self.simulation.steps().saturating_add(count);
        while self.simulation.steps() < last && between().is_continue() {
            let time = self.simulation.time() + f64::from(self.simulation.time_step()) / 2.0;
            self.advance_to(time, &mut between)?;
        }
        Ok(())
    }

    /// Has the hand take the held body's grip steadily to a position in the scene, in this many
    /// simulated seconds. `turn` is from the body's starting orientation. Either may stay as it is.
    pub fn move_hand(
        &mut self,
        position: Option<DVec3>,
        turn: Option<Quat>,
        seconds: f64,
    ) -> Result<()> {
        let (model, now) = (self.simulation.model(), self.simulation.time());
        let position = position.map(|point| model.to_local(point));
        check!(
            position.is_none_or(|point| model.is_near_container(point)),
            "that position is far outside the container; it must be in metres, in the scene's coordinates"
        );
        check!(
            turn.is_none_or(|turn| (turn.length() - 1.0).abs() < 0.1),
            "a quaternion must have a length of 1"
        );
        check!((0.0..1e12).contains(&seconds), "a hand's move must take zero seconds or more");
        let Some(replay) = self.hands.replay_mut() else {
            return Err(Error::BadInput("the scene has no body with motion = \"held\"".into()));
        };
        replay.head_for(now, now + seconds, position, turn.map(Quat::normalize));
        Ok(())
    }

    /// The scene as it is now, as rows of sRGB pixels from the top.
    pub fn picture(&mut self, picture: &Picture) -> Result<Vec<[u8; 4]>> {
        Outputs { picture: picture.clone(), ..Outputs::default() }.check()?;
        let (backend, model) = (self.simulation.backend(), self.simulation.model());
        let photographer = match self.photographer.take() {
            Some((kept, photographer)) if kept == *picture => photographer,
            _ => Photographer::new(backend, None, model, picture)?.0,
        };
        let (_, photographer) = self.photographer.insert((picture.clone(), photographer));
        let flashes = self.storm.flashes(self.simulation.time());
        Ok(photographer.photograph(&mut self.simulation, flashes)?)
    }

    /// What `summary.json` would hold now.
    pub fn summary(&self) -> Result<serde_json::Value> {
        Ok(self.history.summary(&self.simulation, &warnings::found(&self.simulation)?)?)
    }

    /// Takes one slice of steps, to no later than `limit`. Returns whether more are due already.
    pub fn advance(&mut self, pace: &mut Pace, limit: f64) -> Result<bool> {
        self.do_what_is_due()?;
        let is_behind = self.step_slice(pace, limit)?;
        self.do_what_is_due().map(|()| is_behind)
    }

    fn step_slice(&mut self, pace: &mut Pace, limit: f64) -> Result<bool> {
        let files = self.results.as_ref().map_or(f64::INFINITY, Results::next_due);
        let next = [limit, files, self.samples.next(), self.storm.next(self.simulation.model())];
        let (start, mut ticks) = (Instant::now(), Vec::new());
        let is_behind = pace.slice(
            &mut self.simulation,
            next.into_iter().fold(f64::INFINITY, f64::min),
            |simulation, time| self.hands.advance(simulation, time).map(|new| ticks = new),
        )?;
        self.history.wall_time += start.elapsed().as_secs_f64();
        if let Some(results) = &mut self.results {
            results.tables.add_ticks(&ticks)?;
        }
        Ok(is_behind)
    }

    fn do_what_is_due(&mut self) -> Result<()> {
        if !self.samples.due(self.simulation.time()).is_empty() {
            self.sample()?;
        }
        for (index, bolt) in self.storm.update(&self.simulation)? {
            match (bolt, &mut self.results) {
                (Ok(bolt), Some(results)) => results.tables.add_bolt(index, &bolt)?,
                (Ok(_), None) => {}
                (Err(error), _) => self
                    .notes
                    .push(format!("note: lightning.{index} does not strike, because {error}")),
            }
        }
        if let Some(results) = &mut self.results {
            results.write_what_is_due(&mut self.simulation, &self.storm)?;
        }
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        let sample = self.simulation.sample()?;
        sample.check_contained()?;
        if let Some(results) = &mut self.results {
            results.tables.add_sample(&self.simulation.model().scene, &sample)?;
        }
        self.history.record(&sample);
        if sample.choked_emitters > self.choked_emitters {
            self.notes.push(format!(
                "note: the container is full at t = {:.3} s, so an emitter has stopped until there is room",
                sample.time
            ));
        }
        self.choked_emitters = self.choked_emitters.max(sample.choked_emitters);
        if let Some(logbook) = &mut self.logbook {
            logbook.add(sample);
        }
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<()> {
        self.simulation.sample()?.check_contained()?;
        let progress = Progress {
            history: self.history.clone(),
            replay: self.hands.replay(),
            storm: self.storm.clone(),
            choked_emitters: self.choked_emitters,
            ..Progress::default()
        };
        let results = self.results.as_mut().context("the run has no folder")?;
        Ok(results.checkpoint(&self.simulation, progress)?)
    }

    fn close(&mut self, is_over: bool) -> Result<()> {
        // A last row between two even times comes after the checkpoint, so that a longer run does not keep it.
        if is_over && self.history.masses.last().is_none_or(|row| row[0] < self.simulation.time()) {
            self.sample()?;
        }
        let Some(results) = &mut self.results else { return Ok(()) };
        if is_over {
            let warnings = warnings::found(&self.simulation)?;
            results.write_summary(&mut self.simulation, &self.history, &warnings, &self.storm)?;
            self.notes.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        }
        Ok(results.end_video()?)
    }

    /// Goes back to time zero, from the state that it had then. Only a run that writes nothing can.
    pub fn restart(&mut self, start: &State) -> Result<()> {
        check!(self.results.is_none(), "a run that writes files cannot start again");
        self.hands.clear();
        self.simulation.set_state(start)?;
        self.hands.take_hold(&mut self.simulation);
        self.storm.rewind();
        self.history = History::default();
        self.logbook = self.logbook.take().map(|_| Logbook::default());
        self.samples =
            Cadence::every(self.simulation.model().scene.simulation.sample_interval.0, None);
        self.choked_emitters = 0;
        Ok(())
    }
}
