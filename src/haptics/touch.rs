//! One tick of the haptic loop, whichever clock drives it.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::local_model::LocalModel;
use super::safety::Safety;
use super::thermal::ThermalLimiter;
use super::{Device, Feel, Limits, Pose, TICK, Tick, Wrench};

/// The seconds after which the last feel is too old to use.
const MAX_FEEL_AGE: f64 = 0.5;
/// The greatest shares of a device's peak force and of its continuous force that a body's weight
/// takes. The rest is for what the liquid and the walls add.
const WEIGHT_SHARE_OF_PEAK: f32 = 0.5;
const WEIGHT_SHARE_OF_CONTINUOUS: f32 = 0.75;

/// What the simulation has said since the last tick.
#[derive(Clone, Copy, Debug, Default)]
pub enum News {
    #[default]
    Nothing,
    Felt(Feel),
    /// The simulation is paused, reset or gone.
    Stopped,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Touch {
    model: Option<LocalModel>,
    safety: Safety,
    /// The seconds since the last feel.
    age: f64,
    /// The body's weight when it was first felt.
    first_weight: Option<f32>,
    /// Checkpoints hold only replays, which have no motors to heat.
    #[serde(skip)]
    thermal: ThermalLimiter,
}

impl Touch {
    /// A replay has no hand to protect from a jolt, so its force is true from the start.
    pub(super) fn for_replay() -> Self {
        Self { safety: Safety::at_full_force(), ..Self::default() }
    }

    /// Reads a device, and gives it its force.
    pub fn tick(&mut self, device: &mut dyn Device, time: f64, news: News) -> Result<Tick> {
        let pose = device.read(time)?;
        ensure!(
            pose.position.is_finite() && pose.turn.is_finite(),
            "the haptic device gave a pose that is not finite"
        );
        let limits = device.limits();
        let wrench =
            if device.warning().is_some() { self.cut() } else { self.wrench(pose, &limits, news) };
        self.thermal.record(wrench.force.length(), &limits);
        device.write(wrench)?;
        Ok(Tick { time, pose, wrench })
    }

    /// Drops the force at once. It rises from zero after the next feel.
    pub(super) fn cut(&mut self) -> Wrench {
        self.model = None;
        self.safety = Safety::default();
        Wrench::ZERO
    }

    fn wrench(&mut self, pose: Pose, limits: &Limits, news: News) -> Wrench {
        self.age += TICK;
        match news {
            News::Felt(feel) => {
                let interval = std::mem::take(&mut self.age).min(MAX_FEEL_AGE) as f32;
                self.first_weight = self
                    .first_weight
                    .or(Some(feel.weight.length()).filter(|weight| weight.is_finite()));
                self.model
                    .get_or_insert_with(|| LocalModel::new(feel, pose))
                    .refresh(feel, interval);
            }
            News::Nothing if self.age < MAX_FEEL_AGE => {}
            News::Nothing | News::Stopped => self.model = None,
        }
        let Some(model) = &mut self.model else { return self.safety.fade() };
        let max_weight = (WEIGHT_SHARE_OF_PEAK * limits.force)
            .min(WEIGHT_SHARE_OF_CONTINUOUS * limits.continuous_force);
        let scale = limits
            .reach
            .and(self.first_weight)
            .map_or(1.0, |weight| (max_weight / weight).min(1.0));
        let wanted = model.tick(pose, limits, scale).scaled(scale);
        if !(wanted.force.length() + wanted.torque.length()).is_finite() {
            return self.cut();
        }
        self.safety.pass(wanted, &Limits { force: self.thermal.max_force(limits), ..*limits })
    }
}
