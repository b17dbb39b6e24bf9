//! Each part of a surface dissolves by the liquid at it, and solute goes only where liquid can.

use noyes::sim::{Backend, Sample, Simulation, SurfaceElement};

use crate::support::{assert_near, case, on_both_back_ends, on_both_solvers, run, start, tank};

on_both_solvers!(
    no_solute_gets_behind_a_slab_however_thin,
    only_the_part_of_a_rod_in_fresh_water_dissolves,
    each_of_two_pools_has_its_own_concentration,
    a_standing_plate_dissolves_fastest_at_its_top,
    a_solution_has_its_measured_density,
);
on_both_back_ends!(
    saturated_brine_shields_a_face_that_lies_just_under_fresh_water,
    a_flow_through_the_scene_keeps_to_lab_time,
    still_water_dissolves_alike_at_any_fair_speedup,
    a_ball_in_a_stream_wears_most_at_its_front,
);

fn lost(samples: &[Sample], body: usize) -> f64 {
    samples[0].bodies[body].mass - samples[50].bodies[body].mass
}

/// Over the elements that pass a test.
fn mean_coefficient(simulation: &Simulation, is_wanted: impl Fn(&SurfaceElement) -> bool) -> f32 {
    let mut elements = simulation.surface_elements().unwrap();
    elements.retain(is_wanted);
    elements.iter().map(|element| element.transfer_coefficient * element.area).sum::<f32>()
        / elements.iter().map(|element| element.area).sum::<f32>()
}

fn no_solute_gets_behind_a_slab_however_thin(backend: &Backend) {
    let thick = case("dissolution/behind-a-slab");
    for scene in [thick.replace("[0.016,0.04,0.068]", "[0.003,0.04,0.068]"), thick] {
        let mut simulation = start(&scene, backend);
        assert!(run(&mut simulation)[50].dissolved > 0.003);
        let particles = simulation.particles().unwrap();
        let behind = particles.liquid().filter(|&i| particles.position[i].x > 0.0);
        assert_eq!(behind.map(|i| particles.concentration[i]).fold(0.0, f64::max), 0.0);
    }
}

fn only_the_part_of_a_rod_in_fresh_water_dissolves(backend: &Backend) {
    let spacing = if matches!(backend, Backend::Cpu) { "5 mm" } else { "2.5 mm" };
    let mut simulation =
        start(&case("dissolution/rod-in-layers").replace("2.5 mm", spacing), backend);
    let whole = simulation.sample().unwrap().undissolved;
    while simulation.sample().unwrap().undissolved > 0.81 * whole {
        assert!(simulation.time() < 8.0);
        simulation.advance_to(simulation.time() + 0.02).unwrap();
    }
    assert_near(simulation.bodies().unwrap()[0].centre.z, 0.054, 0.02);
}

fn each_of_two_pools_has_its_own_concentration(backend: &Backend) {
    let spacing = if matches!(backend, Backend::Cpu) { "5 mm" } else { "2.5 mm" };
    let samples =
        run(&mut start(&case("dissolution/two-pools").replace("2.5 mm", spacing), backend));
    assert_near(lost(&samples, 0) / lost(&samples, 1), 0.2, 0.05);
}

/// Its brine runs down it, and k falls as the fourth root of the distance from the top.
fn a_standing_plate_dissolves_fastest_at_its_top(backend: &Backend) {
    let plate = "[[body]]\nmaterial = 'salt'\nshape.box.size = [0.02, 0.002, 0.048]\nposition = [0, 0, 0.036]\nmotion = 'fixed'";
    let mut simulation = start(&(tank(4.0, 0.5, [48.0, 40.0, 80.0], 72.0) + plate), backend);
    run(&mut simulation);
    let at = |depth: f64| {
        mean_coefficient(&simulation, |element| {
            element.normal.y.abs() > 0.9 && (0.06 - depth - element.position.z).abs() < 0.004
        })
    };
    assert_near((at(0.04) / at(0.008)).into(), 5_f64.powf(-0.25), 0.1);
}

