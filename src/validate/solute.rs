//! Cases of dissolution and diffusion.

use std::f64::consts::PI;

use anyhow::Result;

use super::{
    Check, Curve, Laboratory, Outcome, curve, first_crossing, mean, observe, plot, record,
};
use crate::io::{Line, Stroke};
use crate::model::Solute;
use crate::sim::{Sample, Simulation};

/// The solute, the speed-up, and any fixed mass-transfer coefficient.
fn constants(simulation: &Simulation) -> (Solute, f64, f64) {
    let model = simulation.model();
    let dissolution = &model.scene.dissolution;
    (
        model.solute.clone().expect("the scene has a solute"),
        dissolution.speedup,
        dissolution.transfer_coefficient.unwrap_or_default().0,
    )
}

/// The slope of the least-squares line through the undissolved mass, per second of lab time.
fn rate(samples: &[Sample], speedup: f64) -> f64 {
    let (time, mass) =
        (mean(samples.iter().map(|s| s.time)), mean(samples.iter().map(|s| s.undissolved)));
    -mean(samples.iter().map(|s| (s.time - time) * (s.undissolved - mass)))
        / mean(samples.iter().map(|s| (s.time - time).powi(2)))
        / speedup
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
            "lab time, s (speedup 3000)",
            "mean concentration, kg/m³",
            lines,
        ),
    })
}

pub fn stream(lab: &Laboratory) -> Result<Outcome> {
    const DIAMETER: f64 = 0.0127;
    const VISCOSITY: f64 = 1.002e-3 / 998.2;
    const REYNOLDS: [f64; 3] = [100.0, 300.0, 700.0];
    let (mut checks, mut found, mut fits) =
        (Vec::new(), [Curve::new(), Curve::new()], [Curve::new(), Curve::new()]);
    let across = lab.pick([4.0, 6.0], [6.0, 10.0]);
    for reynolds in REYNOLDS {
        let speed = reynolds * VISCOSITY / DIAMETER;
        for (spacings, found) in across.into_iter().zip(&mut found) {
            let changes = [
                ("simulation.spacing", (DIAMETER / spacings).to_string()),
                ("simulation.duration", (1.5 * DIAMETER / speed).to_string()),
                ("body.0.velocity", format!("[{speed}, 0, 0]")),
            ];
            let mut simulation = lab.start("stream", DIAMETER, &changes)?;
            let samples = record(&mut simulation)?;
            let (solute, speedup, _) = constants(&simulation);
            let coefficient = rate(&samples[samples.len() / 2..], speedup)
                / (PI * DIAMETER * DIAMETER * solute.solubility);
            let sherwood = coefficient * DIAMETER / solute.diffusivity;
            let schmidt = VISCOSITY / solute.diffusivity;
            let (low, high) = (
                44.0 + 0.48 * reynolds.sqrt() * schmidt.powf(0.33),
                2.0 + 0.95 * reynolds.sqrt() * schmidt.cbrt(),
            );
            // The error is zero in the middle of the range that passes, and one at its ends.
            let (least, most) = (0.8 * low.min(high), low.max(high));
            let name = format!("Sherwood number at Re {reynolds}, {spacings} spacings across");
            checks.push(Check::scaled(
                &name,
                sherwood,
                (least + most) / 2.0,
                ("half the allowed range", (most - least) / 2.0),
                1.0,
            ));
            found.push((reynolds, sherwood));
            fits[0].push((reynolds, low));
            fits[1].push((reynolds, high));
        }
    }
    let between = found[0].iter().zip(&found[1]).map(|(a, b)| {
        Check::relative("Sherwood number, coarser against finer, worst Re", a.1, b.1, 0.15)
    });
    checks.push(Check::worst(between));
    let mut lines: Vec<Line> = across
        .iter()
        .zip(found)
        .map(|(n, points)| Line::new(&format!("{n} spacings across"), Stroke::Dots, points))
        .collect();
    lines.extend(
        ["Garner & Grafton", "Garner & Suckling"]
            .into_iter()
            .zip(fits)
            .map(|(name, fit)| Line::new(name, Stroke::Dashed, fit)),
    );
    Ok(Outcome {
        checks,
        plot: plot("A sphere in a stream", "Reynolds number", "Sherwood number", lines),
    })
}

pub fn speedup(lab: &Laboratory) -> Result<Outcome> {
    let (mut times, mut lines) = (Vec::new(), Vec::new());
    for speedup in [200.0, 50.0] {
        let mut simulation =
            lab.start("beaker", 0.0035, &[("dissolution.speedup", speedup.to_string())])?;
        let start = simulation.sample()?.undissolved;
        let samples = observe(&mut simulation, |_, sample| Ok(sample.undissolved > 0.08 * start))?;
        let left: Curve = curve(&samples, |sample| sample.undissolved / start)
            .into_iter()
            .map(|(time, left)| (time * speedup, left))
            .collect();
        times.push(first_crossing(&left, 0.1));
        lines.push(Line::new(&format!("speedup {speedup}"), Stroke::Solid, left));
    }
    Ok(Outcome {
        checks: vec![Check::relative(
            "lab time to 90% at speedup 200 against 50, s",
            times[0],
            times[1],
            0.1,
        )],
        plot: plot("A stirred tablet of salt", "lab time, s", "share undissolved", lines),
    })
}
