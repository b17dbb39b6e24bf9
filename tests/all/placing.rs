//! Shapes are cut, scaled, placed and filled as the scene says.

use std::f64::consts::PI;
use std::path::Path;

use glam::{Vec3, vec3};
use noyes::geometry::{Shape, spread_points};
use noyes::model::Plan;
use noyes::scene::Source;
use noyes::scene::units::{Mass, Volume};
use noyes::sim::Backend;

use crate::support::{assert_near, model, on_both_solvers, start, tank, try_model};

on_both_solvers!(water_falls_freely_out_of_an_upturned_cup, an_oval_container_holds_its_water);

const CUP: &str = include_str!("../cases/solids/cup-with-flush-rim.toml");

fn water_falls_freely_out_of_an_upturned_cup(backend: &Backend) {
    let flush = CUP.replace(r#""15 mm", height = "40 mm""#, r#""15 mm", height = "38 mm""#);
    let square = flush
        .replace(
            r#"cylinder = { radius = "16 mm", height = "40 mm" }"#,
            "box.size = [0.032, 0.032, 0.04]",
        )
        .replace(
            r#"cylinder = { radius = "15 mm", height = "38 mm" }"#,
            "box.size = [0.03, 0.03, 0.038]",
        );
    assert!(CUP != flush && square.matches("box.size").count() == 2);
    for scene in [CUP, &flush, &square] {
        let mut simulation = start(scene, backend);
        let before = simulation.sample().unwrap().liquid_centre.z;
        simulation.advance_to(0.09).unwrap();
        let fallen = before - simulation.sample().unwrap().liquid_centre.z;
        assert_near(fallen, 9.81 / 2.0 * simulation.time().powi(2), 0.05);
    }
}

/// An obstacle with these keys, about the origin.
fn obstacle(keys: &str) -> Shape {
    let scene = format!(
        "simulation = {{ spacing = 0.5, duration = 1 }}\ncontainer.shape.box.size = [20, 20, 20]
         fill = [{{ shape.box.size = [20, 20, 20] }}]\n[[obstacle]]\n{keys}"
    );
    let scene = Source::from_text("test.toml", &scene).scene().unwrap();
    Plan::new(scene, Path::new("")).unwrap().geometry.obstacles.remove(0)
}

fn volume(shape: &Shape) -> f64 {
    const POINTS: usize = 200_000;
    let bounds = shape.bounds();
    let inside = spread_points(bounds, 0..POINTS).filter(|&point| shape.contains(point)).count();
    bounds.volume() * inside as f64 / POINTS as f64
}

#[apply(test_case)]
fn a_flush_cutter_leaves_no_sheet_at_any_rotation() {
    let round = "{ shape.cylinder = { radius = 1, height = 2 } }";
    let cube = "{ shape.box.size = [2, 2, 2] }";
    let bore = "shape.cylinder = { radius = 0.8, height = 1.7 }, position = [0, 0, 0.15]";
    let bored = PI * 0.64 * 1.7;
    // The parts, a point where the sheet would be, its true distance, and the true volume.
    let cases = [
        (format!("{round}, {{ {bore} }}"), Vec3::Z, 0.8, 2.0 * PI - bored),
        (
            format!("{round}, {{ {bore}, rotate_deg = [180, 0, 31] }}"),
            Vec3::Z,
            0.8,
            2.0 * PI - bored,
        ),
        (format!("{cube}, {{ {bore}, scale = [1, 0.5, 1] }}"), Vec3::Z, 0.4, 8.0 - bored / 2.0),
        (
            format!("{cube}, {{ shape.box.size = [1, 2, 1], position = [0, 0, 0.5] }}"),
            vec3(0.0, 1.0, 1.0),
            0.5,
            6.0,
        ),
        (
            format!(
                "{round}, {{ shape.cylinder = {{ radius = 1, height = 1 }}, position = [0, 0, 0.5] }}"
            ),
            vec3(1.0, 0.0, 0.7),
            0.7,
            PI,
        ),
        // A handle stands higher than the rim.
        (
            format!(
                "{{ shape.union = [{round}, {{ shape.box.size = [1, 1, 4], position = [1.5, 0, 0] }}] }}, {{ {bore} }}"
            ),
            Vec3::Z,
            0.8,
            2.0 * PI + 4.0 - bored,
        ),
        // One cutter starts at the floor of another.
        (
            format!(
                "{cube}, {{ shape.box.size = [1.6, 1.6, 1], position = [0, 0, 0.5] }}, {{ shape.box.size = [0.6, 0.6, 0.5], position = [0, 0, -0.25] }}"
            ),
            Vec3::ZERO,
            0.3,
            8.0 - 2.56 - 0.18,
        ),
        // A thin lid that is meant stays.
        (
            format!("{cube}, {{ shape.box.size = [1, 1, 1.998] }}"),
            Vec3::Z * 0.9995,
            -0.0005,
            8.0 - 1.998,
        ),
    ];
    for (parts, point, distance, true_volume) in cases {
        let upright = obstacle(&format!("shape.difference = [{parts}]"));
        assert_near(volume(&upright), true_volume, 0.005);
        for turn in ["[0, 0, 0]", "[180, 0, 0]", "[17, -64, 123]"] {
            let shape = obstacle(&format!("rotate_deg = {turn}\nshape.difference = [{parts}]"));
            assert_near(shape.distance(shape.placement.apply(point)).into(), distance, 0.005);
        }
    }
    let turned_parts = obstacle(
        "shape.difference = [{ shape.cylinder = { radius = 1, height = 2 }, rotate_deg = [17, -64, 123] },
         { shape.cylinder = { radius = 0.8, height = 2 }, rotate_deg = [17, -64, 123] }]",
    );
    let [x, y, z] = [17_f32, -64.0, 123.0].map(f32::to_radians);
    let mouth = glam::Quat::from_euler(glam::EulerRot::ZYX, z, y, x) * Vec3::Z;
    assert_near(turned_parts.distance(mouth).into(), 0.8, 0.005);
}

