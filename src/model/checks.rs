//! The checks of a scene's plain numbers and counts, which come before any work is spent on it.

use glam::Vec3;

use super::trajectory::check_drive;
use crate::scene::units::vector;
use crate::scene::{Drive, Motion, Scale, Scene, SceneError, require};

const MAX_CFL: f64 = 0.4;

pub fn check_counts(scene: &Scene) -> Result<(), SceneError> {
    for (key, count, limit) in [
        ("obstacle", scene.obstacle.len(), 500),
        ("drain", scene.drain.len(), 100),
        ("fill", scene.fill.len(), 100),
        ("powder", scene.powder.len(), 100),
        ("emitter", scene.emitter.len(), 1000),
        ("probe", scene.probe.len(), 1000),
        ("lightning", scene.lightning.len(), 256),
    ] {
        require!(
            count <= limit,
            "{key}.{limit}",
            "there are {count} of these, and the limit is {limit}"
        );
    }
    Ok(())
}

pub fn check_settings(scene: &Scene) -> Result<(), SceneError> {
    let settings = &scene.simulation;
    let dissolution = &scene.dissolution;
    for (key, value) in [
        ("simulation.sample_interval", settings.sample_interval.0),
        ("simulation.sound_speed", settings.sound_speed.map_or(1.0, f64::from)),
        ("liquid.density", scene.liquid.density()),
        ("liquid.viscosity", scene.liquid.viscosity()),
        ("dissolution.speedup", dissolution.speedup),
    ] {
        require!(value > 0.0 && value.is_finite(), "{key}", "it must be more than zero");
    }
    for (key, value) in [
        ("simulation.duration", settings.duration.0),
        ("simulation.artificial_viscosity", settings.artificial_viscosity.unwrap_or(0.0)),
        (
            "dissolution.transfer_coefficient",
            dissolution.transfer_coefficient.map_or(0.0, f64::from),
        ),
    ] {
        require!(value >= 0.0 && value.is_finite(), "{key}", "it must be zero or more");
    }
    require!(
        (1e-6..=1e3).contains(&settings.spacing.0),
        "simulation.spacing",
        "it must be from 1 µm to 1000 m"
    );
    require!(
        (2.0..=4.0).contains(&settings.support()),
        "simulation.support",
        "it must be from 2 to 4 spacings"
    );
    require!(
        settings.cfl.is_none_or(|cfl| cfl > 0.0 && cfl <= MAX_CFL),
        "simulation.cfl",
        "it must be more than 0 and at most {MAX_CFL}, past which steps are unstable"
    );
    require!(
        scene.camera.fov_deg.is_none_or(|angle| (1e-3..=150.0).contains(&angle.0)),
        "camera.fov_deg",
        "it must be from 0.001 to 150"
    );
    check_walls(scene).and(check_fills(scene)).and(check_bodies(scene))
}

fn check_bodies(scene: &Scene) -> Result<(), SceneError> {
    for (index, body) in scene.body.iter().enumerate() {
        require!(
            body.mass.is_none_or(|mass| mass.0 > 0.0),
            "body.{index}.mass",
            "it must be more than zero"
        );
        let (moves, spins) = (vector(body.velocity) != Vec3::ZERO, vector(body.spin) != Vec3::ZERO);
        let (has_path, shakes) = (body.path.is_some(), body.oscillate.is_some());
        for (key, is_given) in
            [("path", has_path), ("oscillate", shakes), ("stop", body.stop.is_some())]
        {
            require!(
                !is_given || body.motion == Motion::Driven,
                "body.{index}.{key}",
                "it is for a body with `motion = \"driven\"`"
            );
        }
        for (key, is_given) in [("velocity", moves), ("spin", spins)] {
            require!(
                !is_given || body.motion != Motion::Fixed,
                "body.{index}.{key}",
                "a fixed body is at rest; give it `motion = \"driven\"`"
            );
        }
        require!(
            !(moves && (has_path || shakes)),
            "body.{index}.velocity",
            "a body with a path or an oscillation gets its velocity from them"
        );
        let start = body.start.unwrap_or_default().0;
        require!(start >= 0.0, "body.{index}.start", "it must be zero or more");
        require!(
            start == 0.0 || body.motion != Motion::Held,
            "body.{index}.start",
            "a held body is in the hand from the start"
        );
        require!(
            body.stop.is_none_or(|stop| stop.0 > start),
            "body.{index}.stop",
            "it must be later than the start, which is at {start} s"
        );
        let name = body.name.clone().unwrap_or(format!("body-{index}"));
        check_drive(Drive { start: None, ..body.drive() }, &format!("body.{index}"), &name)?;
    }
    Ok(())
}

fn check_walls(scene: &Scene) -> Result<(), SceneError> {
    let names = scene.wall_names();
    for (index, ((key, wall), name)) in scene.walls().zip(&names).enumerate() {
        require!(!name.trim().is_empty(), "{key}.name", "it must not be blank");
        require!(
            !names[..index].contains(name),
            "{key}.name",
            "another wall is already named `{name}`"
        );
        check_drive(wall.drive(), &key, name)?;
    }
    Ok(())
}

fn check_fills(scene: &Scene) -> Result<(), SceneError> {
    for (index, fill) in scene.fill.iter().enumerate() {
        require!(
            fill.shape.is_some() != fill.volume.is_some(),
            "fill.{index}",
            "give either `shape` or `volume`"
        );
        let Some(volume) = fill.volume else { continue };
        require!(volume.0 > 0.0, "fill.{index}.volume", "it must be more than zero");
        require!(
            vector(scene.simulation.gravity).try_normalize().is_some(),
            "fill.{index}.volume",
            "with no gravity the container has no bottom to fill from; give a `shape`"
        );
        for (key, is_default) in [
            ("position", vector(fill.position) == Vec3::ZERO),
            ("rotate_deg", vector(fill.rotate_deg) == Vec3::ZERO),
            ("scale", fill.scale == Scale::default()),
        ] {
            require!(
                is_default,
                "fill.{index}.{key}",
                "it places a shape, and this fill has a volume"
            );
        }
    }
    Ok(())
}
