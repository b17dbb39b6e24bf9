//! `noyes bench`: the speed of a scene at several sizes.

mod drawing;
mod haptic_loop;
mod machine;

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use indicatif::HumanCount;
use serde::Serialize;
use serde_json::{Map, Value};

use super::options::BenchOptions;
use super::print;
use super::resources;
use crate::render::OffscreenRenderer;
use crate::render::interop::Graphics;
use crate::run::Setup;
use crate::sim::{Backend, Cost, Simulation};
use crate::stderr::say;
use crate::study::benches::{self, Series};
use crate::study::write_rows;
use drawing::Drawing;
use haptic_loop::HapticLoop;
use machine::{BUSY_SPREAD, Provenance, Watch};

/// The warm-up ends at whichever of these comes first.
const WARM_UP_TIME: f64 = 0.25;
const WARM_UP_STEPS: u64 = 2000;
const REPEATS: usize = 5;
/// A repeat takes about this many seconds, but its steps stay within this range.
const REPEAT_SECONDS: f64 = 0.2;
const REPEAT_STEPS: (u64, u64) = (48, 400);
/// In a scene that is too short for that.
const MIN_REPEAT_STEPS: u64 = 12;

#[derive(Serialize)]
struct Row {
    solver: &'static str,
    device: String,
    liquid_particles: usize,
    solid_particles: usize,
    /// The solver's own figures.
    #[serde(flatten)]
    statistics: Map<String, Value>,
    time_step_s: f64,
    /// The median of the repeats.
    ms_per_step: f64,
    ms_per_step_min: f64,
    ms_per_step_max: f64,
    particle_steps_per_s: f64,
    real_time_factor: f64,
    bytes_per_particle: f64,
    /// The milliseconds of a step that go to each group of stages.
    stages: Map<String, Value>,
    #[serde(flatten)]
    drawing: Option<Drawing>,
    #[serde(flatten)]
    haptics: Option<HapticLoop>,
    /// Whether other work seems to have slowed it.
    busy: bool,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn bench(options: &BenchOptions) -> Result<()> {
    let backends: Vec<Backend> =
        options.backend.iter().copied().map(resources::backend).collect::<Result<_>>()?;
    let solvers: Vec<Option<&str>> = or_the_scenes(options.solver.iter().map(String::as_str));
    let mut setups = Vec::new();
    for backend in &backends {
        let graphics = (options.render || options.haptics)
            .then(|| Graphics::headless(backend, options.adapter.as_deref()))
            .transpose()?;
        graphics.iter().for_each(|graphics| say!("picture: {}", graphics.describe()));
        for &solver in &solvers {
            let setup = Setup::new(&options.scene.overrides(solver, None), backend)?;
            setups.push((backend, setup, graphics.clone()));
        }
    }
    let name = setups[0].1.name();
    let folder =
        resources::folder(&options.out, &format!("bench-{name}"), &["bench.csv", "bench.svg"])?;
    let sizes = or_the_scenes(options.particles.iter().flat_map(|sizes| sizes.0.iter().copied()));

    let (mut rows, mut failure) = (Vec::new(), None);
    for (backend, mut setup, graphics) in setups {
        let provenance = Provenance::of(&name, backend)?;
        for size in &sizes {
            size.inspect(|&particles| setup.aim_for(particles));
            let simulation =
                setup.build(backend).and_then(|scene| Simulation::new(scene.model, backend));
            let mut simulation = match simulation {
                Ok(simulation) => simulation,
                Err(error) => {
                    say!("skipped: {error:#}");
                    failure = Some(error);
                    continue;
                }
            };
            let mut row = measure(&mut simulation, provenance.clone())?;
            if let Some(graphics) = &graphics {
                let mut offscreen =
                    OffscreenRenderer::new(graphics, simulation.model(), options.size)?;
                offscreen.samples = 1;
                row.drawing = Some(Drawing::measure(&mut simulation, &mut offscreen, graphics)?);
                row.haptics = options
                    .haptics
                    .then(|| HapticLoop::measure(&mut simulation, &mut offscreen, graphics))
                    .transpose()?;
            }
            say!("{}: {:.3} ms/step", row.title(), row.ms_per_step);
            rows.push(row);
            // A long bench that is stopped keeps what it has measured.
            folder.write("bench.csv", write_rows(&cells(&rows)?)?)?;
        }
    }
    if let (Some(error), true) = (failure, rows.is_empty()) {
        bail!(anyhow!(error).context("no size could run"));
    }
    let series = Series::split("", cells(&rows)?);
    folder.write("bench.svg", benches::svg(&format!("Speed of {name}"), &series)?)?;
    if options.json {
        series.iter().for_each(|series| say!("{}", series.verdict()));
        print(serde_json::to_string_pretty(&rows)?)?;
    } else {
        print(benches::table(&series))?;
        rows.iter().flat_map(Row::extras).try_for_each(print)?;
    }
    say!("results are in {}", folder.path.display());
    Ok(())
}

/// Each choice, or if there are none, one that leaves it to the scene.
fn or_the_scenes<T>(choices: impl Iterator<Item = T>) -> Vec<Option<T>> {
    let choices: Vec<Option<T>> = choices.map(Some).collect();
    if choices.is_empty() { vec![None] } else { choices }
}

fn measure(simulation: &mut Simulation, provenance: Provenance) -> Result<Row> {
    let start = Instant::now();
    simulation.advance(WARM_UP_TIME, WARM_UP_STEPS)?;
    let steps = (REPEAT_SECONDS * simulation.steps() as f64 / start.elapsed().as_secs_f64()) as u64;
    // Long steps must not take it far past the scene's end, where less may be going on.
    let left = simulation.model().scene.simulation.duration.0 - simulation.time();
    let fitting = (left / f64::from(simulation.time_step()) / (REPEATS + 1) as f64) as u64;
    let steps = steps.clamp(REPEAT_STEPS.0, REPEAT_STEPS.1).min(fitting.max(MIN_REPEAT_STEPS));

    let warm_time = simulation.time();
    let watch = Watch::start()?;
    let mut repeats = [0.0; REPEATS];
    for repeat in &mut repeats {
        let start = Instant::now();
        simulation.step(steps)?;
        *repeat = start.elapsed().as_secs_f64() * 1e3 / steps as f64;
    }
    repeats.sort_by(f64::total_cmp);
    let busy =
        watch.was_busy(simulation.backend()) || repeats[REPEATS - 2] > BUSY_SPREAD * repeats[0];
    let ms_per_step = repeats[REPEATS / 2];
    let time_step_s = (simulation.time() - warm_time) / (steps as f64 * REPEATS as f64);

    // Stages timed one at a time each pay for a launch, so they are scaled to the measured step.
    let spent = simulation.profile(steps)?;
    let total: f64 = spent.iter().map(|(_, time)| time.as_secs_f64()).sum();
    let stages = spent
        .iter()
        .map(|&(group, time)| (group.into(), (ms_per_step * time.as_secs_f64() / total).into()));

    let model = simulation.model().clone();
    let particles = simulation.particle_count().max(1) as f64;
    Ok(Row {
        solver: model.scene.simulation.solver().name(),
        device: simulation.backend().device_name(),
        liquid_particles: model.liquid_particles(),
        solid_particles: model.solid_particles(),
        statistics: simulation
            .solver_statistics()?
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
        time_step_s,
        ms_per_step,
        ms_per_step_min: repeats[0],
        ms_per_step_max: repeats[REPEATS - 1],
        particle_steps_per_s: particles / ms_per_step * 1e3,
        real_time_factor: time_step_s / ms_per_step * 1e3,
        bytes_per_particle: Cost::of(&model)?.device_bytes as f64
            / f64::from(model.particle_capacity),
        stages: stages.collect(),
        drawing: None,
        haptics: None,
        busy,
        provenance,
    })
}

impl Row {
    fn title(&self) -> String {
        format!(
            "{} at {} particles on {}",
            self.solver,
            HumanCount(self.liquid_particles as u64),
            self.device
        )
    }

    /// A line on its drawing, and one on its haptic loop.
    fn extras(&self) -> impl Iterator<Item = String> {
        let lines = [
            self.drawing.as_ref().map(Drawing::describe),
            self.haptics.as_ref().map(HapticLoop::describe),
        ];
        lines.into_iter().flatten().map(|line| format!("{}: {line}", self.title()))
    }
}

/// The rows' JSON, with a cell for each entry of a nested table.
fn cells(rows: &[Row]) -> Result<Vec<benches::Row>> {
    let cells_of = |row: &Row| -> Result<benches::Row> {
        let fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(row)?)?;
        let cells = fields.into_iter().flat_map(|(name, value)| match value {
            Value::Object(inner) => {
                inner.into_iter().map(|(part, value)| (format!("{part}_ms"), value)).collect()
            }
            plain => vec![(name, plain)],
        });
        Ok(cells.collect())
    };
    rows.iter().map(cells_of).collect()
}
