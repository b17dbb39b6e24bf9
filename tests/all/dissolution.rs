//! What dissolves, how much, and when it stops.

use noyes::sim::Backend;

use crate::support::{assert_near, change_solvent, on_both_solvers, run, start, tank};

on_both_solvers!(
    excess_solid_saturates_the_liquid_and_then_stops,
    a_small_body_vanishes_and_the_run_goes_on,
    a_flake_on_the_floor_dissolves_to_nothing,
    a_plate_keeps_its_area_as_it_wears_thin,
    only_the_wet_surface_dissolves,
    an_absurd_rate_overshoots_nothing,
    a_stream_dissolves_a_body_faster_than_still_water,
    solute_is_counted_through_emitters_and_drains,
    an_emitter_stops_when_the_container_is_full,
    an_emitter_keeps_a_leaking_container_full
);

fn with_body(scene: String, body: &str, dissolution: &str) -> String {
    format!("{scene}[[body]]\n{body}\n[dissolution]\n{dissolution}\n")
}

fn excess_solid_saturates_the_liquid_and_then_stops(backend: &Backend) {
    // It stirs the liquid itself.
    let body = "material = 'salt'\nshape.box.size = [0.032, 0.02, 0.04]\nposition = [0, 0, 0.02]\nmotion = 'driven'\nspin = [0, 0, 15]";
    let scene = with_body(
        tank(5.0, 3.5, [45.0, 45.0, 70.0], 40.0),
        body,
        "transfer_coefficient = 2e-5\nspeedup = 4000",
    );
    let samples = run(&mut start(&scene, backend));
    assert!(samples.iter().all(|sample| sample.max_concentration <= 317.0));
    assert_near(samples[50].mean_concentration, 317.0, 0.02);
    assert_near(samples[50].undissolved, samples[40].undissolved, 1e-3);
    assert!(samples[50].undissolved > 0.3 * samples[0].undissolved);
}

fn a_small_body_vanishes_and_the_run_goes_on(backend: &Backend) {
    let body = "material = 'sugar'\nshape.sphere.radius = 0.011\nposition = [0, 0, 0.06]";
    let mut simulation = start(
        &with_body(
            tank(5.0, 1.0, [50.0, 50.0, 80.0], 45.0),
            body,
            "transfer_coefficient = 2e-5\nspeedup = 3000",
        ),
        backend,
    );
    let samples = run(&mut simulation);
    assert_eq!((samples[40].undissolved, samples[40].bodies[0].particles), (0.0, 0));
    // A kilogram of sugar takes up 0.63 L in solution.
    let born = samples[50].liquid_particles - samples[0].liquid_particles;
    assert_eq!(f64::from(born), (samples[0].undissolved * 0.6303e-3 / 0.005_f64.powi(3)).round());
    let in_particles = samples[50].mean_concentration
        * f64::from(samples[50].liquid_particles)
        * 0.005_f64.powi(3);
    assert_near(in_particles, samples[0].undissolved, 1e-5);
}

fn a_flake_on_the_floor_dissolves_to_nothing(backend: &Backend) {
    let body = "material = 'salt'\nshape.box.size = [0.02, 0.02, 0.005]\nposition = [0, 0, 0.0025]";
    let scene = with_body(
        tank(5.0, 3.0, [50.0, 50.0, 60.0], 40.0),
        body,
        "transfer_coefficient = 2e-5\nspeedup = 5000",
    );
    assert_eq!(run(&mut start(&scene, backend))[50].undissolved, 0.0);
}

fn a_plate_keeps_its_area_as_it_wears_thin(backend: &Backend) {
    const SIDE: f64 = 0.064;
    for (thickness, height, wet_faces) in
        [(0.004, 0.022, 2.0), (0.008, 0.024, 2.0), (0.004, 0.002, 1.0)]
    {
        let body = format!(
            "material = 'plate'\nshape.box.size = [{SIDE}, {SIDE}, {thickness}]\n\
             position = [0, 0, {height}]\nmotion = 'driven'"
        );
        let tank = tank(4.0, 0.2, [80.0, 80.0, 60.0], 48.0)
            + "[materials.plate]\ndensity = 1000\nsolubility = 800\ndiffusivity = 1e-9\n";
        let scene = with_body(tank, &body, "transfer_coefficient = 2e-5\nspeedup = 2000");
        let (mut simulation, mut found) = (start(&scene, backend), 1.0);
        let whole = simulation.sample().unwrap().undissolved;
        // Each wet face recedes at k·C_sat/ρ. The plate is compared where a tenth of it is left.
        while found > 0.1 {
            simulation.advance_to(simulation.time() + 0.004).unwrap();
            found = simulation.sample().unwrap().undissolved / whole;
            change_solvent(&mut simulation);
        }
        let worn = 2e-5 * 2000.0 * 0.8 * simulation.time();
        let left = |x: f64| (1.0 - 2.0 * x / SIDE).powi(2) * (1.0 - wet_faces * x / thickness);
        let exact = (0..).map(|n| f64::from(n) * 1e-6).find(|&x| left(x) <= found).unwrap();
        assert_near(worn, exact, 0.05);
    }
}

