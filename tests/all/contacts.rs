//! Bodies roll, stack and heap, whatever their masses and whatever the liquid's step.

use noyes::sim::{Backend, BodySample, Simulation};

use crate::support::{assert_near, on_both_back_ends, run, start, tank};

on_both_back_ends!(
    balls_and_discs_roll_without_slipping,
    a_light_block_bears_any_load,
    a_tower_of_ten_stands,
    five_hundred_balls_come_to_rest_in_a_heap,
    contacts_hold_at_steps_of_ten_milliseconds,
    a_ball_that_rocks_in_a_bowl_gains_no_energy,
    kept_contacts_resume_bit_for_bit,
    a_plank_lies_across_two_rods,
    a_driven_body_follows_its_path_and_pushes_a_free_one,
    a_body_enters_the_scene_at_its_start,
);

pub fn least_distance(bodies: &[BodySample]) -> f64 {
    let pairs = (0..bodies.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.map(|(a, b)| bodies[a].centre.distance(bodies[b].centre)).fold(f64::MAX, f64::min)
}

fn end_of(scene: &str, backend: &Backend) -> Vec<BodySample> {
    run(&mut start(scene, backend)).pop().unwrap().bodies
}

fn cube(material: &str, side: f64, [x, y, z]: [f64; 3]) -> String {
    format!(
        "[[body]]\nmaterial = '{material}'\nshape.box.size = [{side}, {side}, {side}]\nposition = [{x}, {y}, {z}]\n"
    )
}

fn slope(degrees: f64) -> String {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    format!("gravity = [{}, 0, {}], duration", 9.81 * sine, -9.81 * cosine)
}

fn balls_and_discs_roll_without_slipping(backend: &Backend) {
    for (radius, degrees) in [(0.015, 3.0), (0.015, 20.0), (0.001, 3.0), (0.04, 20.0)] {
        let ball = format!("shape.sphere.radius = {radius}\nrotate_deg = [20, 30, 40]");
        let disc = format!(
            "shape.cylinder = {{ radius = {radius}, height = {} }}\nrotate_deg = [90, 0, 0]",
            radius / 2.0
        );
        for (shape, share) in [(ball, 5.0 / 7.0), (disc, 2.0 / 3.0)] {
            let scene = tank(5.0, 0.4, [800.0, 200.0, 100.0], 0.0)
                .replace("duration", &slope(degrees))
                + &format!("[[body]]\nmaterial = 'stone'\nposition = [-0.3, 0, {radius}]\n{shape}");
            let speed = end_of(&scene, backend)[0].velocity.x;
            let expected = share * 9.81 * f64::to_radians(degrees).sin() * 0.4;
            println!(
                "{radius} m, {degrees}°, {share:.2}: {:+.2}%",
                100.0 * (f64::from(speed) / expected - 1.0)
            );
            assert_near(speed.into(), expected, 0.05);
        }
    }
}

#[track_caller]
fn assert_stacked(bodies: &[BodySample], side: f64) {
    for (n, body) in (0..).zip(bodies) {
        let below = if n == 0 { -side / 2.0 } else { bodies[n as usize - 1].centre.z };
        assert!((body.centre.z - below - side).abs() < 0.02 * side, "{n}: {body:?}");
        assert!(body.velocity.length() < 1e-3, "{n}: {body:?}");
    }
}

fn a_light_block_bears_any_load(backend: &Backend) {
    for ratio in [100.0, 1e4] {
        let materials = format!("materials.light.density = {}\n", 2500.0 / ratio);
        let stack =
            cube("light", 0.02, [0.0, 0.0, 0.01]) + &cube("stone", 0.02, [0.002, 0.001, 0.035]);
        assert_stacked(
            &end_of(&(materials + &tank(5.0, 1.0, [100.0; 3], 0.0) + &stack), backend),
            0.02,
        );
    }
}

fn tower(side: f64, shift: f64) -> String {
    let level = |n: i32| {
        cube(
            "stone",
            side,
            [
                shift * f64::from(n % 3 - 1),
                shift * f64::from(n % 2),
                side * (f64::from(n) * 1.01 + 0.5),
            ],
        )
    };
    (0..10).map(level).collect()
}

fn a_tower_of_ten_stands(backend: &Backend) {
    for (side, shift) in [(0.02, 0.0), (0.02, 0.002), (0.003, 0.0002)] {
        let bodies =
            end_of(&(tank(5.0, 2.0, [100.0, 100.0, 250.0], 0.0) + &tower(side, shift)), backend);
        assert_stacked(&bodies, side);
    }
}

fn five_hundred_balls_come_to_rest_in_a_heap(backend: &Backend) {
    // Two grids that are out of line, so that the balls tumble.
    let balls = |name: &str, x: f64, z: f64| {
        format!(
            "[[body]]\nname = '{name}'\nmaterial = 'stone'\nshape.sphere.radius = 0.003\nposition = [{x}, {}, {z}]\n\
             copies = {{ count = [7, 6, 6], pitch = [0.0074, 0.0079, 0.0065] }}\n",
            x / 2.0
        )
    };
    let scene = tank(5.0, 1.5, [56.0, 50.0, 100.0], 0.0)
        + &balls("a", -0.002, 0.021)
        + &balls("b", 0.0013, 0.062);
    let bodies = end_of(&scene, backend);
    // Nothing resists rolling, so a few loose balls go on rocking in their hollows.
    let rocking = bodies.iter().filter(|body| body.velocity.length() > 1e-3).count();
    let fastest = bodies.iter().map(|body| body.velocity.length()).fold(0.0, f32::max);
    let nearest = least_distance(&bodies) / 0.006;
    println!("nearest {nearest:.4} diameters; {rocking} are over 1 mm/s, up to {fastest:.5} m/s");
    assert!(bodies.len() == 504 && nearest > 0.98 && rocking <= 5 && fastest < 0.01);
}

/// A speck of liquid makes the solver take its own steps, which a coarse spacing makes long.
fn with_long_steps(scene: &str, backend: &Backend) -> Simulation {
    let speck = "[[fill]]\nshape.box.size = [0.05, 0.05, 0.05]\nposition = [0.35, 0.2, 0.025]\n";
    let simulation =
        start(&(scene.replace("duration", "sound_speed = 1, duration") + speck), backend);
    assert!(simulation.time_step() >= 0.01, "{}", simulation.time_step());
    simulation
}

fn contacts_hold_at_steps_of_ten_milliseconds(backend: &Backend) {
    let room = tank(50.0, 1.0, [800.0, 500.0, 250.0], 0.0);
    assert_stacked(
        &run(&mut with_long_steps(&(room.clone() + &tower(0.02, 0.002)), backend))[50].bodies,
        0.02,
    );
    let ball =
        "[[body]]\nmaterial = 'stone'\nshape.sphere.radius = 0.015\nposition = [-0.3, 0, 0.015]\n";
    let end = run(&mut with_long_steps(&(room.replace("duration", &slope(3.0)) + ball), backend))
        .pop()
        .unwrap();
    assert_near(
        end.bodies[0].velocity.x.into(),
        5.0 / 7.0 * 9.81 * 3_f64.to_radians().sin() * end.time,
        0.05,
    );
}

/// It is slow enough to keep its contact for many substeps.
fn a_ball_that_rocks_in_a_bowl_gains_no_energy(backend: &Backend) {
    let scene = "simulation = { spacing = 0.005, duration = 5 }\ncontainer.shape.sphere.radius = 0.03\n\
        [[body]]\nmaterial = 'salt'\nshape.sphere.radius = 0.01\nposition = [0.002, 0, -0.0199]\n";
    let mut simulation = start(scene, backend);
    let mut amplitude_from = |time: f64| {
        let offset = |n: u32| {
            simulation.advance_to(time + 0.005 * f64::from(n)).unwrap();
            simulation.bodies().unwrap()[0].centre.x.abs()
        };
        (0..80).map(offset).fold(0.0, f64::max)
    };
    let (first, last) = (amplitude_from(0.0), amplitude_from(4.6));
    println!("it rocks by {first:.5} m, and then by {last:.5} m");
    assert!((0.5 * first..1.02 * first).contains(&last), "{first} and then {last}");
}

/// Two cubes have few enough feelers for one block of threads, and ten do not.
fn kept_contacts_resume_bit_for_bit(backend: &Backend) {
    let pair = cube("stone", 0.02, [0.0, 0.0, 0.0101]) + &cube("stone", 0.02, [0.011, 0.0, 0.0303]);
    for bodies in [pair, tower(0.02, 0.002)] {
        let mut simulation =
            start(&(tank(5.0, 1.0, [100.0, 100.0, 250.0], 0.0) + &bodies), backend);
        let save = |_| simulation.step(1).and_then(|()| simulation.state()).unwrap();
        let states: Vec<_> = (0..40).map(save).collect();
        simulation.step(20).unwrap();
        let end = simulation.state_hash().unwrap();
        for state in &states[30..] {
            simulation.set_state(state).unwrap();
            simulation.step(60 - simulation.steps()).unwrap();
            assert_eq!(simulation.state_hash().unwrap(), end);
        }
    }
}

fn a_plank_lies_across_two_rods(backend: &Backend) {
    let rod = |x: f64| {
        format!(
            "[[obstacle]]\nshape.cylinder = {{ radius = 0.001, height = 0.1 }}\nrotate_deg = [90, 0, 0]\nposition = [{x}, 0, 0.03]\n"
        )
    };
    let plank = "[[body]]\nmaterial = 'stone'\nshape.box.size = [0.07, 0.015, 0.002]\nposition = [0, 0, 0.04]\nrotate_deg = [0, 0, 15]\n";
    let plank =
        end_of(&(tank(5.0, 1.0, [100.0; 3], 0.0) + &rod(-0.019) + &rod(0.023) + plank), backend)
            .remove(0);
    assert!((plank.centre.z - 0.032).abs() < 1e-4 && plank.velocity.length() < 1e-3, "{plank:?}");
}

fn a_driven_body_follows_its_path_and_pushes_a_free_one(backend: &Backend) {
    let pusher = cube("stone", 0.02, [-0.04, 0.0, 0.0105])
        + "motion = 'driven'\npath = [{ time = 0.1 }, { time = 0.6, position = [0, 0, 0.0105] }, \
           { time = 0.7, position = [0, 0, 0.05] }, { time = 0.9, rotate_deg = [0, 0, 90] }]\n";
    let bodies = end_of(
        &(tank(5.0, 1.0, [150.0, 60.0, 80.0], 0.0)
            + &pusher
            + &cube("stone", 0.01, [0.0, 0.0, 0.005])),
        backend,
    );
    assert!(
        bodies[0].centre.distance(glam::dvec3(0.0, 0.0, 0.05)) < 1e-6
            && bodies[0].velocity.length() == 0.0
    );
    assert_near(bodies[0].orientation.to_axis_angle().1.to_degrees().into(), 90.0, 1e-4);
    // It slides on for v²/2μg, which is 0.65 mm.
    assert!((0.015..0.017).contains(&bodies[1].centre.x), "{:?}", bodies[1]);
}

fn a_body_enters_the_scene_at_its_start(backend: &Backend) {
    let late = "[[body]]\nmaterial = 'salt'\nshape.sphere.radius = 1\nmass = '2.5 g'\nposition = [0, 0, 0.06]\nstart = '0.2 s'\n";
    let samples = run(&mut start(&(tank(5.0, 1.0, [50.0, 50.0, 80.0], 30.0) + late), backend));
    let (waiting, falling, landed) =
        (&samples[9].bodies[0], &samples[12].bodies[0], &samples[50].bodies[0]);
    assert_near(waiting.mass, 2.5e-3, 1e-9);
    assert!(waiting.particles == 0 && (waiting.centre.z - 0.06).abs() < 1e-6, "{waiting:?}");
    assert_near(falling.velocity.z.into(), -9.81 * (samples[12].time - 0.2), 0.02);
    assert_near(landed.centre.z, (2.5e-3 / 2170.0 * 0.75 / std::f64::consts::PI).cbrt(), 0.02);
}
