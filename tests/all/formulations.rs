//! Temperature, several substances, and bodies of several materials.

use std::f64::consts::PI;

use noyes::scene::Source;
use noyes::sim::{Backend, Sample, Simulation};

use crate::support::{
    assert_near, assert_resumes, change_solvent, model, on_both_back_ends, on_both_solvers, run,
    start, tank, try_model,
};

on_both_solvers!(
    a_solid_that_hardly_dissolves_keeps_its_rate,
    each_substance_diffuses_at_its_own_rate,
    one_substance_does_not_shield_another,
    a_tracer_is_counted_through_emitters_and_drains,
    each_layer_of_a_tablet_dissolves_at_its_own_rate,
    a_coat_lets_out_only_what_its_openings_do,
    a_soluble_coat_holds_back_its_core,
    a_formulation_resumes_bit_for_bit,
);
on_both_back_ends!(
    an_insoluble_core_is_left_whole,
    a_buried_core_waits_for_its_shell,
    a_weighted_float_rights_itself,
    a_shell_empties_through_its_opening,
    a_solution_saturates_as_its_temperature_says,
);

fn fixed_k(coefficient: f64, speedup: f64) -> String {
    format!("[dissolution]\ntransfer_coefficient = {coefficient}\nspeedup = {speedup}\n")
}

fn in_water(duration: f64, more: &str) -> String {
    tank(3.0, duration, [42.0, 42.0, 54.0], 42.0) + more
}

fn tablet(material: &str, more: &str) -> String {
    format!(
        "[[body]]\nmaterial = '{material}'\nshape.cylinder = {{ radius = 0.006, height = 0.004 }}\n\
         position = [0, 0, 0.021]\nmotion = 'fixed'\n{more}\n"
    )
}

fn last(samples: &[Sample]) -> &Sample {
    &samples[samples.len() - 1]
}

fn a_solid_that_hardly_dissolves_keeps_its_rate(backend: &Backend) {
    for solubility in [3.0, 3e-4] {
        let drug = format!("[materials.drug]\ndensity = 1300\nsolubility = {solubility}\n");
        let samples = run(&mut start(
            &in_water(0.2, &(drug + &fixed_k(1e-5, 1.0) + &tablet("drug", ""))),
            backend,
        ));
        let end = last(&samples);
        let expected = 1e-5 * end.bodies[0].wetted_area * solubility * end.time;
        assert_near(end.dissolved, expected, 0.04);
        let liquid = f64::from(end.liquid_particles) * 0.003_f64.powi(3);
        assert_near(end.mean_concentration * liquid, end.dissolved, 0.01);
    }
}

fn each_substance_diffuses_at_its_own_rate(backend: &Backend) {
    let dye = |name: &str, diffusivity: f64| {
        format!(
            "[materials.{name}]\ndensity = 998.2\nsolubility = 10\ndiffusivity = {diffusivity}\n"
        )
    };
    let dyes = [("a", 1e-5), ("b", 2e-5), ("c", 4e-5), ("d", 8e-5)];
    let scene = tank(2.0, 2.5, [120.0, 12.0, 20.0], 12.0)
        .replace("[[fill]]", "[[fill]]\nshape.box.size = [0.06, 1, 0.012]\nposition = [-0.03, 0, 0.006]\nconcentration = { a = 1, b = 1, C = '1 g/L', d = '1000 µg/mL' }\n[[fill]]")
        + &dyes.map(|(name, diffusivity)| dye(name, diffusivity)).concat();
    let mut simulation = start(&scene, backend);
    run(&mut simulation);
    let particles = simulation.particles().unwrap();
    for (name, diffusivity) in dyes {
        let index = simulation.model().substances.iter().position(|it| it.name == name).unwrap();
        let beyond = particles.liquid().filter(|&i| particles.position[i].x > 0.0);
        let crossed =
            beyond.map(|i| particles.concentrations[index][i] * 8e-9).sum::<f64>() / 144e-6;
        assert_near(crossed, (diffusivity * simulation.time() / PI).sqrt(), 0.12);
    }
}

