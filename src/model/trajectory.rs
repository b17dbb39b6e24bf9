//! A prescribed motion: a path, with a spin and an oscillation on top of it.
//! `kernels/geometry/trajectory.cuh` follows one. This file checks it and bounds it.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::geometry::{Bounds, Placement, Shape};
use crate::scene::units::{exact_vector, vector};
use crate::scene::{Drive, SceneError, require};

const MAX_WAYPOINTS: usize = 100_000;
/// The poses in a whole turn at which a shape is bounded.
const POSES_IN_A_TURN: u32 = 64;
/// A leg of a path that needs more poses than this is bounded by a ball.
const MAX_POSES: f64 = 256.0;

/// How something moves from the pose that it starts in.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Trajectory {
    /// The position of its pivot at time zero.
    pub position: Vec3,
    /// The angular velocity of its spin, as it starts.
    pub angular_velocity: Vec3,
    /// The amplitude of its oscillation; the frequency is in rad/s.
    pub amplitude: Vec3,
    pub frequency: f32,
    /// The spin and the oscillation run between these times.
    pub start: f64,
    pub stop: Option<f64>,
    /// Empty, or in order of time from the starting pose.
    pub path: Vec<Waypoint>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Waypoint {
    pub time: f64,
    pub position: Vec3,
    /// Turns about x, then y, then z, in radians.
    pub angles: DVec3,
}

/// Turns about x, then y, then z, in radians.
pub fn euler_rotation(angles: DVec3) -> DQuat {
    DQuat::from_euler(EulerRot::ZYX, angles.z, angles.y, angles.x)
}

/// `key` is that of the table, and `name` is what the user calls it.
pub fn check_drive(drive: Drive, key: &str, name: &str) -> Result<(), SceneError> {
    let period = drive.oscillate.map_or(1.0, |oscillation| oscillation.period.0);
    require!(period > 0.0, "{key}.oscillate.period", "it must be more than zero");
    let can_run = drive.oscillate.is_some() || vector(drive.spin) != Vec3::ZERO;
    for (word, time) in [("start", drive.start), ("stop", drive.stop)] {
        require!(
            time.is_none() || can_run || drive.path.is_none(),
            "{key}.{word}",
            "it times a spin or an oscillation, and `{name}` has neither; a path has its own times"
        );
        require!(time.is_none_or(|time| time.0 >= 0.0), "{key}.{word}", "it must be zero or more");
    }
    let start = drive.start.unwrap_or_default().0;
    require!(
        drive.stop.is_none_or(|stop| stop.0 > start),
        "{key}.stop",
        "it must be later than the start, which is at {start} s"
    );
    let Some(path) = drive.path else { return Ok(()) };
    require!(!path.is_empty(), "{key}.path", "the path of `{name}` needs at least one point");
    require!(
        path.len() <= MAX_WAYPOINTS,
        "{key}.path",
        "the path of `{name}` has {} points, and the limit is {MAX_WAYPOINTS}",
        path.len()
    );
    require!(path[0].time.0 >= 0.0, "{key}.path.0.time", "it must be zero or more");
    for (index, leg) in (1..).zip(path.windows(2)) {
        require!(
            leg[1].time.0 > leg[0].time.0,
            "{key}.path.{index}.time",
            "the times in the path of `{name}` must increase, and the point before this is at {} s",
            leg[0].time.0
        );
    }
    Ok(())
}

impl Trajectory {
    /// The trajectory of a drive that has been checked. `position` is where its pivot starts,
    /// measured from `origin`.
    pub fn new(drive: Drive, position: Vec3, origin: DVec3) -> Self {
        let path = drive.poses().map(|(time, position, angles)| Waypoint {
            time: time.0,
            position: (exact_vector(position) - origin).as_vec3(),
            angles: exact_vector(angles).map(f64::to_radians),
        });
        Self {
            position,
            angular_velocity: vector(drive.spin),
            amplitude: drive.oscillate.map_or(Vec3::ZERO, |shaking| vector(shaking.amplitude)),
            frequency: drive.oscillate.map_or(0.0, |shaking| TAU / shaking.period.0) as f32,
            start: drive.start.unwrap_or_default().0,
            stop: drive.stop.map(f64::from),
            path: path.collect(),
        }
    }

