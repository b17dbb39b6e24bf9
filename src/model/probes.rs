//! Checks where probes are, and measures the column above those that read height.

use glam::{IVec2, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::shapes::Geometry;
use super::substances::Substance;
use crate::scene::{self, Measure, Scene, SceneError, Settings, require};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Probe {
    pub position: Vec3,
    pub measure: Measure,
    /// For height: the kernel-weighted open area just above it, in square spacings.
    pub column_area: f32,
    /// For concentration: the one substance that it reads.
    pub substance: Option<usize>,
}

pub fn place(
    scene: &Scene,
    geometry: &Geometry,
    substances: &[Substance],
) -> Result<Vec<Probe>, SceneError> {
    let make = |(index, probe): (usize, &scene::Probe)| {
        let (position, name) = (geometry.local(probe.position), &probe.name);
        require!(
            geometry.container.distance(position) < scene.simulation.spacing.f32(),
            "probe.{index}.position",
            "the probe `{name}` is outside the container"
        );
        let taken =
            name == "time_s" || scene.probe[..index].iter().any(|other| other.name == *name);
        require!(!taken, "probe.{index}.name", "another column is already named `{name}`");
        let column_area = match probe.measure {
            Measure::Height => column_area(position, geometry, &scene.simulation),
            _ => 0.0,
        };
        require!(
            column_area > 0.0 || probe.measure != Measure::Height,
            "probe.{index}.position",
            "the probe `{name}` is inside a wall"
        );
        require!(
            probe.solute.is_none() || probe.measure == Measure::Concentration,
            "probe.{index}.solute",
            "it is for a probe with `measure = \"concentration\"`"
        );
        let substance = substances.iter().position(|it| Some(&it.name) == probe.solute.as_ref());
        Ok(Probe { position, measure: probe.measure, column_area, substance })
    };
    scene.probe.iter().enumerate().map(make).collect()
}

fn column_area(position: Vec3, geometry: &Geometry, settings: &Settings) -> f32 {
    const STEPS: i32 = 40;
    let step = settings.support_radius() / STEPS as f32;
    let upright = Quat::from_rotation_arc(Vec3::Z, settings.up());
    let weight = |n: i32| {
        let offset =
            ((IVec2::new(n % (2 * STEPS), n / (2 * STEPS)) - STEPS).as_vec2() + 0.5) * step;
        let q = (offset.length() / settings.support_radius()).min(1.0);
        f32::from(geometry.is_open(position + upright * offset.extend(settings.support_radius())))
            * (1.0 - q).powi(4)
            * (1.0 + 4.0 * q)
    };
    (0..4 * STEPS * STEPS).map(weight).sum::<f32>() * (step / settings.spacing.f32()).powi(2)
}
