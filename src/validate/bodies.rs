//! Cases of bodies in liquid.

use std::f64::consts::PI;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::{
    Check, Curve, GRAVITY, Laboratory, Outcome, WATER_DENSITY, curve, mean, observe, plot, record,
};
use crate::io::{Line, Stroke};
use crate::scene::FlowSolver;
use crate::sim::{Sample, Simulation};

pub fn floating(lab: &Laboratory) -> Result<Outcome> {
    const HEIGHT: f64 = 0.04;
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for density in [300.0, 500.0, 900.0] {
        // It is let go a tenth of its height above where it should float.
        let height = 0.07 + HEIGHT * (0.6 - density / WATER_DENSITY);
        let changes = [
            ("materials.slab.density", density.to_string()),
            ("body.0.position.2", height.to_string()),
        ];
        let mut draughts = Curve::new();
        observe(&mut lab.start("floating", HEIGHT / 6.0, &changes)?, |simulation, sample| {
            // Beside the slab, the surface is twice as high as the liquid's mean.
            let (particles, slab) = (simulation.particles()?, sample.bodies[0].centre);
            let beside = |at: &DVec3| (*at - slab).truncate().length() > 0.06;
            let level = 2.0
                * mean(
                    particles.liquid().map(|i| particles.position[i]).filter(beside).map(|at| at.z),
                );
            draughts.push((sample.time, (level - slab.z + HEIGHT / 2.0) * 1e3));
            Ok(true)
        })?;
        let measured = mean(draughts[draughts.len() / 2..].iter().map(|point| point.1));
        let expected = density / WATER_DENSITY * HEIGHT * 1e3;
        checks.push(Check::scaled(
            &format!("draught at {density} kg/m³, mm"),
            measured,
            expected,
            ("its height", HEIGHT * 1e3),
            0.03,
        ));
        let level = [0.0, draughts[draughts.len() - 1].0].map(|time| (time, expected));
        lines.extend([
            Line::new(&format!("{density} kg/m³"), Stroke::Solid, draughts),
            Line::new("Archimedes", Stroke::Dashed, level),
        ]);
    }
    Ok(Outcome { checks, plot: plot("A floating slab", "time, s", "draught, mm", lines) })
}

pub fn buoyancy(lab: &Laboratory) -> Result<Outcome> {
    let (ball, block) =
        ("{ sphere = { radius = 0.025 } }", "{ box = { size = [0.04, 0.04, 0.03] } }");
    let setups = [
        ("a ball held under water", ball, 4.0 / 3.0 * PI * 0.025_f64.powi(3), 0.05, "driven"),
        ("a block lying on the floor", block, 0.04 * 0.04 * 0.03, 0.015, "free"),
    ];
    let (mut checks, mut lines) = (Vec::new(), Vec::new());
    for (name, shape, volume, height, motion) in setups {
        let body = format!(
            "[{{ material = 'stone', shape = {shape}, position = [0, 0, {height}], motion = '{motion}' }}]"
        );
        let changes = [
            ("body", body),
            ("materials.stone.density", "2600".into()),
            ("simulation.duration", "1".into()),
        ];
        let samples = record(&mut lab.start("still-water", 0.005, &changes)?)?;
        let lift = |[a, b]: &[Sample; 2]| {
            (b.time, (b.bodies[0].impulse.z - a.bodies[0].impulse.z) / (b.time - a.time))
        };
        let (lifts, expected): (Curve, f64) =
            (samples.array_windows().map(lift).collect(), WATER_DENSITY * GRAVITY * volume);
        let measured = mean(lifts[lifts.len() / 2..].iter().map(|point| point.1));
        checks.push(Check::relative(&format!("force on {name}, N"), measured, expected, 0.03));
        lines.extend([
            Line::new(name, Stroke::Solid, lifts),
            Line::new("Archimedes", Stroke::Dashed, [(0.0, expected), (1.0, expected)]),
        ]);
    }
    Ok(Outcome {
        checks,
        plot: plot("The buoyancy of a sunk body", "time, s", "upward force, N", lines),
    })
}

