//! Cases of liquid alone.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use glam::Vec3Swizzles;

use super::{
    Check, Curve, GRAVITY, Laboratory, Outcome, crossings, curve, first_crossing, mean, observe,
    plot, record,
};
use crate::io::{Line, Stroke};
use crate::scene::units::vector;

pub fn still_water(lab: &Laboratory) -> Result<Outcome> {
    const DEPTH: f64 = 0.1;
    let mut simulation = lab.start("still-water", 0.008, &[])?;
    let samples = record(&mut simulation)?;
    let (scene, last) = (&simulation.model().scene, &samples[samples.len() - 1]);
    let exact = |height: f64| scene.liquid.density() * GRAVITY * (DEPTH - height);
    let heights: Vec<f64> = scene.probe.iter().map(|probe| probe.position[2].0).collect();
    let at_probe = |(&height, &pressure): (&f64, &f64)| {
        Check::relative(
            &format!("pressure {} mm above the floor, Pa", height * 1e3),
            pressure,
            exact(height),
            0.02,
        )
    };
    let mut checks: Vec<Check> = heights.iter().zip(&last.probes).map(at_probe).collect();
    checks.push(Check::absolute("mean compression", last.mean_compression, 0.0, 0.01));
    let lines = vec![
        Line::new("Noyes", Stroke::Dots, heights.iter().copied().zip(last.probes.iter().copied())),
        Line::new("ρgh", Stroke::Dashed, [0.0, DEPTH].map(|height| (height, exact(height)))),
    ];
    Ok(Outcome { checks, plot: plot("Still water after 5 s", "height, m", "pressure, Pa", lines) })
}

pub fn sloshing(lab: &Laboratory) -> Result<Outcome> {
    let (wavenumber, depth) = (PI / 0.6, 0.18);
    let period = TAU / (GRAVITY * wavenumber * (wavenumber * depth).tanh()).sqrt();
    let swing = curve(&record(&mut lab.start("sloshing", 0.02, &[])?)?, |sample| {
        sample.liquid_centre.x * 1e3
    });
    let passes: Vec<f64> = crossings(&swing, 0.0).filter(|&time| time > period / 4.0).collect();
    let measured = 2.0 * mean(passes.array_windows().map(|[a, b]| b - a));
    let height = swing.iter().map(|point| point.1).fold(0.0, f64::max);
    let theory: Curve =
        swing.iter().map(|&(time, _)| (time, height * (TAU * time / period).sin())).collect();
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, swing),
        Line::new("linear theory, undamped", Stroke::Dashed, theory),
    ];
    Ok(Outcome {
        checks: vec![Check::relative("period, s", measured, period, 0.03)],
        plot: plot("The first sloshing mode", "time, s", "centre of mass, mm", lines),
    })
}

/// The speed over the wall's, at a radius over the cylinder's and a time νt/R².
fn spin_up_profile(radius: f64, time: f64) -> f64 {
    const ZEROS_OF_J1: [f64; 6] =
        [3.831_706, 7.015_587, 10.173_468, 13.323_692, 16.470_630, 19.615_859];
    let term =
        |zero: f64| libm::j1(zero * radius) / (zero * libm::j0(zero)) * (-zero * zero * time).exp();
    radius + 2.0 * ZEROS_OF_J1.map(term).iter().sum::<f64>()
}

pub fn spin_up(lab: &Laboratory) -> Result<Outcome> {
    const RADIUS: f64 = 0.02;
    let mut simulation = lab.start("spin-up", 0.002, &[])?;
    let scene = simulation.model().scene.clone();
    let (viscosity, wall_speed) =
        (scene.liquid.kinematic_viscosity(), scene.container.spin[2].0 * RADIUS);
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for time in [0.05, 0.15] {
        simulation.advance_to(time * RADIUS * RADIUS / viscosity)?;
        let particles = simulation.particles()?;
        let middle = (0..particles.len()).filter(|&i| particles.position[i].z.abs() < RADIUS / 2.0);
        let swirl = |i: usize| {
            let (at, velocity) =
                (particles.position[i].xy(), particles.velocity[i].xy().as_dvec2());
            (at.length() / RADIUS, at.normalize_or_zero().perp_dot(velocity) / wall_speed)
        };
        let points: Curve = middle.map(swirl).collect();
        let ring = |n: u32| {
            let members = || points.iter().filter(move |point| (point.0 * 8.0) as u32 == n);
            (mean(members().map(|point| point.0)), mean(members().map(|point| point.1)))
        };
        let rings: Curve = (0..8).map(ring).collect();
        let name = format!("speed over the wall's at νt/R² = {time}, worst ring");
        checks.push(Check::worst(rings.iter().map(|&(r, u)| {
            Check::scaled(&name, u, spin_up_profile(r, time), ("the wall's speed", 1.0), 0.05)
        })));
        let exact = (0..=50).map(|n| f64::from(n) / 50.0).map(|r| (r, spin_up_profile(r, time)));
        lines.extend([
            Line::new(&format!("Noyes, νt/R² = {time}"), Stroke::Dots, rings),
            Line::new("exact", Stroke::Dashed, exact),
        ]);
    }
    Ok(Outcome {
        checks,
        plot: plot(
            "Spin-up in a cylinder",
            "radius over the cylinder's",
            "speed over the wall's",
            lines,
        ),
    })
}

