//! Liquid at rest stays at rest, and runs repeat.

use noyes::scene::Source;
use noyes::{Backend, Error, Simulation};

use crate::support::{
    assert_near, is_sph, on_both_back_ends, on_both_solvers, run, start, tank, try_model,
};

on_both_back_ends!(no_neighbour_is_missed_between_rebuilds);
on_both_solvers!(
    still_water_stays_still_in_any_container,
    a_run_repeats_bit_for_bit_wherever_it_pauses,
    brine_sinks_under_fresh_water,
    probes_read_the_liquid_around_them,
    a_height_probe_measures_against_gravity,
    a_run_that_blows_up_stops_with_its_cause
);

fn still_water_stays_still_in_any_container(backend: &Backend) {
    let glass = "shape.cylinder = { radius = 0.033, height = 0.1 }\nposition = [0, 0, 0.05]";
    let ball = "[[body]]\nmaterial = 'stone'\nshape.sphere.radius = 0.014\nposition = [0.008, 0, 0.03]\nmotion = 'driven'";
    let block = "[[body]]\nmaterial = 'stone'\nshape.box.size = [0.024, 0.021, 0.018]\nposition = [0.01, 0, 0.009]";
    let fin = "[[obstacle]]\nshape.box.size = [0.03, 0.002, 0.03]\nposition = [0, 0.01, 0.02]";
    let second_fill = "[[fill]]\nshape.box.size = [0.05, 0.2, 0.04]\nposition = [0.01, 0, 0.02]";
    let cases = [
        ("shape.box.size = [0.0631, 0.0477, 0.1]\nposition = [0, 0, 0.05]", 0.0583, String::new()),
        (glass, 0.021, String::new()),
        (glass, 0.055, format!("{ball}\n{second_fill}")),
        (glass, 0.055, block.into()),
        (glass, 0.055, fin.into()),
        ("shape.sphere.radius = 0.038\nposition = [0, 0, 0.038]", 0.05, String::new()),
        (
            "shape.box.size = [0.06, 0.06, 0.1]\nrotate_deg = [20, 30, 10]\nposition = [0, 0, 0.065]",
            0.06,
            String::new(),
        ),
        (
            "shape.torus = { major_radius = 0.035, minor_radius = 0.018 }\nposition = [0, 0, 0.018]",
            0.028,
            String::new(),
        ),
    ];
    for (container, depth, more) in cases {
        let scene = format!(
            "materials.stone.density = 2500\nsimulation = {{ spacing = 0.005, duration = 0.6 }}\n[container]\n{container}\n\
             [[fill]]\nshape.box.size = [1, 1, {depth}]\nposition = [0, 0, {}]\n{more}",
            depth / 2.0
        );
        let samples = run(&mut start(&scene, backend));
        let fastest = samples.iter().map(|sample| sample.max_speed).fold(0.0, f32::max);
        assert!(f64::from(fastest) < 0.1 * f64::sqrt(9.81 * depth), "{fastest} m/s in\n{scene}");
        assert_near(samples[50].liquid_volume, samples[0].liquid_volume, 0.01);
        let (first, last) = (samples[0].liquid_centre.z, samples[50].liquid_centre.z);
        assert_near(last, first, 0.01);
    }
}

fn a_run_repeats_bit_for_bit_wherever_it_pauses(backend: &Backend) {
    let mut source = Source::built_in("default").unwrap();
    source.set("simulation.spacing", "0.008", "");
    source.set("dissolution.speedup", "6000", "");
    let model = std::sync::Arc::new(try_model(&source).unwrap());
    let [mut straight, mut paused] =
        [(), ()].map(|()| Simulation::new(model.clone(), backend).unwrap());
    let start = straight.state_hash().unwrap();
    straight.step(1500).unwrap();
    for steps in (1..).take_while(|steps| steps * (steps + 1) / 2 < 1400) {
        paused.step(steps).unwrap();
        paused.sample().unwrap();
        paused.sprites().unwrap();
    }
    paused.profile(1500 - paused.steps()).unwrap();
    assert!(
        straight.sample().unwrap().liquid_particles as usize > model.liquid_particles(),
        "some particles are spent"
    );
    assert_ne!(straight.state_hash().unwrap(), start);
    assert_eq!(straight.state_hash().unwrap(), paused.state_hash().unwrap());
}

