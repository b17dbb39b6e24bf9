//! Where a scene's camera stands, and how it moves.

use std::f32::consts::FRAC_PI_2;

use anyhow::Result;
use glam::{UVec3, Vec3};

use super::{Camera, Frame};
use crate::geometry::{Bounds, Surface};
use crate::model::Model;
use crate::scene::Vessel;
use crate::scene::units::exact_vector;
use crate::sim::geometry::WallField;

/// The height of the picture of a followed body, over its size.
const FOLLOWED_VIEW: f32 = 2.4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CameraMotion {
    /// The index of the body that it looks at.
    pub follow: Option<usize>,
    /// In radians for each simulated second.
    pub orbit: f32,
}

impl CameraMotion {
    /// Moves a camera on by some simulated seconds, to a frame. It stays where a body vanished.
    pub fn apply(&self, camera: &mut Camera, frame: &Frame, elapsed: f64) {
        camera.bearing += (f64::from(self.orbit) * elapsed) as f32;
        if let Some(body) = frame.bodies.iter().find(|body| Some(body.index) == self.follow) {
            camera.target = body.centre;
        }
    }
}

/// The scene's `[camera]`, with what that leaves out chosen to frame its subject.
#[derive(Clone)]
pub struct Direction {
    pub motion: CameraMotion,
    /// The way that it looks by default.
    aim: Camera,
    /// The points that must be in the picture.
    outline: Vec<Vec3>,
    /// From the model's origin.
    eye: Option<Vec3>,
    target: Option<Vec3>,
}

/// The outline of the part of the container that holds the subject, and of any lightning.
fn outline(model: &Model) -> Result<Vec<Vec3>> {
    let subject = model.subject.unwrap_or(model.bounds);
    let mut points = if model.walls[0].trajectory.is_still() {
        let field = WallField::new(model)?;
        let depth = |point| -field.distance(0, &field.at_start[0], point);
        let within = |point: Vec3| point.clamp(subject.min, subject.max);
        Surface::of(model.bounds, UVec3::splat(24), depth).points.into_iter().map(within).collect()
    } else {
        Vec::new()
    };
    if points.is_empty() {
        points.extend(subject.corners());
    }
    // The glass lies outside the container.
    let middle = subject.centre();
    points.iter_mut().for_each(|point| *point += (*point - middle) * 0.04);
    let bolts =
        model.scene.lightning.iter().flat_map(|bolt| [Some(bolt.from), bolt.via, Some(bolt.to)]);
    points.extend(bolts.flatten().map(|point| model.to_local(exact_vector(point))));
    Ok(points)
}

impl Direction {
    pub fn of(model: &Model) -> Result<Self> {
        let given = &model.scene.camera;
        let follow = model.bodies.iter().position(|body| Some(&body.name) == given.follow.as_ref());
        let outline = match follow.map(|index| &model.bodies[index]) {
            Some(body) => {
                let half = Vec3::splat(FOLLOWED_VIEW / 2.0 * model.fields[body.field].size());
                Bounds::centred(half * Vec3::new(0.3, 0.3, 1.0))
                    .corners()
                    .map(|corner| corner + body.trajectory.position)
                    .into()
            }
            None => outline(model)?,
        };
        // From a little above its long side. A bath is looked into through one face.
        let size = model.bounds.size();
        let (bearing, elevation) = match given.vessel {
            Vessel::Bath => (-FRAC_PI_2, 0.12),
            _ if size.y > 1.2 * size.x => (-0.3, 0.28),
            _ => (-1.27, 0.28),
        };
        let field_of_view =
            given.fov_deg.map_or(Camera::DEFAULT_FIELD_OF_VIEW, |angle| angle.f32().to_radians());
        let local = |point| model.to_local(exact_vector(point));
        Ok(Self {
            motion: CameraMotion { follow, orbit: given.orbit.f32() },
            aim: Camera { target: Vec3::ZERO, bearing, elevation, distance: 1.0, field_of_view },
            outline,
            eye: given.position.map(local),
            target: given.target.map(local),
        })
    }

    /// At time zero.
    pub fn camera(&self, aspect: f32) -> Camera {
        let framing = self.aim.framing(&self.outline, aspect);
        let middle = Bounds::around(self.outline.iter().copied()).centre();
        let target = self.target.unwrap_or(middle);
        match self.eye.filter(|&eye| eye != target) {
            Some(eye) => Camera::looking(eye, target, self.aim.field_of_view),
            None => Camera { target: self.target.unwrap_or(framing.target), ..framing },
        }
    }
}
