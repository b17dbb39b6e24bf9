//! Holding a body and feeling the liquid.
//!
//! The simulation ties the body to the hand's pose (`kernels/solids/hand.cuh`). The hand's force comes from
//! a small local model that runs at 1 kHz and that the simulation refreshes when it can.
//!
//! ```text
//! Device ◀─ force ── Touch = LocalModel + Safety ◀── Feel ── Grasp ◀──▶ Simulation
//!    └────── pose ─────┴───────────────────────────────────────▲
//! ```

mod device;
mod dhd;
mod grasp;
mod hand;
mod hand_file;
mod local_model;
mod mouse;
mod openhaptics;
mod safety;
mod servo;
mod suspend;
mod thermal;
mod touch;
mod vendor;
mod warning;

use std::time::Duration;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

pub use device::{Device, Limits, Workspace};
pub use grasp::{Feel, Grasp};
pub use hand::{Hand, Holder, Replay, advance};
pub use hand_file::HandPath;
pub use mouse::{Drag, Mouse};
pub use servo::{Servo, sleep_periods};
pub use touch::{News, Touch};
pub use vendor::Vendor;
pub use warning::Warning;

/// The haptic loop's period, in seconds.
pub const TICK: f64 = 1e-3;
/// A force is not given if the pose that it came from is older than this.
const MAX_POSE_AGE: Duration = Duration::from_millis(50);

/// A hand's position, and its rotation of the body from the orientation that the scene gave it.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Pose {
    pub position: Vec3,
    pub turn: Quat,
}

impl Pose {
    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, fraction),
            turn: self.turn.slerp(other.turn, fraction).normalize(),
        }
    }
}

/// A force (N) and a torque (N·m).
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Wrench {
    pub force: Vec3,
    pub torque: Vec3,
}

impl Wrench {
    pub const ZERO: Self = Self { force: Vec3::ZERO, torque: Vec3::ZERO };

    fn scaled(self, factor: f32) -> Self {
        Self { force: self.force * factor, torque: self.torque * factor }
    }
}

/// One iteration of the haptic loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tick {
    /// Simulated time for a replay, and the time since the loop began for a live device.
    pub time: f64,
    pub pose: Pose,
    /// The force on the hand, and the torque about the grip.
    pub wrench: Wrench,
}

/// The rotation vector of the shortest rotation from one orientation to another.
fn turn_between(from: Quat, to: Quat) -> Vec3 {
    let rotation = to * from.conjugate();
    let sine = rotation.xyz().length();
    rotation.xyz().normalize_or_zero() * 2.0 * sine.atan2(rotation.w.abs()).copysign(rotation.w)
}
