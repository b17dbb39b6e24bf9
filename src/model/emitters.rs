//! Lays out the particles that each emitter pours.

use glam::{Mat3, Quat, Vec2, Vec3, vec2};
use serde::{Deserialize, Serialize};

use super::millimetres;
use super::shapes::Geometry;
use super::substances::{self, Mixture, Substance};
use crate::columns::as_column;
use crate::scene::{Scene, SceneError, require};

/// The points along a nozzle at which walls are looked for.
const NOZZLE_SAMPLES: u32 = 32;

/// A round or oblong nozzle that pours layers of particles along its own z.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Emitter {
    pub rotation: Quat,
    pub position: Vec3,
    pub speed: f32,
    pub start: f64,
    pub stop: f64,
    /// In each particle.
    pub mixture: Mixture,
    /// Half the extents of its mouth, in m.
    pub half_size: Vec2,
    pub is_round: bool,
    /// The distance between layers, chosen so that the flow rate is exact.
    pub pitch: f32,
    /// Where the particles of a layer appear, in the nozzle's frame.
    #[serde(with = "as_column")]
    pub points: Vec<Vec3>,
}

impl Emitter {
    /// At least as many particles as it pours up to a time.
    pub fn particles_by(&self, time: f64) -> f64 {
        let layers =
            (self.stop.min(time) - self.start).max(0.0) * f64::from(self.speed / self.pitch);
        (layers + 2.0) * self.points.len() as f64
    }

    pub(super) fn new(
        scene: &Scene,
        index: usize,
        geometry: &Geometry,
        substances: &[Substance],
    ) -> Result<Self, SceneError> {
        let (emitter, spacing) = (&scene.emitter[index], scene.simulation.spacing.f32());
        let half_size = match (emitter.radius, emitter.size) {
            (Some(radius), None) => Vec2::splat(radius.f32()),
            (None, Some([width, height])) => vec2(width.f32(), height.f32()) / 2.0,
            _ => {
                return Err(SceneError::new(
                    format!("emitter.{index}"),
                    "give either `radius` or `size` for its mouth",
                ));
            }
        };
        let diagonal = geometry.container.bounds().size().length();
        require!(
            (spacing..diagonal).contains(&(2.0 * half_size.min_element()))
                && half_size.max_element() < diagonal,
            "emitter.{index}",
            "its mouth must be at least the spacing, {}, across, and fit in the container",
            millimetres(spacing)
        );
        let (position, velocity) = (geometry.local(emitter.position), emitter.jet());
        match (emitter.velocity, emitter.flow_rate, emitter.direction) {
            (Some(_), None, None) => {}
            (None, Some(rate), Some(direction)) => {
                require!(rate.0 > 0.0, "emitter.{index}.flow_rate", "it must be more than zero");
                require!(
                    glam::DVec3::from(direction).try_normalize().is_some(),
                    "emitter.{index}.direction",
                    "it must be finite, and not zero"
                );
            }
            _ => {
                let message = "give either `velocity`, or `flow_rate` and `direction`";
                return Err(SceneError::new(format!("emitter.{index}"), message));
            }
        }
        require!(velocity.length() > 0.0, "emitter.{index}.velocity", "it must not be zero");
        require!(emitter.start.0 >= 0.0, "emitter.{index}.start", "it must be zero or more");
        let along = velocity.normalize();
        let level = Vec3::Z.cross(along).normalize_or(Vec3::X);
        let rotation = Quat::from_mat3(&Mat3::from_cols(level, along.cross(level), along));

        let is_round = emitter.radius.is_some();
        let layer = if is_round { rings(half_size.x, spacing) } else { rows(half_size, spacing) };
        let depth = scene.simulation.support_radius();
        let points: Vec<Vec3> = layer.into_iter().map(|point| point.extend(-depth)).collect();
        // All the way to the mouth.
        let is_clear = |point: Vec3| {
            let at = |n: u32| point.with_z(-depth * n as f32 / NOZZLE_SAMPLES as f32);
            (1..=NOZZLE_SAMPLES).all(|n| geometry.is_open(position + rotation * at(n)))
        };
        require!(
            points.iter().copied().all(is_clear),
            "emitter.{index}.position",
            "this emitter is in a wall or outside the container; it needs {} of room behind its mouth",
            millimetres(depth)
        );
        Ok(Self {
            rotation,
            position,
            speed: velocity.length(),
            start: emitter.start.0,
            stop: emitter.stop.map_or(f64::INFINITY, f64::from),
            mixture: substances::mixture(scene, substances, &emitter.concentration),
            half_size,
            is_round,
            pitch: (points.len() as f64 * f64::from(spacing).powi(3) / emitter.mouth_area()) as f32,
            points,
        })
    }
}

fn rows(half: Vec2, spacing: f32) -> Vec<Vec2> {
    let counts = (2.0 * half / spacing).round().as_uvec2();
    let point =
        |n: u32| (vec2((n % counts.x) as f32, (n / counts.x) as f32) + 0.5) / counts.as_vec2();
    (0..counts.element_product()).map(|n| (point(n) * 2.0 - 1.0) * half).collect()
}

fn rings(radius: f32, spacing: f32) -> Vec<Vec2> {
    let across = (2.0 * radius / spacing).round();
    let ring = |n: u32| {
        let steps = (across - 1.0) / 2.0 - n as f32;
        let count = (std::f32::consts::TAU * steps).round().max(1.0);
        (0..count as u32).map(move |k| {
            Vec2::from_angle(k as f32 / count * std::f32::consts::TAU) * steps * 2.0 * radius
                / across
        })
    };
    (0..(across as u32).div_ceil(2)).flat_map(ring).collect()
}
