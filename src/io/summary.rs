//! What is gathered over a whole run: `summary.json` and `dissolution.svg`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::plot::{Line, Plot, Stroke};
use crate::model::Model;
use crate::scene::FlowSolver;
use crate::sim::{Cost, Sample, Simulation};

pub const SUMMARY: &str = "summary.json";

/// The simulated time at which the run in a folder finished, if it has.
pub fn finished_time(folder: &Path) -> Option<f64> {
    let summary: Value = serde_json::from_slice(&std::fs::read(folder.join(SUMMARY)).ok()?).ok()?;
    summary["simulated_s"].as_f64()
}

/// Liquid is mixed when its concentration's coefficient of variation is under this.
const MIXED_COV: f64 = 0.05;

#[derive(Clone, Copy, Default, serde::Deserialize, serde::Serialize)]
enum Mixing {
    /// The liquid has been mixed all along.
    #[default]
    Even,
    /// The time of the last sample, and the coefficient then.
    Uneven(f64, f64),
    /// The liquid has been mixed since this time.
    Mixed(f64),
}

impl Mixing {
    fn after(self, sample: &Sample) -> Self {
        match (self, sample.concentration_cov) {
            (_, cov) if cov >= MIXED_COV => Self::Uneven(sample.time, cov),
            (Self::Uneven(time, before), cov) => {
                Self::Mixed(time + (sample.time - time) * (before - MIXED_COV) / (before - cov))
            }
            (unchanged, _) => unchanged,
        }
    }
}

/// What is gathered over a whole run.
#[derive(Clone, Default, serde::Deserialize, serde::Serialize)]
pub struct History {
    /// Time, undissolved mass and dissolved mass at each sample. Grains that were drained are undissolved.
    pub masses: Vec<[f64; 3]>,
    /// Seconds spent stepping.
    pub wall_time: f64,
    /// The solute of each substance at the start.
    #[serde(default)]
    starting_solutes: Vec<f64>,
    /// The greatest relative change in the total of any substance.
    pub solute_drift: f64,
    pub escaped_particles: u64,
    /// With several substances, the percent of each that has dissolved at each sample.
    #[serde(default)]
    percents: Vec<Vec<f32>>,
    #[serde(default)]
    mixing: Mixing,
}

impl History {
    pub fn record(&mut self, sample: &Sample) {
        if self.starting_solutes.is_empty() {
            self.starting_solutes =
                sample.substances.iter().map(|it| it.starting_solute()).collect();
        }
        self.masses.push([sample.time, sample.undissolved + sample.washed_out, sample.dissolved]);
        for (now, start) in sample.substances.iter().zip(&self.starting_solutes) {
            let handled = start + now.poured;
            if handled > 0.0 {
                self.solute_drift =
                    self.solute_drift.max((now.starting_solute() - start).abs() / handled);
            }
        }
        if sample.substances.len() > 1 {
            self.percents
                .push(sample.substances.iter().map(|it| it.dissolved_percent() as f32).collect());
        }
        self.mixing = self.mixing.after(sample);
        self.escaped_particles = self.escaped_particles.max(sample.escaped_particles);
    }

    /// The simulated time at which this share of the solid had dissolved.
    pub fn time_to_dissolve(&self, share: f64) -> Option<f64> {
        let left = self.masses.first()?[1] * (1.0 - share);
        let [[t0, m0, _], [t1, m1, _]] =
            self.masses.array_windows().find(|[a, b]| a[1] > left && b[1] <= left)?;
        Some(t0 + (t1 - t0) * (m0 - left) / (m0 - m1))
    }

    /// The simulated time from which the solute has stayed evenly mixed, if it once was not.
    pub fn mixing_time(&self) -> Option<f64> {
        if let Mixing::Mixed(time) = self.mixing { Some(time) } else { None }
    }

    /// Against lab time. It is empty if the scene has no soluble solid.
    fn dissolved_percents(&self, speedup: f64) -> Vec<(f64, f64)> {
        let Some(dose) = self.masses.first().map(|row| row[1]).filter(|&dose| dose > 0.0) else {
            return Vec::new();
        };
        self.masses.iter().map(|row| (row[0] * speedup, 100.0 * (1.0 - row[1] / dose))).collect()
    }

    pub fn summary(&self, simulation: &Simulation, warnings: &[String]) -> Result<Value> {
        let (model, backend) = (simulation.model(), simulation.backend());
        let speedup = model.scene.dissolution.speedup;
        let [half, ninety] = [0.5, 0.9].map(|share| self.time_to_dissolve(share));
        let mut scene = model.scene.clone();
        if scene.simulation.solver() != FlowSolver::Sph {
            scene.simulation.sound_speed = None;
            scene.simulation.cfl = None;
        }
        Ok(json!({
            "solver": model.scene.simulation.solver().name(),
            "version": env!("CARGO_PKG_VERSION"),
            "backend": backend.name(),
            "device": backend.device_name(),
            "steps": simulation.steps(),
            "simulated_s": simulation.time(),
            "speedup": speedup,
            "dissolution_time_s": simulation.time() * speedup,
            "wall_s": self.wall_time,
            "real_time_factor": if self.wall_time > 0.0 { simulation.time() / self.wall_time } else { 0.0 },
            "liquid_particles": model.liquid_particles(),
            "solid_particles": model.solid_particles(),
            "parcels": model.parcels(),
            "escaped_particles": self.escaped_particles,
            "solute_drift": self.solute_drift,
            "device_bytes": Cost::of(model)?.device_bytes,
            "state_hash": simulation.state_hash()?,
            "time_to_50_percent_s": half,
            "time_to_90_percent_s": ninety,
            "dissolution_time_to_50_percent_s": half.map(|time| time * speedup),
            "dissolution_time_to_90_percent_s": ninety.map(|time| time * speedup),
            "dissolved_percent": self.dissolved_percents(speedup).last().map(|last| last.1),
            "mixing_time_s": self.mixing_time(),
            "warnings": warnings,
            "scene": scene,
        }))
    }

    pub fn curve(&self, model: &Model) -> Result<String> {
        let speedup = model.scene.dissolution.speedup;
        let names: Vec<&str> = model.substances.iter().map(|it| it.name.as_str()).collect();
        let all = self.dissolved_percents(speedup);
        let mut lines =
            vec![Line::new(if names.len() > 1 { "all" } else { "" }, Stroke::Solid, all.clone())];
        for (index, name) in names.iter().enumerate() {
            let own = all
                .iter()
                .zip(&self.percents)
                .map(|(all, each)| (all.0, each.get(index).map_or(f64::NAN, |&it| it.into())));
            if self.percents.last().is_some_and(|last| last.get(index) > Some(&0.0)) {
                lines.push(Line::new(name, Stroke::Dashed, own));
            }
        }
        let title = match all[..] {
            [] => "Nothing in this scene dissolves".into(),
            _ => format!("Dissolution of {}", names.join(", ")),
        };
        Plot::of_dissolution(&title, lines).svg()
    }
}
