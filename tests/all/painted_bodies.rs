//! Bodies that are coloured by their mass-transfer coefficient or their residual solute.

use glam::{Vec3, uvec2};
use noyes::render::{Colour, Pass, Style};
use noyes::sim::Simulation;

use crate::pictures::Shot;
use crate::support::tank;

#[apply(test_case)]
fn a_bodys_surface_shows_its_mass_transfer_coefficient() {
    let plate = "[[body]]\nmaterial = 'salt'\nshape.box.size = [0.04, 0.004, 0.06]\nposition = [0, 0, 0.04]\nmotion = 'fixed'";
    let scene = tank(5.0, 1.0, [60.0, 30.0, 90.0], 80.0) + plate;
    let Some(mut shot) =
        Shot::new(&scene, uvec2(48, 48), Vec3::new(0.0, -0.2, 0.04), Vec3::new(0.0, 0.0, 0.04))
    else {
        return;
    };
    shot.simulation.advance_to(0.3).unwrap();
    (shot.studio.look.style, shot.studio.look.colour) = (Style::Particles, Colour::Transfer);
    let values = shot.values(Pass::Picture);
    // The scale grows greener from its bottom to its top, and k is greatest at the plate's top.
    let [top, middle, bottom] = [12, 24, 35].map(|row| values[48 * row + 24].1.y);
    assert!(top > 1.1 * middle && middle > bottom, "{top} {middle} {bottom}");
}

#[apply(test_case)]
fn residual_solute_is_whole_until_a_particle_dissolves() {
    // The ball's lower half is under water.
    let ball = "[[body]]\nmaterial = 'salt'\nshape.sphere.radius = 0.015\nposition = [0, 0, 0.03]\nmotion = 'fixed'\n\
        [dissolution]\ntransfer_coefficient = 1e-4\nspeedup = 300";
    let scene = tank(4.0, 1.0, [60.0, 60.0, 60.0], 28.0) + ball;
    let Some(mut shot) =
        Shot::new(&scene, uvec2(48, 48), Vec3::new(0.0, -0.2, 0.03), Vec3::new(0.0, 0.0, 0.03))
    else {
        return;
    };
    (shot.studio.look.style, shot.studio.look.colour) = (Style::Particles, Colour::Residual);
    let least_between = |simulation: &Simulation, heights: std::ops::Range<f64>| {
        let particles = simulation.particles().unwrap();
        let solid = simulation.particle_count()..particles.len();
        let chosen = solid.filter(|&i| heights.contains(&particles.position[i].z));
        chosen.map(|i| particles.residual_solute[i]).reduce(f32::min).unwrap()
    };
    assert!(least_between(&shot.simulation, 0.0..1.0) > 0.99);
    // Only the top of the scale is yellow.
    let values = shot.values(Pass::Picture);
    let middle = (21..27).flat_map(|row| (21..27).map(move |column| 48 * row + column));
    assert!(middle.map(|pixel| values[pixel].1).all(|it| it.x > it.y && it.y > 2.0 * it.z));

    shot.simulation.advance_to(0.3).unwrap();
    assert!(least_between(&shot.simulation, 0.0..0.025) < 0.5);
    assert!(least_between(&shot.simulation, 0.04..1.0) > 0.9);
}
