//! `noyes run`: simulate without a window, and write the results.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::options::{DeviceChoice, RunArguments};
use super::{print, report, resources};
use crate::error::{BadInput, check};
use crate::interrupt;
use crate::run::{Destination, Holding, Prepared, Run, RunOptions, Setup};
use crate::scene::units::Time;
use crate::sim::Backend;
use crate::stderr::say;

const BAR_STEPS: f64 = 1000.0;

pub fn run(arguments: &RunArguments) -> Result<()> {
    let backend = resources::backend(arguments.scene.backend)?;
    if let Some(path) = &arguments.resume {
        return resume(path, arguments, &backend);
    }
    check!(
        arguments.hand.device != Some(DeviceChoice::Mouse),
        "--device mouse needs the viewer; leave out `run`, or replay a file with --hand"
    );
    let scene =
        Setup::new(&arguments.scene.overrides(arguments.particles), &backend)?.build(&backend)?;
    start(scene, arguments, &backend)
}

pub fn start(scene: Prepared, arguments: &RunArguments, backend: &Backend) -> Result<()> {
    let (name, model) = (&scene.name, &scene.model);
    let holding = resources::holding(&arguments.hand, arguments.out.force, model)?;
    say!(
        "{name}: {} liquid and {} solid particles, {} s at speedup {}",
        HumanCount(model.liquid_particles() as u64),
        HumanCount(model.solid_particles() as u64),
        model.scene.simulation.duration.0,
        model.scene.dissolution.speedup,
    );
    finish(Run::start(scene, backend, options(arguments, holding))?, arguments.json)
}

fn resume(path: &Path, arguments: &RunArguments, backend: &Backend) -> Result<()> {
    let mut duration = None;
    for (key, value) in &arguments.scene.choice.set {
        let refuse = |cause: String| BadInput(format!("--set {key}={value}: {cause}"));
        if !key.eq_ignore_ascii_case("simulation.duration") {
            bail!(refuse("a resumed run can change only simulation.duration".into()));
        }
        duration = Some(Time::DIMENSION.parse(value.trim_matches(['"', '\''])).map_err(refuse)?);
    }
    let run = Run::resume(path, duration, backend, options(arguments, Holding::default()))?;
    let (scene, time) = (&run.simulation().model().scene, run.simulation().time());
    say!(
        "resuming at {time:.3} of {} s, at speedup {}",
        scene.simulation.duration.0,
        scene.dissolution.speedup
    );
    finish(run, arguments.json)
}

fn options(arguments: &RunArguments, holding: Holding) -> RunOptions {
    RunOptions {
        destination: arguments.out.out.clone().map_or(Destination::NewFolder, Destination::Folder),
        force: arguments.out.force,
        outputs: arguments.outputs.outputs(),
        video: arguments.video.clone(),
        adapter: arguments.adapter.clone(),
        holding,
        ..RunOptions::default()
    }
}

fn finish(mut run: Run, prints_json: bool) -> Result<()> {
    interrupt::catch()?;
    let style = ProgressStyle::with_template("{wide_bar} {msg}, {eta} left")?;
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style);
    let tell = |run: &mut Run| {
        run.take_notes().into_iter().for_each(|note| bar.suspend(|| say!("{note}")))
    };
    let outcome = run.finish(|run| {
        tell(run);
        let (scene, time) = (&run.simulation().model().scene, run.simulation().time());
        let duration = scene.simulation.duration.0;
        bar.set_position((time / duration * BAR_STEPS) as u64);
        bar.set_message(format!(
            "{time:.2} of {duration} s (speedup {})",
            scene.dissolution.speedup
        ));
        if interrupt::is_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.finish_and_clear();
    tell(&mut run);
    if !outcome? {
        let command = run.resume_command().unwrap_or_default();
        bail!("stopped at t = {:.3} s; go on with `{command}`", run.simulation().time());
    }
    report::report(run.history(), run.simulation());
    run.folder().inspect(|folder| say!("results are in {}", folder.display()));
    if prints_json { print(serde_json::to_string_pretty(&run.summary()?)?) } else { Ok(()) }
}