fn only_the_wet_surface_dissolves(backend: &Backend) {
    let cube = "shape.box.size = [0.04, 0.04, 0.04]";
    let hollow =
        format!("shape.difference = [{{ {cube} }}, {{ shape.box.size = [0.024, 0.024, 0.024] }}]");
    // The fill is poured into the cavity too unless it is cut out.
    let dry_cavity = "shape.difference = [{ shape.box.size = [1, 1, 0.064] }, { shape.box.size = [0.03, 0.03, 0.03] }]\nposition = [0, 0, 0.032]\n";
    let open = || tank(4.0, 0.05, [64.0, 64.0, 120.0], 64.0);
    let face = 0.04 * 0.04;
    let cases = [
        (open(), cube, 0.095, 0.0),
        (open(), cube, 0.064, 3.0 * face),
        (open(), cube, 0.02, 5.0 * face),
        (
            tank(4.0, 0.05, [64.0, 64.0, 120.0], 0.0) + "[[fill]]\n" + dry_cavity,
            &hollow,
            0.032,
            6.0 * face,
        ),
    ];
    for (scene, shape, height, area) in cases {
        let body =
            format!("material = 'salt'\n{shape}\nposition = [0, 0, {height}]\nmotion = 'driven'");
        let samples =
            run(&mut start(&with_body(scene, &body, "transfer_coefficient = 2e-5"), backend));
        assert_near(samples[50].bodies[0].wetted_area, area, 0.07);
        assert_eq!(samples[50].dissolved == 0.0, area == 0.0);
    }
}

fn an_absurd_rate_overshoots_nothing(backend: &Backend) {
    let body = "material = 'salt'\nshape.box.size = [0.03, 0.03, 0.02]\nposition = [0, 0, 0.02]";
    let mut simulation = start(
        &with_body(
            tank(5.0, 1.0, [50.0, 50.0, 70.0], 40.0),
            body,
            "transfer_coefficient = 10\nspeedup = 1e6",
        ),
        backend,
    );
    let start = simulation.sample().unwrap();
    for _ in 0..40 {
        simulation.step(10).unwrap();
        let (particles, solubility) =
            (simulation.particles().unwrap(), simulation.model().substances[0].solubility);
        assert!(
            particles.concentration.iter().all(|&concentration| concentration >= 0.0)
                && particles.liquid().all(|i| particles.concentration[i] <= solubility)
        );
        assert!(simulation.sample().unwrap().undissolved >= 0.0);
    }
    let end = simulation.sample().unwrap();
    assert_near(end.starting_solute(), start.starting_solute(), 1e-9);
    assert!(
        end.dissolved > 0.0
            && end.dissolved <= 317.0 * f64::from(end.liquid_particles) * 0.005_f64.powi(3) * 1.001
    );
}

fn a_stream_dissolves_a_body_faster_than_still_water(backend: &Backend) {
    let dissolved = |motion: &str| {
        let body = format!(
            "material = 'benzoic-acid'\nshape.sphere.radius = 0.01\nposition = [-0.015, 0, 0.025]\nmotion = 'driven'\n{motion}"
        );
        run(&mut start(&with_body(tank(6.0, 0.3, [84.0, 48.0, 66.0], 48.0), &body, ""), backend))
            [50]
        .dissolved
    };
    let [still, moving, spinning] =
        ["", "velocity = [0.1, 0, 0]", "spin = [0, 0, 10]"].map(dissolved);
    assert!(
        still > 0.0 && moving > 3.0 * still && spinning > 3.0 * still,
        "{still} {moving} {spinning}"
    );
}

fn solute_is_counted_through_emitters_and_drains(backend: &Backend) {
    let flow = "[liquid]\nsolute = 'salt'\n\
        [[emitter]]\nposition = [-0.02, 0, 0.05]\nvelocity = [0.1, 0, -0.3]\nradius = 0.01\nconcentration = 50\nstart = 0.1\nstop = 0.6\n\
        [[drain]]\nshape.box.size = [0.02, 0.1, 0.02]\nposition = [0.04, 0, 0]";
    let samples = run(&mut start(&(tank(4.0, 0.8, [80.0, 40.0, 80.0], 0.0) + flow), backend));
    assert_eq!(samples[5].liquid_particles, 0);
    assert_near(
        samples[50].poured,
        50.0 * std::f64::consts::PI * 1e-4 * f64::hypot(0.1, 0.3) * 0.5,
        0.02,
    );
    assert!(samples[50].drained > 0.2 * samples[50].poured);
    assert_near(samples[50].mean_concentration, 50.0, 1e-6);
}

fn an_emitter_stops_when_the_container_is_full(backend: &Backend) {
    let tap =
        "[[emitter]]\nposition = [0, 0, 0.024]\nvelocity = [0, 0, -0.3]\nsize = [0.016, 0.016]";
    let last =
        run(&mut start(&(tank(4.0, 1.2, [40.0, 40.0, 40.0], 20.0) + tap), backend)).pop().unwrap();
    assert_eq!(last.choked_emitters, 1);
    assert!(
        (900..=1000).contains(&last.liquid_particles) && last.mean_compression < 0.01,
        "{last:?}"
    );
}

fn an_emitter_keeps_a_leaking_container_full(backend: &Backend) {
    let flow = "[[emitter]]\nposition = [0, 0, 0.024]\nvelocity = [0, 0, -0.3]\nsize = [0.016, 0.016]\n\
        [[drain]]\nshape.sphere.radius = 0.006\nposition = [0.02, 0.02, 0]";
    let samples = run(&mut start(&(tank(4.0, 2.0, [40.0, 40.0, 40.0], 32.0) + flow), backend));
    let full = samples.iter().position(|sample| sample.choked_emitters == 1).unwrap();
    assert!(full < 20, "it was first full at sample {full}");
    for sample in &samples[full..] {
        assert!((900..=1000).contains(&sample.liquid_particles), "{sample:?}");
        assert!(sample.mean_compression < 0.02, "{sample:?}");
    }
}
