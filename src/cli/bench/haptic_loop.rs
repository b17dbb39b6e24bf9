//! `bench --haptics`: how steadily the haptic loop ticks beside a simulation and its drawing.

use std::time::Instant;

use anyhow::{Result, bail};
use glam::Vec3;
use serde::Serialize;

use crate::haptics::{self, Grasp, Hand, Mouse, Pose};
use crate::render::OffscreenRenderer;
use crate::render::interop::Graphics;
use crate::run::Pace;
use crate::scene::BadInput;
use crate::sim::Simulation;

const SECONDS: f64 = 4.0;

#[derive(Serialize)]
pub struct HapticLoop {
    haptic_hz: f64,
    haptic_period_p99_ms: f64,
    haptic_period_max_ms: f64,
    /// The period of a loop that only sleeps until each tick, with nothing beside it.
    timer_period_p99_ms: f64,
    real_time_factor_haptics: f64,
}

fn percentile_ms(mut periods: Vec<f64>, share: f64) -> f64 {
    periods.sort_by(f64::total_cmp);
    periods
        .get((periods.len().saturating_sub(1) as f64 * share) as usize)
        .map_or(f64::NAN, |period| period * 1e3)
}

impl HapticLoop {
    /// The mouse's device sways the first body, while the scene keeps real time and is drawn at 60 Hz.
    pub fn measure(
        simulation: &mut Simulation,
        offscreen: &mut OffscreenRenderer,
        graphics: &Graphics,
    ) -> Result<Self> {
        if simulation.model().bodies.is_empty() {
            bail!(BadInput("--haptics needs a scene with a body".into()));
        }
        let timer_period_p99_ms = percentile_ms(haptics::sleep_periods(2000), 0.99);
        let grasp = Grasp::new(simulation, 0)?;
        let (mut mouse, mut drag) = Mouse::new();
        mouse.start = grasp.pose(simulation)?;
        let mut hands = [Hand::live(grasp, Box::new(mouse))];
        let mut times = Vec::new();
        let start = Instant::now();
        let time = simulation.time();
        let mut pace = Pace::real_time(simulation);
        let mut next_frame = 0.0;
        while start.elapsed().as_secs_f64() < SECONDS {
            let is_behind = pace.slice(simulation, f64::INFINITY, |simulation, time| {
                haptics::advance(simulation, &mut hands, time, |_, ticks| {
                    ticks.map(|ticks| times.extend(ticks.iter().map(|tick| tick.time)))
                })
            })?;
            let now = start.elapsed().as_secs_f64();
            if now >= next_frame {
                next_frame = (next_frame + 1.0 / 60.0).max(now);
                let position =
                    Vec3::X * simulation.model().spacing() * 0.3 * (6.0 * now).cos() as f32;
                drag.add(Pose { position, ..Pose::default() });
                offscreen.draw(simulation)?;
                graphics.wait()?;
            } else if !is_behind {
                std::thread::sleep(Pace::LIVE_SLICE / 2);
            }
        }
        let periods: Vec<f64> = times.array_windows().map(|[a, b]| b - a).collect();
        Ok(Self {
            haptic_hz: periods.len() as f64 / periods.iter().sum::<f64>(),
            haptic_period_p99_ms: percentile_ms(periods.clone(), 0.99),
            haptic_period_max_ms: percentile_ms(periods, 1.0),
            timer_period_p99_ms,
            real_time_factor_haptics: (simulation.time() - time) / start.elapsed().as_secs_f64(),
        })
    }

    pub fn describe(&self) -> String {
        format!(
            "the haptic loop runs at {:.1} Hz, at {:.3} × real time; 99% of its periods are under {:.3} ms and all under {:.3} ms; \
             99% of a bare timer's are under {:.3} ms",
            self.haptic_hz,
            self.real_time_factor_haptics,
            self.haptic_period_p99_ms,
            self.haptic_period_max_ms,
            self.timer_period_p99_ms
        )
    }
}
