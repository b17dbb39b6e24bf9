//! Scenes of the kinds that break other simulators.

use glam::Vec3;
use noyes::scene::Source;
use noyes::sim::{Backend, Simulation};
use tempfile::tempdir;

use crate::program::{command, notes};
use crate::support::{
    assert_near, mesh_file, on_both_back_ends, on_both_solvers, run, start, tank, try_model,
};

on_both_solvers!(
    overlapping_fills_round_a_sunk_mesh_start_calm,
    a_dam_break_starts_inside_a_mesh_container,
    obstacles_above_the_water_do_not_change_its_flow,
    syrup_keeps_its_volume_in_a_tumbling_drum,
);
on_both_back_ends!(
    shallow_and_low_floats_stay_at_rest,
    a_sealed_pocket_leaves_the_rest_of_the_pool_alone,
    liquid_replaces_a_body_that_is_surveyed_every_few_steps,
);

fn overlapping_fills_round_a_sunk_mesh_start_calm(backend: &Backend) {
    let Some(file) = mesh_file("bunny_stanford_open.obj") else { return };
    let more = format!(
        "[[fill]]\nshape.box.size = [0.07, 1, 0.04]\nposition = [0.003, 0, 0.031]\n\
         [[body]]\nmaterial = 'stone'\nmotion = 'driven'\nshape.mesh = {{ file = {file:?}, size = 0.05, up = 'y' }}\nposition = [0, 0, 0.03]"
    );
    let mut simulation = start(&(tank(4.0, 0.3, [80.0, 64.0, 90.0], 64.0) + &more), backend);
    let (mesh, particles) =
        (noyes::geometry::read_mesh(&file).unwrap(), simulation.particles().unwrap());
    let depth = |at: Vec3| -0.05 * mesh.distance(Vec3::new(at.x, at.z - 0.03, -at.y) / 0.05);
    assert!(particles.liquid().all(|i| depth(particles.position[i].as_vec3()) < 0.002));
    assert_near(simulation.model().starting_particles as f64 * 64.0, 80.0 * 64.0 * 64.0, 0.01);
    assert!(
        run(&mut simulation)
            .iter()
            .all(|sample| sample.max_speed < 0.1 * (9.81_f32 * 0.064).sqrt())
    );
}

fn a_dam_break_starts_inside_a_mesh_container(backend: &Backend) {
    let folder = tempdir().unwrap();
    let file = folder.path().join("pyramid.obj");
    let mesh = "v 0 0 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\nf 1 3 2\nf 1 4 3\nf 1 5 4\nf 1 2 5\nf 2 3 4 5";
    std::fs::write(&file, mesh).unwrap();
    for spacing in [0.0047, 0.0053, 0.0061, 0.0072] {
        let scene = format!(
            "simulation = {{ spacing = {spacing}, duration = 0.01 }}\n\
             container.shape.mesh = {{ file = {file:?}, size = 0.1 }}\n\
             fill = [{{ shape.box.size = [1, 1, 1], position = [0.5, 0, -0.46] }}]"
        );
        run(&mut start(&scene, backend));
    }
}

/// With more than a few still obstacles, the kernels look them up in an index.
fn obstacles_above_the_water_do_not_change_its_flow(backend: &Backend) {
    let ball = |x: f64, z: f64| {
        format!("[[obstacle]]\nshape.sphere.radius = 0.008\nposition = [{x}, 0.003, {z}]\n")
    };
    let few = tank(4.0, 0.2, [160.0, 40.0, 160.0], 32.0)
        + "velocity = [0.1, 0, 0]\n\
           [[body]]\nmaterial = 'stone'\nshape.sphere.radius = 0.005\nposition = [0.002, 0, 0.04]\n"
        + &[-0.05, 0.0, 0.06].map(|x| ball(x, 0.02)).concat();
    let many = few.clone() + &[-0.06, -0.02, 0.02, 0.06].map(|x| ball(x, 0.14)).concat();
    let [few, many] = [few, many].map(|scene| run(&mut start(&scene, backend)).pop().unwrap());
    assert!(few.liquid_centre.distance(many.liquid_centre) < 1e-5);
    assert!(few.bodies[0].centre.distance(many.bodies[0].centre) < 1e-4);
    for (alone, among) in few.walls[1..].iter().zip(&many.walls[1..]) {
        assert_near(among.impulse.z, alone.impulse.z, 0.01);
    }
}

fn syrup_keeps_its_volume_in_a_tumbling_drum(backend: &Backend) {
    let scene = "simulation = { spacing = 0.006, duration = 0.5 }\nliquid.viscosity = 1\n\
        container = { shape.cylinder = { radius = 0.05, height = 0.1 }, spin = [5, -4, -5] }\n\
        fill = [{ shape.box.size = [1, 1, 1], position = [0, 0, -0.49] }]";
    let last = run(&mut start(scene, backend)).pop().unwrap();
    assert_near(last.liquid_volume, f64::from(last.liquid_particles) * 0.006_f64.powi(3), 0.01);
}

