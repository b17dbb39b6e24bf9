//! `noyes validate`: runs the cases, and prints and plots how they compare.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::options::ValidateOptions;
use super::{print, resources};
use crate::figures::rounded;
use crate::scene::{BadInput, FlowSolver, unknown_name};
use crate::sim::Backend;
use crate::stderr::say;
use crate::validate::{CASES, Case, Check, Laboratory, Outcome, Resolution, Verdict};

/// Most cases are too small to fill a GPU, so up to this many run on it at once.
const MAX_STREAMS: usize = 8;

/// A case on one solver.
type Trial = (&'static Case, FlowSolver);

#[derive(Serialize)]
struct Row {
    case: &'static str,
    solver: FlowSolver,
    #[serde(flatten)]
    check: Check,
    verdict: Verdict,
    source: &'static str,
    resolution: Resolution,
}

pub fn validate(options: &ValidateOptions) -> Result<()> {
    let cases = chosen(options)?;
    let backend = resources::backend(options.backend)?;
    let suited =
        if matches!(backend, Backend::Cpu) { Resolution::Coarse } else { Resolution::Full };
    let resolution = options.resolution.unwrap_or(suited);
    let is_wanted = |solver: &FlowSolver| {
        options.solver.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(solver.name()))
    };
    let solvers: Vec<FlowSolver> = FlowSolver::ALL.into_iter().filter(is_wanted).collect();
    let runs = |case: &Case| -> Vec<FlowSolver> {
        solvers.iter().copied().filter(|&solver| case.runs_on(solver, options.quick)).collect()
    };
    let plot = |case: &Case, solver: FlowSolver| format!("{}-{}.svg", case.name, solver.name());
    let trials: Vec<Trial> = cases
        .iter()
        .flat_map(|&case| runs(case).into_iter().map(move |solver| (case, solver)))
        .collect();
    let plots: Vec<String> = trials.iter().map(|&(case, solver)| plot(case, solver)).collect();
    let files: Vec<&str> = plots.iter().map(String::as_str).chain(["validation.md"]).collect();
    let folder = resources::folder(&options.out, "validate", &files)?;

    let (mut rows, mut table) = (Vec::new(), String::new());
    let mut add_line = |line: String| {
        table += &format!("{line}\n");
        if options.json { Ok(()) } else { print(line) }
    };
    let names: String = solvers.iter().map(|solver| format!(" {} |", solver.name())).collect();
    add_line(format!("| case | quantity | expected | allowed |{names} source |"))?;
    add_line(format!("|{}", "---|".repeat(5 + solvers.len())))?;
    run_trials(&trials, &backend, resolution, |(case, solver), outcome| {
        folder.write(&plot(case, solver), outcome.plot.svg()?)?;
        rows.extend(outcome.checks.into_iter().map(|check| Row {
            case: case.name,
            solver,
            verdict: case.verdict(&check, solver, resolution),
            check,
            source: case.source,
            resolution,
        }));
        if runs(case).last() != Some(&solver) {
            return Ok(());
        }
        let first = rows.partition_point(|row| row.case != case.name);
        side_by_side(&rows[first..], &solvers).into_iter().try_for_each(&mut add_line)
    })?;
    folder.write("validation.md", table)?;
    if options.json {
        print(serde_json::to_string_pretty(&rows)?)?;
    }
    let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    say!(
        "{} checks pass, {} are known misses, and {} are outside a tolerance that their solver is \
         not held to; plots are in {}",
        count(Verdict::Pass),
        count(Verdict::KnownMiss),
        count(Verdict::Outside),
        folder.path.display()
    );
    ensure!(count(Verdict::Miss) == 0, "{} checks miss", count(Verdict::Miss));
    Ok(())
}

