//! Nothing crosses a wall, however thin or fast.

use noyes::sim::Backend;

use crate::support::{assert_near, mesh_file, on_both_solvers, run, start, tank};

on_both_solvers!(
    a_thin_divider_passes_no_particle_pressure_or_solute,
    a_cup_with_thin_walls_holds_its_liquid,
    a_mug_from_a_mesh_holds_its_liquid,
    a_fast_thin_paddle_keeps_two_liquids_apart,
    a_shaken_container_carries_its_liquid
);

fn a_thin_divider_passes_no_particle_pressure_or_solute(backend: &Backend) {
    let sides = "[[obstacle]]\nshape.box.size = [0.0005, 1, 1]\n[dissolution]\nspeedup = 3000\n\
        [[fill]]\nshape.box.size = [0.04, 1, 0.07]\nposition = [-0.02, 0, 0.035]\n\
        [[fill]]\nshape.box.size = [0.04, 1, 0.03]\nposition = [0.02, 0, 0.015]\n\
        [[body]]\nmaterial = 'salt'\nshape.box.size = [0.02, 0.02, 0.02]\nposition = [-0.0105, 0, 0.01]\n\
        [[probe]]\nname = 'shallow'\nmeasure = 'pressure'\nposition = [0.002, 0, 0.005]";
    let mut simulation = start(&(tank(5.0, 0.6, [80.0, 40.0, 90.0], 0.0) + sides), backend);
    let on_right = |simulation: &noyes::sim::Simulation| {
        let particles = simulation.particles().unwrap();
        let right = || particles.liquid().filter(|&i| particles.position[i].x > 0.0);
        (right().count(), right().map(|i| particles.concentration[i]).sum::<f64>())
    };
    let before = on_right(&simulation);
    let last = run(&mut simulation).pop().unwrap();
    assert_eq!(on_right(&simulation), (before.0, 0.0));
    assert!(last.dissolved > 0.001);
    assert_near(last.probes[0], 998.2 * 9.81 * 0.025, 0.1);
}

fn lowest_liquid(scene: &str, backend: &Backend) -> f64 {
    let mut simulation = start(scene, backend);
    run(&mut simulation);
    simulation
        .particles()
        .unwrap()
        .position
        .iter()
        .map(|position| position.z)
        .fold(f64::MAX, f64::min)
}

fn a_cup_with_thin_walls_holds_its_liquid(backend: &Backend) {
    let cup = "[[obstacle]]\nposition = [0, 0, 0.04]\nshape.difference = [\n\
        { shape.cylinder = { radius = 0.016, height = 0.04 } }, { shape.cylinder = { radius = 0.015, height = 0.04 }, position = [0, 0, 0.001] }]\n\
        [[fill]]\nshape.cylinder = { radius = 0.014, height = 0.015 }\nposition = [0, 0, 0.036]";
    assert!(lowest_liquid(&(tank(2.5, 0.3, [60.0, 60.0, 80.0], 0.0) + cup), backend) > 0.021);
}

fn a_mug_from_a_mesh_holds_its_liquid(backend: &Backend) {
    let Some(file) = mesh_file("mug_hollow.obj") else { return };
    let mug = format!(
        "[[obstacle]]\nshape.mesh = {{ file = {file:?}, size = 0.12, up = 'y' }}\nposition = [0, 0, 0.07]\n\
         [[fill]]\nshape.cylinder = {{ radius = 0.03, height = 0.04 }}\nposition = [-0.0165, 0, 0.063]"
    );
    assert!(lowest_liquid(&(tank(5.0, 0.4, [160.0, 120.0, 150.0], 0.0) + &mug), backend) > 0.035);
}

fn a_fast_thin_paddle_keeps_two_liquids_apart(backend: &Backend) {
    let scene = "simulation = { spacing = 0.008, duration = 0.2 }
        liquid.solute = 'salt'
        container.shape.cylinder = { radius = 0.05, height = 0.08 }
        obstacle = [{ shape.box.size = [0.2, 0.002, 0.2], spin = [0, 0, '600 rpm'] }]
        fill = [
            { shape.box.size = [0.1, 0.05, 0.05], position = [0, 0.025, -0.015], concentration = 200 },
            { shape.box.size = [0.1, 0.05, 0.05], position = [0, -0.025, -0.015] },
        ]";
    let mut simulation = start(scene, backend);
    run(&mut simulation);
    let (particles, paddle) = (simulation.particles().unwrap(), simulation.walls().unwrap()[1]);
    let is_on_brine_side =
        |i: usize| (paddle.rotation.inverse() * particles.position[i].as_vec3()).y > 0.0;
    assert!(particles.liquid().all(|i| is_on_brine_side(i) == (particles.concentration[i] > 0.0)));
}

fn a_shaken_container_carries_its_liquid(backend: &Backend) {
    let scene = "simulation = { spacing = 0.005, duration = 0.25 }
        container = { shape.box.size = [0.04, 0.04, 0.04], oscillate = { amplitude = [0.03, 0, 0.01], period = 1 } }
        fill = [{ shape.box.size = [0.04, 0.04, 0.04] }]";
    let centre = run(&mut start(scene, backend))[50].liquid_centre;
    assert!(centre.distance(glam::dvec3(0.03, 0.0, 0.01)) < 5e-4, "{centre}");
}
