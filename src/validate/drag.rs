//! Cases of the drag on moving solids.

use std::f64::consts::PI;

use anyhow::Result;

use super::{
    Check, Curve, GRAVITY, Laboratory, Outcome, WATER_DENSITY, WATER_KINEMATIC_VISCOSITY, plot,
    record,
};
use crate::io::{Line, Stroke};
use crate::scene::FlowSolver;

/// The time in which a ball that starts at rest in open water goes some way, and its speed then.
fn free_ball(diameter: f64, density: f64, distance: f64) -> (f64, f64) {
    const STEP: f64 = 1e-5;
    let (mut time, mut speed, mut gone) = (0.0, 1e-9, 0.0);
    while gone < distance {
        let reynolds: f64 = speed * diameter / WATER_KINEMATIC_VISCOSITY;
        let coefficient = 24.0 / reynolds * (1.0 + 0.15 * reynolds.powf(0.687))
            + 0.42 / (1.0 + 42_500.0 * reynolds.powf(-1.16));
        let drag = 0.75 * WATER_DENSITY * coefficient * speed * speed / diameter;
        speed += ((density - WATER_DENSITY).abs() * GRAVITY - drag)
            / (density + WATER_DENSITY / 2.0)
            * STEP;
        gone += speed * STEP;
        time += STEP;
    }
    (time, speed)
}

pub fn settling(lab: &Laboratory) -> Result<Outcome> {
    /// In diameters.
    const DISTANCE: f64 = 6.0;
    const DENSITIES: [f64; 3] = [240.0, 1300.0, 7800.0];
    // SPH would take hours over the largest.
    let sizes = match lab.solver {
        FlowSolver::Projection => {
            lab.pick(&[0.1, 1.0, 4.0, 8.0][..], &[0.1, 1.0, 4.0, 6.1, 8.0, 16.0, 32.0])
        }
        FlowSolver::Sph => lab.pick(&[0.1, 1.0, 4.0][..], &[0.1, 1.0, 4.0, 6.1, 8.0]),
    };
    let (mut checks, mut ratios) = (Vec::new(), DENSITIES.map(|_| Curve::new()));
    for &spacings in sizes {
        let diameter = f64::min(0.01, 0.005 * spacings);
        let spacing = diameter / spacings;
        let margin = f64::max(2.5 * diameter, 6.0 * spacing);
        let (width, depth) = (2.0 * margin, 2.0 * margin + DISTANCE * diameter);
        let name = format!("speed of a ball {spacings} spacings across, worst density, m/s");
        let mut of_size = Vec::new();
        for (density, ratios) in DENSITIES.into_iter().zip(&mut ratios) {
            let (time, expected) = free_ball(diameter, density, DISTANCE * diameter);
            let start = if density > WATER_DENSITY { depth - margin } else { margin };
            let changes = [
                ("simulation.spacing", spacing.to_string()),
                ("simulation.duration", time.to_string()),
                ("simulation.sample_interval", (time / 20.0).to_string()),
                ("container.shape.box.size", format!("[{width}, {width}, {}]", 1.2 * depth)),
                ("container.position.2", (0.6 * depth).to_string()),
                ("fill.0.shape.box.size.2", (2.0 * depth).to_string()),
                ("materials.ball.density", density.to_string()),
                ("body.0.shape.sphere.radius", (diameter / 2.0).to_string()),
                // It is off the grid's lines of symmetry.
                ("body.0.position", format!("[{}, {}, {start}]", 0.37 * spacing, 0.21 * spacing)),
            ];
            let samples = record(&mut lab.start("settling", spacing, &changes)?)?;
            let speed = f64::from(samples[samples.len() - 1].bodies[0].velocity.z)
                * (WATER_DENSITY - density).signum();
            of_size.push(Check::relative(&name, speed, expected, 0.15));
            ratios.push((spacings, speed / expected));
        }
        checks.push(Check::worst(of_size));
    }
    let line = |(density, ratios)| Line::new(&format!("{density} kg/m³"), Stroke::Dots, ratios);
    let lines = DENSITIES.into_iter().zip(ratios).map(line).collect();
    Ok(Outcome {
        checks,
        plot: plot("A ball after six diameters", "spacings across", "speed over the law's", lines),
    })
}

/// The ends add the same torque at any height, so the difference of two heights leaves them out.
pub fn couette(lab: &Laboratory) -> Result<Outcome> {
    const RADII: [f64; 2] = [0.015, 0.03];
    const HEIGHTS: [f64; 2] = [0.03, 0.06];
    const SPIN: f64 = 2.0;
    const VISCOSITY: f64 = 1.0;
    let mut torques = Vec::new();
    for height in HEIGHTS {
        let changes = [("container.shape.cylinder.height", height.to_string())];
        let samples = record(&mut lab.start("couette", 0.0025, &changes)?)?;
        let torque = |pair: &[crate::sim::Sample]| {
            let load = pair[5].walls[1].mean_since(&pair[0].walls[1]);
            (pair[5].time, load.map_or(f64::NAN, |load| -load.torque.z))
        };
        torques.push(samples.windows(6).map(torque).collect::<Curve>());
    }
    let per_height = |(low, high): (&(f64, f64), &(f64, f64))| {
        (low.0, (high.1 - low.1) / (HEIGHTS[1] - HEIGHTS[0]))
    };
    let measured: Curve = torques[0].iter().zip(&torques[1]).map(per_height).collect();
    let [inner, outer] = RADII.map(|radius| radius * radius);
    let exact = 4.0 * PI * VISCOSITY * SPIN * inner * outer / (outer - inner);
    let (end, torque) = measured[measured.len() - 1];
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, measured),
        Line::new("exact, once steady", Stroke::Dashed, [(0.0, exact), (end, exact)]),
    ];
    Ok(Outcome {
        checks: vec![Check::relative("torque for each metre of height, N", torque, exact, 0.1)],
        plot: plot("A cylinder turning inside another", "time, s", "torque over height, N", lines),
    })
}
