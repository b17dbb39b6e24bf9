//! Cuts a run into slices of wall time, and can hold it to real time. A run that cannot keep up
//! falls behind: it never takes a longer step to catch up.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::sim::Simulation;

/// The most time that a run will hurry to make up, in seconds.
const MAX_LAG: f64 = 0.05;

/// Cuts a run into slices of wall time, and can hold it to real time.
pub struct Pace {
    slice: Duration,
    /// The simulated time that the wall clock has asked for.
    due: Option<f64>,
    last: Instant,
    /// The steps that take about one slice.
    steps: f64,
    /// Simulated time over wall time, and steps a second: means over about half a second.
    pub real_time_factor: f64,
    pub step_rate: f64,
}

impl Pace {
    /// Short enough for a hand to follow.
    pub const LIVE_SLICE: Duration = Duration::from_millis(4);

    pub fn flat_out(slice: Duration) -> Self {
        Self {
            slice,
            due: None,
            last: Instant::now(),
            steps: 1.0,
            real_time_factor: 1.0,
            step_rate: 0.0,
        }
    }

    pub fn real_time(simulation: &Simulation) -> Self {
        Self { due: Some(simulation.time()), ..Self::flat_out(Self::LIVE_SLICE) }
    }

    /// Starts from what an earlier pace found.
    pub(super) fn with_steps(self, steps: f64) -> Self {
        Self { steps, ..self }
    }

    pub(super) fn steps(&self) -> f64 {
        self.steps
    }

    /// Has `advance` step to a time that is one slice on, and no later than `limit`. Returns
    /// whether the run is still behind.
    pub(crate) fn slice(
        &mut self,
        simulation: &mut Simulation,
        limit: f64,
        advance: impl FnOnce(&mut Simulation, f64) -> Result<()>,
    ) -> Result<bool> {
        let (start, time, steps) = (Instant::now(), simulation.time(), simulation.steps());
        let elapsed = (start - std::mem::replace(&mut self.last, start)).as_secs_f64();
        let time_step = f64::from(simulation.time_step());
        self.due = self.due.map(|due| (due + elapsed).min(time + MAX_LAG.max(time_step)));
        let due = self.due.unwrap_or(f64::INFINITY);
        advance(simulation, due.min(limit).min(time + (self.steps - 0.5) * time_step))?;

        let taken = (simulation.steps() - steps) as f64;
        if taken > 0.0 {
            let fitting = taken * self.slice.div_duration_f64(start.elapsed());
            self.steps = fitting.clamp(self.steps / 2.0, 8.0 * self.steps).max(1.0);
        }
        let mean = |rate: f64, amount: f64| (rate + 2.0 * amount) / (1.0 + 2.0 * elapsed);
        self.real_time_factor = mean(self.real_time_factor, simulation.time() - time);
        self.step_rate = mean(self.step_rate, taken);
        Ok(simulation.time() < due)
    }
}
