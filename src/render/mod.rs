//! Draws frames, with compute shaders alone. It knows a frame and a model, and no solver.

mod blockers;
mod bodies;
mod buffers;
mod camera;
mod capture;
mod field_cache;
mod flashes;
pub mod harmonics;
pub mod interop;
mod legend;
mod look;
mod passes;
mod setting;
pub mod view;
mod wall_code;

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, UVec3, Vec2, Vec4};

pub use blockers::Blockers;
use bodies::BodyBuffers;
pub(crate) use buffers::buffer_group;
use buffers::{SceneBuffers, ScreenBuffers};
pub use camera::Camera;
pub use capture::{Capture, OffscreenRenderer, still_samples};
use legend::Legend;
pub use look::Look;
use passes::{Over, Pipelines};
pub use setting::Setting;
#[cfg(feature = "viewer")]
pub(crate) use setting::round_up;
use view::{BOLT_POINTS, Blocker, LIST_WIDTH, MAX_BLOCKERS, SPLAT_LANES, View};

use interop::{Graphics, SpriteBuffer};

pub use crate::io::{Colour, Pass, Style};
use crate::lightning::Flash;
use crate::sim::BodyView;
pub use crate::sim::diagnostics::layout::Sprite;
pub use crate::sim::geometry::layout::Wall;

/// The scene at one time.
pub struct Frame {
    /// The liquid.
    pub sprites: SpriteBuffer,
    pub bodies: Vec<BodyView>,
    pub walls: Vec<Wall>,
    /// The spheres that stand for the bodies, as [`Blockers::follow`] gives them.
    pub blockers: Vec<(Vec4, usize)>,
    pub flashes: Vec<Flash>,
}

pub struct Renderer {
    graphics: Arc<Graphics>,
    pipelines: Pipelines,
    setting: Setting,
    constants: View,
    scene: SceneBuffers,
    screen: ScreenBuffers,
    bodies: BodyBuffers,
}

impl Renderer {
    pub fn new(graphics: &Arc<Graphics>, setting: Setting, size: UVec2) -> Result<Self> {
        let pipelines = Pipelines::new(&graphics.device, &setting.wall_code);
        let constants = setting.view(if graphics.is_software() { 320 } else { 640 });
        let scene = SceneBuffers::new(graphics, &pipelines.layouts, &setting, &constants)?;
        let screen = ScreenBuffers::new(graphics, &pipelines.layouts, size)?;
        let bodies = BodyBuffers::new(graphics)?;
        Ok(Self {
            graphics: graphics.clone(),
            pipelines,
            setting,
            constants,
            scene,
            screen,
            bodies,
        })
    }

    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    pub fn size(&self) -> UVec2 {
        self.screen.size
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.screen.size {
            self.screen = ScreenBuffers::new(&self.graphics, &self.pipelines.layouts, size)?;
        }
        Ok(())
    }

