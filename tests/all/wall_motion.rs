//! Walls follow their paths, and start and stop when they are told to.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::{EulerRot, Quat, Vec3, dvec3, vec3};
use noyes::scene::Source;
use noyes::sim::{Backend, Simulation};

use crate::support::{model, on_both_back_ends, on_both_solvers, run, start, tank, try_model};

on_both_back_ends!(
    a_path_is_followed_evenly_and_held_at_its_ends,
    a_walls_velocity_is_that_of_its_poses,
    spin_and_oscillation_run_from_start_to_stop
);
on_both_solvers!(a_container_on_a_path_carries_its_liquid, the_cup_pours_its_water_into_the_glass);

/// A little liquid below a bar with these keys. The container's centre is the origin.
fn bar(keys: &str) -> String {
    format!(
        "simulation = {{ spacing = 0.01, duration = 1 }}
         container.shape.box.size = [0.2, 0.2, 0.2]
         fill = [{{ shape.box.size = [0.02, 0.02, 0.02], position = [0, 0, -0.09] }}]
         [[obstacle]]\nname = 'bar'\nshape.box.size = [0.04, 0.01, 0.01]\n{keys}"
    )
}

fn is_same_turn(a: Quat, b: Quat) -> bool {
    [Vec3::X, Vec3::Y].iter().all(|&axis| (a * axis).distance(b * axis) < 1e-4)
}

fn a_path_is_followed_evenly_and_held_at_its_ends(backend: &Backend) {
    let path =
        "position = [0.01, 0, 0]\npath = [{ time = 0.1 }, { time = 0.3, rotate_deg = [0, 0, 720] },
        { time = 0.4, position = [0.01, 0.05, 0] }]";
    let mut simulation = start(&bar(path), backend);
    for time in [0.05, 0.13, 0.22, 0.35, 0.5] {
        simulation.advance_to(time).unwrap();
        let (now, wall) = (simulation.time() as f32, simulation.walls().unwrap()[1]);
        let [turned, moved] =
            [(now - 0.1) / 0.2, (now - 0.3) / 0.1].map(|part| part.clamp(0.0, 1.0));
        assert!(wall.position.distance(vec3(0.01, 0.05 * moved, 0.0)) < 1e-6, "at {now} s");
        assert!(
            is_same_turn(wall.rotation, Quat::from_rotation_z(4.0 * PI * turned)),
            "at {now} s"
        );
        let rate = if (0.1..0.3).contains(&now) { 20.0 * PI } else { 0.0 };
        assert!(wall.angular_velocity.distance(Vec3::Z * rate) < 1e-3, "at {now} s");
    }
    assert_eq!(simulation.walls().unwrap()[1].velocity, Vec3::ZERO);
}

fn a_walls_velocity_is_that_of_its_poses(backend: &Backend) {
    let path = "path = [{ time = 0, position = [0, 0.02, 0], rotate_deg = [10, 20, 30] },
        { time = 0.2, position = [0.03, 0, 0.01], rotate_deg = [100, -50, 200] }]\n";
    let shaken = "spin = [3, 0, 9]\noscillate = { amplitude = [0.01, 0, 0], period = 0.3 }";
    // Short steps make the difference of two poses a velocity.
    let scene =
        bar(&format!("{path}{shaken}")).replace("duration", "sample_interval = 1e-3, duration");
    let mut simulation = start(&scene, backend);
    assert!(simulation.walls().unwrap()[1].position.distance(vec3(0.0, 0.02, 0.0)) < 1e-7);
    simulation.advance_to(0.1).unwrap();
    let (before, dt) = (simulation.walls().unwrap()[1], simulation.time_step());
    simulation.step(1).unwrap();
    let after = simulation.walls().unwrap()[1];
    let velocity = (after.position - before.position) / dt;
    assert!(velocity.distance(before.velocity.midpoint(after.velocity)) < 1e-3);
    let turn = after.rotation * before.rotation.inverse();
    let rate = 2.0 * turn.xyz() * turn.w.signum() / dt;
    assert!(rate.distance(before.angular_velocity.midpoint(after.angular_velocity)) < 0.01);

    let mut simulation = start(&bar(path), backend);
    simulation.advance_to(0.2).unwrap();
    let pose = |[x, y, z]: [f32; 3]| {
        Quat::from_euler(EulerRot::ZYX, z.to_radians(), y.to_radians(), x.to_radians())
    };
    let turned = simulation.walls().unwrap()[1].rotation * pose([10.0, 20.0, 30.0]);
    assert!(is_same_turn(turned, pose([100.0, -50.0, 200.0])));
}

