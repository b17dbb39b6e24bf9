//! Bodies weigh what their particles weigh, and they rest, slide, stack, float and break.

use glam::{DMat3, DVec3, Vec3};
use noyes::sim::{Backend, Simulation};

use crate::contacts::least_distance;
use crate::support::{assert_near, on_both_back_ends, on_both_solvers, run, start, tank};

on_both_back_ends!(blocks_stack_and_stay, friction_holds_a_block_until_the_slope_is_too_steep);
on_both_solvers!(
    mass_centre_and_inertia_equal_a_fresh_sum,
    a_body_thrown_at_the_floor_stays_in_the_container,
    light_and_tiny_bodies_are_stable,
    a_cork_rises_from_the_floor,
    a_dumbbell_breaks_at_its_neck,
    hundreds_of_grains_settle,
    a_ring_that_slides_over_the_floor_leaves_the_liquid_its_volume
);

/// Each body's mass, centre and inertia in the scene's frame, from its particles as they are.
fn check_sums(simulation: &Simulation) {
    let particles = simulation.particles().unwrap();
    for (index, body) in simulation.bodies().unwrap().into_iter().enumerate() {
        let members = (0..particles.len()).filter(|&i| particles.body[i] == Some(index as u32));
        let members: Vec<(f64, DVec3)> = members
            .map(|i| (particles.concentration[i] * particles.volume[i], particles.position[i]))
            .collect();
        assert_eq!(members.is_empty(), body.particles == 0);
        if members.is_empty() {
            continue;
        }
        let mass: f64 = members.iter().map(|member| member.0).sum();
        let centre = members.iter().map(|&(m, at)| at * m).sum::<DVec3>() / mass;
        let turn = DMat3::from_quat(body.orientation.as_dquat());
        let spread: DMat3 = members
            .iter()
            .map(|&(m, at)| (at - centre, m))
            .map(|(r, m)| (DMat3::from_cols(r * r.x, r * r.y, r * r.z)) * m)
            .sum();
        let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        assert_near(body.mass, mass, 1e-5);
        assert!(body.centre.distance(centre) < 1e-6, "{} is not {centre}", body.centre);
        let inertia = turn * body.inertia.as_dmat3() * turn.transpose();
        // A crumb that is one cell thick has the spread of a cell.
        assert!(
            body.particles < 100
                || inertia.abs_diff_eq(DMat3::IDENTITY * trace - spread, 1e-4 * trace),
            "body {index}: {inertia}"
        );
    }
}

fn mass_centre_and_inertia_equal_a_fresh_sum(backend: &Backend) {
    let half_sunk = "[dissolution]\ntransfer_coefficient = 2e-5\nspeedup = 5000\n[[body]]\nmaterial = 'salt'\nmotion = 'driven'\n\
        shape.box.size = [0.03, 0.022, 0.016]\nposition = [0, 0, 0.04]\nrotate_deg = [10, 50, 30]\nspin = [0, 0, 2]";
    let mut simulation = start(&(tank(6.0, 1.0, [66.0, 66.0, 80.0], 42.0) + half_sunk), backend);
    let first = simulation.bodies().unwrap().remove(0);
    for n in 1..=10 {
        simulation.advance_to(f64::from(n) * 0.04).unwrap();
        check_sums(&simulation);
    }
    let last = simulation.bodies().unwrap().remove(0);
    assert!(last.mass < 0.7 * first.mass && last.centre.z > first.centre.z + 0.002, "{last:?}");
}

fn block(name: &str, side: f64, position: [f64; 3]) -> String {
    format!(
        "[[body]]\nname = '{name}'\nmaterial = 'stone'\nshape.box.size = [{side}, {side}, {side}]\nposition = {position:?}\n"
    )
}

fn blocks_stack_and_stay(backend: &Backend) {
    let tower = block("a", 0.04, [0.0, 0.0, 0.022])
        + &block("b", 0.03, [0.003, 0.001, 0.062])
        + &block("c", 0.02, [0.001, 0.002, 0.095]);
    let samples = run(&mut start(&(tank(5.0, 1.5, [100.0, 100.0, 150.0], 0.0) + &tower), backend));
    for ((body, earlier), height) in
        samples[50].bodies.iter().zip(&samples[25].bodies).zip([0.02, 0.055, 0.08])
    {
        assert!((body.centre.z - height).abs() < 0.001, "{body:?}");
        assert!(
            body.centre.distance(earlier.centre) < 1e-4 && body.velocity.length() < 1e-3,
            "{body:?}"
        );
    }
}

fn friction_holds_a_block_until_the_slope_is_too_steep(backend: &Backend) {
    let travel = |slope: f64| {
        let scene = tank(5.0, 0.3, [400.0, 60.0, 60.0], 0.0)
            .replace("duration", &format!("gravity = [{}, 0, -9.81], duration", 9.81 * slope));
        run(&mut start(&(scene + &block("a", 0.02, [0.0, 0.0, 0.01])), backend))[50].bodies[0]
            .centre
            .x
    };
    assert!(travel(0.4).abs() < 3e-4, "{}", travel(0.4));
    assert_near(travel(0.8), 0.5 * 9.81 * (0.8 - 0.5) * 0.3 * 0.3, 0.05);
}