fn one_substance_does_not_shield_another(backend: &Backend) {
    let dissolved = |concentration: &str| {
        let more = format!(
            "concentration = {concentration}\n{}{}",
            fixed_k(1e-5, 10.0),
            tablet("paracetamol", "")
        );
        let samples = run(&mut start(&in_water(0.2, &more), backend));
        last(&samples).dissolved_percent
    };
    let plain = dissolved("0");
    assert_near(dissolved("{ aspirin = 3.43 }"), plain, 0.01);
    assert_near(dissolved("{ aspirin = 3.43, paracetamol = 7 }"), plain / 2.0, 0.02);
}

fn a_tracer_is_counted_through_emitters_and_drains(backend: &Backend) {
    let flow = "concentration = { salt = 2 }\n\
        [[emitter]]\nposition = [0, 0, 0.046]\nvelocity = [0, 0, -0.3]\nradius = 0.005\nconcentration = { aspirin = 1 }\n\
        [[drain]]\nshape.box.size = [0.012, 0.012, 0.012]\n\
        [[probe]]\nname = 'tracer'\nmeasure = 'concentration'\nsolute = 'aspirin'\nposition = [0, 0, 0.03]\n";
    let samples = run(&mut start(&(tank(3.0, 0.4, [42.0, 42.0, 60.0], 42.0) + flow), backend));
    let [salt, tracer] = last(&samples).substances[..] else { panic!("there are two") };
    assert!(salt.poured == 0.0 && salt.drained > 0.0, "{salt:?}");
    assert_near(tracer.poured, PI * 25e-6 * 0.3 * 0.4, 0.05);
    assert!(
        samples[0].probes[0] == 0.0 && (0.2..=1.0001).contains(&last(&samples).probes[0]),
        "{:?}",
        last(&samples).probes
    );
}

const TOP_HALF: &str = "shape.box.size = [0.02, 0.02, 0.002], position = [0, 0, 0.001]";

fn each_layer_of_a_tablet_dissolves_at_its_own_rate(backend: &Backend) {
    let layers =
        format!("regions = [{{ material = 'paracetamol', {TOP_HALF} }}]\nrotate_deg = [25, 40, 0]");
    let samples = run(&mut start(
        &in_water(0.3, &(fixed_k(1e-5, 50.0) + &tablet("aspirin", &layers))),
        backend,
    ));
    let (half, area) = (PI * 36e-6 * 0.002, PI * 36e-6 + PI * 0.012 * 0.002);
    for (it, density, solubility) in [(0, 1401.0, 3.43), (1, 1293.2, 14.0)] {
        let found = last(&samples).substances[it];
        assert_near(found.dose, half * density, 0.003);
        assert_near(found.dissolved, 1e-5 * area * solubility * 50.0 * last(&samples).time, 0.06);
    }
}

/// Runs with the solvent changed now and then, as if there were plenty of it.
fn run_in_plenty(simulation: &mut Simulation) -> Vec<Sample> {
    let duration = simulation.model().scene.simulation.duration.0;
    let sample_at = |n: u32| {
        simulation.advance_to(duration * f64::from(n) / 40.0).unwrap();
        change_solvent(simulation);
        simulation.sample().unwrap()
    };
    (0..=40).map(sample_at).collect()
}

fn an_insoluble_core_is_left_whole(backend: &Backend) {
    let layers = format!("regions = [{{ material = 'salt', {TOP_HALF} }}]");
    let mut simulation =
        start(&in_water(1.0, &(fixed_k(1e-5, 2500.0) + &tablet("glass", &layers))), backend);
    let samples = run_in_plenty(&mut simulation);
    let end = last(&samples);
    assert_eq!(end.undissolved, 0.0);
    assert_near(end.bodies.iter().map(|body| body.mass).sum(), PI * 36e-6 * 0.002 * 2500.0, 0.003);
    assert_near(end.bodies[0].centre.z, 0.02, 0.003);
    let area: f32 = simulation.surface_elements().unwrap().iter().map(|element| element.area).sum();
    assert_near(area.into(), 2.0 * PI * 36e-6 + PI * 0.012 * 0.002, 0.06);
}

