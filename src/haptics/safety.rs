//! The last stage before a device's motors. It is always on.

use serde::{Deserialize, Serialize};

use super::{Limits, TICK, Wrench};

/// The seconds in which force rises from zero, at the start and after every break.
const RISE_TIME: f64 = 1.0;
/// The seconds in which force falls to zero. A sudden loss of force would jolt the hand.
const FALL_TIME: f64 = 0.1;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Safety {
    /// The ramp, from 0 to 1.
    gain: f64,
    /// The last wrench, clamped but before the ramp.
    last: Wrench,
}

impl Safety {
    /// With the first rise already over.
    pub fn at_full_force() -> Self {
        Self { gain: 1.0, ..Self::default() }
    }

    /// Clamps a finite wrench to the limits, and ramps it up.
    pub fn pass(&mut self, wanted: Wrench, limits: &Limits) -> Wrench {
        self.last = Wrench {
            force: wanted.force.clamp_length_max(limits.force),
            torque: wanted.torque.clamp_length_max(limits.torque),
        };
        self.output(TICK / RISE_TIME)
    }

    /// Ramps the last wrench down, in a tick with nothing to feel.
    pub fn fade(&mut self) -> Wrench {
        self.output(-TICK / FALL_TIME)
    }

    fn output(&mut self, gain_step: f64) -> Wrench {
        let wrench = self.last.scaled(self.gain as f32);
        self.gain = (self.gain + gain_step).clamp(0.0, 1.0);
        wrench
    }
}
