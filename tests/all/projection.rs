//! What is particular to the projection solver: its choice, its steps, its grid and thin walls.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use noyes::Simulation;
use noyes::scene::{FlowSolver, Source};
use noyes::sim::{Backend, Cost};
use tempfile::tempdir;

use crate::program::{command, notes};
use crate::support::{assert_near, model, on_both_back_ends, run, start, tank, try_model};

on_both_back_ends!(
    steps_end_on_each_sample_time,
    the_grid_grows_with_a_splash_and_changes_nothing,
    a_sealed_container_has_the_pressure_of_its_depth,
    water_stays_still_under_gravity_that_is_oblique_to_the_grid,
    a_tilted_divider_holds_a_head_of_water,
    a_cup_from_a_mesh_keeps_what_lies_under_its_lip,
    a_body_follows_liquid_that_turns,
    a_light_tablet_lies_still_while_the_pressure_swings,
    a_tablet_lands_in_a_dish_and_traps_no_cushion_of_liquid,
    an_emitter_pours_its_flow_rate,
);

#[apply(test_case)]
fn a_scene_with_a_key_of_sph_stays_on_sph() {
    let solver = |keys: &str| {
        let scene =
            tank(8.0, 1.0, [40.0; 3], 20.0).replace("duration", &format!("{keys} duration"));
        model(&scene).scene.simulation.solver()
    };
    assert_eq!(solver(""), FlowSolver::Projection);
    for key in [
        "equation_of_state = 'tait',",
        "support = 2.6,",
        "sound_speed = 9,",
        "cfl = 0.3,",
        "artificial_viscosity = 0,",
    ] {
        assert_eq!(solver(key), FlowSolver::Sph);
        assert_eq!(solver(&format!("{key} solver = 'projection',")), FlowSolver::Projection);
    }
    let folder = tempdir().unwrap();
    let said =
        notes(command(folder.path(), "check --scene dam-break --solver projection").success());
    assert!(said.contains("does not use `sound_speed`, `cfl`, `artificial_viscosity`"), "{said}");
}

fn steps_end_on_each_sample_time(backend: &Backend) {
    for interval in [0.0007, 0.013] {
        let scene = tank(8.0, 1.0, [64.0; 3], 40.0)
            .replace("duration", &format!("sample_interval = {interval}, duration"));
        let mut simulation = start(&(scene + "velocity = [0.4, 0, 0]"), backend);
        for time in (1..40).map(|n| f64::from(n) * interval) {
            simulation.advance_to(time).unwrap();
            assert_eq!(simulation.time(), time);
        }
    }
}

fn the_grid_grows_with_a_splash_and_changes_nothing(backend: &Backend) {
    let jets = "[[fill]]\nshape.sphere.radius = 0.02\nposition = [-0.025, 0, 0.3]\nvelocity = [2, 0, 0]\n\
                [[fill]]\nshape.sphere.radius = 0.02\nposition = [0.025, 0.005, 0.3]\nvelocity = [-2, 0, 0]";
    let scene = |side: f64| tank(4.0, 0.15, [side; 3], 0.0) + jets;
    let [small, large] =
        [600.0, 6000.0].map(|side| Cost::of(&model(&scene(side))).unwrap().device_bytes);
    assert!((large as f64) < 1.3 * small as f64, "{large} bytes against {small}");

    let mut simulation = start(&scene(600.0), backend);
    simulation.advance_to(0.08).unwrap();
    // A restored run has just the room that it needs, and so grows at other times.
    let state = simulation.state().unwrap();
    let mut restored = Simulation::restore(simulation.model().clone(), &state, backend).unwrap();
    run(&mut simulation);
    restored.advance_to(simulation.time()).unwrap();
    assert!(simulation.solver_statistics().unwrap()[1].1 > 40.0);
    assert_eq!(simulation.state_hash().unwrap(), restored.state_hash().unwrap());
}

fn a_sealed_container_has_the_pressure_of_its_depth(backend: &Backend) {
    let probe = "[[probe]]\nname = 'floor'\nmeasure = 'pressure'\nposition = [0, 0, 0]";
    let samples = run(&mut start(&(tank(4.0, 1.0, [44.0, 36.0, 80.0], 80.0) + probe), backend));
    assert_near(samples[50].probes[0], 998.2 * 9.81 * 0.08, 0.01);
    assert!(samples.iter().all(|sample| sample.max_speed < 1e-3));
}