#[apply(test_case)]
fn a_mesh_can_keep_its_files_origin() {
    let text = include_str!("../cases/solids/three-blades.toml");
    let folder = tempfile::tempdir().unwrap();
    let mesh = include_bytes!("../cases/solids/three_blades.stl");
    std::fs::write(folder.path().join("three_blades.stl"), mesh).unwrap();
    let reach = |text: &str| {
        let scene = Source::from_text("test.toml", text).scene().unwrap();
        let plan = Plan::new(scene, folder.path()).unwrap();
        let (shape, trajectory) = plan.geometry.walls().last().unwrap();
        f64::from(trajectory.swept_bounds(shape).max.x)
    };
    assert_near(reach(text), 0.0301, 0.005);
    // Its bounding box has its centre 6.4 mm off the hub, and a tip is 34.17 mm from there.
    assert_near(reach(&text.replace(r#", origin = "file""#, "")), 0.03417, 0.005);
}

#[apply(test_case)]
fn a_scale_by_axis_keeps_volumes_and_distances_true() {
    // Each reaches 1 along x before it is scaled.
    for (shape, unscaled) in [
        ("box.size = [2, 1, 1]", 2.0),
        ("sphere.radius = 1", 4.0 / 3.0 * PI),
        ("cylinder = { radius = 1, height = 1 }", PI),
        ("capsule = { radius = 1, height = 3 }", 7.0 / 3.0 * PI),
        ("torus = { major_radius = 0.7, minor_radius = 0.3 }", 2.0 * PI * PI * 0.7 * 0.09),
        ("union = [{ shape.box.size = [1, 2, 1], rotate_deg = [0, 0, 90] }]", 2.0),
    ] {
        for [x, y, z] in [[2.0, 2.0, 0.5], [3.0, 1.0, 2.0]] {
            let scaled = obstacle(&format!("shape.{shape}\nscale = [{x}, {y}, {z}]"));
            assert_near(volume(&scaled), unscaled * x * y * z, 0.01);
            assert_near(scaled.distance(Vec3::X * (x as f32 + 0.5)).into(), 0.5, 0.001);
        }
    }
    let sheared = obstacle(
        "scale = [2, 1, 1]\nshape.union = [{ shape.box.size = [1, 1, 1], rotate_deg = [0, 0, 45], position = [1, 0, 0] }]",
    );
    assert_near(volume(&sheared), 2.0, 0.01);
    assert_near(sheared.bounds().max.x.into(), 2.0 + 2_f64.sqrt(), 1e-5);

    let body = "[[body]]\nmaterial = 'stone'\nshape.box.size = [0.02, 0.02, 0.02]
        position = [0, 0, 0.03]\nscale = [1, 1, 2]";
    let mut simulation = start(&(tank(5.0, 1.0, [60.0; 3], 0.0) + body), &Backend::Cpu);
    assert_near(simulation.sample().unwrap().bodies[0].mass, 2500.0 * 16e-6, 0.005);
}

fn an_oval_container_holds_its_water(backend: &Backend) {
    let scene = "simulation = { spacing = 0.004, duration = 0.1 }\nfill = [{ volume = '25 mL' }]
        container = { shape.cylinder = { radius = 0.014, height = 0.04 }, scale = [2, 1, 1] }";
    let last = crate::support::run(&mut start(scene, backend)).pop().unwrap();
    assert_near(last.liquid_centre.z + 0.02, 25e-6 / (PI * 0.028 * 0.014) / 2.0, 0.05);
}

#[apply(test_case)]
fn a_volume_fills_the_container_from_the_bottom_to_a_particle() {
    let things = "[[obstacle]]\nshape.box.size = [0.04, 0.04, 0.04]\nposition = [-0.025, 0, 0.02]
        [[body]]\nmaterial = 'stone'\nshape.box.size = [0.03, 0.03, 0.03]\nposition = [0.025, 0, 0.015]\n";
    for (spacing, millilitres) in [(5.0, 409.0), (5.0, 409.4), (4.3, 555.5), (7.0, 909.0)] {
        let fill = format!("[[fill]]\nvolume = '{millilitres} mL'");
        let model = model(&(tank(spacing, 1.0, [100.0; 3], 0.0) + things + &fill));
        let wanted = millilitres * 1e3 / f64::powi(spacing, 3);
        assert!(
            (model.liquid.len() as f64 - wanted).abs() <= 1.0,
            "{} for {wanted}",
            model.liquid.len()
        );
        let top =
            model.liquid.iter().map(|drop| model.to_scene(drop.position).z).fold(0.0, f64::max);
        assert!((top * 1e3 - (millilitres + 91.0) / 10.0).abs() < spacing, "{top}");
    }
    let layers = model(
        "simulation = { spacing = 0.005, duration = 1, gravity = [-9, 0, 0] }\nliquid.solute = 'salt'
         container.shape.box.size = [0.1, 0.05, 0.05]
         fill = [{ volume = '50 mL', concentration = 100 }, { volume = '0.1 L' }]",
    );
    assert_eq!(layers.liquid.len(), 1200);
    assert!(
        layers
            .liquid
            .iter()
            .all(|drop| drop.position.x < 0.01 && (drop.fill == 0) == (drop.position.x < -0.03))
    );
}

#[apply(test_case)]
fn volumes_and_masses_have_units() {
    for text in ["2 mL", "2ml", "0.002 L", "2000 µL", "2 cm3", "2000 mm^3", "2e-6 m³"] {
        assert_near(Volume::DIMENSION.parse(text).unwrap(), 2e-6, 1e-12);
    }
    for text in ["500 mg", "0.5 g", "5e-4 kg", "500000 ug"] {
        assert_near(Mass::DIMENSION.parse(text).unwrap(), 5e-4, 1e-12);
    }
}

#[apply(test_case)]
fn a_bad_fill_or_scale_is_refused_with_its_cause() {
    for (keys, cause) in [
        ("", "either `shape` or `volume`"),
        ("volume = '1 mL'\nshape.sphere.radius = 0.01", "either `shape` or `volume`"),
        ("volume = '2 L'", "this is 2000 mL and the container has room for only 1000 mL"),
        ("volume = 0", "more than zero"),
        ("volume = '1 mL'\nposition = [0, 0, 1]", "this fill has a volume"),
        ("shape.sphere.radius = 0.05\nscale = [1, 2]", "a number or a list of 3"),
        ("shape.sphere.radius = 0.05\nscale = [1, 0, 1]", "from 1e-6 to 1e6"),
    ] {
        let scene = tank(5.0, 1.0, [100.0; 3], 0.0) + "[[fill]]\n" + keys;
        let message = try_model(&Source::from_text("test.toml", &scene)).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
