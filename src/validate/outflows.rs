//! Cases of liquid that drains from a tank through a hole twelve spacings across.

use std::f64::consts::PI;

use anyhow::Result;

use super::{Check, Curve, GRAVITY, Laboratory, Outcome, observe, plot};
use crate::io::{Line, Stroke};

const SPACING: f64 = 0.002;
const RADIUS: f64 = 6.0 * SPACING;
const TANK_AREA: f64 = 0.08 * 0.08;

/// The depth of the liquid above z = 0 at each sample.
fn depths(lab: &Laboratory, scene: &str) -> Result<Curve> {
    let mut depths = Curve::new();
    observe(&mut lab.start(scene, SPACING, &[])?, |simulation, sample| {
        let above = simulation.particles()?.position.iter().filter(|at| at.z > 0.0).count();
        depths.push((sample.time, above as f64 * SPACING.powi(3) / TANK_AREA));
        Ok(true)
    })?;
    Ok(depths)
}

/// The first and the last point of the later two thirds, when the flow has got going.
fn steady_part(depths: &Curve) -> [(f64, f64); 2] {
    [depths[depths.len() / 3], depths[depths.len() - 1]]
}

fn outcome(title: &str, check: Check, depths: Curve, law: impl Fn(f64) -> f64) -> Outcome {
    let expected: Curve = depths.iter().map(|&(time, _)| (time, law(time))).collect();
    let lines =
        vec![Line::new("Noyes", Stroke::Solid, depths), Line::new("law", Stroke::Dashed, expected)];
    Outcome { checks: vec![check], plot: plot(title, "time, s", "depth, m", lines) }
}

pub fn orifice(lab: &Laboratory) -> Result<Outcome> {
    const COEFFICIENT: f64 = 0.61;
    let depths = depths(lab, "orifice")?;
    let [(start, high), (end, low)] = steady_part(&depths);
    // By Torricelli's law, the root of the depth falls steadily.
    let ideal = PI * RADIUS * RADIUS / TANK_AREA * (GRAVITY / 2.0).sqrt();
    let measured = (high.sqrt() - low.sqrt()) / (end - start) / ideal;
    let check = Check::relative("discharge coefficient", measured, COEFFICIENT, 0.2);
    let law = |time: f64| (high.sqrt() - COEFFICIENT * ideal * (time - start)).powi(2);
    Ok(outcome("Draining through a sharp hole", check, depths, law))
}

pub fn pipe(lab: &Laboratory) -> Result<Outcome> {
    const LENGTH: f64 = 0.096;
    const VISCOSITY: f64 = 2e-3;
    let depths = depths(lab, "pipe")?;
    let [(start, high), (end, low)] = steady_part(&depths);
    // The head over the pipe's foot falls exponentially.
    let resisting = LENGTH + 3.0 * PI / 8.0 * RADIUS;
    let expected = PI * RADIUS.powi(4) * GRAVITY / (8.0 * VISCOSITY * resisting * TANK_AREA);
    let measured = ((high + LENGTH) / (low + LENGTH)).ln() / (end - start);
    let check = Check::relative("rate at which the head falls, 1/s", measured, expected, 0.2);
    let law = |time: f64| (high + LENGTH) * (-expected * (time - start)).exp() - LENGTH;
    Ok(outcome("Thick liquid draining through a pipe", check, depths, law))
}
