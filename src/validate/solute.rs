//! Cases of dissolution and diffusion.

use std::f64::consts::PI;

use anyhow::Result;

use super::{Check, Curve, Laboratory, Outcome, first_crossing, mean, observe, plot, record};
use crate::io::{Line, Stroke};
use crate::model::Substance;
use crate::sim::{Sample, Simulation};

/// The solute, the speed-up, and any fixed mass-transfer coefficient.
pub fn constants(simulation: &Simulation) -> (Substance, f64, f64) {
    let model = simulation.model();
    let dissolution = &model.scene.dissolution;
    (
        model.substances[0].clone(),
        dissolution.speedup,
        dissolution.transfer_coefficient.unwrap_or_default().0,
    )
}

/// The slope of the least-squares line through the undissolved mass, per second of lab time.
pub fn rate(samples: &[Sample], speedup: f64) -> f64 {
    let (time, mass) =
        (mean(samples.iter().map(|s| s.time)), mean(samples.iter().map(|s| s.undissolved)));
    -mean(samples.iter().map(|s| (s.time - time) * (s.undissolved - mass)))
        / mean(samples.iter().map(|s| (s.time - time).powi(2)))
        / speedup
}

/// Runs a body of this area in pure solvent, and gives its k over the second half of the run.
pub fn mean_coefficient(simulation: &mut Simulation, area: f64) -> Result<f64> {
    let samples = record(simulation)?;
    let (solute, speedup, _) = constants(simulation);
    Ok(rate(&samples[samples.len() / 2..], speedup) / (area * solute.solubility))
}

pub fn diffusion(lab: &Laboratory) -> Result<Outcome> {
    const STEP: f64 = 100.0;
    let mut simulation = lab.start("diffusion", 0.004 / 3.0, &[])?;
    record(&mut simulation)?;
    let (solute, speedup, _) = constants(&simulation);
    let spread = 2.0 * (solute.diffusivity * speedup * simulation.time()).sqrt();
    let exact = |x: f64| STEP / 2.0 * libm::erfc(x / spread);
    let particles = simulation.particles()?;
    let mut profile: Curve = (0..particles.len())
        .map(|i| (particles.position[i].x, particles.concentration[i]))
        .collect();
    profile.sort_by(|a, b| a.0.total_cmp(&b.0));
    let name = "concentration of the worst particle, kg/m³";
    let check = Check::worst(
        profile
            .iter()
            .map(|&(x, value)| Check::scaled(name, value, exact(x), ("the step", STEP), 0.02)),
    );
    let lines = vec![
        Line::new("Noyes", Stroke::Dots, profile.iter().step_by(profile.len() / 40).copied()),
        Line::new(
            "exact",
            Stroke::Dashed,
            (-40..=40).map(|n| f64::from(n) * 1e-3).map(|x| (x, exact(x))),
        ),
    ];
    Ok(Outcome {
        checks: vec![check],
        plot: plot("A step in concentration", "x, m", "concentration, kg/m³", lines),
    })
}