fn a_body_thrown_at_the_floor_stays_in_the_container(backend: &Backend) {
    let thrown = block("a", 0.024, [0.0, 0.0, 0.07])
        + "velocity = [1, 0, -3]\nspin = [20, 0, 5]\nrotate_deg = [30, 40, 0]";
    let body = run(&mut start(&(tank(8.0, 0.6, [96.0, 80.0, 100.0], 16.0) + &thrown), backend))
        .pop()
        .unwrap()
        .bodies
        .remove(0);
    assert!((0.01..0.022).contains(&body.centre.z), "{body:?}");
}

fn light_and_tiny_bodies_are_stable(backend: &Backend) {
    let bodies = "[[body]]\nmaterial = 'foam'\nshape.sphere.radius = 0.014\nposition = [-0.012, 0, 0.06]\n\
                  [[body]]\nmaterial = 'foam'\nshape.sphere.radius = 0.0035\nposition = [0.02, 0.015, 0.02]\n\
                  [[body]]\nmaterial = 'stone'\nshape.box.size = [0.005, 0.005, 0.01]\nposition = [0.02, -0.015, 0.05]\n";
    let scene =
        format!("materials.foam.density = 5\n{}{bodies}", tank(5.0, 1.5, [70.0, 60.0, 90.0], 40.0));
    let samples = run(&mut start(&scene, backend));
    assert!(
        samples.iter().flat_map(|sample| &sample.bodies).all(|body| body.velocity.length() < 1.0)
    );
    assert!(
        samples[50].max_speed < 0.06
            && samples[50].bodies.iter().all(|body| body.velocity.length() < 0.05),
        "{:?}",
        samples[50]
    );
    assert!((0.048..0.058).contains(&samples[50].bodies[0].centre.z), "{:?}", samples[50]);
}

fn a_cork_rises_from_the_floor(backend: &Backend) {
    let cork = block("cork", 0.025, [0.0, 0.0, 0.0125]).replace("stone", "cork");
    let scene = format!(
        "materials.cork.density = 400\n{}{cork}",
        tank(5.0, 1.0, [60.0, 60.0, 100.0], 60.0)
    );
    let height = run(&mut start(&scene, backend))[50].bodies[0].centre.z;
    assert!(height > 0.05, "{height}");
}

fn a_dumbbell_breaks_at_its_neck(backend: &Backend) {
    let dumbbell = "[dissolution]\ntransfer_coefficient = 2e-5\nspeedup = 3000\n[[body]]\nname = 'bell'\nmaterial = 'salt'\n\
        motion = 'driven'\nposition = [0, 0, 0.04]\nshape.union = [\n\
        { shape.sphere.radius = 0.017, position = [-0.025, 0, 0] }, { shape.sphere.radius = 0.014, position = [0.028, 0, 0] },\n\
        { shape.box.size = [0.05, 0.007, 0.007] }]";
    let mut simulation = start(&(tank(5.0, 0.8, [110.0, 55.0, 90.0], 70.0) + dumbbell), backend);
    let samples = run(&mut simulation);
    let mut bodies = samples[50].bodies.clone();
    bodies.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    assert!(bodies[0].name == "bell" && bodies[1].name.starts_with("bell/"), "{bodies:?}");
    assert!(
        bodies[0].centre.distance(DVec3::new(-0.025, 0.0, 0.04)) < 0.003
            && bodies[0].velocity == Vec3::ZERO
    );
    assert!(
        bodies[1].centre.x > 0.015 && bodies[1].centre.z < 0.02,
        "the smaller end falls: {:?}",
        bodies[1]
    );
    assert_near(bodies.iter().map(|body| body.mass).sum(), samples[50].undissolved, 1e-12);
    check_sums(&simulation);
}

fn hundreds_of_grains_settle(backend: &Backend) {
    let grains = block("grain", 0.006, [0.0, 0.0, 0.05])
        + "rotate_deg = [20, 30, 0]\nspin = [40, 25, 60]\ncopies = { count = [6, 6, 6], pitch = [0.011, 0.011, 0.013] }";
    let last = run(&mut start(&(tank(3.0, 1.0, [70.0, 70.0, 100.0], 0.0) + &grains), backend))
        .pop()
        .unwrap();
    let height = last.bodies.iter().map(|body| body.centre.z).sum::<f64>() / 216.0;
    // Packed solid, they would stand 9.5 mm deep. Their spin keeps them from landing in columns.
    assert!(last.bodies.len() == 216 && (0.005..0.012).contains(&height), "{height}");
    assert!(least_distance(&last.bodies) > 0.98 * 0.006, "{}", least_distance(&last.bodies));
    let fastest = last.bodies.iter().map(|body| body.velocity.length()).fold(0.0, f32::max);
    assert!(fastest < 0.01, "{fastest}");
}

/// The wedge under its rim is as narrow as a closing gap, but the liquid there must be swept along.
fn a_ring_that_slides_over_the_floor_leaves_the_liquid_its_volume(backend: &Backend) {
    let ring = "[[body]]\nmaterial = 'stone'\nshape.torus = { major_radius = 0.015, minor_radius = 0.008 }\n\
        position = [-0.05, 0, 0.008]\nmotion = 'driven'\nvelocity = [0.2, 0, 0]\nstop = 0.5\n";
    let samples = run(&mut start(&(tank(5.0, 1.5, [160.0, 60.0, 50.0], 30.0) + ring), backend));
    // The ring's wave also raises the liquid's centre, until it has died away.
    let heights = samples[41..].iter().map(|sample| sample.liquid_centre.z);
    assert_near(heights.sum::<f64>() / 10.0, samples[0].liquid_centre.z, 0.01);
}
