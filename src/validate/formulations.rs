//! Coated and layered tablets, and the tank that a process stirs.

use std::f64::consts::PI;

use anyhow::Result;

use super::solute::constants;
use super::{Check, Curve, Laboratory, Outcome, WATER_DENSITY, curve, plot, record};
use crate::io::{Line, Stroke};

pub fn coats(lab: &Laboratory) -> Result<Outcome> {
    const THICKNESS: f64 = 0.1e-3;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    let mut run = |name: &str, changes: &[(&str, String)]| {
        let mut simulation = lab.start("coated", 0.003, changes)?;
        let speedup = constants(&simulation).1;
        let samples = record(&mut simulation)?;
        let core: Curve =
            samples.iter().map(|it| (it.time * speedup, it.substances[0].dissolved)).collect();
        lines.push(Line::new(
            name,
            Stroke::Solid,
            core.iter().map(|&(time, mass)| (time, mass * 1e6)),
        ));
        anyhow::Ok((simulation, core))
    };

    let (_, sealed) = run("sealed", &[])?;
    checks.push(Check::absolute(
        "dissolved from a sealed coat, kg",
        sealed[sealed.len() - 1].1,
        0.0,
        0.0,
    ));

    for radius in [0.3e-3, 1e-3, 4e-3] {
        let name = format!("an opening {} mm across", 2e3 * radius);
        let opening = format!("[{{ shape.sphere.radius = {radius}, position = [0, 0, 0.002] }}]");
        let (simulation, core) = run(&name, &[("body.0.coat.openings", opening)])?;
        let ((solute, _, coefficient), (time, mass)) =
            (constants(&simulation), core[core.len() / 4]);
        let expected = coefficient * PI * radius * radius * solute.solubility;
        checks.push(Check::relative(
            &format!("rate through {name}, µg/s"),
            1e9 * mass / time,
            1e9 * expected,
            0.1,
        ));
    }

    let changes = [
        ("materials.film", "{ density = 1300, solubility = 100 }".into()),
        ("body.0.coat.material", "film".into()),
    ];
    let (simulation, core) = run("a soluble coat", &changes)?;
    // Where the line through the last of the curve meets zero.
    let (from, to) = (core[core.len() * 9 / 10], core[core.len() - 1]);
    let lag = to.0 - to.1 * (to.0 - from.0) / (to.1 - from.1);
    let recession = constants(&simulation).2 * 100.0 / 1300.0;
    checks.push(Check::relative("lag behind a soluble coat, s", lag, THICKNESS / recession, 0.1));
    let plot = plot("A coated tablet with a fixed k", "lab time, s", "core dissolved, mg", lines);
    Ok(Outcome { checks, plot })
}

pub fn two_layer(lab: &Laboratory) -> Result<Outcome> {
    let mut simulation =
        lab.start("two-layer", 0.005, &[("simulation.duration", lab.pick(6, 36).to_string())])?;
    let (samples, speedup) = (record(&mut simulation)?, constants(&simulation).1);
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (index, substance) in simulation.model().substances.iter().enumerate() {
        let name = format!("total of {} at the worst time, mg", substance.name);
        checks.push(Check::worst(samples.iter().map(|sample| {
            let it = &sample.substances[index];
            Check::relative(&name, 1e6 * (it.undissolved + it.dissolved), 1e6 * it.dose, 1e-6)
        })));
        let percents =
            samples.iter().map(|it| (it.time * speedup, it.substances[index].dissolved_percent()));
        lines.push(Line::new(&substance.name, Stroke::Solid, percents));
    }
    Ok(Outcome {
        checks,
        plot: plot("A tablet of two layers", "lab time, s", "dissolved, %", lines),
    })
}

pub fn rushton(lab: &Laboratory) -> Result<Outcome> {
    /// ρ·N³·D⁵, in W.
    const SCALE: f64 = WATER_DENSITY * 125.0 * 7.776e-7;
    const TURBINE: usize = 2;
    let samples = record(&mut lab.start("rushton", 0.003, &[])?)?;
    let number = |from: usize, to: usize| {
        let load = samples[to].walls[TURBINE].mean_since(&samples[from].walls[TURBINE]);
        load.map_or(f64::NAN, |load| load.power / SCALE)
    };
    let measured = number(samples.len() / 2, samples.len() - 1);
    let numbers = (1..samples.len()).map(|n| (samples[n].time, number(n - 1, n)));
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, numbers),
        Line::new("measured", Stroke::Dashed, curve(&samples, |_| 5.0)),
    ];
    Ok(Outcome {
        checks: vec![Check::relative("power number", measured, 5.0, 0.25)],
        plot: plot("A Rushton turbine at Re = 18,000", "time, s", "power number", lines),
    })
}
