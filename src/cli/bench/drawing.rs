//! `bench --render`: the time that a frame takes.

use std::time::Instant;

use anyhow::{Context, Result};
use glam::Vec3;
use serde::Serialize;

use crate::geometry::Bounds;
use crate::lightning::{Bolt, Flash, OPEN_AIR, Settings, Strike};
use crate::render::OffscreenRenderer;
use crate::render::Style;
use crate::render::interop::Graphics;
use crate::sim::Simulation;

#[derive(Serialize)]
pub struct Drawing {
    frame_ms: FrameTimes,
    /// What ten bolts, flashing over the container, add to the water style's frame.
    ten_bolts_ms: f64,
    /// With the water style drawn sixty times in each simulated second.
    real_time_factor_drawing: f64,
}

#[derive(Serialize)]
struct FrameTimes {
    water: f64,
    particles: f64,
}

fn ten_bolts(bounds: Bounds, [right, _, facing]: [Vec3; 3]) -> Result<Vec<Flash>> {
    let flash = |seed: u64| {
        let middle = bounds.centre()
            + right * bounds.size().truncate().min_element() * (seed as f32 - 4.5) / 10.0;
        let [from, to] = [bounds.max.z, bounds.min.z].map(|height| middle.with_z(height));
        let bolt =
            Bolt::grow(from, None, to, Settings { seed, facing, ..Settings::default() }, OPEN_AIR)?;
        Strike::new(bolt, 0.0, 0.0).flash(0.0).context("a bolt is seen when it lands")
    };
    (0..10).map(flash).collect()
}

impl Drawing {
    /// A frame's time runs from the simulation's writing of it until the picture is done.
    pub fn measure(
        simulation: &mut Simulation,
        offscreen: &mut OffscreenRenderer,
        graphics: &Graphics,
    ) -> Result<Self> {
        let frames = if graphics.is_software() { 3 } else { 31 };
        let bolts = ten_bolts(simulation.model().bounds, offscreen.look.camera.axes())?;
        let mut median = |style, flashes| {
            offscreen.look.style = style;
            offscreen.frame.flashes = flashes;
            let frame = |_| {
                let start = Instant::now();
                offscreen.draw(simulation)?;
                graphics.wait().map(|()| start.elapsed().as_secs_f64() * 1e3)
            };
            let mut times = (0..frames).map(frame).collect::<Result<Vec<f64>>>()?;
            times.sort_by(f64::total_cmp);
            Ok::<f64, anyhow::Error>(times[frames / 2])
        };
        let stormy = median(Style::Water, bolts)?;
        let frame_ms = FrameTimes {
            particles: median(Style::Particles, Vec::new())?,
            water: median(Style::Water, Vec::new())?,
        };

        let (start, time) = (Instant::now(), simulation.time());
        for frame in (1..=60).take_while(|_| start.elapsed().as_secs_f64() < 1.0) {
            simulation.advance_to(time + f64::from(frame) / 60.0)?;
            offscreen.draw(simulation)?;
            graphics.wait()?;
        }
        Ok(Self {
            ten_bolts_ms: stormy - frame_ms.water,
            frame_ms,
            real_time_factor_drawing: (simulation.time() - time) / start.elapsed().as_secs_f64(),
        })
    }

    pub fn describe(&self) -> String {
        let (FrameTimes { water, particles }, factor) =
            (&self.frame_ms, self.real_time_factor_drawing);
        format!(
            "a frame takes {water:.2} ms as water and {particles:.2} ms as particles, and ten bolts add {:.2} ms; {factor:.3} × real time while drawing",
            self.ten_bolts_ms
        )
    }
}
