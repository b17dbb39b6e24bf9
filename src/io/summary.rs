//! What is gathered over a whole run: `summary.json` and `dissolution.svg`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::plot::{Line, Plot, Stroke};
use crate::model::Model;
use crate::sim::{Cost, Sample, Simulation};

pub const SUMMARY: &str = "summary.json";

/// The simulated time at which the run in a folder finished, if it has.
pub fn finished_time(folder: &Path) -> Option<f64> {
    let summary: Value = serde_json::from_slice(&std::fs::read(folder.join(SUMMARY)).ok()?).ok()?;
    summary["simulated_s"].as_f64()
}

/// What is gathered over a whole run.
#[derive(Clone, Default, serde::Deserialize, serde::Serialize)]
pub struct History {
    /// Time, undissolved mass and dissolved mass at each sample.
    pub masses: Vec<[f64; 3]>,
    /// Seconds spent stepping.
    pub wall_time: f64,
    /// Of each substance.
    #[serde(default)]
    starting_solutes: Vec<f64>,
    /// The greatest relative change in the total of any substance.
    pub solute_drift: f64,
    pub escaped_particles: u64,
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
        self.escaped_particles = self.escaped_particles.max(sample.escaped_particles);
    }

    /// The simulated time at which this share of the solid had dissolved.
    pub fn time_to_dissolve(&self, share: f64) -> Option<f64> {
        let left = self.masses.first()?[1] * (1.0 - share);
        let [[t0, m0, _], [t1, m1, _]] =
            self.masses.array_windows().find(|[a, b]| a[1] > left && b[1] <= left)?;
        Some(t0 + (t1 - t0) * (m0 - left) / (m0 - m1))
    }

    pub fn summary(&self, simulation: &Simulation, warnings: &[String]) -> Result<Value> {
        let (model, backend) = (simulation.model(), simulation.backend());
        let speedup = model.scene.dissolution.speedup;
        let [half, ninety] = [0.5, 0.9].map(|share| self.time_to_dissolve(share));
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
            "warnings": warnings,
            "scene": model.scene,
        }))
    }

    pub fn curve(&self, model: &Model) -> Result<String> {
        let speedup = model.scene.dissolution.speedup;
        let names: Vec<&str> = model.substances.iter().map(|it| it.name.as_str()).collect();
        let heaviest = self.masses.iter().map(|row| row[1].max(row[2])).fold(0.0, f64::max);
        let (unit, per_kg) = match heaviest {
            1.0.. => ("kg", 1.0),
            1e-3.. => ("g", 1e3),
            _ => ("mg", 1e6),
        };
        let line = |label: &str, column: usize| {
            Line::new(
                label,
                Stroke::Solid,
                self.masses.iter().map(|row| (row[0] * speedup, row[column] * per_kg)),
            )
        };
        Plot {
            title: match names[..] {
                [] => "Nothing in this scene dissolves".into(),
                _ => format!("Dissolution of {}", names.join(", ")),
            },
            x_label: format!("lab time, s (simulated time × speedup {speedup})"),
            y_label: format!("mass, {unit}"),
            lines: vec![line("undissolved", 1), line("dissolved", 2)],
            logarithmic: false,
        }
        .svg()
    }
}