    pub fn has_path(&self) -> bool {
        self.path.len() > 1
    }

    pub fn is_still(&self) -> bool {
        self.angular_velocity == Vec3::ZERO && self.frequency == 0.0 && !self.has_path()
    }

    /// Whether its path changes its angles.
    pub fn tilts(&self) -> bool {
        self.path.iter().any(|point| point.angles != self.path[0].angles)
    }

    pub fn turns(&self) -> bool {
        self.angular_velocity != Vec3::ZERO || self.tilts()
    }

    /// The rotation that its path starts with.
    pub fn first_rotation(&self) -> DQuat {
        self.path.first().map_or(DQuat::IDENTITY, |point| euler_rotation(point.angles))
    }

    /// How far its path takes its pivot above where it starts.
    pub fn rise(&self, up: Vec3) -> f32 {
        self.path.iter().map(|point| (point.position - self.position).dot(up)).fold(0.0, f32::max)
    }

    /// A bound on the speed of the points of a shape that starts with its position at the pivot.
    pub fn max_speed(&self, shape: &Shape) -> f64 {
        let radius =
            shape.form.bounds(Placement { position: Vec3::ZERO, ..shape.placement }).radius();
        let legs = self.path.windows(2).map(|leg| {
            let turn = (leg[1].angles - leg[0].angles).abs().element_sum();
            let travel = f64::from(leg[1].position.distance(leg[0].position));
            (travel + turn * f64::from(radius)) / (leg[1].time - leg[0].time)
        });
        let shaking = f64::from(self.amplitude.length()) * f64::from(self.frequency);
        f64::from(shape.tip_speed(self.angular_velocity)) + shaking + legs.fold(0.0, f64::max)
    }

    /// The box that such a shape stays in.
    pub fn swept_bounds(&self, shape: &Shape) -> Bounds {
        let turns = if self.angular_velocity == Vec3::ZERO { 1 } else { POSES_IN_A_TURN };
        let turned = (0..turns).map(|turn| {
            let spun = Quat::from_axis_angle(
                self.angular_velocity.normalize_or(Vec3::Z),
                (TAU * f64::from(turn) / f64::from(turns)) as f32,
            );
            let rotation = spun * shape.placement.rotation;
            shape.form.bounds(Placement { rotation, ..shape.placement })
        });
        let spinning = turned.fold(Bounds::EMPTY, Bounds::union);
        let own = Bounds { min: spinning.min - self.position, max: spinning.max - self.position };
        let legs = self.path.windows(2).map(|leg| self.leg_bounds(own, leg[0], leg[1]));
        let Bounds { min, max } = legs.fold(spinning, Bounds::union);
        Bounds { min: min - self.amplitude.abs(), max: max + self.amplitude.abs() }
    }

    /// The bounds, between two waypoints, of a box that starts as `own` about the pivot.
    fn leg_bounds(&self, own: Bounds, from: Waypoint, to: Waypoint) -> Bounds {
        let turn = (to.angles - from.angles).abs().element_sum();
        let steps = (turn / TAU * f64::from(POSES_IN_A_TURN)).ceil().max(1.0);
        if steps > MAX_POSES {
            return Bounds::around([from.position, to.position]).padded(own.radius());
        }
        let corners = (0..=steps as u32).flat_map(|step| {
            let share = f64::from(step) / steps;
            let rotation = euler_rotation(from.angles.lerp(to.angles, share))
                * self.first_rotation().inverse();
            let pivot = from.position.lerp(to.position, share as f32);
            own.corners().map(|corner| pivot + rotation.as_quat() * corner)
        });
        // Between two poses, a corner leaves the straight line by at most this.
        let bulge = own.radius() * ((turn / steps).powi(2) / 8.0) as f32;
        Bounds::around(corners).padded(bulge)
    }

    /// What the kernels take for granted.
    pub(super) fn is_sound(&self) -> bool {
        let is_finite = |point: &Waypoint| {
            point.time.is_finite() && point.position.is_finite() && point.angles.is_finite()
        };
        self.position.is_finite()
            && self.start.is_finite()
            && self.stop.is_none_or(|stop| stop > self.start)
            && self.path.len() <= MAX_WAYPOINTS
            && self.path.iter().all(is_finite)
            && self.path.windows(2).all(|leg| leg[0].time < leg[1].time)
    }
}