/// A heavy cup lands upside down, and traps more or less liquid than it has room for.
fn a_sealed_pocket_leaves_the_rest_of_the_pool_alone(backend: &Backend) {
    for (x, tilt) in [(-0.0108, 163), (0.003, 170), (0.007, 155)] {
        let cup = format!(
            "[[body]]\nmaterial = 'steel'\nposition = [{x}, -0.002, 0.04]\nrotate_deg = [20, {tilt}, 0]\n\
             shape.difference = [{{ shape.cylinder = {{ radius = 0.017, height = 0.021 }} }}, \
             {{ shape.cylinder = {{ radius = 0.0124, height = 0.021 }}, position = [0, 0, 0.0046] }}]"
        );
        let samples = run(&mut start(&(tank(3.3, 0.9, [76.0, 76.0, 84.0], 64.0) + &cup), backend));
        for sample in &samples {
            assert_near(sample.liquid_volume, samples[0].liquid_volume, 0.01);
        }
    }
}

fn liquid_replaces_a_body_that_is_surveyed_every_few_steps(backend: &Backend) {
    let scene = format!(
        "dissolution = {{ speedup = 40, transfer_coefficient = 2e-4 }}\n{}[[body]]\nmaterial = 'salt'\n\
         motion = 'fixed'\nshape.box.size = [0.006, 0.004, 0.0024]\nposition = [0, 0, 0.008]",
        tank(1.25, 0.3, [20.0; 3], 16.0)
    );
    let samples = run(&mut start(&scene, backend));
    let (first, last) = (&samples[0], &samples[50]);
    // Dissolved salt takes up 78% of the room that it did as a solid.
    let due = 0.78 * (first.undissolved - last.undissolved) / 2170.0 / 0.00125_f64.powi(3);
    assert!(due > 10.0);
    assert_near((last.liquid_particles - first.liquid_particles).into(), due, 0.2);
}

/// Their bottoms or their tops lie between the surface and the nearest centre of a cell.
fn shallow_and_low_floats_stay_at_rest(backend: &Backend) {
    for (density, depth) in [(0.2, 43.5), (0.76, 40.0), (0.88, 46.5)] {
        let z = (depth + 9.5 * (0.5 - density)) / 1e3;
        let scene = format!(
            "materials.wood.density = {}\n{}[[body]]\nmaterial = 'wood'\n\
             shape.cylinder = {{ radius = 0.018, height = 0.0095 }}\nposition = [0.0035, 0.0015, {z}]",
            998.2 * density,
            tank(5.0, 2.5, [120.0, 110.0, 70.0], depth)
        );
        let wave_speed = (9.81 * depth as f32 / 1e3).sqrt();
        for sample in run(&mut start(&scene, backend)) {
            assert!(
                (sample.bodies[0].centre.z - z).abs() < 0.001,
                "{density}: {:?}",
                sample.bodies
            );
            assert!(sample.bodies[0].velocity.length() < 0.03 * wave_speed, "{density}");
            assert!(sample.max_speed < 0.2 * wave_speed, "{density}: {}", sample.max_speed);
        }
    }
}

#[apply(test_case)]
fn a_body_far_smaller_than_the_spacing_has_its_mass_or_is_told_a_spacing_that_works() {
    let with = |spacing: f64, size: &str| {
        let scene = tank(spacing, 1.0, [100.0; 3], 0.0)
            + &format!(
                "[[body]]\nmaterial = 'salt'\nposition = [0, 0, 0.05]\nshape.box.size = {size}"
            );
        try_model(&Source::from_text("thin.toml", &scene))
    };
    let foil =
        Simulation::new(with(5.0, "[0.05, 0.05, 0.00002]").unwrap().into(), &Backend::Cpu).unwrap();
    assert_near(foil.bodies().unwrap()[0].mass, 2170.0 * 0.05 * 0.05 * 0.00002, 1e-4);
    let speck = "[0.00003, 0.00003, 0.00003]";
    let said = with(5.0, speck).err().unwrap();
    let advised = said.split("spacing of ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    assert_near(with(advised.parse().unwrap(), speck).unwrap().bodies[0].volume, 2.7e-14, 1e-4);
}

#[apply(test_case)]
fn a_fault_ends_the_run_with_its_time_place_and_cause() {
    let folder = tempdir().unwrap();
    let ram = "[[body]]\nmaterial = 'stone'\nshape.sphere.radius = 0.012\nposition = [0, 0, 0.03]\nmotion = 'driven'\nvelocity = [0.5, 0, 0]";
    std::fs::write(folder.path().join("ram.toml"), tank(5.0, 1.0, [60.0; 3], 0.0) + ram).unwrap();
    let said = notes(command(folder.path(), "run --scene ram.toml --no-picture --out o").code(1));
    assert!(
        said.contains("failed at t = 0.0")
            && said.contains("near [0.03")
            && said.contains("`body-0` went into the wall `container`"),
        "{said}"
    );
    assert!(!folder.path().join("o/summary.json").exists());
}
