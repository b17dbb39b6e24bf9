//! Draws frames, with compute shaders alone. It knows a frame and a model, and no solver.

mod annotations;
mod blockers;
mod bodies;
mod buffers;
mod camera;
mod capture;
mod colour_scale;
mod direction;
mod field_cache;
mod flashes;
pub mod harmonics;
pub mod interop;
mod look;
mod passes;
mod setting;
pub mod view;
mod wall_code;

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, UVec3, Vec2, Vec3, Vec4};

pub use annotations::Patch;
pub use blockers::Blockers;
use bodies::BodyBuffers;
pub(crate) use buffers::buffer_group;
use buffers::{SceneBuffers, ScreenBuffers};
pub use camera::Camera;
pub use capture::{Capture, OffscreenRenderer, still_samples};
pub use direction::{CameraMotion, Direction};
pub use look::Look;
use passes::{Over, Pipelines};
pub use setting::Setting;
#[cfg(feature = "viewer")]
pub(crate) use setting::round_up;
use view::{BOLT_POINTS, Blocker, LIST_WIDTH, MAX_BLOCKERS, SPLAT_LANES, Sighting, View};

use interop::{Graphics, SpriteBuffer};

pub use crate::io::{Annotation, Colour, Pass, Style};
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
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Simulated, and by the experiment's clock.
    pub time: f64,
    pub lab_time: f64,
    /// `None` if the scene has no soluble solid.
    pub dissolved_percent: Option<f64>,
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
        let constants = setting.view(graphics.is_software());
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
        self.bodies.upload(&self.graphics, &frame.bodies, look.colour)?;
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
            encoder.clear_buffer(&self.scene.photons, 0, None);
            if sample == 0 {
                encoder.clear_buffer(&self.scene.deposits, 0, None);
            }
            if stroke_count > 0 {
                encoder.clear_buffer(&self.screen.glow, 0, None);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for step in passes::sequence(look, sample)
                .into_iter()
                .filter(|step| step.over != Over::Strokes || stroke_count > 0)
                .filter(|step| step.over != Over::FloorTexels || view.daylight > 0.0)
                .filter(|step| step.over != Over::Grains || view.grain_count > 0)
            {
                let volume = if step.over.writes_volume() {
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

    /// The plane beyond which nothing is drawn. Its normal is towards the eye.
    fn cut(&self, look: &Look) -> (Vec3, f32) {
        let facing = Vec2::from_angle(look.camera.bearing).extend(0.0);
        match look.slice.filter(|_| look.style == Style::Slice) {
            Some(plane) => {
                let offset = (plane.position - self.setting.origin[plane.axis]) as f32;
                let side = (look.camera.eye()[plane.axis] - offset).signum();
                (Vec3::AXES[plane.axis] * side, offset * side)
            }
            None if look.cut_away || look.style == Style::Slice => {
                (facing, facing.dot(look.camera.target))
            }
            None => (facing, 1e20),
        }
    }

    fn view(&self, frame: &Frame, look: &Look, sample: u32) -> View {
        let (camera, size) = (look.camera, self.screen.size);
        let [right, up, forward] = camera.axes();
        // Roberts's R₂ sequence, which starts in the middle of the pixel.
        let jitter = (Vec2::new(0.754_877_7, 0.569_840_3) * sample as f32 + 0.5).fract();
        let (cut_normal, cut_offset) = self.cut(look);
        let [colour_low, colour_high] = self.setting.colour_range(look);
        let (rim_normal, rim_offset) = self.setting.rim(&frame.walls);
        let obstacles = self.setting.opaque_bounds(&frame.walls);
        // A slice's values take the place of the solute.
        let shows_solute = look.style == Style::Water;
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
            cut_offset,
            rim_normal,
            rim_offset,
            obstacles_low: obstacles.min,
            obstacles_high: obstacles.max,
            has_liquid: (look.style != Style::Particles).into(),
            solute_absorption: self.constants.solute_absorption * f32::from(shows_solute),
            index_gain: self.constants.index_gain * f32::from(shows_solute),
            is_tinted_by_sprite: self.constants.is_tinted_by_sprite * u32::from(shows_solute),
            jitter_x: jitter.x,
            jitter_y: jitter.y,
            sample,
            blocker_count: MAX_BLOCKERS.min(frame.blockers.len() as u32),
            style: look.style as u32,
            coloured_by: look.shown_colour() as u32,
            colour_low,
            colour_high,
            shown: look.pass as u32,
            // A bolt could hardly be seen in the studio's full light.
            daylight: self.constants.daylight * if frame.flashes.is_empty() { 1.0 } else { 0.12 },
            ..self.constants
        }
    }

    /// Rows of sRGB pixels, from the top.
    pub fn picture(&self) -> &wgpu::Buffer {
        &self.screen.picture
    }

    fn read_picture(&self) -> Result<Vec<[u8; 4]>> {
        self.graphics.read(&self.screen.picture, self.screen.size.element_product() as usize)
    }

    /// What is to be written over a picture of some size.
    pub fn annotations(&self, frame: &Frame, look: &Look, size: UVec2) -> Vec<Patch> {
        annotations::of(look, self.setting.colour_range(look), frame.progress, size)
    }

    /// The picture of this frame and look, with that written on it.
    pub fn read_annotated(&self, frame: &Frame, look: &Look) -> Result<Vec<[u8; 4]>> {
        let mut pixels = self.read_picture()?;
        for patch in self.annotations(frame, look, self.size()) {
            patch.lay_over(&mut pixels, self.size().x);
        }
        Ok(pixels)
    }

    /// What the picture shows at a place, which is given in shares of its width and height.
    pub fn sighting(&self, place: Vec2) -> Result<Sighting> {
        let pixel = (place * self.size().as_vec2()).as_uvec2().min(self.size() - 1);
        let index = (pixel.x + pixel.y * self.size().x) as usize;
        Ok(self.graphics.read_from(&self.screen.sightings, index, 1)?[0])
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
        Over::CoarseVoxels => list(view.voxels.element_product() / 8),
    }
}