fn water_stays_still_under_gravity_that_is_oblique_to_the_grid(backend: &Backend) {
    // Nearer a diagonal of the grid, the surface simmers, as docs/projection.md reports.
    for down in [[0.5, 0.0, -0.87], [0.0, -0.94, 0.34], [-0.28, 0.2, -0.94]] {
        let scene = format!(
            "simulation = {{ spacing = 0.003, duration = 2, gravity = {:?} }}\n\
             container.shape.box.size = [0.06, 0.06, 0.06]\n[[fill]]\nvolume = '110 mL'",
            down.map(|part| 9.81 * part)
        );
        let fastest =
            run(&mut start(&scene, backend)).iter().fold(0.0, |a, it| it.max_speed.max(a));
        assert!(fastest < 0.03 * (9.81_f32 * 0.03).sqrt(), "{fastest} m/s with {down:?}");
    }
}

fn a_tilted_divider_holds_a_head_of_water(backend: &Backend) {
    for (thickness, turn) in
        [(0.001, "[0, 0, 0]"), (0.0006, "[0, 20, 17]"), (0.004, "[0, -30, 45]")]
    {
        let scene = tank(4.0, 2.0, [120.0, 50.0, 80.0], 0.0)
            + &format!(
                "[[obstacle]]\nshape.box.size = [{thickness}, 1, 1]\nposition = [0, 0, 0.04]\nrotate_deg = {turn}\n\
                 [[fill]]\nshape.intersection = [{{ shape.box.size = [1, 1, 0.12] }}, \
                 {{ shape.union = [{{ shape.box.size = [1, 2, 2], position = [-0.5, 0, 0] }}], position = [0, 0, 0.04], rotate_deg = {turn} }}]"
            );
        let samples = run(&mut start(&scene, backend));
        let (first, last) = (&samples[0], &samples[50]);
        assert!(last.liquid_centre.distance(first.liquid_centre) < 4e-4, "{first:?} {last:?}");
        assert!(
            f64::from(last.max_speed) < 0.03 * f64::sqrt(9.81 * 0.06),
            "{} m/s at {turn}",
            last.max_speed
        );
    }
}

/// A closed surface of revolution about z, from points of radius and height, as an OBJ file.
fn lathe(profile: &[(f64, f64)]) -> String {
    const SIDES: usize = 48;
    let mut text = String::new();
    for n in 0..SIDES {
        let (sin, cos) = (n as f64 * TAU / SIDES as f64).sin_cos();
        for (k, (radius, z)) in profile.iter().enumerate() {
            text += &format!("v {} {} {z}\n", radius * cos, radius * sin);
            let index = |side: usize, k: usize| (n + side) % SIDES * profile.len() + k + 1;
            if k > 0 {
                text += &format!(
                    "f {} {} {} {}\n",
                    index(0, k - 1),
                    index(1, k - 1),
                    index(1, k),
                    index(0, k)
                );
            }
        }
    }
    text
}

fn a_cup_from_a_mesh_keeps_what_lies_under_its_lip(backend: &Backend) {
    let folder = tempdir().unwrap();
    let file = folder.path().join("cup.obj");
    let profile =
        [(0.0, -30.0), (26.0, -30.0), (26.0, 30.0), (25.0, 30.0), (25.0, -29.0), (0.0, -29.0)];
    std::fs::write(&file, lathe(&profile)).unwrap();
    let scene = format!(
        "simulation = {{ spacing = '2.5 mm', duration = 4.5 }}\ncontainer.shape.box.size = [0.14, 0.07, 0.14]\n\
         drain = [{{ shape.box.size = [1, 1, 0.02], position = [0, 0, -0.06] }}]\n\
         fill = [{{ shape.cylinder = {{ radius = 0.025, height = 0.044 }}, position = [0, 0, -0.007] }}]\n\
         [[obstacle]]\nshape.mesh = {{ file = {file:?}, unit = 'mm', origin = 'file' }}\n\
         path = [{{ time = 0 }}, {{ time = 2.5, rotate_deg = [0, 45, 0] }}]"
    );
    let samples = run(&mut start(&scene, backend));
    // The water reaches the lip at 31°.
    assert_eq!(samples[15].liquid_particles, samples[0].liquid_particles);
    assert_near(samples[50].liquid_volume, PI * 0.025 * 0.025 * (0.059 - 0.025), 0.05);
}

