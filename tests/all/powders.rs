//! Grains in parcels, and bodies that crumble into them.

use noyes::sim::{Backend, Sample};

use crate::support::{assert_near, assert_resumes, on_both_back_ends, run, start, tank};

on_both_back_ends!(
    a_powder_settles_into_a_bed_and_raises_the_level,
    the_liquid_bears_the_weight_of_suspended_grains,
    a_cloud_of_fine_grains_sinks_faster_than_one_grain,
    a_stirrer_lifts_a_bed_only_when_it_is_fast,
    light_grains_float_and_dry_ones_do_not_dissolve,
    no_grain_passes_a_thin_wall,
    a_small_body_dissolves_as_a_grain_does,
    a_body_crumbles_in_its_time_once_it_is_wet,
    grains_that_are_drained_do_not_count_as_dissolved,
    new_liquid_has_the_volume_of_the_dissolved_grains,
    powders_resume_bit_for_bit,
);

fn powder(material: &str, mass: &str, diameter: &str, size: [f64; 3], height: f64) -> String {
    format!(
        "[[powder]]\nmaterial = '{material}'\nmass = '{mass}'\ndiameter = '{diameter}'\n\
         shape.box.size = {size:?}\nposition = [0, 0, {height}]\n"
    )
}

fn a_powder_settles_into_a_bed_and_raises_the_level(backend: &Backend) {
    // 12 mL of glass make a bed 22 mm deep, and raise the level by 13 mm.
    let sand = powder("glass", "30 g", "0.5 mm", [0.03, 0.03, 0.05], 0.03);
    let mut simulation = start(&(tank(2.5, 4.0, [30.0, 30.0, 90.0], 60.0) + &sand), backend);
    let samples = run(&mut simulation);
    let (end, bed) = (&samples[50], &samples[50].powders[0]);
    assert!(bed.suspended < 0.03 * bed.mass && end.max_speed < 0.02, "{} {bed:?}", end.max_speed);
    assert_near(bed.centre.z, 0.0111, 0.15);
    let particles = simulation.particles().unwrap();
    let level = particles.position.iter().map(|point| point.z).fold(0.0, f64::max);
    assert_near(level + 0.00125, 0.0733, 0.04);
    assert_near(end.liquid_volume, samples[0].liquid_volume, 0.03);
}

fn the_liquid_bears_the_weight_of_suspended_grains(backend: &Backend) {
    let probe = "[[probe]]\nname = 'floor'\nmeasure = 'pressure'\nposition = [0, 0, 0.005]\n";
    let pressure = |more: &str| {
        let samples =
            run(&mut start(&(tank(3.0, 0.8, [30.0, 30.0, 100.0], 78.0) + probe + more), backend));
        samples[25..].iter().map(|sample| sample.probes[0]).sum::<f64>() / 26.0
    };
    let gain = pressure(&powder("steel", "10 g", "10 µm", [0.03, 0.03, 0.07], 0.04)) - pressure("");
    assert_near(gain, 0.01 * 9.81 / 9e-4, 0.1);
}

fn a_cloud_of_fine_grains_sinks_faster_than_one_grain(backend: &Backend) {
    let fall = |mass: &str| {
        let cloud = powder("glass", mass, "20 µm", [0.012; 3], 0.06);
        let samples =
            run(&mut start(&(tank(3.0, 0.5, [48.0, 48.0, 90.0], 78.0) + &cloud), backend));
        samples[0].powders[0].centre.z - samples[50].powders[0].centre.z
    };
    // Stokes's speed.
    assert_near(fall("1 µg"), 0.5 * 3.27e-4, 0.1);
    assert!(fall("100 mg") > 0.008);
}

fn a_stirrer_lifts_a_bed_only_when_it_is_fast(backend: &Backend) {
    let suspended = |rpm: f64| {
        let stirrer = format!(
            "[[obstacle]]\nshape.box.size = [0.03, 0.003, 0.01]\nposition = [0, 0, 0.018]\nspin = [0, 0, '{rpm} rpm']\n"
        );
        let sand = powder("glass", "0.5 g", "0.2 mm", [0.05, 0.05, 0.002], 0.002);
        let samples = run(&mut start(
            &(tank(3.0, 2.0, [54.0, 54.0, 75.0], 48.0) + &stirrer + &sand),
            backend,
        ));
        let lifted = |sample: &Sample| sample.powders[0].suspended / sample.powders[0].mass;
        samples[40..].iter().map(lifted).sum::<f64>() / 11.0
    };
    let (slow, fast) = (suspended(30.0), suspended(600.0));
    assert!(slow < 0.02 && fast > 0.3, "{slow} and {fast}");
}

fn light_grains_float_and_dry_ones_do_not_dissolve(backend: &Backend) {
    let shelf = "[[obstacle]]\nshape.box.size = [0.03, 0.03, 0.002]\nposition = [0, 0, 0.045]\n";
    let grains = powder("wax", "20 mg", "1 mm", [0.02, 0.02, 0.01], 0.015)
        + &powder("salt", "0.1 g", "0.3 mm", [0.01; 3], 0.055);
    let samples =
        run(&mut start(&(tank(3.0, 2.0, [42.0, 42.0, 66.0], 30.0) + shelf + &grains), backend));
    let [wax, salt] = &samples[50].powders[..] else { panic!("there are two") };
    assert!((0.027..0.031).contains(&wax.centre.z), "{wax:?}");
    assert!((0.046..0.048).contains(&salt.centre.z) && samples[50].dissolved == 0.0, "{salt:?}");
}

