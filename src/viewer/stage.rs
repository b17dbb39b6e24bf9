//! The scene that is on show: its engine, its picture, and the frames that pass between the two.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::engine::{Engine, Order, Report};
use super::loader::Loaded;
use crate::model::Model;
use crate::render::interop::Graphics;
use crate::render::{Camera, CameraMotion, Capture, Look, Renderer, Setting};
use crate::run::{Hands, Holding, Overrides};

/// Software draws about as many pixels as it can in this many seconds, within these bounds, and
/// stretches them.
const SOFTWARE_FRAME_TIME: f32 = 0.33;
const SOFTWARE_PIXELS: RangeInclusive<f32> = 20_000.0..=2e6;
/// The plots keep this many points, and then thin them out.
const MAX_POINTS: usize = 2000;

/// One frame's values for the plots.
#[derive(Clone, Copy)]
pub struct Point {
    pub time: f64,
    pub lab_time: f64,
    pub dissolved_percent: f64,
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
    /// The points of the run before this one.
    pub earlier_points: Vec<Point>,
    pub motion: CameraMotion,
    pub renderer: Renderer,
    max_pixels: f32,
    graphics: Arc<Graphics>,
    /// The look and size of the picture, if it is of the frame that is shown.
    drawn: Option<(Look, Vec2)>,
}

impl Stage {
    pub fn new(
        Loaded { overrides, name, setup, mut run }: Loaded,
        graphics: &Arc<Graphics>,
        holding: Holding,
    ) -> Result<Self> {
        let model = run.simulation.model().clone();
        let renderer = Renderer::new(graphics, Setting::of(&model)?, UVec2::ONE)?;
        run.hands = Hands::new(Holding {
            right: renderer.setting().direction.camera(1.0).axes()[0],
            ..holding
        });
        let engine = Engine::start(run, setup)?;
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
            earlier_points: Vec::new(),
            motion: renderer.setting().direction.motion,
            renderer,
            max_pixels: if graphics.is_software() {
                *SOFTWARE_PIXELS.start() * 2.0
            } else {
                f32::INFINITY
            },
            graphics: graphics.clone(),
            drawn: None,
        })
    }

    pub fn home(&self, size: Vec2) -> Camera {
        self.renderer.setting().direction.camera(size.x / size.y)
    }

    /// Keeps the curve so far for comparison, if there is one.
    pub fn end_curve(&mut self) {
        let points = std::mem::take(&mut self.points);
        if points.len() > 1 {
            self.earlier_points = points;
        }
    }

    /// Takes the engine's next frame, if one comes in time, and moves the camera with it.
    pub fn receive(&mut self, wait: Duration, camera: &mut Camera) -> Result<()> {
        let Ok(report) = self.engine.reports.recv_timeout(wait) else { return Ok(()) };
        let mut report = report?;
        report.frame.sprites.acquire();
        let progress = report.frame.progress;
        let elapsed = progress.time - self.points.last().map_or(0.0, |point| point.time);
        if elapsed < 0.0 {
            self.end_curve();
        }
        self.motion.apply(camera, &report.frame, elapsed.max(0.0));
        if self.points.len() >= MAX_POINTS {
            let recent = self.points.split_off(MAX_POINTS / 2);
            self.points = self.points.iter().step_by(2).copied().chain(recent).collect();
        }
        self.points.push(Point {
            time: progress.time,
            lab_time: progress.lab_time,
            dissolved_percent: progress.dissolved_percent.unwrap_or(0.0),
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

    /// In pixels, for a part of the window.
    pub fn drawn_size(&self, size: Vec2) -> UVec2 {
        let shrink = (self.max_pixels / size.element_product()).sqrt().min(1.0);
        (size * shrink).as_uvec2().max(UVec2::ONE)
    }

    pub fn draw(&mut self, look: &Look, size: Vec2) -> Result<()> {
        if let Some(report) = self.shown.as_ref().filter(|_| !self.is_drawn(look, size)) {
            self.renderer.resize(self.drawn_size(size))?;
            self.renderer.draw(&report.frame, look, 1)?;
            self.drawn = Some((*look, size));
        }
        Ok(())
    }

    /// Learns how long a picture took.
    pub fn note_drawing_time(&mut self, time: Duration) {
        let growth = (SOFTWARE_FRAME_TIME / time.as_secs_f32()).clamp(0.7, 1.4);
        if self.graphics.is_software() && !(0.85..1.25).contains(&growth) {
            let pixels = self.renderer.size().element_product() as f32 * growth;
            self.max_pixels = pixels.clamp(*SOFTWARE_PIXELS.start(), *SOFTWARE_PIXELS.end());
        }
    }

    /// A picture for a file, if there is a frame.
    pub fn photograph(
        &mut self,
        look: &Look,
        size: UVec2,
        samples: u32,
    ) -> Result<Option<Vec<[u8; 4]>>> {
        let Some(report) = &self.shown else { return Ok(None) };
        self.drawn = None;
        self.renderer.resize(size)?;
        self.renderer.draw(&report.frame, look, samples)?;
        self.renderer.read_annotated(&report.frame, look).map(Some)
    }
}