pub fn column(lab: &Laboratory) -> Result<Outcome> {
    const WIDTH: f64 = 0.146;
    /// A real gate takes time to lift. This is that time, in units of √(a/2g).
    const GATE_DELAY: f64 = 0.25;
    let experiments: [(&str, &[(f64, f64)]); 3] = [
        (
            "Koshizuka & Oka",
            &[
                (0.381, 1.111),
                (0.769, 1.252),
                (1.153, 1.505),
                (1.537, 1.892),
                (1.935, 2.241),
                (2.323, 2.615),
                (2.719, 3.003),
                (3.096, 3.624),
            ],
        ),
        (
            "Martin & Moyce, 28.6 mm",
            &[(0.849, 1.245), (1.212, 1.443), (1.602, 1.884), (2.283, 2.689), (2.95, 3.728)],
        ),
        (
            "Martin & Moyce, 57.2 mm",
            &[(0.832, 1.217), (1.219, 1.474), (1.997, 2.292), (2.547, 2.995)],
        ),
    ];
    let mut front = Curve::new();
    observe(&mut lab.start("column", WIDTH / 16.0, &[])?, |simulation, sample| {
        // The front is where the leading row of particles across the tank ends.
        let spacing = simulation.model().scene.simulation.spacing.0;
        let mut reach: Vec<f64> =
            simulation.particles()?.position.iter().map(|position| -position.x).collect();
        let leading =
            -*reach.select_nth_unstable_by((WIDTH / 4.0 / spacing) as usize, f64::total_cmp).1;
        front.push((
            sample.time * (2.0 * GRAVITY / WIDTH).sqrt() + GATE_DELAY,
            (leading + spacing / 2.0) / WIDTH,
        ));
        Ok(true)
    })?;
    let by_time: Curve = front.iter().map(|&(time, place)| (place, time)).collect();
    let check = |(name, points): &(&str, &[(f64, f64)])| {
        let name = format!("front over the column's width, worst point of {name}");
        Check::worst(points.iter().map(|&(time, place)| {
            Check::relative(&name, first_crossing(&by_time, time), place, 0.12)
        }))
    };
    let mut lines = vec![Line::new("Noyes, delayed by 0.25", Stroke::Solid, front.clone())];
    lines.extend(
        experiments.map(|(name, points)| Line::new(name, Stroke::Dots, points.iter().copied())),
    );
    Ok(Outcome {
        checks: experiments.iter().map(check).collect(),
        plot: plot("The front of a dam break", "T = t·√(2g/a)", "front over a", lines),
    })
}

pub fn kleefsman(lab: &Laboratory) -> Result<Outcome> {
    const ARRIVALS: [f64; 3] = [0.218, 0.368, 0.920];
    const PEAK: (f64, f64) = (0.415, 11_239.0);
    const LATER: [(f64, f64); 8] = [
        (0.38, 0.0),
        (0.45, 8140.0),
        (0.5, 6580.0),
        (0.6, 4820.0),
        (0.7, 3980.0),
        (0.8, 3680.0),
        (0.9, 3510.0),
        (1.0, 3060.0),
    ];
    let mut simulation = lab.start("kleefsman", 0.03, &[])?;
    let samples = record(&mut simulation)?;
    let probes = &simulation.model().scene.probe;
    let arrival = |(n, expected): (usize, f64)| {
        let name = format!("arrival of 20 mm at x = {} m, s", vector(probes[n].position).x);
        Check::absolute(
            &name,
            first_crossing(&curve(&samples, |sample| sample.probes[n]), 0.02),
            expected,
            0.04,
        )
    };
    let mut checks: Vec<Check> = ARRIVALS.into_iter().enumerate().map(arrival).collect();
    let pressure: Curve = samples
        .windows(5)
        .map(|span| (span[2].time, mean(span.iter().map(|sample| sample.probes[3]))))
        .collect();
    let peak = pressure.iter().map(|point| point.1).fold(0.0, f64::max);
    checks.push(Check::relative("peak of P1 over 10 ms, Pa", peak, PEAK.1, 0.25));
    let lines = vec![
        Line::new("Noyes, over 10 ms", Stroke::Solid, pressure),
        Line::new("measured", Stroke::Dots, LATER.into_iter().chain([PEAK])),
    ];
    Ok(Outcome {
        checks,
        plot: plot("A dam break against a box: P1", "time, s", "pressure, Pa", lines),
    })
}

/// Both liquids have the same sound speed at rest, chosen low enough for the difference to show.
pub fn ideal_gas(lab: &Laboratory) -> Result<Outcome> {
    let compression = |equation: &str| -> Result<Curve> {
        let changes = [
            ("simulation.equation_of_state", equation),
            ("simulation.sound_speed", "3"),
            ("simulation.duration", "1"),
        ];
        let samples = record(&mut lab.start(
            "still-water",
            0.008,
            &changes.map(|(key, value)| (key, value.into())),
        )?)?;
        Ok(curve(&samples, |sample| sample.mean_compression))
    };
    let (gas, tait) = (compression("ideal-gas")?, compression("tait")?);
    let [measured, expected] = [&gas, &tait].map(|curve| curve[curve.len() - 1].1);
    let mut check = Check::relative(
        "mean compression of the gas, which must exceed Tait's",
        measured,
        expected,
        0.0,
    );
    check.error = check.error.min(0.0);
    let lines =
        vec![Line::new("ideal gas", Stroke::Solid, gas), Line::new("Tait", Stroke::Solid, tait)];
    Ok(Outcome {
        checks: vec![check],
        plot: plot("Two equations of state at c = 3 m/s", "time, s", "mean compression", lines),
    })
}
