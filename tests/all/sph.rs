//! SPH keeps its volume, stays calm, and depends on nothing far away.

use std::f64::consts::PI;
use std::sync::Arc;

use noyes::scene::Source;
use noyes::sim::{Backend, Sample, Simulation};

use crate::support::{assert_near, case, on_both_back_ends, run, tank, try_model};

on_both_back_ends!(
    brine_sinks_alike_whatever_moves_in_the_air,
    liquid_does_not_feel_what_is_behind_a_thin_wall,
    an_inlet_under_water_raises_the_level_by_what_it_pours,
    what_an_inlet_pours_into_a_full_cell_drains,
    a_cork_rises_calmly_in_honey,
    a_full_box_tumbles,
    a_pool_has_its_volume_after_a_body_plunges_into_it,
    weightless_liquid_stays_at_rest,
    the_volume_is_the_space_that_the_particles_take_up,
    a_pool_settles_to_its_volume_at_any_speed_of_sound,
    a_run_with_an_inlet_is_the_same_if_sampled_and_restored,
);

fn start(text: &str, overrides: &[(&str, &str)], backend: &Backend) -> Simulation {
    let mut source = Source::from_text("test.toml", text);
    source.set("simulation.solver", "'sph'", "");
    for (key, value) in overrides {
        source.set(key, value, "");
    }
    Simulation::new(Arc::new(try_model(&source).unwrap()), backend).unwrap()
}

fn run_case(name: &str, duration: &str, backend: &Backend) -> Vec<Sample> {
    let text = case(&format!("liquid/{name}"));
    run(&mut start(&text, &[("simulation.duration", duration)], backend))
}

fn max_speed(samples: &[Sample]) -> f32 {
    samples.iter().map(|sample| sample.max_speed).fold(0.0, f32::max)
}

fn brine_sinks_alike_whatever_moves_in_the_air(backend: &Backend) {
    let blob = "[liquid]\nsolute = 'salt'\n\
        [[fill]]\nshape.box.size = [0.016, 0.016, 0.016]\nposition = [0, 0, 0.04]\nconcentration = 60\n\
        [[fill]]\nshape.box.size = [1, 1, 0.072]\nposition = [0, 0, 0.036]\n";
    let fan = "[[obstacle]]\nshape.box.size = [0.008, 0.002, 0.002]\nposition = [0, 0, 0.092]\n\
        spin = [0, 0, '2000 rpm']";
    let fall = |more: &str, gravity: &str| {
        let scene = tank(4.0, 0.5, [40.0, 24.0, 100.0], 0.0) + blob + more;
        let overrides = [("simulation.gravity", gravity), ("simulation.sound_speed", "9")];
        let mut simulation = start(&scene, &overrides, backend);
        run(&mut simulation);
        let particles = simulation.particles().unwrap();
        let moment = |i: usize| particles.concentration[i] * particles.position[i].z;
        0.04 - particles.liquid().map(moment).sum::<f64>()
            / particles.concentration.iter().sum::<f64>()
    };
    let plain = fall("", "[0, 0, -9.81]");
    assert!(plain > 0.002, "it fell {plain} m");
    assert_near(fall(fan, "[0, 0, -9.81]"), plain, 0.1);
    assert_near(fall("", "[0, 0, -9.78]"), plain, 0.1);
}

fn liquid_does_not_feel_what_is_behind_a_thin_wall(backend: &Backend) {
    let sides = "[[obstacle]]\nshape.box.size = [0.0005, 1, 1]\n\
        [[fill]]\nshape.box.size = [0.04, 1, 0.05]\nposition = [-0.02, 0, 0.025]\n\
        [[fill]]\nshape.box.size = [0.04, 1, 0.03]\nposition = [0.02, 0, 0.015]\n\
        [[probe]]\nname = 'shallow'\nmeasure = 'pressure'\nposition = [0.002, 0, 0.005]\n";
    let block = "[[body]]\nmaterial = 'stone'\nmotion = 'driven'\n\
        shape.box.size = [0.02, 0.02, 0.02]\nposition = [-0.0105, 0, 0.01]";
    for more in ["", block] {
        let scene = tank(5.0, 0.2, [80.0, 30.0, 60.0], 0.0) + sides + more;
        for sample in run(&mut start(&scene, &[], backend)) {
            assert_near(sample.probes[0], 998.2 * 9.81 * 0.025, 0.05);
        }
    }
}

