//! A camera that orbits a point, with z up.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3};

use crate::geometry::Bounds;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub target: Vec3,
    /// The bearing of the eye from the target, anticlockwise from +x, and its angle above it.
    pub bearing: f32,
    pub elevation: f32,
    pub distance: f32,
    /// The vertical field of view, in radians.
    pub field_of_view: f32,
}

/// Just short of straight up or down, where "right" would be undefined.
const STEEPEST: f32 = FRAC_PI_2 - 1e-3;

impl Camera {
    pub const DEFAULT_FIELD_OF_VIEW: f32 = 0.45;

    pub fn looking(from: Vec3, target: Vec3, field_of_view: f32) -> Self {
        let offset = from - target;
        let elevation = offset.z.atan2(offset.truncate().length()).clamp(-STEEPEST, STEEPEST);
        let bearing =
            if offset.truncate() == Vec2::ZERO { -FRAC_PI_2 } else { offset.y.atan2(offset.x) };
        Self { target, bearing, elevation, distance: offset.length(), field_of_view }
    }

    /// From the same direction, and as closely as shows all of some points in the middle of the picture.
    pub fn framing(mut self, points: &[Vec3], aspect: f32) -> Self {
        const MARGIN: f32 = 1.09;
        self.target = Bounds::around(points.iter().copied()).centre();
        let [right, up, forward] = self.axes();
        let slope = (self.field_of_view / 2.0).tan() / MARGIN;
        for round in 0..4 {
            let seen = Bounds::around(points.iter().map(|&point| self.project(point, Vec2::ONE)));
            if round > 0 {
                self.pan(0.5 - seen.centre().truncate());
            }
            let needed = |&point: &Vec3| {
                let offset = point - self.target;
                (offset.dot(right).abs() / aspect).max(offset.dot(up).abs()) / slope
                    - offset.dot(forward)
            };
            self.distance = points.iter().map(needed).fold(0.0, f32::max);
        }
        self
    }

    /// Whether it differs from another by no more than a change of spacing could make it.
    pub fn is_like(&self, other: &Self) -> bool {
        let apart = self.eye().distance(other.eye()) + self.target.distance(other.target);
        self.field_of_view == other.field_of_view && apart < 0.05 * self.distance
    }

    /// Right, up and forward.
    pub fn axes(&self) -> [Vec3; 3] {
        let forward =
            -(Vec2::from_angle(self.bearing) * self.elevation.cos()).extend(self.elevation.sin());
        let right = Vec2::from_angle(self.bearing).perp().extend(0.0);
        [right, right.cross(forward), forward]
    }

    pub fn eye(&self) -> Vec3 {
        self.target - self.axes()[2] * self.distance
    }

    /// In pixels, for a picture of this height.
    pub fn focal_length(&self, height: f32) -> f32 {
        height / 2.0 / (self.field_of_view / 2.0).tan()
    }

    /// The direction through a point of the picture, scaled so that a step along it adds one to the depth.
    pub fn sight(&self, point: Vec2, size: Vec2) -> Vec3 {
        let ([right, up, forward], offset) =
            (self.axes(), (point - size / 2.0) / self.focal_length(size.y));
        forward + right * offset.x - up * offset.y
    }

    /// Where a point of the scene is in the picture, and its depth.
    pub fn project(&self, point: Vec3, size: Vec2) -> Vec3 {
        let [across, above, depth] = self.axes().map(|axis| axis.dot(point - self.eye()));
        (size / 2.0 + Vec2::new(across, -above) * self.focal_length(size.y) / depth).extend(depth)
    }

    /// `drag` is in heights of the picture.
    pub fn orbit(&mut self, drag: Vec2) {
        self.bearing -= 4.0 * drag.x;
        self.elevation = (self.elevation + 4.0 * drag.y).clamp(-STEEPEST, STEEPEST);
    }

    pub fn pan(&mut self, drag: Vec2) {
        let [right, up, _] = self.axes();
        self.target += (up * drag.y - right * drag.x) * self.distance / self.focal_length(1.0);
    }

    pub fn zoom(&mut self, notches: f32) {
        self.distance = (self.distance * 0.88_f32.powf(notches)).clamp(1e-6, 1e6);
    }
}
