//! The mouse as a device. It has no motors, so its force is only drawn.

use anyhow::Result;
use triple_buffer::{Input, Output, triple_buffer};

use super::{Device, Limits, Pose, TICK, Wrench};

/// A pointer moves in jumps, which are spread over about this many seconds.
const SMOOTHING_TIME: f64 = 0.03;

pub struct Mouse {
    offsets: Output<Pose>,
    /// Where the grip was when the drag began.
    pub start: Pose,
    /// The offset after each of two stages of smoothing.
    smoothed: [Pose; 2],
}

/// The window's end of a [`Mouse`].
pub struct Drag {
    offsets: Input<Pose>,
    offset: Pose,
}

impl Mouse {
    pub fn new() -> (Self, Drag) {
        let (sent, offsets) = triple_buffer(&Pose::default());
        let mouse = Self { offsets, start: Pose::default(), smoothed: Default::default() };
        let drag = Drag { offsets: sent, offset: Pose::default() };
        (mouse, drag)
    }
}

impl Drag {
    /// Adds a translation and a rotation to the hand's offset.
    pub fn add(&mut self, step: Pose) {
        self.offset = Pose {
            position: self.offset.position + step.position,
            turn: (step.turn * self.offset.turn).normalize(),
        };
        self.offsets.write(self.offset);
    }
}

impl Device for Mouse {
    fn limits(&self) -> Limits {
        Limits::UNPOWERED
    }

    fn read(&mut self, _: f64) -> Result<Pose> {
        let offset = self.smoothed.iter_mut().fold(*self.offsets.read(), |input, smoothed| {
            *smoothed = smoothed.lerp(input, (TICK / SMOOTHING_TIME) as f32);
            *smoothed
        });
        Ok(Pose {
            position: self.start.position + offset.position,
            turn: offset.turn * self.start.turn,
        })
    }

    fn write(&mut self, _: Wrench) -> Result<()> {
        Ok(())
    }
}
