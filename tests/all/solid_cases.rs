//! The scenes of `tests/cases/solids`, each of which says what is right.

use noyes::sim::{Backend, Sample, Simulation};

use crate::contacts::least_distance;
use crate::support::{assert_near, case, on_both_back_ends, on_both_solvers, run, start};

on_both_back_ends!(a_ball_rolls_down_three_degrees, salt_rests_on_cork, balls_make_a_heap);
on_both_solvers!(
    a_large_block_rests_on_a_small_one,
    a_tablet_lands_and_the_water_comes_to_rest,
    a_thin_boat_floats,
    a_thin_plate_has_its_mass,
    a_driven_ball_that_enters_an_obstacle_ends_the_run
);

fn started(name: &str, backend: &Backend) -> Simulation {
    start(&case(&format!("solids/{name}")), backend)
}

fn end_of(name: &str, backend: &Backend) -> Sample {
    run(&mut started(name, backend)).pop().unwrap()
}

fn a_ball_rolls_down_three_degrees(backend: &Backend) {
    let ball = end_of("rolling-ball", backend).bodies.remove(0);
    assert_near(ball.velocity.x.into(), 0.183, 0.02);
}

/// Each within a fiftieth of the smaller body, which is 10 mm high.
fn assert_heights(sample: &Sample, heights: [f64; 2]) {
    for (body, height) in sample.bodies.iter().zip(heights) {
        assert!((body.centre.z - height).abs() < 2e-4 && body.velocity.length() < 1e-3, "{body:?}");
    }
}

fn salt_rests_on_cork(backend: &Backend) {
    assert_heights(&end_of("salt-on-cork", backend), [0.005, 0.02]);
}

fn a_large_block_rests_on_a_small_one(backend: &Backend) {
    let end = end_of("large-on-small", backend);
    assert_heights(&end, [0.025, 0.005]);
    assert!(end.max_speed < 0.1 * (9.81_f32 * 0.05).sqrt(), "{}", end.max_speed);
}

fn balls_make_a_heap(backend: &Backend) {
    let end = end_of("heap-of-balls", backend);
    assert!(least_distance(&end.bodies) > 0.98 * 0.0075, "{}", least_distance(&end.bodies));
}

fn a_tablet_lands_and_the_water_comes_to_rest(backend: &Backend) {
    let mut simulation = started("tablet-lands", backend);
    simulation.advance_to(0.7).unwrap();
    let end = simulation.sample().unwrap();
    assert_near(end.bodies[0].centre.z, 0.002025, 0.02);
    // A few particles go on trembling at its foot, so the water is judged by its root-mean-square speed.
    let particles = simulation.particles().unwrap();
    let squares: f32 = particles.liquid().map(|i| particles.velocity[i].length_squared()).sum();
    let speed = (squares / end.liquid_particles as f32).sqrt();
    println!("the water moves at {speed} m/s, and at most {}", end.max_speed);
    assert!(speed < 0.005 && end.bodies[0].velocity.length() < 0.005, "{speed} m/s: {end:?}");
}

fn a_thin_boat_floats(backend: &Backend) {
    let mut simulation = started("thin-boat", backend);
    let mut draughts = Vec::new();
    for n in 0..20 {
        simulation.advance_to(1.0 + 0.025 * f64::from(n)).unwrap();
        let (particles, boat) =
            (simulation.particles().unwrap(), simulation.bodies().unwrap().remove(0));
        // Beside the boat, the surface is twice as high as the liquid's mean.
        let beside = particles
            .liquid()
            .map(|i| particles.position[i])
            .filter(|at| (at - boat.centre).truncate().abs().max_element() > 0.035);
        let heights: Vec<f64> = beside.map(|at| at.z).collect();
        let (level, keel) =
            (2.0 * heights.iter().sum::<f64>() / heights.len() as f64, boat.centre.z - 0.010_65);
        draughts.push(level - keel);
    }
    // As in `validate`, a draught may be out by 3% of the height.
    let draught = draughts.iter().sum::<f64>() / 20.0;
    assert!((draught - 0.0139).abs() < 0.03 * 0.03, "{draught}");
}

fn a_thin_plate_has_its_mass(backend: &Backend) {
    let samples = run(&mut started("thin-plate", backend));
    assert_near(samples[0].bodies[0].mass, 0.434e-3, 1e-4);
    assert!(samples[50].bodies[0].centre.z < 0.079, "it goes under: {:?}", samples[50].bodies[0]);
}

fn a_driven_ball_that_enters_an_obstacle_ends_the_run(backend: &Backend) {
    let mut simulation = started("driven-through-wall", backend);
    let said = simulation.advance_to(0.3).unwrap_err().to_string();
    assert!(said.contains("`body-0`") && said.contains("`obstacle-0`"), "{said}");
    // It touches at 47 ms, and its centre would be in at 100 ms.
    assert!((0.046..0.07).contains(&simulation.time()), "{said}");
}
