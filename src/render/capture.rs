//! Takes frames of a simulation, and pictures of them with no window.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::{Blockers, Frame, Look, Progress, Renderer, Setting};
use crate::model::Model;
use crate::render::interop::{Graphics, SpriteBuffer};
use crate::sim::Simulation;

/// The rays a pixel in a still picture.
pub fn still_samples(graphics: &Graphics) -> u32 {
    if graphics.is_software() { 1 } else { 16 }
}

/// Fills frames from one simulation.
#[derive(Default)]
pub struct Capture {
    blockers: Blockers,
}

impl Capture {
    pub fn blank_frame(graphics: &Arc<Graphics>, model: &Model) -> Result<Frame> {
        let sprites = SpriteBuffer::new(graphics, model.sprite_capacity())?;
        Ok(Frame {
            sprites,
            bodies: Vec::new(),
            walls: Vec::new(),
            blockers: Vec::new(),
            flashes: Vec::new(),
            progress: Progress::default(),
        })
    }

    pub fn fill(&mut self, frame: &mut Frame, simulation: &mut Simulation) -> Result<()> {
        frame.bodies = simulation.body_views()?;
        frame.blockers = self.blockers.follow(&frame.bodies);
        frame.walls = simulation.walls()?;
        let time = simulation.time();
        frame.progress = Progress {
            time,
            lab_time: simulation.model().lab_time(time),
            dissolved_percent: simulation.dissolved_percent()?,
        };
        frame.sprites.write(simulation)
    }
}

pub struct OffscreenRenderer {
    pub renderer: Renderer,
    pub frame: Frame,
    pub look: Look,
    pub samples: u32,
    capture: Capture,
    /// The simulated time that the camera has moved up to.
    camera_time: f64,
}

impl OffscreenRenderer {
    pub fn new(graphics: &Arc<Graphics>, model: &Model, size: UVec2) -> Result<Self> {
        let setting = Setting::of(model)?;
        Ok(Self {
            look: Look::new(setting.direction.camera(size.x as f32 / size.y as f32)),
            renderer: Renderer::new(graphics, setting, size)?,
            frame: Capture::blank_frame(graphics, model)?,
            samples: still_samples(graphics),
            capture: Capture::default(),
            camera_time: 0.0,
        })
    }

    /// Queues the drawing of the simulation as it is now.
    pub fn draw(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.capture.fill(&mut self.frame, simulation)?;
        let before = std::mem::replace(&mut self.camera_time, simulation.time());
        self.renderer.setting().direction.motion.apply(
            &mut self.look.camera,
            &self.frame,
            self.camera_time - before,
        );
        self.draw_frame()
    }

    /// Queues the drawing of `frame`, whose sprites must have been written since it was last drawn.
    pub fn draw_frame(&mut self) -> Result<()> {
        self.frame.sprites.acquire();
        let drawn = self.renderer.draw(&self.frame, &self.look, self.samples);
        self.frame.sprites.release();
        drawn
    }

    /// Rows of sRGB pixels, from the top.
    pub fn photograph(&mut self, simulation: &mut Simulation) -> Result<Vec<[u8; 4]>> {
        self.draw(simulation)?;
        self.renderer.read_annotated(&self.frame, &self.look)
    }
}