fn a_buried_core_waits_for_its_shell(backend: &Backend) {
    let ball = "[materials.shell]\ndensity = 1500\nsolubility = 30\n[materials.core]\ndensity = 1000\nsolubility = 40\n\
        [[body]]\nmaterial = 'shell'\nshape.sphere.radius = 0.006\nposition = [0, 0, 0.021]\nmotion = 'fixed'\n\
        regions = [{ material = 'core', shape.sphere.radius = 0.004 }]";
    let samples =
        run_in_plenty(&mut start(&in_water(4.0, &(fixed_k(1e-5, 5000.0) + ball)), backend));
    // The shell recedes at 1 mm/s, and the core at 2 mm/s.
    let percent = |n: usize, substance: usize| samples[n].substances[substance].dissolved_percent();
    assert!(
        percent(18, 1) == 0.0 && percent(23, 0) == 100.0,
        "{} {}",
        percent(18, 1),
        percent(23, 0)
    );
    assert_near(percent(10, 0), 100.0 * (216.0 - 125.0) / (216.0 - 64.0), 0.04);
    assert_near(percent(30, 1), 87.5, 0.04);
}

fn a_weighted_float_rights_itself(backend: &Backend) {
    let float = "[materials.cork]\ndensity = 300\n[[body]]\nmaterial = 'cork'\nshape.sphere.radius = 0.012\n\
        position = [0, 0, 0.04]\nrotate_deg = [100, 0, 0]\n\
        regions = [{ material = 'steel', shape.sphere.radius = 0.0045, position = [0, 0, -0.007] }]";
    let samples = run(&mut start(&(tank(3.0, 2.0, [54.0, 54.0, 66.0], 42.0) + float), backend));
    let upright = |sample: &Sample| (sample.bodies[0].orientation * glam::Vec3::Z).z;
    let mean = samples[35..].iter().map(upright).sum::<f32>() / 16.0;
    assert!(upright(&samples[0]) < 0.0 && mean > 0.8, "{mean}");
}

fn a_coat_lets_out_only_what_its_openings_do(backend: &Backend) {
    let dissolved = |thickness: &str, openings: &str| {
        let coat = format!(
            "coat = {{ material = 'wax', thickness = '{thickness}', openings = [{openings}] }}\nrotate_deg = [70, 10, 0]"
        );
        let samples = run(&mut start(
            &in_water(0.2, &(fixed_k(1e-5, 20.0) + &tablet("paracetamol", &coat))),
            backend,
        ));
        last(&samples).dissolved / (1e-5 * 14.0 * 20.0 * last(&samples).time)
    };
    assert_eq!(dissolved("0.01 µm", ""), 0.0);
    let drilled =
        "{ shape.cylinder = { radius = 0.0004, height = 0.02 }, position = [0.002, 0.001, 0] }";
    assert_near(dissolved("5 µm", drilled), 2.0 * PI * 0.0004 * 0.0004, 0.1);
    assert_near(
        dissolved("1 mm", "{ shape.sphere.radius = 0.002, position = [0, 0, 0.002] }"),
        PI * 4e-6,
        0.1,
    );
}

fn a_shell_empties_through_its_opening(backend: &Backend) {
    let coat = "coat = { material = 'wax', thickness = '0.1 mm', openings = [{ shape.sphere.radius = 0.004, position = [0, 0, 0.002] }] }";
    let scene = in_water(2.5, &(fixed_k(1e-5, 4000.0) + &tablet("salt", coat)));
    let samples = run_in_plenty(&mut start(&scene, backend));
    let (first, end) = (&samples[0], last(&samples));
    assert!(end.dissolved_percent > 99.0, "{}", end.dissolved_percent);
    assert_near(
        end.bodies[0].mass - end.undissolved,
        first.bodies[0].mass - first.undissolved,
        1e-6,
    );
    assert_eq!(end.bodies[0].particles, first.bodies[0].particles);
}

