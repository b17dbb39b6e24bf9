//! `noyes bench`: the speed of a scene at several sizes.

mod drawing;
mod haptic_loop;

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use serde_json::{Map, Value};

use super::options::BenchOptions;
use super::print;
use super::resources;
use crate::io::{Line, Plot, Stroke, text_cell};
use crate::render::OffscreenRenderer;
use crate::render::interop::Graphics;
use crate::run::Setup;
use crate::sim::{Cost, Simulation};
use crate::stderr::say;
use drawing::Drawing;
use haptic_loop::HapticLoop;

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
}

pub fn bench(options: &BenchOptions) -> Result<()> {
    let backend = resources::backend(options.scene.backend)?;
    let mut setup = Setup::new(&options.scene.overrides(None), &backend)?;
    let graphics = (options.render || options.haptics)
        .then(|| Graphics::headless(&backend, options.adapter.as_deref()))
        .transpose()?;
    let folder = resources::folder(
        &options.out,
        &format!("bench-{}", setup.name()),
        &["bench.csv", "bench.svg"],
    )?;
    let mut sizes: Vec<Option<f64>> = options.particles.iter().copied().map(Some).collect();
    if sizes.is_empty() {
        sizes.push(None);
    }

    if let Some(graphics) = &graphics {
        say!("picture: {}", graphics.describe());
    }
    let (mut rows, mut failure) = (Vec::new(), None);
    for size in sizes {
        size.inspect(|&particles| setup.aim_for(particles));
        let simulation =
            setup.build(&backend).and_then(|scene| Simulation::new(scene.model, &backend));
        match simulation {
            Ok(mut simulation) => {
                let mut row = measure(&mut simulation)?;
                if let Some(graphics) = &graphics {
                    let mut offscreen =
                        OffscreenRenderer::new(graphics, simulation.model(), options.size)?;
                    offscreen.samples = 1;
                    row.drawing =
                        Some(Drawing::measure(&mut simulation, &mut offscreen, graphics)?);
                    row.haptics = options
                        .haptics
                        .then(|| HapticLoop::measure(&mut simulation, &mut offscreen, graphics))
                        .transpose()?;
                }
                if options.json {
                    say!("{}", row.describe())
                } else {
                    print(row.describe())?
                }
                rows.push(row);
            }
            Err(error) => {
                say!("skipped: {error:#}");
                failure = Some(error);
            }
        }
    }
    if let (Some(error), true) = (failure, rows.is_empty()) {
        bail!(anyhow!(error).context("no size could run"));
    }
    folder.write("bench.csv", table(&rows)?)?;
    folder.write("bench.svg", plot(&rows, &setup.name()).svg()?)?;
    say!("results are in {}", folder.path.display());
    if options.json {
        print(serde_json::to_string_pretty(&rows)?)?;
    }
    Ok(())
}

fn measure(simulation: &mut Simulation) -> Result<Row> {
    let start = Instant::now();
    simulation.advance(WARM_UP_TIME, WARM_UP_STEPS)?;
    let steps = (REPEAT_SECONDS * simulation.steps() as f64 / start.elapsed().as_secs_f64()) as u64;
    // Long steps must not take it far past the scene's end, where less may be going on.
    let left = simulation.model().scene.simulation.duration.0 - simulation.time();
    let fitting = (left / f64::from(simulation.time_step()) / (REPEATS + 1) as f64) as u64;
    let steps = steps.clamp(REPEAT_STEPS.0, REPEAT_STEPS.1).min(fitting.max(MIN_REPEAT_STEPS));

    let warm_time = simulation.time();
    let mut repeats = [0.0; REPEATS];
    for repeat in &mut repeats {
        let start = Instant::now();
        simulation.step(steps)?;
        *repeat = start.elapsed().as_secs_f64() * 1e3 / steps as f64;
    }
    repeats.sort_by(f64::total_cmp);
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
    })
}

impl Row {
    fn particles(&self) -> usize {
        self.liquid_particles + self.solid_particles
    }

    fn describe(&self) -> String {
        let share = |time: &Value| 100.0 * time.as_f64().unwrap_or(0.0) / self.ms_per_step;
        let stages: Vec<String> = self
            .stages
            .iter()
            .map(|(group, time)| format!("{group} {:.0}%", share(time)))
            .collect();
        let more = [
            self.drawing.as_ref().map(Drawing::describe),
            self.haptics.as_ref().map(HapticLoop::describe),
        ];
        let more: String =
            more.iter().flatten().map(|line| format!("\n{:>10} {line}", "")).collect();
        format!(
            "{:>10} particles  {:.4} ms/step ({:.4} to {:.4})  {:.3} × real time  {:.0} B/particle  {}{}",
            self.particles(),
            self.ms_per_step,
            self.ms_per_step_min,
            self.ms_per_step_max,
            self.real_time_factor,
            self.bytes_per_particle,
            stages.join(", "),
            more
        )
    }
}

/// The rows' JSON, with a column for each entry of a nested table. A cell goes under its own
/// heading, and is empty in a row that lacks it.
fn table(rows: &[Row]) -> Result<Vec<u8>> {
    let cells_of = |row: &Row| -> Result<Map<String, Value>> {
        let fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(row)?)?;
        let cells = fields.into_iter().flat_map(|(name, value)| match value {
            Value::Object(inner) => {
                inner.into_iter().map(|(part, value)| (format!("{part}_ms"), value)).collect()
            }
            plain => vec![(name, plain)],
        });
        Ok(cells.collect())
    };
    let rows = rows.iter().map(cells_of).collect::<Result<Vec<_>>>()?;
    let headings: Map<String, Value> =
        rows.iter().flatten().map(|(name, _)| (name.clone(), Value::Null)).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings.keys())?;
    for row in &rows {
        writer.write_record(headings.keys().map(|name| match row.get(name) {
            Some(Value::String(text)) => text_cell(text),
            Some(Value::Number(number)) => number.to_string(),
            _ => String::new(),
        }))?;
    }
    Ok(writer.into_inner()?)
}

fn plot(rows: &[Row], scene: &str) -> Plot {
    let line = |label, stroke, value: fn(&Row) -> f64| {
        Line::new(label, stroke, rows.iter().map(|row| (row.particles() as f64, value(row))))
    };
    Plot {
        title: format!("{scene} on {}", rows[0].device),
        x_label: "particles".into(),
        y_label: "ms/step".into(),
        lines: vec![
            line("measured", Stroke::Dots, |row| row.ms_per_step),
            line("what real time allows", Stroke::Dashed, |row| row.time_step_s * 1e3),
        ],
        logarithmic: true,
    }
}