fn no_neighbour_is_missed_between_rebuilds(backend: &Backend) {
    let jets = "[[fill]]\nshape.sphere.radius = 0.022\nposition = [-0.03, 0, 0.05]\nvelocity = [1, 0.3, 0]\n\
                [[fill]]\nshape.sphere.radius = 0.02\nposition = [0.03, 0.01, 0.05]\nvelocity = [-1.5, 0, 0.4]";
    let scene = tank(5.0, 1.0, [120.0, 80.0, 100.0], 0.0) + jets;
    let mut simulation = start(&scene.replace("duration", "solver = 'sph', duration"), backend);
    let support = f64::from(simulation.model().scene.simulation.support_radius());
    for _ in 0..120 {
        simulation.step(5).unwrap();
        let positions = simulation.particles().unwrap().position;
        let within = |reach: f64| {
            let pairs = positions
                .iter()
                .flat_map(|a| positions.iter().filter(move |b| a.distance(**b) < reach));
            (pairs.count() - positions.len()) as f64
        };
        let listed =
            (simulation.solver_statistics().unwrap()[0].1 * positions.len() as f64).round();
        assert!(
            (within(support * 0.999_99)..=within(support * 1.000_01)).contains(&listed),
            "at step {}",
            simulation.steps()
        );
    }
}

fn brine_sinks_under_fresh_water(backend: &Backend) {
    let brine = "[liquid]\nsolute = 'salt'\n[[fill]]\nshape.box.size = [0.04, 1, 0.04]\nposition = [-0.02, 0, 0.02]\nconcentration = 300\n";
    let water = "[[fill]]\nshape.box.size = [0.04, 1, 0.04]\nposition = [0.02, 0, 0.02]";
    let mut simulation = start(&(tank(5.0, 1.0, [80.0, 30.0, 60.0], 0.0) + brine + water), backend);
    run(&mut simulation);
    let particles = simulation.particles().unwrap();
    let moment: f64 =
        particles.liquid().map(|i| particles.concentration[i] * particles.position[i].z).sum();
    let height = moment / particles.concentration.iter().sum::<f64>();
    assert!(height < 0.016, "the salt's centre is {height} m up, from 0.02");
}

fn probes_read_the_liquid_around_them(backend: &Backend) {
    let probes = [
        ("pressure", "[0, 0, 0]"),
        ("height", "[0, 0, 0.01]"),
        ("height", "[0.03, 0.03, 0]"),
        ("concentration", "[0, 0, 0.02]"),
        ("speed", "[0, 0, 0.09]"),
    ];
    let table = |(n, (measure, position))| {
        format!("[[probe]]\nname = 'p{n}'\nmeasure = '{measure}'\nposition = {position}\n")
    };
    let scene = tank(5.0, 0.1, [60.0, 60.0, 100.0], 50.0)
        + "concentration = 100\n[liquid]\nsolute = 'salt'\n"
        + &probes.into_iter().enumerate().map(table).collect::<String>();
    let readings = run(&mut start(&scene, backend)).pop().unwrap().probes;
    let expected = [(998.2 + 100.0 * (1.0 - 998.2 / 2170.0)) * 9.81 * 0.05, 0.04, 0.05, 100.0, 0.0];
    readings
        .into_iter()
        .zip(expected)
        .for_each(|(reading, expected)| assert_near(reading, expected, 0.03));
}

fn a_height_probe_measures_against_gravity(backend: &Backend) {
    // The same pool, 40 mm deep, with z, y or a slanting direction upwards.
    for (degrees, [y, z]) in [(0, [0.0, 1.0]), (-90, [1.0, 0.0]), (30, [-0.5, 0.75_f64.sqrt()])] {
        let along = |distance: f64| format!("[0, {}, {}]", distance * y, distance * z);
        let turn = format!("rotate_deg = [{degrees}, 0, 0]");
        let scene = format!(
            "simulation = {{ spacing = 0.0025, duration = 0.05, gravity = {} }}\n\
             [container]\nshape.box.size = [0.03, 0.03, 0.08]\n{turn}\n\
             [[fill]]\nshape.box.size = [1, 1, 0.04]\nposition = {}\n{turn}\n\
             [[probe]]\nname = 'gauge'\nmeasure = 'height'\nposition = {}",
            along(-9.81),
            along(-0.02),
            along(-0.04)
        );
        assert_near(run(&mut start(&scene, backend)).pop().unwrap().probes[0], 0.04, 0.03);
    }
}

fn a_run_that_blows_up_stops_with_its_cause(backend: &Backend) {
    let mut simulation = start(&tank(5.0, 1.0, [40.0, 40.0, 40.0], 20.0), backend);
    let mut particles = simulation.particles().unwrap();
    if is_sph() {
        particles.pressure[17] = f32::NAN;
    } else {
        particles.velocity[17].x = 1e12;
    }
    simulation.edit_particles(&particles).unwrap();
    let Err(Error::Fault(fault)) = simulation.step(100) else { panic!("there was no fault") };
    assert!(
        fault.cause.contains("finite") && fault.place.distance(particles.position[17]) < 0.02,
        "{fault}"
    );
    assert!(simulation.step(1).is_err() && simulation.steps() == 1);
}
