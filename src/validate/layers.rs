//! Cases of liquids of two densities.

use anyhow::Result;

use super::{Check, Curve, GRAVITY, Laboratory, Outcome, first_crossing, mean, observe, plot};
use crate::io::{Line, Stroke};

/// The concentration that makes the scenes' liquid denser by this share. Their solute is twice as
/// dense as the solvent.
fn concentration_for(excess: f64) -> f64 {
    2000.0 * excess
}

pub fn lock(lab: &Laboratory) -> Result<Outcome> {
    const DEPTH: f64 = 0.1;
    const FROUDE: [f64; 2] = [0.4, 0.55];
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for excess in [0.002, 0.02, 0.2] {
        let (dense, scale) = (concentration_for(excess), (DEPTH / (GRAVITY * excess)).sqrt());
        let changes = [
            ("fill.0.concentration", dense.to_string()),
            ("simulation.duration", (9.0 * scale).to_string()),
            ("simulation.sample_interval", (scale / 4.0).to_string()),
        ];
        let mut front = Curve::new();
        observe(&mut lab.start("lock", 0.005, &changes)?, |simulation, sample| {
            // The front is where the leading row of dense particles across the tank ends.
            let particles = simulation.particles()?;
            let is_dense = |&i: &usize| particles.concentration[i] > dense / 4.0;
            let mut reach: Vec<f64> =
                particles.liquid().filter(is_dense).map(|i| -particles.position[i].x).collect();
            let row = (DEPTH / simulation.model().scene.simulation.spacing.0) as usize;
            let leading = -*reach.select_nth_unstable_by(row, f64::total_cmp).1 / DEPTH;
            front.push((sample.time / scale, leading));
            Ok(leading < 3.0)
        })?;
        let froude = 2.0 / (first_crossing(&front, 3.0) - first_crossing(&front, 1.0));
        checks.push(Check::absolute(
            &format!("speed of the front over √(g′H), at {}% denser", excess * 100.0),
            froude,
            f64::midpoint(FROUDE[0], FROUDE[1]),
            (FROUDE[1] - FROUDE[0]) / 2.0,
        ));
        lines.push(Line::new(&format!("{}%", excess * 100.0), Stroke::Solid, front));
    }
    Ok(Outcome {
        checks, plot: plot("Lock exchange", "t·√(g′/H)", "front over the depth", lines)
    })
}

pub fn two_layers(lab: &Laboratory) -> Result<Outcome> {
    /// The heights of the interface, and under which the liquid is deep.
    const INTERFACE: f64 = -0.03;
    const DEEP: f64 = -0.015;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (name, shape) in
        [("box", "{ box.size = [0.1, 0.1, 0.12] }"), ("bowl", "{ sphere.radius = 0.06 }")]
    {
        let mut simulation = lab.start("layers", 0.005, &[("container.shape", shape.into())])?;
        let (mut speeds, mut strays) = (Curve::new(), 0.0);
        observe(&mut simulation, |simulation, sample| {
            let (particles, spacing) =
                (simulation.particles()?, simulation.model().scene.simulation.spacing.0);
            let deep = particles.liquid().filter(|&i| particles.position[i].z < DEEP);
            let squares = deep.map(|i| f64::from(particles.velocity[i].length_squared()));
            speeds.push((sample.time, mean(squares).sqrt() * 1e3));
            let has_strayed = |i: usize| {
                let height = particles.position[i].z - INTERFACE;
                let is_dense = particles.concentration[i] > concentration_for(0.02) / 2.0;
                f64::from(if is_dense { height > spacing } else { height < -spacing })
            };
            strays = mean(particles.liquid().map(has_strayed));
            Ok(true)
        })?;
        let speed = speeds[speeds.len() - 1].1;
        checks.extend([
            Check::absolute(
                &format!("share more than a spacing on the wrong side, in a {name}"),
                strays,
                0.0,
                1e-3,
            ),
            Check::absolute(
                &format!("rms speed of the deep liquid in a {name}, mm/s"),
                speed,
                0.0,
                0.5,
            ),
        ]);
        lines.push(Line::new(name, Stroke::Solid, speeds));
    }
    Ok(Outcome { checks, plot: plot("Two layers at rest", "time, s", "rms speed, mm/s", lines) })
}
