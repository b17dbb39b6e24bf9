//! Cases of the mass-transfer coefficient k, against laws that were measured or are exact.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use glam::Vec3;

use super::solute::{constants, mean_coefficient, rate};
use super::{
    Check, Curve, GRAVITY, Laboratory, Outcome, WATER_KINEMATIC_VISCOSITY, mean, plot, record,
};
use crate::io::{Line, Plot, Stroke};
use crate::sim::Simulation;

/// The slope of the straight line through the first and the last points, on logarithmic axes.
fn exponent(points: &Curve) -> f64 {
    let (first, last) = (points[0], points[points.len() - 1]);
    (last.1 / first.1).ln() / (last.0 / first.0).ln()
}

fn against_law(
    title: &str,
    x_label: &str,
    y_label: &str,
    found: Curve,
    law: (&str, Curve),
) -> Plot {
    let lines =
        vec![Line::new("Noyes", Stroke::Dots, found), Line::new(law.0, Stroke::Dashed, law.1)];
    plot(title, x_label, y_label, lines)
}

/// The Rayleigh number on a length, with the solute's diffusivity.
fn rayleigh(simulation: &Simulation, length: f64) -> (f64, f64) {
    let (solute, _, _) = constants(simulation);
    let gravity =
        GRAVITY * (solute.saturated_density / simulation.model().scene.liquid.density() - 1.0);
    let rayleigh = gravity * length.powi(3) / (WATER_KINEMATIC_VISCOSITY * solute.diffusivity);
    (rayleigh, solute.diffusivity)
}

pub fn disc(lab: &Laboratory) -> Result<Outcome> {
    const AREA: f64 = TAU * 0.015 * (0.015 + 0.0005);
    let (mut checks, mut found, mut law) = (Vec::new(), Curve::new(), Curve::new());
    for rpm in [50.0, 200.0, 800.0] {
        let mut simulation =
            lab.start("disc", 0.003, &[("body.0.spin.2", format!("{rpm} rpm"))])?;
        let coefficient = mean_coefficient(&mut simulation, AREA)? * 1e6;
        let diffusivity = constants(&simulation).0.diffusivity;
        let levich = 0.620e6 * diffusivity.powf(2.0 / 3.0) * (rpm * TAU / 60.0).sqrt()
            / WATER_KINEMATIC_VISCOSITY.powf(1.0 / 6.0);
        checks.push(Check::relative(&format!("k at {rpm} rpm, µm/s"), coefficient, levich, 0.15));
        found.push((rpm, coefficient));
        law.push((rpm, levich));
    }
    checks.push(Check::absolute("exponent of the speed", exponent(&found), 0.5, 0.05));
    Ok(Outcome {
        checks,
        plot: against_law("A rotating disc", "speed, rpm", "k, µm/s", found, ("Levich", law)),
    })
}

pub fn plate(lab: &Laboratory) -> Result<Outcome> {
    const WIDTH: f64 = 0.03;
    const THICKNESS: f64 = 0.0005;
    let (mut checks, mut found, mut law) = (Vec::new(), Curve::new(), Curve::new());
    for height in [0.01, 0.03, 0.09] {
        let shape = format!("{{ box.size = [{WIDTH}, {THICKNESS}, {height}] }}");
        let mut simulation = lab.start("still-tank", 0.004, &[("body.0.shape", shape)])?;
        let area = 2.0 * (WIDTH * height + THICKNESS * (WIDTH + height));
        let coefficient = mean_coefficient(&mut simulation, area)? * 1e6;
        let (rayleigh, diffusivity) = rayleigh(&simulation, height);
        let (millimetres, wilke) =
            (height * 1e3, 0.673e6 * rayleigh.powf(0.25) * diffusivity / height);
        checks.push(Check::relative(
            &format!("k at {millimetres} mm high, µm/s"),
            coefficient,
            wilke,
            0.15,
        ));
        found.push((millimetres, coefficient));
        law.push((millimetres, wilke));
    }
    checks.push(Check::absolute("exponent of the height", exponent(&found), -0.25, 0.05));
    Ok(Outcome {
        checks,
        plot: against_law(
            "A vertical plate in still water",
            "height, mm",
            "k, µm/s",
            found,
            ("Wilke et al.", law),
        ),
    })
}

pub fn still_sphere(lab: &Laboratory) -> Result<Outcome> {
    let (mut checks, mut found, mut law) = (Vec::new(), Curve::new(), Curve::new());
    for diameter in [0.005, 0.0127, 0.022] {
        let radius = ("body.0.shape.sphere.radius", (diameter / 2.0_f64).to_string());
        let mut simulation = lab.start("still-tank", 0.004, &[radius])?;
        let (rayleigh, diffusivity) = rayleigh(&simulation, diameter);
        let sherwood =
            mean_coefficient(&mut simulation, PI * diameter * diameter)? * diameter / diffusivity;
        let (millimetres, measured) =
            ((diameter * 1e4).round() / 10.0, 2.0 + 0.569 * rayleigh.powf(0.25));
        checks.push(Check::relative(
            &format!("Sherwood number at {millimetres} mm across"),
            sherwood,
            measured,
            0.25,
        ));
        found.push((millimetres, sherwood));
        law.push((millimetres, measured));
    }
    let law = ("Steinberger & Treybal", law);
    Ok(Outcome {
        checks,
        plot: against_law("A sphere in still water", "diameter, mm", "Sherwood number", found, law),
    })
}

