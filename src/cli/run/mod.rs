//! `noyes run`: simulate without a window, and write the results.

mod cadence;
mod filming;
mod progress;
mod report;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::options::{DeviceChoice, RunOptions};
use super::resources;
use crate::haptics::{self, Hand, Holder};
use crate::interrupt;
use crate::model::Model;
use crate::output::{Folder, Recording, Tables, VtkSeries, checkpoint};
use crate::render::Setting;
use crate::scene::BadInput;
use crate::setup::Setup;
use crate::sim::{Backend, Fault, Pace, Simulation};
use crate::stderr::say;
use cadence::Cadence;
use filming::Filming;
use progress::Progress;

const BAR_STEPS: f64 = 1000.0;
/// A run notices Ctrl-C about this soon.
const SLICE: Duration = Duration::from_millis(500);

pub fn run(options: &RunOptions) -> Result<()> {
    let backend = resources::backend(options.scene.backend)?;
    if let Some(path) = &options.resume {
        return resume(
            &if path.is_dir() { path.join(checkpoint::NAME) } else { path.clone() },
            options,
            &backend,
        );
    }
    if options.hand.device == Some(DeviceChoice::Mouse) {
        bail!(BadInput(
            "--device mouse needs the viewer; leave out `run`, or replay a file with --hand".into()
        ));
    }
    let mut setup = Setup::new(&options.scene.choice(None), &backend)?;
    let model = setup.model(options.particles, &backend)?;
    start(&setup.name(), model, options, &backend)
}

pub fn start(name: &str, model: Arc<Model>, options: &RunOptions, backend: &Backend) -> Result<()> {
    Filming::check(options)?;
    let (holder, recording) = resources::hand(&options.hand, options.out.force, &model)?;
    let (duration, speedup) = (model.scene.simulation.duration.0, model.scene.dissolution.speedup);
    say!(
        "{name}: {} liquid and {} solid particles, {duration} s at speedup {speedup}",
        HumanCount(model.liquid_particles() as u64),
        HumanCount(model.solid_particles() as u64),
    );
    if let Some(late) = model.scene.lightning.iter().position(|bolt| bolt.at.0 > duration) {
        say!("note: lightning.{late} is due after the run ends");
    }
    let filming = Filming::start(
        &options.outputs,
        options.video.as_deref(),
        options.adapter.as_deref(),
        backend,
        &model,
        None,
    )?;
    let others = [
        "summary.json",
        "dissolution.svg",
        "final.png",
        "frames/000000.png",
        VtkSeries::INDEX,
        checkpoint::NAME,
    ];
    let folder = resources::folder(&options.out, name, &[&Tables::NAMES[..], &others].concat())?;
    let simulation = Simulation::new(model, backend)?;
    Run::new(simulation, folder, Progress::new(&options.outputs), filming, &holder, recording)?
        .finish(backend)
}

fn resume(path: &Path, options: &RunOptions, backend: &Backend) -> Result<()> {
    Filming::check(options)?;
    let (mut model, state, mut progress) = checkpoint::read::<Progress>(path)?;
    progress.amend(&mut model, options)?;
    let simulation = Simulation::restore(Arc::new(model), &state, backend)?;
    let (model, time) = (simulation.model(), simulation.time());
    let duration = model.scene.simulation.duration.0;
    say!("resuming at {time:.3} of {duration} s, at speedup {}", model.scene.dissolution.speedup);
    let filming = Filming::start(
        &progress.outputs,
        options.video.as_deref(),
        options.adapter.as_deref(),
        backend,
        model,
        Some(time),
    )?;
    let folder = Folder::open(std::path::absolute(path)?.parent().unwrap_or(path))?;
    Run::new(simulation, folder, progress, filming, &Holder::Nobody, None)?.finish(backend)
}

/// A run in progress, with all that it writes.
struct Run {
    simulation: Simulation,
    /// None or one.
    hands: Vec<Hand>,
    recording: Option<Recording>,
    folder: Arc<Folder>,
    progress: Progress,
    tables: Tables,
    samples: Cadence,
    checkpoints: Option<Cadence>,
    filming: Option<Filming>,
    vtk: Option<(Cadence, VtkSeries)>,
    bar: ProgressBar,
}