fn an_inlet_under_water_raises_the_level_by_what_it_pours(backend: &Backend) {
    for (name, duration, speed, radius, area) in [
        ("submerged-inlet", "1", 0.1, 0.008, 0.03 * 0.03),
        ("inlet-near-floor", "0.2", 0.2, 0.02, PI * 0.045 * 0.045),
    ] {
        let samples = run_case(name, duration, backend);
        let (first, last) = (&samples[0], &samples[50]);
        let poured = PI * radius * radius * speed * last.time;
        assert_near(2.0 * last.liquid_centre.z, 2.0 * first.liquid_centre.z + poured / area, 0.02);
        assert_near(last.liquid_volume, first.liquid_volume + poured, 0.02);
        assert!(f64::from(max_speed(&samples)) < 2.5 * speed, "{} m/s", max_speed(&samples));
    }
}

fn what_an_inlet_pours_into_a_full_cell_drains(backend: &Backend) {
    // A fifth of the cell's volume is poured.
    let samples = run_case("flow-through-cell", "0.55", backend);
    let (first, last) = (&samples[0], &samples[50]);
    assert_eq!(last.choked_emitters, 0);
    assert_near(last.liquid_particles.into(), first.liquid_particles.into(), 0.06);
    assert_near(last.liquid_centre.z, first.liquid_centre.z, 0.03);
}

fn a_cork_rises_calmly_in_honey(backend: &Backend) {
    let samples = run_case("cork-in-honey", "0.2", backend);
    assert!(max_speed(&samples) < 0.012, "{} m/s", max_speed(&samples));
    // That of a Stokes solve.
    assert_near(samples[50].bodies[0].velocity.z.into(), 0.0057, 0.3);
}

fn a_full_box_tumbles(backend: &Backend) {
    let samples = run_case("tumbling-box", "0.3", backend);
    let corner_speed = 2.0 * PI * f64::hypot(0.025, 0.0325);
    assert!(f64::from(max_speed(&samples)) < 2.5 * corner_speed, "{} m/s", max_speed(&samples));
    assert_near(samples[50].liquid_volume, samples[0].liquid_volume, 0.02);
}

fn a_pool_has_its_volume_after_a_body_plunges_into_it(backend: &Backend) {
    let coarse = [("simulation.spacing", "0.0208"), ("simulation.duration", "1.8")];
    let samples = run(&mut start(include_str!("../../scenes/paper.toml"), &coarse, backend));
    let of_particle = |sample: &Sample| sample.liquid_volume / f64::from(sample.liquid_particles);
    assert_near(of_particle(&samples[50]), of_particle(&samples[0]), 0.02);
}

fn weightless_liquid_stays_at_rest(backend: &Backend) {
    assert!(max_speed(&run_case("weightless-rest", "0.3", backend)) < 1e-6);
}

fn the_volume_is_the_space_that_the_particles_take_up(backend: &Backend) {
    let block = "simulation = { spacing = 0.01, duration = 1, gravity = [0, 0, 0] }\n\
        container.shape.box.size = [0.3, 0.3, 0.3]\nfill = [{ shape.box.size = [0.1, 0.1, 0.1] }]";
    for stretch in [0.94, 1.0, 1.08] {
        let mut simulation = start(block, &[], backend);
        let mut particles = simulation.particles().unwrap();
        particles.position.iter_mut().for_each(|position| position.x *= stretch);
        simulation.edit_particles(&particles).unwrap();
        assert_near(simulation.sample().unwrap().liquid_volume, 1e-3 * stretch, 0.01);
    }
}

fn a_pool_settles_to_its_volume_at_any_speed_of_sound(backend: &Backend) {
    let bowl = "simulation = { spacing = 0.009, duration = 1 }\n\
        container.shape.capsule = { radius = 0.074, height = 0.21 }\nfill = [{ volume = '700 mL' }]";
    for speed in ["9", "16", "25", "100"] {
        let sample = start(bowl, &[("simulation.sound_speed", speed)], backend).sample().unwrap();
        assert_near(sample.liquid_volume, 7e-4, 0.015);
    }
}

fn a_run_with_an_inlet_is_the_same_if_sampled_and_restored(backend: &Backend) {
    let [mut straight, mut paused] =
        [(); 2].map(|()| start(&case("liquid/submerged-inlet"), &[], backend));
    straight.step(600).unwrap();
    for _ in 0..50 {
        paused.step(7).unwrap();
        paused.sample().unwrap();
    }
    let state = paused.state().unwrap();
    let mut restored = Simulation::restore(paused.model().clone(), &state, backend).unwrap();
    assert_eq!(restored.sample().unwrap().liquid_volume, paused.sample().unwrap().liquid_volume);
    restored.step(250).unwrap();
    assert_eq!(restored.state_hash().unwrap(), straight.state_hash().unwrap());
}