fn no_grain_passes_a_thin_wall(backend: &Backend) {
    let wall = "[[obstacle]]\nshape.box.size = [0.0005, 1, 1]\nposition = [0.006, 0, 0]\nrotate_deg = [0, 10, 0]\n\
        [[obstacle]]\nshape.box.size = [0.016, 0.003, 0.02]\nposition = [-0.01, 0, 0.015]\nspin = [0, 0, '600 rpm']\n";
    let sand = powder("steel", "1 g", "0.3 mm", [0.008, 0.03, 0.02], 0.05);
    let mut simulation = start(&(tank(3.0, 1.0, [54.0, 36.0, 66.0], 36.0) + wall + &sand), backend);
    run(&mut simulation);
    let grains = simulation.grains().unwrap();
    assert!(
        grains
            .position
            .iter()
            .all(|at| at.x < 0.006 + at.z * 0.1764 && at.z > 0.0 && at.y.abs() < 0.018)
    );
}

fn a_small_body_dissolves_as_a_grain_does(backend: &Backend) {
    let lost = |solid: &str| {
        let scene =
            tank(3.0, 0.5, [30.0, 30.0, 130.0], 120.0) + "[dissolution]\nspeedup = 3\n" + solid;
        run(&mut start(&scene, backend))[50].dissolved_percent
    };
    let as_body =
        lost("[[body]]\nmaterial = 'salt'\nshape.sphere.radius = 0.0005\nposition = [0, 0, 0.105]");
    assert_near(lost(&powder("salt", "1.136 mg", "1 mm", [0.001; 3], 0.105)), as_body, 0.06);
}

fn a_body_crumbles_in_its_time_once_it_is_wet(backend: &Backend) {
    let tablet = |height: f64| {
        format!(
            "[dissolution]\nspeedup = 100\n[[body]]\nmaterial = 'aspirin'\nshape.cylinder = {{ radius = 0.006, height = 0.004 }}\n\
             position = [0, 0, {height}]\nmotion = 'fixed'\ndisintegrate = {{ time = '1 min', diameter = '0.3 mm' }}\n\
             regions = [{{ material = 'glass', shape.sphere.radius = 0.0015 }}]"
        )
    };
    let dry =
        run(&mut start(&(tank(3.0, 0.2, [36.0, 36.0, 54.0], 30.0) + &tablet(0.045)), backend));
    assert_eq!(dry[50].bodies[0].mass, dry[0].bodies[0].mass);

    let mut simulation =
        start(&(tank(3.0, 1.0, [36.0, 36.0, 54.0], 30.0) + &tablet(0.015)), backend);
    let samples = run(&mut simulation);
    let left = |n: usize| samples[n].bodies.iter().map(|body| body.mass).sum::<f64>();
    assert_near(left(15), left(0) / 2.0, 0.06);
    assert!(left(28) > 0.0 && left(32) == 0.0);
    let in_parcels: f32 = simulation.grains().unwrap().mass.iter().sum();
    assert_near(f64::from(in_parcels) + samples[50].dissolved, left(0), 1e-4);
    assert_near(samples[50].powders[1].mass, 2500.0 * 14.137e-9, 0.01);
    assert_near(samples[50].powders[1].diameter, 0.0003, 0.01);
}

fn grains_that_are_drained_do_not_count_as_dissolved(backend: &Backend) {
    let drain = "[[drain]]\nshape.box.size = [1, 1, 0.01]\n";
    let grains = powder("aspirin", "50 mg", "1 mm", [0.02, 0.02, 0.005], 0.015);
    let samples =
        run(&mut start(&(tank(3.0, 0.4, [30.0, 30.0, 42.0], 30.0) + drain + &grains), backend));
    assert_near(samples[50].washed_out, 50e-6, 1e-3);
    assert!(samples[50].undissolved == 0.0 && samples[50].dissolved_percent < 0.1);
}

/// Only some of the sugar dissolves, and each parcel gives far less than a particle's volume.
fn new_liquid_has_the_volume_of_the_dissolved_grains(backend: &Backend) {
    let sugar = powder("sugar", "30 g", "0.1 mm", [0.03, 0.03, 0.05], 0.025);
    let scene =
        tank(3.0, 0.5, [30.0, 30.0, 90.0], 15.0) + "[dissolution]\nspeedup = 2000\n" + &sugar;
    let samples = run(&mut start(&scene, backend));
    // A cubic metre of saturated syrup weighs 1329 kg, and holds 892 kg of sugar.
    let particles_for_a_kg = (1.0 - (1329.0 - 892.0) / 998.2) / 892.0 / 0.003_f64.powi(3);
    let (first, last) = (&samples[0], &samples[50]);
    let born = f64::from(last.liquid_particles - first.liquid_particles);
    let due = last.dissolved * particles_for_a_kg;
    assert!(due > 200.0 && (born - due).abs() < 3.0, "{born} against {due}");
}

fn powders_resume_bit_for_bit(backend: &Backend) {
    let tablet = "[dissolution]\nspeedup = 20\n[[body]]\nmaterial = 'sugar'\nshape.sphere.radius = 0.005\nposition = [0.01, 0, 0.02]\n\
        coat = { material = 'salt', thickness = '2 µm' }\n\
        disintegrate = { time = 4, diameter = { d10 = 5e-5, d50 = 1e-4, d90 = 3e-4 } }\n";
    let late = powder("salt", "3 g", "0.2 mm", [0.02, 0.02, 0.01], 0.04) + "start = 0.1\n";
    assert_resumes(&(tank(3.0, 0.4, [36.0, 36.0, 54.0], 30.0) + tablet + &late), backend);
}
