//! Cases of what a vessel holds, and of how still it keeps.

use anyhow::Result;

use super::{Check, Curve, GRAVITY, Laboratory, Outcome, curve, mean, observe, plot, record};
use crate::io::{Line, Stroke};

pub fn at_rest(lab: &Laboratory) -> Result<Outcome> {
    const DEPTH: f64 = 0.05;
    let wedge = |angle: f64, height: f64| {
        format!(
            "[{{ shape.box.size = [1, 1, 0.1], rotate_deg = [0, {angle}, 0], position = [0, 0, {height}] }}]"
        )
    };
    let bodies = "[{ material = 'stone', shape.sphere.radius = 0.018, position = [0.03, 0, -0.032] }, \
                  { material = 'wood', shape.box.size = [0.04, 0.04, 0.02], position = [-0.03, 0, 0] }]";
    let vessels = [
        ("a bowl", ("container.shape", "{ sphere.radius = 0.05 }".into())),
        ("a tilted box", ("container.rotate_deg", "[17, 25, 10]".into())),
        ("a beach of 13°", ("obstacle", wedge(13.0, -0.061))),
        ("an overhang of 33°", ("obstacle", wedge(33.0, 0.06))),
        ("a box with a sunk and a floating body", ("body", bodies.into())),
    ];
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (name, change) in vessels {
        let spacing = lab.pick(0.005, 0.0025);
        let mut runs = Vec::new();
        // The surface lies on the faces of the grid's cells, and then runs through their centres.
        for rise in [0.0, spacing] {
            let changes = [change.clone(), ("fill.0.position.2", (rise - 0.5).to_string())];
            let speeds = curve(&record(&mut lab.start("vessel", spacing, &changes)?)?, |sample| {
                sample.max_speed.into()
            });
            runs.push((mean(speeds[speeds.len() * 4 / 5..].iter().map(|point| point.1)), speeds));
        }
        let (speed, speeds) =
            runs.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are two runs");
        let quantity = format!("greatest speed in {name}, m/s");
        let scale = ("√(gH)", (GRAVITY * DEPTH).sqrt());
        checks.push(Check::scaled(&quantity, speed, 0.0, scale, 0.03));
        lines.push(Line::new(name, Stroke::Solid, speeds));
    }
    Ok(Outcome { checks, plot: plot("Still water", "time, s", "greatest speed, m/s", lines) })
}

pub fn slosh_decay(lab: &Laboratory) -> Result<Outcome> {
    /// The samples in about five periods.
    const SPAN: usize = 187;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (viscosity, expected) in [(0.001, 0.089), (0.01, 0.295)] {
        let changes = [("liquid.viscosity", viscosity.to_string())];
        let swing = curve(&record(&mut lab.start("small-tank", 0.005, &changes)?)?, |sample| {
            sample.liquid_centre.x
        });
        let amplitude = |span: &[(f64, f64)]| {
            let middle = mean(span.iter().map(|point| point.1));
            let variance = mean(span.iter().map(|point| (point.1 - middle).powi(2)));
            (span[SPAN / 2].0, (2.0 * variance).sqrt() * 1e3)
        };
        let amplitudes: Curve = swing.chunks_exact(SPAN).map(amplitude).collect();
        let [(start, first), (end, last)] = [amplitudes[0], amplitudes[amplitudes.len() - 1]];
        let decay = (first / last).ln() / (end - start);
        let name = format!("decay at {} mPa s, 1/s", viscosity * 1e3);
        let gain = amplitudes.array_windows().map(|[a, b]| b.1 / a.1 - 1.0).fold(0.0, f64::max);
        checks.extend([
            Check {
                error: (decay / expected).log2(),
                ..Check::scaled(&name, decay, expected, ("a doubling", 1.0), 1.0)
            },
            Check::absolute(
                &format!("greatest gain in five periods at {} mPa s", viscosity * 1e3),
                gain,
                0.0,
                0.0,
            ),
        ]);
        let theory: Curve = amplitudes
            .iter()
            .map(|&(time, _)| (time, first * (expected * (start - time)).exp()))
            .collect();
        lines.extend([
            Line::new(&format!("{} mPa s", viscosity * 1e3), Stroke::Dots, amplitudes),
            Line::new("Keulegan", Stroke::Dashed, theory),
        ]);
    }
    Ok(Outcome {
        checks,
        plot: plot("Sloshing over 25 periods", "time, s", "swing of the centre, mm", lines),
    })
}

