//! Keeps a sustained force within a device's continuous rating.
//!
//! A motor's heat goes as the square of its force. As in a servo drive's I²t limit, force above the
//! rating draws on a reserve, and force below it refills that reserve.

use super::{Limits, TICK};

/// The seconds of peak force that the reserve holds. The first half is given in full. On the second
/// half, the limit falls to the continuous rating in twice the time.
const RESERVE: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct ThermalLimiter {
    /// The share of the reserve that has been used.
    used: f64,
}

impl ThermalLimiter {
    /// The greatest force for the next tick, in N.
    pub fn max_force(&self, limits: &Limits) -> f32 {
        let (continuous, overload) = squared_ratings(limits);
        // With the root, the reserve runs out in a finite time.
        let share = (2.0 * (1.0 - self.used)).sqrt().min(1.0);
        (continuous + share * overload).sqrt() as f32
    }

    /// Accounts for a tick of a force, in N.
    pub fn record(&mut self, force: f32, limits: &Limits) {
        let (continuous, overload) = squared_ratings(limits);
        if overload > 0.0 {
            let load = (f64::from(force).powi(2) - continuous) / overload;
            self.used = (self.used + load * TICK / RESERVE).clamp(0.0, 1.0);
        }
    }
}

/// The square of the continuous force, and what the square of the peak force adds to it (N²).
fn squared_ratings(limits: &Limits) -> (f64, f64) {
    let continuous = f64::from(limits.continuous_force.min(limits.force)).powi(2);
    (continuous, f64::from(limits.force).powi(2) - continuous)
}
