//! Prescribed motions, as the kernels follow them.

use super::layout::{Trajectory, Waypoint};
use crate::model;

impl Trajectory {
    /// Adds its path to `waypoints`.
    pub fn new(given: &model::Trajectory, waypoints: &mut Vec<Waypoint>) -> Self {
        let first = waypoints.len();
        let path = given.path.iter().filter(|_| given.has_path());
        waypoints.extend(path.map(|&model::Waypoint { time, position, angles }| Waypoint {
            time,
            angles,
            position,
            padding: 0.0,
        }));
        Self {
            from_start: given.first_rotation().inverse().as_quat(),
            start: given.start,
            stop: given.stop.unwrap_or(f64::MAX),
            home: given.position,
            first_waypoint: first as u32,
            waypoint_count: (waypoints.len() - first) as u32,
            angular_velocity: given.angular_velocity,
            amplitude: given.amplitude,
            frequency: given.frequency,
        }
    }
}
