//! The scene that is on show: its engine, its picture, and the frames that pass between the two.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::engine::{Engine, Order, Report};
use super::loader::Loaded;
use crate::io::png;
use crate::model::Model;
use crate::render::interop::Graphics;
use crate::render::{Camera, Capture, Look, Renderer, Setting, still_samples};
use crate::run::{Hands, Holding, Overrides};

/// Software draws no more pixels than this, and stretches them.
const MAX_SOFTWARE_PIXELS: f32 = 100_000.0;
/// The plots keep this many points, and then thin them out.
const MAX_POINTS: usize = 2000;

/// One frame's values for the plots.
#[derive(Clone, Copy)]
pub struct Point {
    pub time: f64,
    pub dissolved: f64,
    pub liquid_force: f64,
    pub hand_force: f64,
}

pub struct Stage {
    // Dropped first, so that a device's force ends before anything slow.
    pub engine: Engine,
    pub overrides: Overrides,
    pub name: String,
    pub model: Arc<Model>,
    pub shown: Option<Report>,
    pub points: Vec<Point>,
    pub renderer: Renderer,
    graphics: Arc<Graphics>,
    /// The look and size of the picture, if it is of the frame that is shown.
    drawn: Option<(Look, Vec2)>,
}

impl Stage {
    pub fn new(
        Loaded { overrides, name, mut run }: Loaded,
        graphics: &Arc<Graphics>,
        holding: Holding,
    ) -> Result<Self> {
        let model = run.simulation.model().clone();
        let renderer = Renderer::new(graphics, Setting::of(&model), UVec2::ONE)?;
        run.hands =
            Hands::new(Holding { right: renderer.setting().camera(1.0).axes()[0], ..holding });
        let engine = Engine::start(run)?;
        for _ in 0..2 {
            engine.order(Order::Fill(Capture::blank_frame(graphics, &model)?.into()));
        }
        Ok(Self {
            engine,
            overrides,
            name,
            model,
            shown: None,
            points: Vec::new(),
            renderer,
            graphics: graphics.clone(),
            drawn: None,
        })
    }

    pub fn home(&self, size: Vec2) -> Camera {
        self.renderer.setting().camera(size.x / size.y)
    }

    /// Takes the engine's next frame, if one comes in time.
    pub fn receive(&mut self, wait: Duration) -> Result<()> {
        let Ok(report) = self.engine.reports.recv_timeout(wait) else { return Ok(()) };
        let mut report = report?;
        report.frame.sprites.acquire();
        self.points.retain(|point| point.time < report.time);
        if self.points.len() >= MAX_POINTS {
            let recent = self.points.split_off(MAX_POINTS / 2);
            self.points = self.points.iter().step_by(2).copied().chain(recent).collect();
        }
        self.points.push(Point {
            time: report.time,
            dissolved: report.dissolved.0,
            liquid_force: report.liquid_force.length().into(),
            hand_force: report.felt.map_or(0.0, |tick| tick.wrench.force.length().into()),
        });
        if let Some(mut old) = self.shown.replace(report) {
            old.frame.sprites.release();
            self.engine.order(Order::Fill(old.frame));
        }
        self.drawn = None;
        Ok(())
    }

    pub fn is_drawn(&self, look: &Look, size: Vec2) -> bool {
        self.drawn == Some((*look, size))
    }

    pub fn draw(&mut self, look: &Look, size: Vec2) -> Result<()> {
        if let Some(report) = self.shown.as_ref().filter(|_| !self.is_drawn(look, size)) {
            let most =
                if self.graphics.is_software() { MAX_SOFTWARE_PIXELS } else { f32::INFINITY };
            let shrink = (most / size.element_product()).sqrt().min(1.0);
            self.renderer.resize((size * shrink).as_uvec2().max(UVec2::ONE))?;
            self.renderer.draw(&report.frame, look, 1)?;
            self.drawn = Some((*look, size));
        }
        Ok(())
    }

    /// A PNG at the full size and quality, if there is a frame.
    pub fn photograph(&mut self, look: &Look, size: Vec2) -> Result<Option<Vec<u8>>> {
        let Some(report) = &self.shown else { return Ok(None) };
        self.drawn = None;
        self.renderer.resize(size.as_uvec2())?;
        self.renderer.draw(&report.frame, look, still_samples(&self.graphics))?;
        png(&self.renderer.read_picture()?, self.renderer.size()).map(Some)
    }
}
