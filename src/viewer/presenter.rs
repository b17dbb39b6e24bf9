//! Puts the renderer's picture and the panels in the window.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use wgpu::util::DeviceExt;
use winit::window::Window;

use super::Area;
use super::swapchain::Swapchain;
use crate::render::interop::Graphics;
use crate::render::{Renderer, buffer_group};

pub struct Presenter {
    graphics: Arc<Graphics>,
    swapchain: Swapchain,
    pipeline: wgpu::RenderPipeline,
    panels: egui_wgpu::Renderer,
}

impl Presenter {
    pub fn new(graphics: &Arc<Graphics>, window: &Arc<Window>) -> Result<Self> {
        let swapchain = Swapchain::new(graphics, window)?;
        let module = &graphics
            .device
            .create_shader_module(wgpu::include_wgsl!("../../shaders/present.wgsl"));
        let pipeline = graphics.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(swapchain.format().into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Ok(Self {
            panels: egui_wgpu::Renderer::new(
                &graphics.device,
                swapchain.format(),
                Default::default(),
            ),
            graphics: graphics.clone(),
            swapchain,
            pipeline,
        })
    }

    /// `picture` comes with the part of the window that it fills. The frame is skipped if the
    /// window cannot take one just now.
    pub fn present(
        &mut self,
        window: UVec2,
        picture: Option<(&Renderer, Area)>,
        context: &egui::Context,
        mut panels: egui::FullOutput,
    ) -> Result<()> {
        let (device, queue) = (&self.graphics.device, &self.graphics.queue);
        for (id, changes) in panels.textures_delta.set.drain() {
            changes.iter().for_each(|change| self.panels.update_texture(device, queue, id, change));
        }
        let unused = std::mem::take(&mut panels.textures_delta.free);
        let Some(target) = self.swapchain.acquire(window)? else { return Ok(()) };

        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: window.into(),
            pixels_per_point: panels.pixels_per_point,
        };
        let triangles = context.tessellate(panels.shapes, panels.pixels_per_point);
        let mut encoder = device.create_command_encoder(&Default::default());
        self.panels.update_buffers(device, queue, &mut encoder, &triangles, &screen);
        let view = &target.texture.create_view(&Default::default());
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments,
                ..Default::default()
            })
            .forget_lifetime();
        if let Some((renderer, area)) = picture {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.picture_group(renderer, area), &[]);
            pass.draw(0..3, 0..1);
        }
        self.panels.render(&mut pass, &triangles, &screen);
        drop(pass);
        queue.submit([encoder.finish()]);
        unused.iter().for_each(|id| self.panels.free_texture(id));
        self.swapchain.present(target)
    }

    fn picture_group(&self, renderer: &Renderer, area: Area) -> wgpu::BindGroup {
        let (device, sizes) =
            (&self.graphics.device, [renderer.size().as_vec2(), area.corner, area.size]);
        let (contents, usage) = (bytemuck::bytes_of(&sizes), wgpu::BufferUsages::UNIFORM);
        let sizes = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        });
        buffer_group(device, &self.pipeline.get_bind_group_layout(0), &[&sizes, renderer.picture()])
    }
}