    /// Queues a picture that is the mean of `samples` rays a pixel. The frame's sprites must have been acquired.
    pub fn draw(&mut self, frame: &Frame, look: &Look, samples: u32) -> Result<()> {
        let look = &if look.pass == Pass::Picture {
            *look
        } else {
            Look { style: Style::Water, colour: Colour::default(), ..*look }
        };
        self.update_legend(look);
        self.bodies.upload(&self.graphics, &frame.bodies, look.colour == Colour::Transfer)?;
        let (device, queue) = (&self.graphics.device, &self.graphics.queue);
        queue.write_buffer(&self.scene.walls, 0, bytemuck::cast_slice(&frame.walls));
        let blocker = |&(sphere, owner): &(Vec4, usize)| Blocker {
            sphere,
            owner: owner as u32,
            padding: UVec3::ZERO,
        };
        let blockers: Vec<Blocker> =
            frame.blockers.iter().take(MAX_BLOCKERS as usize).map(blocker).collect();
        queue.write_buffer(&self.scene.blockers, 0, bytemuck::cast_slice(&blockers));
        let (strokes, chords) = (flashes::strokes(&frame.flashes), flashes::chords(&frame.flashes));
        queue.write_buffer(&self.scene.strokes, 0, bytemuck::cast_slice(&strokes));
        queue.write_buffer(&self.scene.bolts, 0, bytemuck::cast_slice(&chords));
        let (stroke_count, bolt_count) = (strokes.len() as u32, chords.len() as u32 / BOLT_POINTS);
        let contents = [&[frame.sprites.buffer()][..], &self.bodies.all()].concat();
        let contents = buffer_group(device, &self.pipelines.layouts.frame, &contents);
        for sample in 0..if look.pass == Pass::Picture { samples } else { 1 } {
            let view = View { stroke_count, bolt_count, ..self.view(frame, look, sample) };
            queue.write_buffer(&self.scene.view, 0, bytemuck::bytes_of(&view));
            let mut encoder = device.create_command_encoder(&Default::default());
            self.scene.sums.iter().for_each(|sums| encoder.clear_buffer(sums, 0, None));
            if stroke_count > 0 {
                encoder.clear_buffer(&self.screen.glow, 0, None);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for step in passes::sequence(look)
                .into_iter()
                .filter(|step| step.over != Over::Strokes || stroke_count > 0)
                .filter(|step| step.over != Over::Grains || view.grain_count > 0)
            {
                let volume = if step.over == Over::Voxels {
                    &self.scene.write_volume
                } else {
                    &self.scene.read_volume
                };
                pass.set_pipeline(self.pipelines.get(step));
                for (index, group) in
                    (0..).zip([&self.scene.group, &self.screen.group, &contents, volume])
                {
                    pass.set_bind_group(index, group, &[]);
                }
                let groups = workgroups(step.over, &view);
                pass.dispatch_workgroups(groups.x, groups.y, 1);
            }
            drop(pass);
            queue.submit([encoder.finish()]);
        }
        Ok(())
    }

    fn update_legend(&mut self, look: &Look) {
        let (title, top) = (look.colour.title(), self.setting.colour_range(look.colour));
        if look.has_scale() && self.screen.legend_of != Some((title, top)) {
            let legend = Legend::new(title, top, self.screen.size);
            self.graphics.queue.write_buffer(&self.screen.legend, 0, legend.pixels.as_flattened());
            self.screen.legend_of = Some((title, top));
        }
    }

    fn view(&self, frame: &Frame, look: &Look, sample: u32) -> View {
        let (camera, size) = (look.camera, self.screen.size);
        let [right, up, forward] = camera.axes();
        // Roberts's R₂ sequence, which starts in the middle of the pixel.
        let jitter = (Vec2::new(0.754_877_7, 0.569_840_3) * sample as f32 + 0.5).fract();
        let legend = if look.has_scale() { Legend::size_in(size) } else { UVec2::ZERO };
        let cut_normal = Vec2::from_angle(camera.bearing).extend(0.0);
        View {
            eye: camera.eye(),
            focal_length: camera.focal_length(size.y as f32),
            right,
            up,
            forward,
            width: size.x,
            height: size.y,
            // The liquid's particles would hide the bodies.
            count: if look.style == Style::Particles && look.colour.is_of_bodies() {
                0
            } else {
                frame.sprites.count() as u32
            },
            first_grain: frame.sprites.count() as u32,
            grain_count: self.constants.grain_count.min(frame.sprites.parcels() as u32),
            body_count: frame.bodies.len() as u32,
            cut_normal,
            cut_offset: if look.cut_away { cut_normal.dot(camera.target) } else { 1e20 },
            jitter_x: jitter.x,
            jitter_y: jitter.y,
            sample,
            blocker_count: MAX_BLOCKERS.min(frame.blockers.len() as u32),
            style: look.style as u32,
            coloured_by: look.colour as u32,
            colour_range: self.setting.colour_range(look.colour),
            shown: look.pass as u32,
            legend_width: legend.x,
            legend_height: legend.y,
            // A bolt could hardly be seen in the studio's full light.
            daylight: self.constants.daylight * if frame.flashes.is_empty() { 1.0 } else { 0.12 },
            ..self.constants
        }
    }

    /// Rows of sRGB pixels, from the top.
    pub fn picture(&self) -> &wgpu::Buffer {
        &self.screen.picture
    }

    pub fn read_picture(&self) -> Result<Vec<[u8; 4]>> {
        self.graphics.read(&self.screen.picture, self.screen.size.element_product() as usize)
    }

    /// What the picture shows before tone mapping: linear light, or a pass's own values in SI.
    pub fn read_values(&self) -> Result<Vec<Vec4>> {
        self.graphics.read(&self.screen.radiance, self.screen.size.element_product() as usize)
    }
}

fn workgroups(over: Over, view: &View) -> UVec2 {
    let list = |threads: u32| {
        UVec2::new(threads.min(LIST_WIDTH).div_ceil(256), threads.div_ceil(LIST_WIDTH))
    };
    match over {
        Over::Pixels => UVec2::new(view.width.div_ceil(8), view.height.div_ceil(8)),
        Over::FloorTexels => UVec2::splat(view.floor_texels / 8),
        Over::Strokes => UVec2::new(view.stroke_count, 1),
        Over::Sprites => list(view.count),
        Over::Grains => list(view.grain_count),
        Over::Discs => list(view.count * SPLAT_LANES),
        Over::Voxels => list(view.voxels.element_product()),
    }
}