pub fn heave(lab: &Laboratory) -> Result<Outcome> {
    const NATURAL_PERIOD: f64 = 0.7561;
    const DROP: f64 = 0.15;
    /// Time over the natural period, and height over the drop.
    const TROUGH: (f64, f64) = (0.555, -0.858);
    const CREST: (f64, f64) = (1.082, 0.670);
    const BETWEEN: [(f64, f64); 9] = [
        (0.0, 1.0),
        (0.106, 0.8),
        (0.212, 0.335),
        (0.317, -0.207),
        (0.423, -0.643),
        (0.688, -0.657),
        (0.794, -0.257),
        (0.899, 0.224),
        (1.217, 0.479),
    ];
    let heights = curve(&record(&mut lab.start("heave", 0.0375, &[])?)?, |sample| {
        (sample.bodies[0].centre.z - 0.9) / DROP
    });
    let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
    let trough = *heights.iter().min_by(by_height).expect("there are samples");
    let crest = *heights
        .iter()
        .filter(|point| point.0 >= trough.0)
        .max_by(by_height)
        .expect("there are samples");
    let checks = vec![
        Check::relative("first period, s", crest.0, CREST.0 * NATURAL_PERIOD, 0.04),
        Check::scaled("first trough over the drop", trough.1, TROUGH.1, ("the drop", 1.0), 0.1),
        Check::scaled("first crest over the drop", crest.1, CREST.1, ("the drop", 1.0), 0.1),
    ];
    let measured = BETWEEN
        .into_iter()
        .chain([TROUGH, CREST])
        .map(|(time, height)| (time * NATURAL_PERIOD, height));
    let lines = vec![
        Line::new("Noyes", Stroke::Solid, heights),
        Line::new("measured", Stroke::Dots, measured),
    ];
    Ok(Outcome { checks, plot: plot("A heaving sphere", "time, s", "height over the drop", lines) })
}

/// Linear and angular, about the origin: the liquid's, then the body's.
fn momenta(simulation: &Simulation) -> Result<[[DVec3; 2]; 2]> {
    let (particles, body) = (simulation.particles()?, simulation.bodies()?.remove(0));
    let velocities: Vec<Vec3> = match simulation.model().scene.simulation.solver() {
        // Leapfrog conserves the momentum of the velocities that it moves by.
        FlowSolver::Sph => simulation.particle_field("sph.half_step_velocity")?,
        FlowSolver::Projection => particles.velocity.clone(),
    };
    let mass = WATER_DENSITY * simulation.model().scene.simulation.spacing.0.powi(3);
    let liquid = particles.liquid().fold([DVec3::ZERO; 2], |[linear, angular], i| {
        let momentum = velocities[i].as_dvec3() * mass;
        [linear + momentum, angular + particles.position[i].cross(momentum)]
    });
    let linear = body.velocity.as_dvec3() * body.mass;
    let own =
        body.orientation * (body.inertia * (body.orientation.inverse() * body.angular_velocity));
    Ok([liquid, [linear, body.centre.cross(linear) + own.as_dvec3()]])
}

pub fn momentum(lab: &Laboratory) -> Result<Outcome> {
    let mut history = Vec::new();
    observe(
        &mut lab.start(
            "drop",
            if lab.solver == FlowSolver::Sph { 0.004 } else { 0.03 / 16.0 },
            &[],
        )?,
        |simulation, sample| {
            history.push((sample.time, momenta(simulation)?));
            Ok(true)
        },
    )?;
    let drift = |name: &str, kind: usize, tolerance: f64| {
        let total = |&(_, [liquid, body]): &(f64, [[DVec3; 2]; 2])| liquid[kind] + body[kind];
        let start = total(&history[0]);
        Check::worst(history.iter().map(|row| {
            Check::absolute(name, total(row).distance(start) / start.length(), 0.0, tolerance)
        }))
    };
    // Forces between pairs cancel exactly, and those through a grid do not.
    let [linear, angular] = if lab.solver == FlowSolver::Sph { [1e-4, 1e-2] } else { [0.03; 2] };
    let checks = vec![
        drift("relative change in linear momentum", 0, linear),
        drift("relative change in angular momentum", 1, angular),
    ];
    let line = |name, parts: &[usize]| {
        Line::new(
            name,
            Stroke::Solid,
            history
                .iter()
                .map(|(time, all)| (*time, parts.iter().map(|&part| all[part][0].x).sum())),
        )
    };
    let lines = vec![line("liquid", &[0]), line("body", &[1]), line("both", &[0, 1])];
    Ok(Outcome {
        checks,
        plot: plot("A block thrown through a drop", "time, s", "momentum along x, kg m/s", lines),
    })
}
