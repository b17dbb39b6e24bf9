//! The keys of a scene file that prescribe a motion.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::{Angle, Length, Spin, Time};

/// A displacement of `amplitude`·sin(2πt/`period`), with t counted from `start`.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Oscillation {
    pub amplitude: [Length; 3],
    pub period: Time,
}

/// A point of a `path`: a pose in the scene, and when it is reached. Position and angles change
/// evenly between points, and are held before the first and after the last.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Waypoint {
    /// Later than that of the point before.
    pub time: Time,
    /// By default, that of the point before, or for the first point the shape's own.
    pub position: Option<[Length; 3]>,
    /// Its default is found in the same way. From 0 to 720 is two turns.
    pub rotate_deg: Option<[Angle; 3]>,
}

/// The keys of a table whose motion is prescribed.
#[derive(Clone, Copy, Default)]
pub struct Drive<'scene> {
    pub position: [Length; 3],
    pub rotate_deg: [Angle; 3],
    pub path: Option<&'scene [Waypoint]>,
    pub spin: [Spin; 3],
    pub oscillate: Option<&'scene Oscillation>,
    pub start: Option<Time>,
    pub stop: Option<Time>,
}

impl Drive<'_> {
    /// The time, position and angles of each point of the path, with nothing left out.
    pub fn poses(&self) -> impl Iterator<Item = (Time, [Length; 3], [Angle; 3])> {
        let own = (self.position, self.rotate_deg);
        self.path.unwrap_or_default().iter().scan(own, |(position, angles), point| {
            *position = point.position.unwrap_or(*position);
            *angles = point.rotate_deg.unwrap_or(*angles);
            Some((point.time, *position, *angles))
        })
    }

    /// The position and angles at time zero.
    pub fn starting_pose(&self) -> ([Length; 3], [Angle; 3]) {
        let first = self.poses().next();
        first.map_or((self.position, self.rotate_deg), |(_, position, angles)| (position, angles))
    }
}
