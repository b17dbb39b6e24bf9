//! Comparisons with experiments and exact answers. No case sets a numerical constant of its own.

mod bodies;
mod flows;
mod solute;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::io::{Line, Plot};
use crate::model::Plan;
use crate::scene::Source;
use crate::sim::{Backend, Sample, Simulation};

pub struct Case {
    pub name: &'static str,
    /// Where the expected values come from.
    pub source: &'static str,
    /// Whether its coarse size takes only seconds on two cores.
    pub quick: bool,
    pub run: fn(&Laboratory) -> Result<Outcome>,
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case { name: "still-water", quick: true,  run: flows::still_water,     source: "ρgh" },
    Case { name: "floating",    quick: false, run: bodies::floating,       source: "Archimedes" },
    Case { name: "buoyancy",    quick: true,  run: bodies::buoyancy,       source: "Archimedes" },
    Case { name: "sloshing",    quick: true,  run: flows::sloshing,        source: "linear wave theory" },
    Case { name: "spin-up",     quick: true,  run: flows::spin_up,         source: "the Bessel series (Batchelor 1967)" },
    Case { name: "diffusion",   quick: true,  run: solute::diffusion,      source: "the error function" },
    Case { name: "sphere",      quick: true,  run: solute::sphere,         source: "Hixson & Crowell 1931" },
    Case { name: "cube",        quick: true,  run: solute::cube,           source: "k·A·C_sat" },
    Case { name: "saturation",  quick: true,  run: solute::saturation,     source: "Noyes & Whitney 1897" },
    Case { name: "column",      quick: true,  run: flows::column,          source: "Koshizuka & Oka 1996; Martin & Moyce 1952" },
    Case { name: "kleefsman",   quick: false, run: flows::kleefsman,       source: "Kleefsman et al. 2005" },
    Case { name: "heave",       quick: false, run: bodies::heave,          source: "Kramer et al. 2021" },
    Case { name: "momentum",    quick: true,  run: bodies::momentum,       source: "conservation" },
    Case { name: "stream",      quick: false, run: solute::stream,         source: "the fits of Garner & Grafton and Garner & Suckling" },
    Case { name: "speedup",     quick: false, run: solute::speedup,        source: "each other" },
    Case { name: "ideal-gas",   quick: true,  run: flows::ideal_gas,       source: "Kim & Park 2017, Fig. 10" },
];

/// Checks that are known to miss, with their errors: case, quantity, resolution. Each is shown as a
/// miss, and fails the command only if its error grows by more than `WORSE`.
#[rustfmt::skip]
const KNOWN_MISSES: &[(&str, &str, Resolution, f64)] = &[
    ("kleefsman", "arrival of 20 mm at x = 0.496 m, s", Resolution::Full,   0.056),
    ("kleefsman", "peak of P1 over 10 ms, Pa",          Resolution::Full,   0.713),
    ("heave",     "first period, s",                    Resolution::Full,   0.045),
    ("heave",     "first trough over the drop",         Resolution::Full,   0.118),
    ("heave",     "first crest over the drop",          Resolution::Full,   0.192),
    ("kleefsman", "arrival of 20 mm at x = 0.496 m, s", Resolution::Coarse, 0.164),
    ("kleefsman", "peak of P1 over 10 ms, Pa",          Resolution::Coarse, 0.854),
    ("heave",     "first period, s",                    Resolution::Coarse, 0.045),
    ("heave",     "first trough over the drop",         Resolution::Coarse, 0.383),
    ("heave",     "first crest over the drop",          Resolution::Coarse, 0.294),
];

/// Flows are chaotic, so another card or compiler gives a slightly different error.
const WORSE: f64 = 1.15;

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

    /// The one with the greatest error. One that is not a number is the greatest.
    fn worst(checks: impl IntoIterator<Item = Self>) -> Self {
        checks
            .into_iter()
            .max_by(|a, b| a.error.abs().total_cmp(&b.error.abs()))
            .expect("there is a check")
    }

    pub fn verdict(&self, case: &Case, resolution: Resolution) -> Verdict {
        let is_known = |&(name, quantity, at, error): &(&str, &str, Resolution, f64)| {
            (name, quantity, at) == (case.name, &self.quantity, resolution)
                && self.error.abs() <= WORSE * error.abs()
        };
        match self.error.abs() <= self.tolerance {
            true => Verdict::Pass,
            false if KNOWN_MISSES.iter().any(is_known) => Verdict::KnownMiss,
            false => Verdict::Miss,
        }
    }
}

pub struct Laboratory {
    pub backend: Backend,
    pub resolution: Resolution,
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
        for (key, value) in changes {
            source.set(key, value, scene);
        }
        let model = Plan::new(source.scene()?, Path::new(""))?.build()?;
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