fn a_soluble_coat_holds_back_its_core(backend: &Backend) {
    for thickness in [2e-6, 1e-3] {
        // It lasts 0.3 s.
        let speedup = thickness / (0.3 * 1e-5 * 100.0 / 1300.0);
        let coat = format!(
            "coat = {{ material = 'film', thickness = {thickness} }}\n[materials.film]\ndensity = 1300\nsolubility = 100"
        );
        let scene = in_water(0.5, &(fixed_k(1e-5, speedup) + &tablet("aspirin", &coat)));
        let samples = run(&mut start(&scene, backend));
        let (before, after) = (&samples[26].substances, &samples[36].substances);
        assert!(
            before[0].dissolved < 0.05 * after[0].dissolved && after[0].dissolved > 0.0,
            "{thickness}: {before:?} {after:?}"
        );
        assert_eq!(last(&samples).substances[1].undissolved, 0.0, "{thickness}");
    }
}

fn a_formulation_resumes_bit_for_bit(backend: &Backend) {
    let parts = format!(
        "regions = [{{ material = 'sugar', {TOP_HALF} }}]\n\
         coat = {{ material = 'potassium-chloride', thickness = '0.1 mm', openings = [{{ shape.sphere.radius = 0.002, position = [0, 0, 0.002] }}] }}"
    );
    let scene = in_water(
        0.3,
        &format!(
            "[liquid]\ntemperature = '37 C'\n[dissolution]\nspeedup = 500\n{}",
            tablet("salt", &parts)
        ),
    );
    assert_resumes(&scene, backend);
}

fn a_solution_saturates_as_its_temperature_says(backend: &Backend) {
    let lump = "[liquid]\ntemperature = '333.15 K'\n[dissolution]\nspeedup = 5e4\n\
        [[body]]\nmaterial = 'potassium-chloride'\nshape.box.size = [0.018, 0.018, 0.018]\nposition = [0, 0, 0.015]\nmotion = 'fixed'";
    let samples = run(&mut start(&(tank(3.0, 8.0, [30.0, 30.0, 42.0], 30.0) + lump), backend));
    let water = f64::from(samples[0].liquid_particles) * 27e-9 * 983.2;
    assert_near(last(&samples).dissolved / water, 31.4 / 68.6, 0.02);
}

#[apply(test_case)]
fn temperature_sets_the_water_and_the_materials() {
    let at = |temperature: &str, more: &str| {
        model(&in_water(
            1.0,
            &format!("[liquid]\n{temperature}\n{}{more}", tablet("benzoic-acid", "")),
        ))
    };
    let listed = at("", "");
    assert_eq!((listed.scene.liquid.density(), listed.scene.liquid.viscosity()), (998.2, 1.002e-3));
    assert_eq!((listed.substances[0].solubility, listed.substances[0].diffusivity), (3.36, 9e-10));
    for text in
        ["'37 °C'", "'37 C'", "'37c'", "'310.15 K'", "310.15", "'98.6 °F'", "'37 ℃'", "'37ºC'"]
    {
        let warm = at(&format!("temperature = {text}"), "");
        assert_eq!(
            (warm.scene.liquid.density(), warm.substances[0].solubility),
            (993.33, 5.014),
            "{text}"
        );
        assert_near(warm.substances[0].diffusivity, 9e-10 * 310.15 / 298.15 * 0.89 / 0.6913, 1e-9);
    }
    let own = at(
        "temperature = '37 C'\nviscosity = '2 cP'",
        "[materials.benzoic-acid]\nsolubility = 4\ndiffusivity = 1e-9",
    );
    assert_eq!(
        (own.scene.liquid.viscosity(), own.substances[0].solubility, own.substances[0].diffusivity),
        (2e-3, 4.0, 1e-9)
    );
    let table = "[materials.benzoic-acid]\nsolubility_table = [{ temperature = '10 C', solubility = 1 }, { temperature = '30 C', solubility = 9 }]";
    assert_near(at("", table).substances[0].solubility, 3.0, 1e-9);
    assert_near(at("temperature = '25 C'", table).substances[0].solubility, 27_f64.sqrt(), 1e-9);
}

