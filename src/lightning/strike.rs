//! A bolt in time: the leader's descent, then the flash.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Bolt, BoltError, Closed, Segment};

/// The seconds for which a flash is seen.
const FLASH: f64 = 0.6;
/// The return strokes up the main channel: the time and strength of each. Only the first lights the branches.
const STROKES: [(f64, f32); 3] = [(0.0, 1.0), (0.11, 0.55), (0.24, 0.35)];
/// The seconds in which a stroke's light falls by e.
const FADE: f64 = 0.09;
/// The brightness of the leader, and of its newest segments.
const LEADER: f32 = 0.08;
const LEADER_TIP: f32 = 0.4;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Strike {
    pub bolt: Bolt,
    /// A time, and the segments drawn by then. The rest follow evenly until it lands.
    falling: (f64, usize),
    lands: f64,
}

/// What is seen of a strike at one time.
#[derive(Clone, Debug)]
pub struct Flash {
    /// With their brightness at that time.
    pub segments: Vec<Segment>,
    /// The main channel as far as it is drawn, and its brightness.
    pub channel: Vec<Vec3>,
    pub brightness: f32,
    /// The length of the whole bolt.
    pub length: f32,
}

impl Strike {
    pub fn new(bolt: Bolt, starts: f64, descent: f64) -> Self {
        Self { bolt, falling: (starts, 0), lands: starts + descent }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.bolt.is_tree() && self.falling.1 <= self.bolt.segments().len()
    }

    pub fn is_falling(&self, time: f64) -> bool {
        (self.falling.0..self.lands).contains(&time)
    }

    pub fn is_over(&self, time: f64) -> bool {
        time >= self.lands + FLASH
    }

    fn drawn(&self, time: f64, all: usize) -> usize {
        let (since, drawn) = self.falling;
        if time < self.lands {
            drawn + ((all - drawn) as f64 * (time - since) / (self.lands - since)) as usize
        } else {
            all
        }
    }

    /// Sends a falling bolt to a new target, where it lands when it would have. One that has landed stays.
    pub fn steer(&mut self, time: f64, to: Vec3, closed: Closed) -> Result<(), BoltError> {
        if self.is_falling(time) {
            let drawn = self.drawn(time, self.bolt.segments().len());
            self.bolt.retarget(drawn, to, closed)?;
            self.falling = (time, drawn);
        }
        Ok(())
    }

    pub fn flash(&self, time: f64) -> Option<Flash> {
        if time < self.falling.0 || self.is_over(time) {
            return None;
        }
        let mut segments = self.bolt.segments();
        segments.truncate(self.drawn(time, segments.len()));
        let channel = segments.iter().filter(|segment| segment.is_main).map(|segment| segment.to);
        let channel = segments.first().map(|first| first.from).into_iter().chain(channel).collect();
        let age = time - self.lands;
        let glow = |&(at, strength): &(f64, f32)| {
            if age < at {
                0.0
            } else {
                strength * (((at - age) / FADE).exp() * (1.0 - age / FLASH)) as f32
            }
        };
        let brightness = if age < 0.0 { LEADER } else { STROKES.iter().map(glow).sum() };
        for (behind_tip, segment) in segments.iter_mut().rev().enumerate() {
            // Until it lands, nothing tells the main channel from a branch.
            if age < 0.0 {
                segment.is_main = false;
                segment.brightness = LEADER + LEADER_TIP * (-(behind_tip as f32) / 12.0).exp();
            } else if segment.is_main {
                segment.brightness = brightness;
            } else {
                segment.brightness *= glow(&STROKES[0]);
            }
        }
        Some(Flash { segments, channel, brightness, length: self.bolt.length() })
    }
}