/// The volume is also taken from the liquid's mean height, once it is calm.
pub fn volume(lab: &Laboratory) -> Result<Outcome> {
    // Each scene's floor, and the volume of its obstacle and the height of that's centre.
    let scenes = [
        ("stirred-box", "60 s of stirring", 0.045 * 0.045, (0.03 * 0.004 * 0.008, 0.008)),
        ("inlet", "pouring under water", 0.06 * 0.06, (0.0, 0.0)),
    ];
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (scene, name, floor, (solid, solid_height)) in scenes {
        let mut simulation = lab.start(scene, 0.003, &[])?;
        let samples = record(&mut simulation)?;
        let emitters = &simulation.model().scene.emitter;
        let expected = |time: f64| {
            samples[0].liquid_volume
                + emitters.iter().map(|emitter| emitter.volume_by(time)).sum::<f64>()
        };
        let last = &samples[samples.len() - 1];
        let height =
            mean(samples[samples.len() - 10..].iter().map(|sample| sample.liquid_centre.z));
        // The moment of liquid and solid together is that of a box up to the level.
        let root = (floor * height).powi(2) + 2.0 * floor * solid * (solid_height - height);
        let by_height = floor * height + f64::sqrt(root) - solid;
        let check = |how: &str, volume: f64| {
            Check::relative(
                &format!("volume {how} after {name}, mL"),
                volume * 1e6,
                expected(last.time) * 1e6,
                0.01,
            )
        };
        checks.extend([
            check("as reported", last.liquid_volume),
            check("by the mean height", by_height),
        ]);
        lines.push(Line::new(
            name,
            Stroke::Solid,
            curve(&samples, |sample| sample.liquid_volume / expected(sample.time)),
        ));
    }
    Ok(Outcome {
        checks,
        plot: plot("The liquid's volume", "time, s", "volume over the true one", lines),
    })
}

pub fn cup(lab: &Laboratory) -> Result<Outcome> {
    const RADIUS: f64 = 0.035;
    const HALF_HEIGHT: f64 = 0.045;
    const WALL: f64 = 0.001;
    const TILT: f64 = 60.0;
    let mut simulation = lab.start("cup", 0.0025, &[])?;
    let particle = simulation.model().scene.simulation.spacing.0.powi(3);
    let (mut held, mut through) = (Curve::new(), 0);
    observe(&mut simulation, |simulation, sample| {
        let turn = simulation.walls()?[1].rotation.as_dquat().inverse();
        let own: Vec<_> =
            simulation.particles()?.position.into_iter().map(|at| turn * at).collect();
        let inside =
            own.iter().filter(|at| at.truncate().length() < RADIUS && at.z.abs() < HALF_HEIGHT);
        held.push((sample.time, inside.count() as f64 * particle * 1e6));
        // Until the liquid reaches the rim, any that is outside has come through the wall.
        if sample.time < 1.0 {
            through =
                through.max(own.len() - (held[held.len() - 1].1 / particle / 1e6).round() as usize);
        }
        Ok(true)
    })?;
    // Strips across the bore, each filled to the level of the lip.
    let strip = |n: u32| {
        let x = RADIUS * ((f64::from(n) + 0.5) / 500.0 - 1.0);
        let depth = 2.0 * HALF_HEIGHT - WALL - (RADIUS - x) * TILT.to_radians().tan();
        2.0 * (RADIUS * RADIUS - x * x).sqrt() * depth.max(0.0) * RADIUS / 500.0
    };
    let expected = (0..1000).map(strip).sum::<f64>() * 1e6;
    let (end, kept) = held[held.len() - 1];
    let checks = vec![
        Check::relative("what a cup with 1 mm walls keeps at 60°, mL", kept, expected, 0.05),
        Check::absolute("particles that came through its wall", through as f64, 0.0, 0.0),
    ];
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, held),
        Line::new("what it can hold", Stroke::Dashed, [(0.0, expected), (end, expected)]),
    ];
    Ok(Outcome { checks, plot: plot("A cup is tilted", "time, s", "in the cup, mL", lines) })
}