/// Salt takes up less room in solution than as a solid.
fn a_solution_has_its_measured_density(backend: &Backend) {
    let salt = "[dissolution]\ntransfer_coefficient = 2e-5\nspeedup = 1e4\n\
        [[body]]\nmaterial = 'salt'\nshape.box.size = [0.03, 0.03, 0.02]\nposition = [0, 0, 0.02]\nmotion = 'fixed'";
    let samples = run(&mut start(&(tank(4.0, 0.4, [48.0, 48.0, 70.0], 48.0) + salt), backend));
    let volume = |sample: &Sample| f64::from(sample.liquid_particles) * 0.004_f64.powi(3);
    assert_near(
        (volume(&samples[50]) - volume(&samples[0])) / samples[50].dissolved,
        0.362e-3,
        0.02,
    );

    let probe = "concentration = 317\n[liquid]\nsolute = 'salt'\n[[probe]]\nname = 'deep'\nmeasure = 'pressure'\nposition = [0, 0, 0.02]";
    let samples = run(&mut start(&(tank(4.0, 0.5, [32.0, 32.0, 120.0], 100.0) + probe), backend));
    let pressure = samples[25..].iter().map(|sample| sample.probes[0]).sum::<f64>() / 26.0;
    assert_near(pressure / (9.81 * 0.08), 1201.0, 0.015);
}

fn saturated_brine_shields_a_face_that_lies_just_under_fresh_water(backend: &Backend) {
    let dissolved = |concentration: f64| {
        let more = format!(
            "concentration = {concentration}\n[[fill]]\nshape.box.size = [1, 1, 0.03]\nposition = [0, 0, 0.039]\n\
             [[body]]\nmaterial = 'salt'\nshape.box.size = [0.03, 0.03, 0.012]\nposition = [0, 0, 0.006]\nmotion = 'fixed'"
        );
        lost(&run(&mut start(&(tank(3.0, 0.5, [48.0, 48.0, 66.0], 24.0) + &more), backend)), 0)
    };
    let (in_brine, in_water) = (dissolved(317.0), dissolved(0.0));
    assert!(in_brine < 0.01 * in_water, "{in_brine} against {in_water}");
}

/// In the steady state the outflow has k·A·C_sat/Q, whatever the speed-up.
fn a_flow_through_the_scene_keeps_to_lab_time(backend: &Backend) {
    let cell = case("liquid/flow-through-cell")
        .replace("transfer_coefficient=2e-4", "transfer_coefficient=2e-5\nspeedup=30");
    let mut simulation = start(&cell.replace("duration = 4", "duration = 7"), backend);
    let samples = run(&mut simulation);
    let (from, to) = (&samples[40], &samples[50]);
    let (rate, flow) =
        (2e-5 * to.bodies[0].wetted_area * 14.0, std::f64::consts::PI * 0.008 * 0.008 * 0.05);
    assert_near((to.drained - from.drained) / (30.0 * (to.time - from.time)), rate, 0.1);
    assert!(to.mean_concentration < 1.5 * rate / flow, "{to:?}");
}

fn still_water_dissolves_alike_at_any_fair_speedup(backend: &Backend) {
    let rate = |speedup: f64| {
        let cube = format!(
            "[dissolution]\nspeedup = {speedup}\n[[body]]\nmaterial = 'salt'\nshape.box.size = [0.02, 0.02, 0.02]\nposition = [0, 0, 0.05]\nmotion = 'fixed'"
        );
        lost(&run(&mut start(&(tank(3.0, 0.8, [54.0, 54.0, 90.0], 78.0) + &cube), backend)), 0)
            / speedup
    };
    assert_near(rate(100.0), rate(1.0), 0.05);
}

fn a_ball_in_a_stream_wears_most_at_its_front(backend: &Backend) {
    let ball = "[dissolution]\nspeedup = 1000\n[[body]]\nmaterial = 'sugar'\nshape.sphere.radius = 0.012\nposition = [-0.06, 0, 0.027]\n\
        velocity = [0.3, 0, 0]\nmotion = 'driven'";
    let mut simulation = start(&(tank(3.0, 0.4, [180.0, 54.0, 66.0], 54.0) + ball), backend);
    run(&mut simulation);
    let elements = simulation.surface_elements().unwrap();
    let worn = |side: f64| {
        0.012
            - elements.iter().map(|element| (element.position.x - 0.06) * side).fold(0.0, f64::max)
    };
    assert!(
        worn(1.0) > 0.0005 && worn(1.0) > 1.3 * worn(-1.0),
        "{} at the front, {} behind",
        worn(1.0),
        worn(-1.0)
    );
}