#[apply(test_case)]
fn a_mass_is_that_of_all_regions_and_no_coat() {
    let parts = format!(
        "mass = '500 mg'\nregions = [{{ material = 'steel', {TOP_HALF} }}]\ncoat = {{ material = 'wax', thickness = '0.2 mm' }}"
    );
    let model = model(&in_water(1.0, &tablet("aspirin", &parts)));
    let [aspirin, steel, wax] = &model.makeups[0].parts[..] else { panic!("there are three") };
    assert_near(aspirin.mass() + steel.mass(), 500e-6, 1e-9);
    assert_near(aspirin.volume, steel.volume, 0.003);
    let scale = (2.0 * steel.volume / (PI * 36e-6 * 0.004)).cbrt();
    let (radius, height, t) = (0.006 * scale, 0.004 * scale, 0.0002);
    assert_near(
        wax.volume,
        2.0 * PI * radius * (radius + height) * t + PI * (height + PI * radius) * t * t,
        0.03,
    );
}

#[apply(test_case)]
fn bad_formulations_are_refused_with_their_cause() {
    let powder = |more: &str| {
        format!(
            "[[powder]]\nmaterial = 'salt'\nshape.sphere.radius = 0.01\nposition = [0, 0, 0.02]\n{more}"
        )
    };
    let nine = (0..9).map(|n| {
        format!(
            "[materials.m{n}]\ndensity = 1000\nsolubility = 1\ndiffusivity = 1e-9\n{}",
            tablet(&format!("m{n}"), "")
        )
    });
    for (more, cause) in [
        ("[liquid]\ntemperature = 37".into(), "write \"37 °C\""),
        ("[liquid]\ntemperature = '120 °C'".into(), "not from 0 to 100 °C"),
        ("[liquid]\ntemperature = 'warm'".into(), "not a temperature"),
        (
            format!("[liquid]\ntemperature = '37 C'\n{}", tablet("aspirin", "")),
            "give its `solubility` at 37 °C",
        ),
        (
            tablet("salt", "coat = { material = 'wax', thickness = '5 mm' }"),
            "thinner than its body",
        ),
        (
            tablet(
                "salt",
                "coat = { material = 'wax', thickness = 1e-4, openings = [{ shape.sphere.radius = 0.001 }] }",
            ),
            "does not reach",
        ),
        (
            tablet(
                "salt",
                "regions = [{ material = 'wax', shape.sphere.radius = 0.001, position = [0, 0, 0.021] }]",
            ),
            "holds none of the body",
        ),
        (
            format!(
                "concentration = 1\n{}",
                tablet("salt", &format!("regions = [{{ material = 'sugar', {TOP_HALF} }}]"))
            ),
            "name what it is of",
        ),
        ("concentration = { wax = 1 }".into(), "`wax` has no solubility"),
        (nine.collect(), "may have 8 soluble materials"),
        ("[materials.salt]\ncolour = 'white'".into(), "not a colour"),
        (
            powder("mass = '1 g'\ndiameter = { d10 = 2e-4, d50 = 1e-4, d90 = 3e-4 }"),
            "`d10` must not be above `d50`",
        ),
        (powder("mass = '1 g'\ndiameter = 0.5"), "spacings across"),
        (powder("mass = '1 kg'\ndiameter = 1e-4"), "no room"),
    ] {
        let error = try_model(&Source::from_text("test.toml", &in_water(1.0, &more)))
            .err()
            .unwrap_or_default();
        assert!(error.contains(cause), "{cause}: {error}");
    }
    for more in [
        powder("mass = '1 g'\ndiameter = 1e-4"),
        tablet("salt", "disintegrate = { time = 1, diameter = 1e-4 }"),
    ] {
        let scene = in_water(1.0, &more).replace("duration", "solver = 'sph', duration");
        assert!(
            try_model(&Source::from_text("test.toml", &scene))
                .unwrap_err()
                .contains("SPH does not carry")
        );
    }
}
