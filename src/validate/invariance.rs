//! Cases of whole vessels, whose rates must not depend on the spacing, the speed-up, or which way a
//! body faces.

use std::f64::consts::TAU;

use anyhow::Result;

use super::solute::constants;
use super::{Check, Curve, Laboratory, Outcome, first_crossing, mean, observe, plot, record};
use crate::io::{Line, Stroke};
use crate::sim::Simulation;

/// A run's mean k in µm/s once its flow has started, and the mass that it dissolves from then on, in
/// mg against lab time.
struct Dissolving {
    coefficient: f64,
    curve: Curve,
}

impl Dissolving {
    fn of(simulation: &mut Simulation, from: f64) -> Result<Self> {
        let mut samples = record(simulation)?;
        samples.retain(|sample| sample.time >= from);
        let (solute, speedup, _) = constants(simulation);
        let curve: Curve = samples
            .iter()
            .map(|now| {
                ((now.time - from) * speedup, (samples[0].undissolved - now.undissolved) * 1e6)
            })
            .collect();
        let (time, mass) = curve[curve.len() - 1];
        let area = mean(samples.iter().map(|sample| sample.bodies[0].wetted_area));
        Ok(Self { coefficient: mass / (time * area * solute.solubility), curve })
    }

    /// In mg/s.
    fn rate(&self) -> f64 {
        let (time, mass) = self.curve[self.curve.len() - 1];
        mass / time
    }
}

/// A tablet of benzoic acid, 13 mm across and 3 mm thick, in the paddle vessel.
fn paddle(lab: &Laboratory, rpm: f64, spacing: f64, speedup: f64) -> Result<Dissolving> {
    // The liquid has reached its speed after 25 turns.
    let [start, end] = [25.0, 40.0].map(|turns| turns * 60.0 / rpm);
    let changes = [
        ("simulation.spacing", spacing.to_string()),
        ("simulation.duration", end.to_string()),
        ("simulation.sample_interval", "0.5".into()),
        ("dissolution.speedup", speedup.to_string()),
        ("body.0.material", "benzoic-acid".into()),
        ("body.0.shape.cylinder.height", "0.003".into()),
        ("obstacle.0.spin.2", (rpm * TAU / 60.0).to_string()),
    ];
    Dissolving::of(&mut lab.start("tablet", spacing, &changes)?, start)
}

fn outcome(title: &str, checks: Vec<Check>, runs: Vec<(String, Dissolving)>) -> Outcome {
    let lines = runs.into_iter().map(|(name, run)| Line::new(&name, Stroke::Solid, run.curve));
    Outcome { checks, plot: plot(title, "lab time, s", "dissolved, mg", lines.collect()) }
}

pub fn tablet(lab: &Laboratory) -> Result<Outcome> {
    let spacing = lab.pick(0.005, 0.002);
    let runs =
        [(50.0, paddle(lab, 50.0, spacing, 1.0)?), (100.0, paddle(lab, 100.0, spacing, 1.0)?)];
    let in_range = |(rpm, run): &(f64, Dissolving)| {
        Check::between(&format!("k at {rpm} rpm, µm/s"), run.coefficient, 2.2, 34.5)
    };
    let mut checks: Vec<Check> = runs.iter().map(in_range).collect();
    checks.push(Check::between(
        "rate at 50 rpm over that at 100",
        runs[0].1.rate() / runs[1].1.rate(),
        0.0,
        1.0,
    ));
    Ok(outcome(
        "A tablet in the paddle vessel",
        checks,
        runs.map(|(rpm, run)| (format!("{rpm} rpm"), run)).into(),
    ))
}

pub fn spacing(lab: &Laboratory) -> Result<Outcome> {
    let run = |&millimetres: &f64| {
        Ok((format!("{millimetres} mm"), paddle(lab, 100.0, millimetres / 1e3, 1.0)?))
    };
    let runs: Vec<(String, Dissolving)> =
        lab.pick(&[4.0, 3.0][..], &[3.0, 2.0, 1.3]).iter().map(run).collect::<Result<_>>()?;
    let rates = || runs.iter().map(|run| run.1.rate() * 1e3);
    let name = "the tablet's greatest rate against its least, µg/s";
    let check =
        Check::relative(name, rates().fold(0.0, f64::max), rates().fold(f64::MAX, f64::min), 0.1);
    Ok(outcome("The tablet at several spacings", vec![check], runs))
}

pub fn speedup(lab: &Laboratory) -> Result<Outcome> {
    // The salt enters the beaker once its liquid is turning, and dissolves for two minutes.
    const START: f64 = 4.0;
    let salt = |speedup: f64| {
        let changes = [
            ("dissolution.speedup", speedup.to_string()),
            ("simulation.duration", (START + 120.0 / speedup).to_string()),
            ("body.0.start", START.to_string()),
        ];
        Dissolving::of(&mut lab.start("beaker", 0.0035, &changes)?, START)
    };
    let tablet = |speedup: f64| paddle(lab, 100.0, lab.pick(0.005, 0.002), speedup);
    let (salts, tablets) = ([salt(30.0)?, salt(1.0)?], [tablet(30.0)?, tablet(1.0)?]);
    let check = |name: &str, [fast, slow]: &[Dissolving; 2]| {
        Check::relative(
            &format!("rate of {name} at speedup 30 against 1, mg/s"),
            fast.rate(),
            slow.rate(),
            0.1,
        )
    };
    let checks = vec![check("salt in a beaker", &salts), check("the tablet", &tablets)];
    let runs = ["speedup 30".into(), "speedup 1".into()].into_iter().zip(salts);
    Ok(outcome("A stirred tablet of salt", checks, runs.collect()))
}

pub fn symmetry(lab: &Laboratory) -> Result<Outcome> {
    // Three arms at right angles, which a mirror makes another body.
    let shape = |side: f64| {
        format!(
            "{{ union = [{{ shape.box.size = [0.024, 0.008, 0.008] }}, \
             {{ shape.box.size = [0.008, 0.018, 0.006], position = [{}, 0.005, 0] }}, \
             {{ shape.box.size = [0.006, 0.008, 0.018], position = [{}, 0, 0.005] }}] }}",
            0.008 * side,
            -0.008 * side
        )
    };
    let (mut times, mut lines) = (Vec::new(), Vec::new());
    for (name, side, turn) in [
        ("as it is", 1.0, 0),
        ("mirrored", -1.0, 0),
        ("turned by 37°", 1.0, 37),
        ("turned by 180°", 1.0, 180),
    ] {
        let changes = [
            ("body.0.shape", shape(side)),
            ("body.0.material", "salt".into()),
            ("body.0.rotate_deg", format!("[0, 0, {turn}]")),
            ("dissolution.speedup", "300".into()),
            ("simulation.duration", "10".into()),
        ];
        let mut simulation = lab.start("still-tank", 0.004, &changes)?;
        let whole = simulation.sample()?.undissolved;
        let samples = observe(&mut simulation, |_, sample| Ok(sample.undissolved > 0.08 * whole))?;
        let left: Curve = samples
            .iter()
            .map(|sample| (sample.time * 300.0, sample.undissolved / whole))
            .collect();
        times.push((name, first_crossing(&left, 0.1)));
        lines.push(Line::new(name, Stroke::Solid, left));
    }
    let check = |&(name, time): &(&str, f64)| {
        Check::relative(&format!("time to 90%, {name}, s"), time, times[0].1, 0.03)
    };
    Ok(Outcome {
        checks: times[1..].iter().map(check).collect(),
        plot: plot(
            "One body, facing several ways",
            "lab time, s (speedup 300)",
            "share undissolved",
            lines,
        ),
    })
}