pub fn sphere(lab: &Laboratory) -> Result<Outcome> {
    const RADIUS: f64 = 0.012;
    let (mut checks, mut lines, mut tolerance) = (Vec::new(), Vec::new(), 0.05);
    for &spacings in lab.pick(&[12.0][..], &[12.0, 20.0]) {
        let changes = [
            ("simulation.spacing", (RADIUS / spacings).to_string()),
            ("simulation.sample_interval", (0.02 / spacings).to_string()),
        ];
        let mut simulation = lab.start("sphere", RADIUS, &changes)?;
        // The law is for plenty of solvent, so the solvent is changed at every sample.
        let samples = observe(&mut simulation, |simulation, _| {
            let mut particles = simulation.particles()?;
            for index in particles.liquid().collect::<Vec<_>>() {
                particles.concentration[index] = 0.0;
            }
            simulation.edit_particles(&particles)?;
            Ok(true)
        })?;
        let (solute, speedup, coefficient) = constants(&simulation);
        let lifetime = RADIUS * solute.density / (coefficient * solute.solubility);
        let left: Curve = samples
            .iter()
            .map(|s| (s.time * speedup, s.undissolved / samples[0].undissolved))
            .collect();
        let time_to = |share: f64| {
            let name = format!("time to {}% at a radius of {spacings} spacings, s", share * 100.0);
            Check::relative(
                &name,
                first_crossing(&left, 1.0 - share),
                lifetime * (1.0 - (1.0 - share).cbrt()),
                tolerance,
            )
        };
        let pair = [0.5, 0.9].map(time_to);
        // The finer sphere must do better than the coarser did.
        tolerance = pair.iter().map(|check| check.error.abs()).fold(0.0, f64::max).min(tolerance);
        checks.extend(pair);
        if lines.is_empty() {
            lines.push(Line::new(
                "Hixson-Crowell",
                Stroke::Dashed,
                left.iter().map(|&(time, _)| (time, (1.0 - time / lifetime).powi(3))),
            ));
        }
        lines.push(Line::new(&format!("{spacings} spacings"), Stroke::Solid, left));
    }
    Ok(Outcome {
        checks,
        plot: plot(
            "A sphere with a fixed k",
            "lab time, s (speedup 700)",
            "share undissolved",
            lines,
        ),
    })
}

pub fn cube(lab: &Laboratory) -> Result<Outcome> {
    const AREA: f64 = 6.0 * 0.02 * 0.02;
    // A body's lattice turns with it. That of a union does not turn with the union's parts.
    let askew =
        "{ union = [{ shape.box = { size = [0.02, 0.02, 0.02] }, rotate_deg = [25, 35, 15] }] }";
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (name, changes) in [("along", vec![]), ("askew to", vec![("body.0.shape", askew.into())])] {
        let mut simulation = lab.start("cube", 0.02 / 12.0, &changes)?;
        let samples = record(&mut simulation)?;
        let (solute, speedup, coefficient) = constants(&simulation);
        let expected = coefficient * AREA * solute.solubility * 1e6;
        checks.push(Check::relative(
            &format!("first rate, faces {name} its lattice, mg/s"),
            rate(&samples, speedup) * 1e6,
            expected,
            0.05,
        ));
        if lines.is_empty() {
            lines.push(Line::new(
                "k·A·C_sat",
                Stroke::Dashed,
                samples.iter().map(|s| (s.time * speedup, s.time * speedup * expected)),
            ));
        }
        lines.push(Line::new(
            &format!("faces {name} its lattice"),
            Stroke::Dots,
            samples.iter().map(|s| (s.time * speedup, s.dissolved * 1e6)),
        ));
    }
    Ok(Outcome {
        checks,
        plot: plot("A tilted cube with a fixed k", "time, s", "dissolved, mg", lines),
    })
}

pub fn saturation(lab: &Laboratory) -> Result<Outcome> {
    const AREA: f64 = 4.0 * PI * 0.012 * 0.012;
    let mut simulation = lab.start("saturation", 0.004, &[])?;
    let samples = record(&mut simulation)?;
    let (solute, speedup, coefficient) = constants(&simulation);
    let volume = f64::from(samples[0].liquid_particles)
        * simulation.model().scene.simulation.spacing.0.powi(3);
    let exact = |time: f64| solute.solubility * (1.0 - (-coefficient * AREA * time / volume).exp());
    let measured: Curve =
        samples.iter().map(|sample| (sample.time * speedup, sample.mean_concentration)).collect();
    let name = "mean concentration at the worst time, kg/m³";
    let check = Check::worst(measured.iter().map(|&(time, value)| {
        Check::scaled(name, value, exact(time), ("C_sat", solute.solubility), 0.05)
    }));
    let law: Curve = measured.iter().map(|&(time, _)| (time, exact(time))).collect();
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, measured),
        Line::new("C_sat·(1 - exp(-kAt/V))", Stroke::Dashed, law),
    ];
    Ok(Outcome {
        checks: vec![check],
        plot: plot(
            "Stirred excess solid",
            "lab time, s (speedup 1000)",
            "mean concentration, kg/m³",
            lines,
        ),
    })
}