/// Hands each trial's outcome to `take`, in the trials' order.
fn run_trials(
    trials: &[Trial],
    backend: &Backend,
    resolution: Resolution,
    mut take: impl FnMut(Trial, Outcome) -> Result<()>,
) -> Result<()> {
    let backends: Vec<Backend> = match backend.ordinal() {
        Some(card) => {
            let streams = rayon::current_num_threads().min(MAX_STREAMS).min(trials.len());
            (0..streams).map(|_| Backend::cuda_device(card)).collect::<Result<_, _>>()?
        }
        None => vec![Backend::Cpu],
    };
    let (senders, outcomes): (Vec<_>, Vec<_>) = trials.iter().map(|_| mpsc::channel()).unzip();
    let queue = Mutex::new(trials.iter().zip(senders));
    let next = || queue.lock().expect("no holder panics").next();
    thread::scope(|scope| {
        for backend in backends {
            scope.spawn(move || {
                while let Some((&(case, solver), sender)) = next() {
                    let (start, backend) = (Instant::now(), backend.clone());
                    let outcome = (case.run)(&Laboratory { backend, resolution, solver });
                    let seconds = start.elapsed().as_secs_f64();
                    say!("{} on {} took {seconds:.1} s", case.name, solver.name());
                    if sender.send(outcome).is_err() {
                        break;
                    }
                }
            });
        }
        trials.iter().zip(outcomes).try_for_each(|(&trial, outcome)| take(trial, outcome.recv()??))
    })
}

/// A line for each quantity of one case. Where the solvers' worst points or tolerances differ, it
/// gives each solver's in turn.
fn side_by_side(rows: &[Row], solvers: &[FlowSolver]) -> Vec<String> {
    let line = |first: &Row| {
        let alike = || rows.iter().filter(|row| row.check.quantity == first.check.quantity);
        let each = |text: fn(&Row) -> String| {
            let mut texts: Vec<String> = alike().map(text).collect();
            texts.dedup();
            texts.join("; ")
        };
        let result = |&solver: &FlowSolver| {
            format!(
                " {} |",
                alike().find(|row| row.solver == solver).map_or(String::new(), Row::result)
            )
        };
        format!(
            "| {} | {} | {} | {} |{} {} |",
            first.case,
            first.check.quantity,
            each(|row| figures(row.check.expected, 3)),
            each(Row::allowed),
            solvers.iter().map(result).collect::<String>(),
            first.source
        )
    };
    let is_first = |&(index, row): &(usize, &Row)| {
        rows[..index].iter().all(|other| other.check.quantity != row.check.quantity)
    };
    rows.iter().enumerate().filter(is_first).map(|(_, row)| line(row)).collect()
}

fn chosen(options: &ValidateOptions) -> Result<Vec<&'static Case>, BadInput> {
    let names: Vec<&str> = CASES.iter().map(|case| case.name).collect();
    let is_named = |case: &str| options.cases.iter().any(|name| name.eq_ignore_ascii_case(case));
    if let Some(name) =
        options.cases.iter().find(|name| !names.iter().any(|case| name.eq_ignore_ascii_case(case)))
    {
        return Err(BadInput(unknown_name("case", name, &names)));
    }
    Ok(CASES
        .iter()
        .filter(|case| {
            if options.cases.is_empty() {
                !options.quick || !case.quick.is_empty()
            } else {
                is_named(case.name)
            }
        })
        .collect())
}

/// With this many digits after the first.
fn figures(value: f64, digits: usize) -> String {
    match rounded(value, digits + 1) {
        rounded if rounded == 0.0 || rounded.abs() >= 1e-4 => rounded.to_string(),
        _ => format!("{value:.1e}"),
    }
}

impl Row {
    fn allowed(&self) -> String {
        match self.check.scale {
            "" => figures(self.check.tolerance, 1),
            scale => format!("{}% of {scale}", figures(self.check.tolerance * 100.0, 1)),
        }
    }

    fn result(&self) -> String {
        let Check { measured, expected, error, scale, .. } = self.check;
        let error = match scale {
            "" if expected == 0.0 => String::new(),
            "" => format!(" ({})", figures(error, 1)),
            _ => format!(" ({:+.1}%)", error * 100.0),
        };
        let verdict = match self.verdict {
            Verdict::Pass => "pass",
            Verdict::KnownMiss => "**known miss**",
            Verdict::Miss => "**MISS**",
            Verdict::Outside => "outside",
        };
        if measured.is_nan() {
            return format!("no value: {verdict}");
        }
        format!("{}{error} {verdict}", figures(measured, 3))
    }
}
