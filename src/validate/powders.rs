//! Powders: how far they dissolve, how fast they settle, and how fast they dissolve.

use std::f64::consts::TAU;

use anyhow::Result;

use super::solute::constants;
use super::{
    Check, Curve, GRAVITY, Laboratory, Outcome, WATER_DENSITY, WATER_VISCOSITY, curve, plot, record,
};
use crate::io::{Line, Stroke};

const TEMPERATURES: [u32; 3] = [20, 37, 60];
/// In percent by mass at those. The salts' at 37 °C lie between rows of the CRC Handbook's table.
const SOLUBILITIES: [(&str, [f64; 3]); 3] = [
    ("salt", [26.41, 26.625, 27.03]),
    ("potassium-chloride", [25.39, 28.125, 31.40]),
    ("sugar", [66.72, 69.54, 74.26]),
];

pub fn solubility(lab: &Laboratory) -> Result<Outcome> {
    /// The solid, over what the water can take up.
    const EXCESS: f64 = 1.2;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (material, percents) in SOLUBILITIES {
        let (mut found, mut listed) = (Vec::new(), Vec::new());
        for (celsius, percent) in TEMPERATURES.into_iter().zip(percents) {
            let ratio = percent / (100.0 - percent);
            let changes = [
                ("liquid.temperature", format!("{celsius} °C")),
                ("powder.0.material", material.into()),
                ("powder.0.mass", (0.02 * EXCESS * ratio).to_string()),
            ];
            let mut simulation = lab.start("excess", 0.003, &changes)?;
            let (samples, model) = (record(&mut simulation)?, simulation.model());
            let water = model.liquid_particles() as f64
                * model.particle_volume()
                * model.scene.liquid.density();
            let measured = 100.0 * samples[samples.len() - 1].dissolved / water;
            let name = format!("{material} at {celsius} °C, g in 100 g of water");
            checks.push(Check::relative(&name, measured, 100.0 * ratio, 0.02));
            found.push((celsius.into(), measured));
            listed.push((celsius.into(), 100.0 * ratio));
        }
        lines.push(Line::new(material, Stroke::Solid, found));
        lines.push(Line::new(&format!("{material}, measured"), Stroke::Dashed, listed));
    }
    let plot = plot("Excess powder", "temperature, °C", "dissolved, g in 100 g of water", lines);
    Ok(Outcome { checks, plot })
}

/// The terminal speed of a glass ball in water at 20 °C, in m/s.
fn terminal_speed(diameter: f64) -> f64 {
    let weight = 4.0 / 3.0 * diameter * GRAVITY * (2500.0 / WATER_DENSITY - 1.0);
    (0..100).fold(0.1, |speed: f64, _| {
        let reynolds = speed * diameter * WATER_DENSITY / WATER_VISCOSITY;
        let drag = 24.0 / reynolds * (1.0 + 0.15 * reynolds.powf(0.687))
            + 0.42 / (1.0 + 42500.0 * reynolds.powf(-1.16));
        (weight / drag).sqrt()
    })
}

pub fn settling(lab: &Laboratory) -> Result<Outcome> {
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (diameter, mass) in [(50e-6, "0.1 mg"), (0.5e-3, "10 mg"), (2e-3, "50 mg")] {
        let changes = [("powder.0.diameter", diameter.to_string()), ("powder.0.mass", mass.into())];
        let samples = record(&mut lab.start("dilute-powder", 0.004, &changes)?)?;
        let (from, to) = (&samples[samples.len() * 3 / 4], &samples[samples.len() - 1]);
        let speed = (from.powders[0].centre.z - to.powders[0].centre.z) / (to.time - from.time);
        let (name, exact) = (format!("{} mm", diameter * 1e3), terminal_speed(diameter));
        checks.push(Check::relative(&format!("speed of grains of {name}, m/s"), speed, exact, 0.1));
        let speeds = curve(&samples, |sample| -sample.powders[0].velocity.z / exact);
        lines.push(Line::new(&name, Stroke::Solid, speeds));
    }
    let plot = plot("Glass grains settling", "time, s", "speed over Clift and Gauvin's", lines);
    Ok(Outcome { checks, plot })
}

pub fn dissolving(lab: &Laboratory) -> Result<Outcome> {
    const MEDIAN: f64 = 50e-6;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (name, spread) in [("one size", 1.0), ("log-normal", 2.5)] {
        let sizes =
            format!("{{ d10 = {}, d50 = {MEDIAN}, d90 = {} }}", MEDIAN / spread, MEDIAN * spread);
        let changes = [
            ("powder.0.diameter", sizes),
            ("powder.0.material", "paracetamol".into()),
            ("dissolution", "{ transfer_coefficient = 2e-5, speedup = 500 }".into()),
        ];
        let mut simulation = lab.start("dilute-powder", 0.004, &changes)?;
        let samples = record(&mut simulation)?;
        let (solute, speedup, coefficient) = constants(&simulation);
        let exact = |time: f64| {
            let loss = 2.0 * coefficient * solute.solubility / solute.density * time;
            let left = |deviate: f64| {
                let diameter = MEDIAN * spread.powf(deviate / 1.281_551_6);
                (1.0 - loss / diameter).max(0.0).powi(3) * (-deviate * deviate / 2.0).exp()
            };
            let sum: f64 = (-500..=500).map(|n| left(f64::from(n) / 100.0)).sum();
            100.0 - sum / TAU.sqrt()
        };
        let measured: Curve =
            samples.iter().map(|it| (it.time * speedup, it.dissolved_percent)).collect();
        let quantity = format!("dissolved at the worst time, {name}, % of the dose");
        checks.push(Check::worst(
            measured
                .iter()
                .map(|&(time, value)| Check::absolute(&quantity, value, exact(time), 3.0)),
        ));
        let law: Curve = measured.iter().map(|&(time, _)| (time, exact(time))).collect();
        lines.push(Line::new(name, Stroke::Solid, measured));
        lines.push(Line::new(&format!("{name}, exact"), Stroke::Dashed, law));
    }
    let plot = plot("A powder with a fixed k", "lab time, s", "dissolved, %", lines);
    Ok(Outcome { checks, plot })
}
