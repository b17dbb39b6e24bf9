//! The keys of a scene file that prescribe a motion.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::{Angle, Length, Spin, Time};

/// An oscillation displaces a wall or a driven body by `amplitude`·sin(2πt/`period`), where t is
/// the simulated time since the `start` of that wall or body.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Oscillation {
    /// The greatest displacement from the middle of the motion, as a vector that also gives the
    /// direction. The whole stroke is twice this long.
    pub amplitude: [Length; 3],
    /// The simulated time that one full cycle takes.
    pub period: Time,
}

/// A waypoint is one point of a `path`, and gives the position and orientation of a wall or a
/// driven body at one time. Both are interpolated linearly between points. The wall or body waits
/// at the first point until that point's time, and stays at the last point afterwards.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Waypoint {
    /// The simulated time at which this point is reached. It must be zero or more, and later than
    /// the time of the previous point.
    pub time: Time,
    /// The position of the wall or body at this point. The default is the position at the previous
    /// point, or for the first point the `position` of the wall or body itself.
    pub position: Option<[Length; 3]>,
    /// The orientation at this point, as angles in degrees about x, then y, then z. The default is
    /// the orientation at the previous point, or for the first point the `rotate_deg` of the wall
    /// or body itself. Each angle is interpolated separately, so going from 0 to 720 makes two full
    /// turns.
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
