//! How fast things in a scene are likely to move.

use super::shapes::Geometry;
use super::substances::Substance;
use crate::scene::units::vector;
use crate::scene::{Motion, Scene};

/// The speed of a hand that stirs briskly, in m/s.
const HAND_SPEED: f32 = 0.5;

/// The speed of the fastest point of any wall.
pub fn wall_speed(geometry: &Geometry) -> f64 {
    geometry.walls().map(|(shape, trajectory)| trajectory.max_speed(shape)).fold(0.0, f64::max)
}

/// The fastest that liquid or a body is likely to move, given how it starts and how far it can fall.
pub fn flow_speed(scene: &Scene, geometry: &Geometry, substances: &[Substance]) -> f64 {
    let gravity = vector(scene.simulation.gravity);
    let (g, up) = (gravity.length(), -gravity.normalize_or_zero());
    let floor = geometry.container.bounds().extent_along(up).0;
    let after_fall =
        |speed: f32, height: f32| (speed * speed + 2.0 * g * (height - floor).max(0.0)).sqrt();
    let gain = |substance: &Substance| substance.saturated_density / scene.liquid.density() - 1.0;
    let brine = 1.0 + substances.iter().map(gain).map(|gain| gain.max(0.0)).sum::<f64>() as f32;

    // An obstacle may carry liquid up before it falls, and a container that tilts may stand it on end.
    let (container, obstacles) = (&geometry.trajectories[0], &geometry.trajectories[1..]);
    let lift = obstacles.iter().map(|obstacle| obstacle.rise(up)).fold(0.0, f32::max);
    let on_end =
        if container.tilts() { geometry.container.bounds().size().max_element() } else { 0.0 };

    // With √(gH), the liquid at the floor is compressed by 1%.
    let fills = scene.fill.iter().enumerate().map(|(index, fill)| {
        let (bottom, top) = geometry.fill_bounds(index).extent_along(up);
        let wave = (brine * g * (top - floor).max(on_end)).sqrt();
        after_fall(vector(fill.velocity).length(), bottom + lift).max(wave)
    });
    let bodies = scene.body.iter().zip(&geometry.bodies).map(|(body, placed)| {
        let speed =
            vector(body.velocity).length() + placed.trajectory.max_speed(&placed.shape) as f32;
        let highest_copy = placed.offsets.iter().map(|offset| offset.dot(up)).fold(0.0, f32::max);
        let bottom = placed.shape.bounds().extent_along(up).0 + highest_copy;
        // In liquid it falls with its weight less its buoyancy.
        let position = placed.shape.placement.position;
        let landing = position - up * (position.dot(up) - floor);
        let below = |&index: &usize| {
            geometry
                .fill_bounds(index)
                .padded(scene.simulation.spacing.f32())
                .distance_squared(landing)
                == 0.0
        };
        let surface = (0..scene.fill.len())
            .filter(below)
            .map(|index| geometry.fill_bounds(index).extent_along(up).1)
            .fold(floor, f32::max);
        let buoyed =
            (scene.liquid.density() / scene.materials[&body.material].density.0).min(1.0) as f32;
        let fallen = after_fall(speed, bottom - buoyed * (surface.min(bottom) - floor));
        match body.motion {
            Motion::Free => fallen,
            Motion::Driven | Motion::Fixed => speed,
            Motion::Held => fallen.max(HAND_SPEED),
        }
    });
    // An emitter may fill the container.
    let full = (brine * g * (geometry.container.bounds().extent_along(up).1 - floor)).sqrt();
    let emitters = scene.emitter.iter().map(|emitter| {
        let height = geometry.local(emitter.position).dot(up);
        after_fall(emitter.jet().length(), height).max(full)
    });
    // Where nothing moves, this keeps exchanges of solute frequent enough for the tables.
    fills.chain(bodies).chain(emitters).fold(0.1, f32::max).into()
}
