//! The scenes of `tests/cases/liquid` come out right on the default solver.

use std::f64::consts::PI;

use noyes::scene::Source;
use noyes::sim::{Backend, Sample};

use crate::support::{assert_near, case, on_both_back_ends, run, start, try_model};

on_both_back_ends!(
    brine_sinks_alike_whatever_happens_far_away,
    a_cork_rises_calmly_in_honey,
    a_flow_through_cell_drains_what_dissolves,
    inlets_raise_the_level_by_what_they_pour,
    a_ball_settles_as_its_drag_law_says,
    stirred_liquid_keeps_its_volume,
    a_full_box_tumbles,
    weightless_liquid_stays_at_rest,
);

fn last_of(scene: &str, backend: &Backend) -> Sample {
    run(&mut start(scene, backend)).pop().unwrap()
}

fn brine_sinks_alike_whatever_happens_far_away(backend: &Backend) {
    let blob = case("liquid/brine-blob");
    let fan = "[[obstacle]]\nshape.box.size = [0.02, 0.003, 0.003]\nposition = [0, 0, 0.133]\nspin = [0, 0, '2000 rpm']";
    let descent = |scene: &str| {
        let mut simulation = start(scene, backend);
        run(&mut simulation);
        let particles = simulation.particles().unwrap();
        let moment: f64 =
            particles.liquid().map(|i| particles.concentration[i] * particles.position[i].z).sum();
        0.08 - moment / particles.concentration.iter().sum::<f64>()
    };
    let plain = descent(&blob);
    assert!(plain > 0.01, "it sank {plain} m");
    assert_near(descent(&blob.replace("9.81", "9.78")), plain, 0.01);
    assert_near(descent(&(blob + fan)), plain, 0.1);
}

fn a_cork_rises_calmly_in_honey(backend: &Backend) {
    let scene = case("liquid/cork-in-honey").replace("spacing = 0.005", "spacing = 0.0025");
    let samples = run(&mut start(&scene, backend));
    assert!(samples.iter().all(|sample| sample.bodies[0].velocity.length() < 0.012));
    assert_near(samples[50].bodies[0].velocity.z.into(), 0.0057, 0.3);
    let coarse = last_of(&case("liquid/cork-in-honey"), backend).bodies[0].velocity;
    assert!((0.002..0.03).contains(&coarse.z), "{coarse}");
}

fn a_flow_through_cell_drains_what_dissolves(backend: &Backend) {
    let samples = run(&mut start(&case("liquid/flow-through-cell"), backend));
    let (from, to) = (&samples[30], &samples[50]);
    assert_near((to.drained - from.drained) / (to.time - from.time), 1.27e-6, 0.1);
}

fn inlets_raise_the_level_by_what_they_pour(backend: &Backend) {
    for (name, height, poured) in [
        ("liquid/inlet-near-floor", 0.03, PI * 0.02 * 0.02 * 0.2 * 0.5),
        ("liquid/submerged-inlet", 0.026, PI * 0.008 * 0.008 * 0.1),
    ] {
        let samples = run(&mut start(&case(name), backend));
        assert_near(samples[50].liquid_centre.z, height, 0.015);
        assert_near(samples[50].liquid_volume, samples[0].liquid_volume + poured, 0.01);
    }
}

#[apply(test_case)]
fn an_inlet_in_an_obstacle_is_refused() {
    let said =
        try_model(&Source::from_text("inlet.toml", &case("liquid/inlet-in-obstacle"))).unwrap_err();
    assert!(said.contains("this emitter is in a wall"), "{said}");
}

fn a_ball_settles_as_its_drag_law_says(backend: &Backend) {
    // The grid resolves the ball at the finer spacing.
    for spacing in ["0.0033", "0.0016"] {
        let mut simulation =
            start(&case("liquid/settling-ball").replace("0.0033", spacing), backend);
        for (time, speed) in [(0.1, -0.147), (0.2, -0.240), (0.4, -0.303)] {
            simulation.advance_to(time).unwrap();
            assert_near(simulation.bodies().unwrap()[0].velocity.z.into(), speed, 0.15);
        }
    }
}

fn stirred_liquid_keeps_its_volume(backend: &Backend) {
    let samples = run(&mut start(&case("liquid/stirred-volume"), backend));
    for sample in &samples {
        assert_near(sample.liquid_volume, samples[0].liquid_volume, 0.01);
        // The vortex lifts the centre a little.
        assert_near(sample.liquid_centre.z, samples[0].liquid_centre.z, 0.02);
    }
}

fn a_full_box_tumbles(backend: &Backend) {
    let samples = run(&mut start(&case("liquid/tumbling-box"), backend));
    let fastest_wall = 2.0 * PI * f64::hypot(0.025, 0.0325);
    for sample in &samples {
        assert!(f64::from(sample.max_speed) < fastest_wall, "{sample:?}");
        assert_near(sample.liquid_volume, samples[0].liquid_volume, 0.01);
    }
}

fn weightless_liquid_stays_at_rest(backend: &Backend) {
    let samples = run(&mut start(&case("liquid/weightless-rest"), backend));
    assert!(samples.iter().all(|sample| sample.max_speed < 1e-4));
}