pub fn ceiling(lab: &Laboratory) -> Result<Outcome> {
    const AREA: f64 = 0.04 * 0.04;
    let (mut checks, mut found, mut law) = (Vec::new(), Curve::new(), Curve::new());
    for (name, concentration, fitted) in
        [("fresh water", 0.0, 5.447), ("half-saturated brine", 158.5, 1.971)]
    {
        let mut simulation =
            lab.start("ceiling", 0.004, &[("fill.0.concentration", concentration.to_string())])?;
        let samples = record(&mut simulation)?;
        let (solute, speedup, _) = constants(&simulation);
        let recession =
            rate(&samples[samples.len() / 2..], speedup) / (solute.density * AREA) * 1e6;
        checks.push(Check::relative(&format!("recession in {name}, µm/s"), recession, fitted, 0.3));
        found.push((concentration, recession));
        law.push((concentration, fitted));
    }
    Ok(Outcome {
        checks,
        plot: against_law(
            "A ceiling of salt",
            "concentration, kg/m³",
            "recession, µm/s",
            found,
            ("SANSMIC", law),
        ),
    })
}

pub fn candy(lab: &Laboratory) -> Result<Outcome> {
    const DIAMETER: f64 = 0.02;
    const TRAVEL: f64 = 6.0 * DIAMETER;
    let (mut found, mut shares) = (Curve::new(), [Vec::new(), Vec::new()]);
    for speed in [0.15, 0.3, 0.6] {
        let changes = [
            ("body.0.velocity.0", speed.to_string()),
            ("simulation.duration", (TRAVEL / speed).to_string()),
        ];
        let mut simulation = lab.start("towed-candy", 0.0025, &changes)?;
        found.push((speed, mean_coefficient(&mut simulation, PI * DIAMETER * DIAMETER)? * 1e6));
        let surface = simulation.surface_elements()?;
        // The mean rate where the normal's part along the motion is in a range.
        let recession = |range: std::ops::Range<f32>| {
            let part =
                || surface.iter().filter(|element| range.contains(&element.normal.dot(Vec3::X)));
            mean(part().map(|element| {
                f64::from(element.area * element.transfer_coefficient * element.undersaturation)
            })) / mean(part().map(|element| f64::from(element.area)))
        };
        let front = recession(0.7..2.0);
        shares[0].push(recession(-0.4..0.4) / front);
        shares[1].push(recession(-2.0..-0.7) / front);
    }
    let mut checks = vec![Check::absolute("exponent of the speed", exponent(&found), 0.5, 0.1)];
    for (name, shares) in ["sides", "back"].into_iter().zip(shares) {
        let name = format!("recession of the {name} over the front's, at worst");
        checks.push(Check::between(&name, shares.into_iter().fold(0.0, f64::max), 0.0, 1.0));
    }
    let root: Curve =
        found.iter().map(|&(speed, _)| (speed, found[1].1 * (speed / found[1].0).sqrt())).collect();
    Ok(Outcome {
        checks,
        plot: against_law(
            "Candy in a stream",
            "speed, m/s",
            "k, µm/s",
            found,
            ("the square root", root),
        ),
    })
}

pub fn stream(lab: &Laboratory) -> Result<Outcome> {
    const DIAMETER: f64 = 0.0127;
    const REYNOLDS: [f64; 3] = [100.0, 300.0, 700.0];
    let (mut checks, mut found, mut fits) =
        (Vec::new(), [Curve::new(), Curve::new()], [Curve::new(), Curve::new()]);
    let across = lab.pick([4.0, 6.0], [6.0, 10.0]);
    for reynolds in REYNOLDS {
        let speed = reynolds * WATER_KINEMATIC_VISCOSITY / DIAMETER;
        for (spacings, found) in across.into_iter().zip(&mut found) {
            let changes = [
                ("simulation.spacing", (DIAMETER / spacings).to_string()),
                ("simulation.duration", (1.5 * DIAMETER / speed).to_string()),
                ("body.0.velocity", format!("[{speed}, 0, 0]")),
            ];
            let mut simulation = lab.start("stream", DIAMETER, &changes)?;
            let coefficient = mean_coefficient(&mut simulation, PI * DIAMETER * DIAMETER)?;
            let solute = constants(&simulation).0;
            let sherwood = coefficient * DIAMETER / solute.diffusivity;
            let schmidt = WATER_KINEMATIC_VISCOSITY / solute.diffusivity;
            let (low, high) = (
                44.0 + 0.48 * reynolds.sqrt() * schmidt.powf(0.33),
                2.0 + 0.95 * reynolds.sqrt() * schmidt.cbrt(),
            );
            let name = format!("Sherwood number at Re {reynolds}, {spacings} spacings across");
            checks.push(Check::between(&name, sherwood, 0.8 * low.min(high), low.max(high)));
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