impl Run {
    fn new(
        mut simulation: Simulation,
        folder: Folder,
        mut progress: Progress,
        filming: Option<Filming>,
        holder: &Holder,
        recording: Option<Recording>,
    ) -> Result<Self> {
        interrupt::catch()?;
        let (model, folder) = (simulation.model().clone(), Arc::new(folder));
        let done = (!progress.history.masses.is_empty()).then_some(simulation.time());
        let tables = Tables::open(&folder, &model, progress.ledger.clone())?;
        if done.is_some() {
            if let count @ 1.. = folder.files().difference(&progress.files).count() {
                say!(
                    "note: the rows and the {count} files that came after this checkpoint are dropped"
                );
            }
            folder.keep_only(&progress.files)?;
        }
        let hand = match progress.replay.take() {
            Some(replay) => Some(Hand::Replay(replay)),
            None => holder.take_hold(&mut simulation, Setting::of(&model).camera(1.0).axes()[0])?,
        };
        let series = || VtkSeries::start(folder.clone(), model.clone(), progress.vtk_times.clone());
        let style = ProgressStyle::with_template("{wide_bar} {msg}, {eta} left")?;
        Ok(Self {
            samples: Cadence::every(model.scene.simulation.sample_interval.0, done),
            checkpoints: progress
                .outputs
                .checkpoint_every
                .map(|interval| Cadence::every(interval, done)),
            vtk: progress.outputs.vtk.map(|rate| (Cadence::every(1.0 / rate, done), series())),
            bar: ProgressBar::new(BAR_STEPS as u64).with_style(style),
            hands: hand.into_iter().collect(),
            simulation,
            recording,
            folder,
            progress,
            tables,
            filming,
        })
    }

    fn finish(mut self, backend: &Backend) -> Result<()> {
        let reached_end = self.step_to_end();
        self.bar.finish_and_clear();
        self.hands.clear();
        let path = self.folder.path.join(checkpoint::NAME);
        let advice = format!("go on with `noyes run --resume {path:?}`");
        let can_resume = |error: &anyhow::Error| !error.is::<Fault>() && path.exists();
        if !reached_end.map_err(|error| {
            if can_resume(&error) {
                anyhow!("{error:#}; when that is mended, {advice}")
            } else {
                error
            }
        })? {
            self.filming.map_or(Ok(()), Filming::end_video)?;
            bail!("stopped at t = {:.3} s; {advice}", self.simulation.time());
        }
        // A last row between two even times comes after the checkpoint, so that a longer run does not keep it.
        if self.progress.history.masses.last().is_none_or(|row| row[0] < self.simulation.time()) {
            self.sample()?;
        }
        self.vtk.as_mut().map_or(Ok(()), |(_, series)| series.flush())?;
        let Self {
            mut simulation, folder, progress: Progress { history, storm, .. }, filming, ..
        } = self;
        let scene = &simulation.model().scene;
        folder.write(
            "summary.json",
            serde_json::to_string_pretty(&history.summary(&simulation, backend)?)? + "\n",
        )?;
        folder.write(
            "dissolution.svg",
            history.curve(scene.liquid.solute.as_deref(), scene.dissolution.speedup)?,
        )?;
        report::report(&history, &simulation);
        filming.map_or(Ok(()), |filming| filming.finish(&mut simulation, &storm, &folder))?;
        say!("results are in {}", folder.path.display());
        Ok(())
    }

