//! `noyes sweep`: run a scene at every combination of some values.

use std::ops::ControlFlow;
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::SweepOptions;
use super::{print, resources};
use crate::error::{Error, check};
use crate::interrupt;
use crate::run::RunOptions;
use crate::sim::Backend;
use crate::stderr::say;
use crate::study::aligned;
use crate::study::sweep::{Status, Sweep};

/// The steps of the progress bar for each run.
const BAR_STEPS: u64 = 1000;

pub fn sweep(options: &SweepOptions) -> Result<()> {
    let first = resources::backend(options.scene.backend)?;
    let base = options.scene.overrides(options.particles);
    let sweep = Sweep::new(
        base,
        &options.vary,
        options.converge,
        &first,
        options.out.clone().unwrap_or_default(),
    )?;
    let count = sweep.members.len();
    if options.list {
        let rows = sweep
            .members
            .iter()
            .enumerate()
            .map(|(n, it)| vec![n.to_string(), it.name.clone(), it.label()]);
        return print(aligned(&rows.collect::<Vec<_>>(), 3));
    }
    if let Some(only) = options.only {
        check!(
            only < count,
            "--only {only}: the sweep has {count} runs, which count from 0 to {}",
            count - 1
        );
    }
    sweep.claim(options.force)?;
    let chosen: Vec<usize> = options.only.map_or((0..count).collect(), |only| vec![only]);
    let waiting: Vec<usize> =
        chosen.iter().copied().filter(|&index| !sweep.is_finished(index)).collect();
    say!(
        "the sweep has {count} runs; {} to do here, and {} already finished",
        waiting.len(),
        chosen.len() - waiting.len()
    );

    interrupt::catch()?;
    let backends = workers(first, options.jobs.into(), waiting.len())?;
    let run_options = RunOptions { outputs: options.outputs.outputs(), ..RunOptions::default() };
    let refusals = work_through(&sweep, &waiting, &backends, &run_options)?;

    let report = sweep.report()?;
    print(if options.json {
        serde_json::to_string_pretty(&report.rows())?
    } else {
        report.describe()
    })?;
    report.warnings().for_each(|warning| say!("warning: {warning}"));
    say!("results are in {}", sweep.folder.display());
    ensure!(!interrupt::is_requested(), "the sweep was stopped; the same command goes on with it");
    let statuses: Vec<&Status> = report.statuses().collect();
    match chosen.iter().filter(|&&index| *statuses[index] != Status::Finished).count() {
        0 => Ok(()),
        _ if refusals == chosen.len() => bail!(Error::BadInput("every run was refused".into())),
        failed => {
            bail!("{failed} of {} runs failed; the same command tries them again", chosen.len())
        }
    }
}

/// `jobs` for each GPU, or for the CPU, but no more than there are runs.
fn workers(first: Backend, jobs: usize, runs: usize) -> Result<Vec<Backend>> {
    let devices = if first.ordinal().is_some() { Backend::cuda_devices().max(1) } else { 0 };
    let mut backends = vec![first];
    for n in 1..(jobs * devices.max(1)).min(runs) {
        let backend =
            if devices > 0 { Backend::cuda_device(n % devices) } else { Ok(Backend::Cpu) };
        match backend {
            Ok(backend) => backends.push(backend),
            Err(error) => say!("note: GPU {} is left out, because {error}", n % devices),
        }
    }
    if backends.len() > 1 {
        say!("{} runs at a time, on {} devices", backends.len(), devices.clamp(1, backends.len()));
    }
    Ok(backends)
}

/// Each back end takes the next run that waits. Returns how many were refused as bad input.
fn work_through(
    sweep: &Sweep,
    waiting: &[usize],
    backends: &[Backend],
    options: &RunOptions,
) -> Result<usize> {
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, about {eta} left")?;
    let bar = ProgressBar::new(BAR_STEPS * waiting.len() as u64).with_style(style);
    let queue = Mutex::new(waiting.iter().copied());
    let next = || queue.lock().ok()?.next().filter(|_| !interrupt::is_requested());
    let work = |backend: &Backend| {
        let mut refusals = 0;
        while let Some(index) = next() {
            let (member, mut shown) = (&sweep.members[index], 0);
            let tell =
                |news: &str| bar.suspend(|| say!("{} ({}): {news}", member.name, member.label()));
            tell("started");
            let outcome = sweep.run(index, backend, options, |run| {
                run.take_notes()
                    .iter()
                    .filter(|note| note.starts_with("note"))
                    .for_each(|note| tell(note));
                let share =
                    run.simulation().time() / run.simulation().model().scene.simulation.duration.0;
                let reached = ((share * BAR_STEPS as f64) as u64).clamp(shown, BAR_STEPS);
                bar.inc(reached - std::mem::replace(&mut shown, reached));
                if interrupt::is_requested() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            bar.inc(BAR_STEPS - shown);
            refusals += usize::from(matches!(outcome, Err(Error::BadInput(_))));
            match outcome {
                Ok(is_over) => tell(if is_over { "finished" } else { "stopped" }),
                Err(error) => tell(&format!("failed: {error}")),
            }
            // A short sweep's table is kept up to date. A long one's would take longer than its runs.
            if sweep.members.len() <= 100 {
                sweep.report()?;
            }
        }
        anyhow::Ok(refusals)
    };
    let refusals = std::thread::scope(|scope| {
        let threads: Vec<_> =
            backends.iter().map(|backend| scope.spawn(|| work(backend))).collect();
        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .sum()
    });
    bar.finish_and_clear();
    refusals
}