fn spin_and_oscillation_run_from_start_to_stop(backend: &Backend) {
    let keys = "spin = [0, 0, '2.5 Hz']\noscillate = { amplitude = [0, 0, 0.02], period = 0.4 }
        start = 0.1\nstop = 0.2";
    let mut simulation = start(&bar(keys), backend);
    for (time, angle, height) in [(0.09, 0.0, 0.0), (0.3, FRAC_PI_2, 0.02)] {
        simulation.advance_to(time).unwrap();
        let wall = simulation.walls().unwrap()[1];
        assert!(is_same_turn(wall.rotation, Quat::from_rotation_z(angle)));
        assert!(wall.position.distance(Vec3::Z * height) < 1e-6);
        assert_eq!([wall.velocity, wall.angular_velocity], [Vec3::ZERO; 2]);
    }
}

fn a_container_on_a_path_carries_its_liquid(backend: &Backend) {
    let scene = "simulation = { spacing = 0.005, duration = 1 }
        fill = [{ volume = '18 mL' }]
        [container]\nshape.box.size = [0.06, 0.03, 0.02]
        path = [{ time = 0 }, { time = 0.5, position = [0.2, 0, 0.05], rotate_deg = [0, 90, 0] }]";
    let mut simulation = start(scene, backend);
    let bounds = simulation.model().bounds;
    assert!(bounds.min.x <= -0.03 && bounds.max.x >= 0.21 && bounds.max.z >= 0.08, "{bounds:?}");
    // It ends on its end, half full.
    let centre = run(&mut simulation)[50].liquid_centre;
    assert!(centre.distance(dvec3(0.2, 0.0, 0.035)) < 2e-3, "{centre}");
}

fn the_cup_pours_its_water_into_the_glass(backend: &Backend) {
    let mut source = Source::from_text("pour", include_str!("../../scenes/pour.toml"));
    source.set("simulation.spacing", "4 mm", "the test");
    let mut simulation = Simulation::new(Arc::new(try_model(&source).unwrap()), backend).unwrap();
    run(&mut simulation);
    let positions = simulation.particles().unwrap().position;
    let in_glass =
        positions.iter().filter(|at| at.truncate().length() < 0.034 && at.z < 0.05).count();
    assert!(in_glass as f64 > 0.97 * positions.len() as f64, "{in_glass} of {}", positions.len());
}

#[apply(test_case)]
fn the_sound_speed_allows_for_a_path() {
    let fast = model(&bar("path = [{ time = 0 }, { time = 0.01, position = [0.05, 0, 0] }]"));
    assert!((fast.wall_speed - 5.0).abs() < 1e-4 && fast.typical_speed() >= 4.999);
}

#[apply(test_case)]
fn a_bad_motion_or_name_is_refused_with_its_cause() {
    for (keys, cause) in [
        ("path = []", "the path of `bar` needs at least one point"),
        (
            "path = [{ time = 1 }, { time = 1 }]",
            "must increase, and the point before this is at 1 s",
        ),
        ("path = [{ time = -1 }]", "zero or more"),
        ("path = [{ position = [0, 0, 0] }]", "time"),
        ("path = [{ time = 0 }, { time = 1 }]\nstart = 1", "a path has its own times"),
        ("spin = [0, 0, 1]\nstart = 2\nstop = 1", "later than the start"),
        ("[[obstacle]]\nname = 'bar'\nshape.sphere.radius = 0.01", "already named `bar`"),
        (
            "[[obstacle]]\nname = 'container'\nshape.sphere.radius = 0.01",
            "already named `container`",
        ),
    ] {
        let message = try_model(&Source::from_text("test.toml", &bar(keys))).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    let unnamed = tank(10.0, 1.0, [50.0; 3], 20.0) + "[[obstacle]]\nshape.sphere.radius = 0.01";
    assert_eq!(model(&unnamed).scene.wall_names(), ["container", "obstacle-0"]);
}

#[apply(test_case)]
fn a_bolt_meets_a_wall_where_its_path_has_taken_it() {
    let strike = |at: f64| {
        let keys = format!(
            "path = [{{ time = 0, position = [0.06, 0, 0] }}, {{ time = 1, position = [0, 0, 0] }}]
             [[lightning]]\nfrom = [0, 0, 0]\nto = [0, 0, -0.08]\ngrid = 32\nat = {at}"
        );
        try_model(&Source::from_text("test.toml", &bar(&keys))).map(drop)
    };
    assert_eq!(strike(0.0), Ok(()));
    assert!(strike(1.0).unwrap_err().contains("wall in"));
}
