//! Comparisons with experiments and exact answers. No case sets a numerical constant of its own.

mod bodies;
mod cases;
mod drag;
mod flows;
mod formulations;
mod invariance;
mod layers;
mod outflows;
mod powders;
mod solute;
mod transfer;
mod vessels;

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

pub use cases::{CASES, Case};

use crate::io::{Line, Plot};
use crate::model::Plan;
use crate::scene::{FlowSolver, Source};
use crate::sim::{Backend, Sample, Simulation};

/// The acceleration of gravity, in m/s².
const GRAVITY: f64 = 9.81;
/// Water's density at 20 °C, in kg/m³.
const WATER_DENSITY: f64 = 998.2;
/// Water's dynamic viscosity at 20 °C, in Pa·s.
const WATER_VISCOSITY: f64 = 1.002e-3;
/// Water's kinematic viscosity at 20 °C, in m²/s.
const WATER_KINEMATIC_VISCOSITY: f64 = WATER_VISCOSITY / WATER_DENSITY;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Resolution {
    Coarse,
    Full,
}

pub struct Outcome {
    pub checks: Vec<Check>,
    pub plot: Plot,
}

#[derive(Serialize)]
pub struct Check {
    pub quantity: String,
    pub measured: f64,
    pub expected: f64,
    /// Their difference over some scale, and the most that passes.
    pub error: f64,
    pub tolerance: f64,
    /// What they are a share of. If empty, they are in the quantity's own unit.
    pub scale: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    KnownMiss,
    Miss,
    /// It is outside the tolerance, on a solver that the case is not required of.
    Outside,
}

impl Check {
    fn scaled(
        quantity: &str,
        measured: f64,
        expected: f64,
        scale: (&'static str, f64),
        tolerance: f64,
    ) -> Self {
        Self {
            quantity: quantity.into(),
            measured,
            expected,
            error: (measured - expected) / scale.1,
            tolerance,
            scale: scale.0,
        }
    }

    fn relative(quantity: &str, measured: f64, expected: f64, tolerance: f64) -> Self {
        Self::scaled(quantity, measured, expected, ("the expected value", expected), tolerance)
    }

    fn absolute(quantity: &str, measured: f64, expected: f64, tolerance: f64) -> Self {
        Self::scaled(quantity, measured, expected, ("", 1.0), tolerance)
    }

    /// The error is zero in the middle of the range that passes, and one at its ends.
    fn between(quantity: &str, measured: f64, min: f64, max: f64) -> Self {
        let scale = ("half the allowed range", (max - min) / 2.0);
        Self::scaled(quantity, measured, f64::midpoint(min, max), scale, 1.0)
    }

    /// The one with the greatest error. One that is not a number is the greatest.
    fn worst(checks: impl IntoIterator<Item = Self>) -> Self {
        checks
            .into_iter()
            .max_by(|a, b| a.error.abs().total_cmp(&b.error.abs()))
            .expect("there is a check")
    }
}

pub struct Laboratory {
    pub backend: Backend,
    pub resolution: Resolution,
    pub solver: FlowSolver,
}

impl Laboratory {
    fn pick<T>(&self, coarse: T, full: T) -> T {
        if self.resolution == Resolution::Coarse { coarse } else { full }
    }

    /// Starts a built-in scene with some keys changed. Its own spacing is the full resolution.
    fn start(
        &self,
        scene: &str,
        coarse_spacing: f64,
        changes: &[(&str, String)],
    ) -> Result<Simulation> {
        let mut source = Source::built_in(scene).expect("the case's scene is built in");
        if self.resolution == Resolution::Coarse {
            source.set("simulation.spacing", &coarse_spacing.to_string(), scene);
        }
        source.set("simulation.solver", self.solver.name(), scene);
        for (key, value) in changes {
            source.set(key, value, scene);
        }
        let model = Plan::from_source(&source)?.build()?;
        Ok(Simulation::new(Arc::new(model), &self.backend)?)
    }
}

/// Samples a run to its end, and lets the caller look at it after each interval.
fn observe(
    simulation: &mut Simulation,
    mut visit: impl FnMut(&mut Simulation, &Sample) -> Result<bool>,
) -> Result<Vec<Sample>> {
    let settings = simulation.model().scene.simulation.clone();
    let mut samples = Vec::new();
    for n in 0..=(settings.duration.0 / settings.sample_interval.0).round() as u32 {
        simulation.advance_to(f64::from(n) * settings.sample_interval.0)?;
        let sample = simulation.sample()?;
        let go_on = visit(simulation, &sample)?;
        samples.push(sample);
        if !go_on {
            break;
        }
    }
    Ok(samples)
}

fn record(simulation: &mut Simulation) -> Result<Vec<Sample>> {
    observe(simulation, |_, _| Ok(true))
}

type Curve = Vec<(f64, f64)>;

fn curve(samples: &[Sample], value: impl Fn(&Sample) -> f64) -> Curve {
    samples.iter().map(|sample| (sample.time, value(sample))).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The places where a curve passes a level, either way.
fn crossings(curve: &[(f64, f64)], level: f64) -> impl Iterator<Item = f64> {
    let passes = move |[a, b]: &&[(f64, f64); 2]| (a.1 < level) != (b.1 < level);
    curve
        .array_windows()
        .filter(passes)
        .map(move |[a, b]| a.0 + (b.0 - a.0) * (level - a.1) / (b.1 - a.1))
}

/// Not a number if it never does.
fn first_crossing(curve: &[(f64, f64)], level: f64) -> f64 {
    crossings(curve, level).next().unwrap_or(f64::NAN)
}

fn plot(title: &str, x_label: &str, y_label: &str, lines: Vec<Line>) -> Plot {
    Plot {
        title: title.into(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        lines,
        logarithmic: false,
    }
}