fn a_body_follows_liquid_that_turns(backend: &Backend) {
    let scene = "simulation = { spacing = '2.5 mm', duration = 0.6 }\nliquid = { density = 1000, viscosity = 2 }\n\
                 materials.neutral.density = 1000\nfill = [{ shape.box.size = [1, 1, 1] }]\n\
                 container = { shape.sphere.radius = 0.03, spin = [1, 2, 2] }\n\
                 body = [{ material = 'neutral', shape.box.size = [0.022, 0.016, 0.012], position = [0.006, 0, 0] }]";
    let body = run(&mut start(scene, backend)).pop().unwrap().bodies.remove(0);
    let spin = DVec3::new(1.0, 2.0, 2.0);
    assert!(body.angular_velocity.as_dvec3().distance(spin) < 0.1 * 3.0, "{body:?}");
    assert!(
        body.velocity.as_dvec3().distance(spin.cross(body.centre)) < 0.1 * 3.0 * 0.006,
        "{body:?}"
    );
}

fn an_emitter_pours_its_flow_rate(backend: &Backend) {
    let with = |keys: &str| {
        tank(3.0, 1.0, [45.0, 45.0, 60.0], 20.0)
            + "[[emitter]]\nposition = [0, 0, 0.012]\nradius = 0.005\n"
            + keys
    };
    let samples = run(&mut start(&with("flow_rate = '1.2 L/min'\ndirection = [3, 0, 4]"), backend));
    assert_near(samples[50].liquid_volume, samples[0].liquid_volume + 20e-6, 0.01);
    for (keys, cause) in [
        ("flow_rate = '1 mL/s'", "give either `velocity`, or `flow_rate` and `direction`"),
        ("flow_rate = '1 mL/s'\ndirection = [0, 0, 0]", "not zero"),
        ("flow_rate = '-1 mL/s'\ndirection = [0, 0, 1]", "more than zero"),
    ] {
        let said = try_model(&Source::from_text("tap.toml", &with(keys))).unwrap_err();
        assert!(said.contains(cause), "{said}");
    }
}

/// The grid has no liquid under it, so a change of pressure all round must not lift it.
fn a_light_tablet_lies_still_while_the_pressure_swings(backend: &Backend) {
    let more = "oscillate = { amplitude = [0, 0, 0.0005], period = 0.16 }\n[[fill]]\nshape.box.size = [1, 1, 0.12]\nposition = [0, 0, 0.06]\n\
        [materials.light]\ndensity = 1300\n\
        [[body]]\nmaterial = 'light'\nshape.cylinder = { radius = 0.01, height = 0.003 }\nposition = [0, 0, 0.0015]";
    let mut simulation = start(&(tank(3.0, 0.6, [36.0, 36.0, 140.0], 0.0) + more), backend);
    for sample in run(&mut simulation) {
        let floor = 0.0005 * (TAU * sample.time / 0.16).sin();
        assert!(
            (sample.bodies[0].centre.z - floor - 0.0015).abs() < 1e-4,
            "{:?}",
            sample.bodies[0]
        );
    }
}

fn a_tablet_lands_in_a_dish_and_traps_no_cushion_of_liquid(backend: &Backend) {
    // The pocket under the tablet is a narrow gap at the first spacing, and has open cells at the second.
    for spacing in [0.0012, 0.0006] {
        let scene = format!(
            "simulation = {{ spacing = {spacing}, duration = 0.6, sample_interval = 0.004 }}
             container.shape.intersection = [
                 {{ shape.sphere.radius = 0.04, position = [0, 0, 0.04] }},
                 {{ shape.cylinder = {{ radius = 0.012, height = 0.012 }}, position = [0, 0, 0.006] }}]
             fill = [{{ shape.box.size = [1, 1, 0.018] }}]
             materials.resin.density = 1270
             [[body]]
             material = 'resin'
             shape.cylinder = {{ radius = 0.0065, height = 0.003 }}
             position = [0, 0, 0.003]"
        );
        let samples = run(&mut start(&scene, backend));
        let buoyancy = 998.2 * 9.81 * PI * 0.0065 * 0.0065 * 0.003;
        let [.., before, _, _, last] = &samples[..] else { panic!("too few samples") };
        let impulse = last.bodies[0].impulse.z - before.bodies[0].impulse.z;
        // On a cushion the liquid would bear all of its weight, which is 27% more.
        assert_near(impulse / (last.time - before.time), buoyancy, 0.03);
    }
}
