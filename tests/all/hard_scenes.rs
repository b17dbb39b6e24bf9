//! Scenes of the kinds that break other simulators, and scenes made at random.

use glam::Vec3;
use noyes::scene::Source;
use noyes::sim::{Backend, Simulation};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use tempfile::tempdir;

use crate::program::{command, notes};
use crate::support::{
    assert_near, mesh_file, on_both_solvers, run, seeded, start, tank, try_model,
};

on_both_solvers!(
    overlapping_fills_round_a_sunk_mesh_start_calm,
    random_small_scenes_keep_their_solute_and_particles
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

fn random_scene() -> impl Strategy<Value = String> {
    let shape = |size: f64| {
        prop::sample::select(vec![
            format!("shape.sphere.radius = {}", size / 2.0),
            format!("shape.box.size = [{size}, {}, {size}]", 0.8 * size),
            format!("shape.cylinder = {{ radius = {}, height = {size} }}", size / 2.0),
            format!("shape.capsule = {{ radius = {}, height = {size} }}", 0.4 * size),
        ])
    };
    let material = prop::sample::select(vec!["salt", "sugar", "aspirin", "cork"]);
    let motion = prop::sample::select(vec!["free", "free", "held"]);
    let body = (shape(0.025), material, motion, -1.5..1.5_f64, 0.0..90.0_f64);
    let surroundings =
        (shape(0.1), -0.02..0.04_f64, -200.0..200.0_f64, 0.0..0.01_f64, any::<bool>());
    (0.007..0.011_f64, 0.0..4.0_f64, body, surroundings).prop_map(|(spacing, speedup, body, surroundings)| {
        let ((shape, material, motion, speed, angle), (container, level, rpm, shake, pours)) = (body, surroundings);
        let tap = "emitter = [{ position = [0, 0, 0.015], velocity = [0, 0, -0.4], radius = 0.007, concentration = 1 }]\n\
            drain = [{ shape.sphere.radius = 0.015, position = [0.03, 0, -0.02] }]";
        format!(
            "simulation = {{ spacing = {spacing}, duration = 0.25 }}\ndissolution.speedup = {}\nmaterials.cork.density = 240\n\
             liquid.solute = '{}'\ncontainer = {{ {container}, oscillate = {{ amplitude = [{shake}, 0, 0], period = 0.4 }} }}\n\
             fill = [{{ shape.box.size = [1, 1, 1], position = [0, 0, {}] }}]\n\
             obstacle = [{{ shape.box.size = [0.04, 0.002, 0.01], position = [0, 0, -0.025], spin = [0, 0, '{rpm} rpm'] }}]\n\
             body = [{{ {shape}, material = '{material}', motion = '{motion}', position = [-0.015, 0, 0.005], velocity = [{speed}, 0, -0.5], rotate_deg = [{angle}, 20, 0] }}]\n{}",
            10_f64.powf(speedup),
            material.replace("cork", "salt"),
            level - 0.5,
            if pours { tap } else { "" }
        )
    })
}

fn random_small_scenes_keep_their_solute_and_particles(backend: &Backend) {
    let check = |scene: String| {
        let mut simulation = start(&scene, backend);
        let last = run(&mut simulation).pop().unwrap();
        // Liquid takes the place of what has dissolved.
        let (model, liquid) = (simulation.model(), f64::from(last.liquid_particles));
        let solute = &model.substances[0];
        let in_solution = (1.0 - (solute.saturated_density - 998.2) / solute.solubility) / 998.2;
        let lost = (model.bodies[0].mass() - last.bodies.iter().map(|body| body.mass).sum::<f64>())
            * in_solution.min(1.0 / solute.density);
        let expected =
            model.liquid_particles() as f64 + lost / model.scene.simulation.spacing.0.powi(3);
        prop_assert!(
            scene.contains("drain") || (liquid - expected).abs() < 2.0,
            "{liquid} for {expected}"
        );
        Ok(())
    };
    TestRunner::new(seeded(24)).run(&random_scene(), check).unwrap();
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