    /// Returns false if the user stopped it first.
    fn step_to_end(&mut self) -> Result<bool> {
        let duration = self.simulation.model().scene.simulation.duration.0;
        let is_live = matches!(self.hands[..], [Hand::Live { .. }]);
        let mut pace =
            if is_live { Pace::real_time(&self.simulation) } else { Pace::flat_out(SLICE) };
        loop {
            self.write_what_is_due()?;
            let time = self.simulation.time();
            let (is_over, is_stopped) = (time >= duration, interrupt::is_requested());
            let is_due = |cadence: &mut Cadence| !cadence.due(time).is_empty() || is_over;
            if self.checkpoints.as_mut().is_some_and(is_due) || is_stopped && !is_over {
                self.checkpoint()?;
            }
            if is_over || is_stopped {
                return Ok(is_over);
            }
            let frames = self.filming.iter().flat_map(|filming| &filming.cadence);
            let cadences = frames
                .chain(self.vtk.iter().map(|vtk| &vtk.0))
                .chain(&self.checkpoints)
                .chain([&self.samples]);
            let strike = self.progress.storm.next(self.simulation.model());
            let limit = cadences.map(Cadence::next).fold(duration.min(strike), f64::min);
            if !self.advance(&mut pace, limit)? {
                std::thread::sleep(Pace::LIVE_SLICE / 2);
            }
        }
    }

    /// Takes one slice of steps. Returns whether more are due already.
    fn advance(&mut self, pace: &mut Pace, limit: f64) -> Result<bool> {
        let (start, from, mut ticks) = (Instant::now(), self.simulation.time(), Vec::new());
        let is_behind = pace.slice(&mut self.simulation, limit, |simulation, time| {
            haptics::advance(simulation, &mut self.hands, time, |_, new| {
                new.map(|new| ticks.extend(new))
            })
        })?;
        self.progress.history.wall_time += start.elapsed().as_secs_f64();
        let (time, count) = (self.simulation.time(), ticks.len() as f64);
        if let [Hand::Live { .. }] = self.hands[..] {
            // A live hand keeps the wall's time, so its ticks are spread over the slice.
            (1..)
                .zip(&mut ticks)
                .for_each(|(n, tick)| tick.time = from + (time - from) * f64::from(n) / count);
        }
        if let Some(recording) = &mut self.recording {
            ticks.iter().try_for_each(|tick| recording.add(tick.time, tick.pose))?;
        }
        self.tables.add_ticks(&ticks).map(|()| is_behind)
    }

    fn write_what_is_due(&mut self) -> Result<()> {
        let time = self.simulation.time();
        if !self.samples.due(time).is_empty() {
            self.sample()?;
        }
        for (index, bolt) in self.progress.storm.update(&self.simulation)? {
            match bolt {
                Ok(bolt) => self.tables.add_bolt(index, &bolt)?,
                Err(error) => self
                    .bar
                    .suspend(|| say!("note: lightning.{index} does not strike, because {error}")),
            }
        }
        if let Some((cadence, series)) = &mut self.vtk {
            cadence
                .due(time)
                .take(1)
                .try_for_each(|number| series.add(number, &mut self.simulation))?;
        }
        self.filming.as_mut().map_or(Ok(()), |filming| {
            filming.film(&mut self.simulation, &self.progress.storm, &self.folder)
        })
    }

    fn sample(&mut self) -> Result<()> {
        let sample = self.simulation.sample()?;
        sample.check_contained()?;
        let (scene, time) = (&self.simulation.model().scene, sample.time);
        self.tables.add_sample(scene, &sample)?;
        self.progress.history.record(&sample);
        if sample.choked_emitters
            > std::mem::replace(&mut self.progress.choked_emitters, sample.choked_emitters)
        {
            self.bar.suspend(|| {
                say!("note: the container is full at t = {time:.3} s, so an emitter has stopped")
            });
        }
        let duration = scene.simulation.duration.0;
        self.bar.set_position((time / duration * BAR_STEPS) as u64);
        self.bar.set_message(format!(
            "{time:.2} of {duration} s (speedup {})",
            scene.dissolution.speedup
        ));
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<()> {
        self.simulation.sample()?.check_contained()?;
        if let Some((_, series)) = &mut self.vtk {
            series.flush()?;
            self.progress.vtk_times = series.times.clone();
        }
        self.folder.reserve(checkpoint::NAME)?;
        self.progress.files = self.folder.files().clone();
        self.progress.ledger = self.tables.ledger()?;
        self.progress.replay =
            if let [Hand::Replay(replay)] = &self.hands[..] { Some(replay.clone()) } else { None };
        self.folder
            .write_durably(checkpoint::NAME, &checkpoint::encode(&self.simulation, &self.progress)?)
    }
}
