//! The memory that the passes work in: that which follows the scene, and that which follows the picture.

use anyhow::{Result, bail};
use bytemuck::Pod;
use glam::{UVec2, UVec3, Vec4};
use wgpu::{BindGroup, Buffer, BufferUsages};

use super::passes::Layouts;
use super::view::{BOLT_POINTS, Blocker, MAX_BLOCKERS, MAX_BOLTS, MAX_STROKES, Stroke, View};
use super::{Setting, harmonics};
use crate::render::interop::Graphics;
use crate::scene::BadInput;
use crate::sim::geometry::layout::Wall;

/// Room for an empty array too.
const MIN_BYTES: usize = 128;

/// What a pixel takes in all buffers, and while it is read back.
const PIXEL_BYTES: u64 = 136;

pub fn zeroed(graphics: &Graphics, bytes: usize, what: &str) -> Result<Buffer> {
    let size = bytes.max(MIN_BYTES) as u64;
    graphics.check_size(size, what)?;
    let usage = BufferUsages::STORAGE
        | BufferUsages::UNIFORM
        | BufferUsages::COPY_SRC
        | BufferUsages::COPY_DST;
    Ok(graphics.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(what),
        size,
        usage,
        mapped_at_creation: false,
    }))
}

fn filled<T: Pod>(graphics: &Graphics, values: &[T]) -> Result<Buffer> {
    let buffer = zeroed(graphics, size_of_val(values), "these walls")?;
    graphics.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
    Ok(buffer)
}

fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    first: u32,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> BindGroup {
    let entries: Vec<_> = (first..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub fn buffer_group(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    buffers: &[&Buffer],
) -> BindGroup {
    group(device, layout, 0, buffers.iter().map(|buffer| buffer.as_entire_binding()))
}

fn volume(device: &wgpu::Device, voxels: UVec3) -> wgpu::TextureView {
    let [width, height, depth_or_array_layers] = voxels.to_array();
    let volume = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D3,
        format: wgpu::TextureFormat::Rgba16Float,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    volume.create_view(&Default::default())
}

pub struct SceneBuffers {
    pub view: Buffer,
    pub walls: Buffer,
    pub blockers: Buffer,
    pub bolts: Buffer,
    pub strokes: Buffer,
    /// Sums that start each picture at zero, and each sample.
    pub deposits: Buffer,
    pub photons: Buffer,
    pub group: BindGroup,
    pub write_volume: BindGroup,
    pub read_volume: BindGroup,
}

impl SceneBuffers {
    pub fn new(
        graphics: &Graphics,
        layouts: &Layouts,
        setting: &Setting,
        constants: &View,
    ) -> Result<Self> {
        let device = &graphics.device;
        let (voxels, texels) =
            (constants.voxels.element_product() as usize, constants.floor_texels.pow(2) as usize);
        let zeroed = |bytes| zeroed(graphics, bytes, "this scene");
        let view = zeroed(size_of::<View>())?;
        let walls = zeroed(setting.wall_count * size_of::<Wall>())?;
        let blockers = zeroed(MAX_BLOCKERS as usize * size_of::<Blocker>())?;
        let bolts = zeroed((MAX_BOLTS * BOLT_POINTS) as usize * size_of::<Vec4>())?;
        let strokes = zeroed(MAX_STROKES as usize * size_of::<Stroke>())?;
        let (deposits, photons) =
            (zeroed(4 * constants.deposit_words as usize * voxels)?, zeroed(12 * texels)?);
        let distances = filled(graphics, &setting.distances)?;
        let shadow_tables = filled(graphics, &harmonics::shadow_tables())?;
        let (shares, floor_light) = (zeroed(16 * (voxels + voxels / 8))?, zeroed(16 * texels)?);
        let all = [
            &view,
            &walls,
            &blockers,
            &shadow_tables,
            &bolts,
            &strokes,
            &distances,
            &deposits,
            &shares,
            &photons,
            &floor_light,
        ];

        let volumes = [1, 1, 2].map(|width| volume(device, constants.voxels / width));
        let linear = wgpu::FilterMode::Linear;
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        let textures = || volumes.iter().map(wgpu::BindingResource::TextureView);
        Ok(Self {
            group: buffer_group(device, &layouts.scene, &all),
            write_volume: group(device, &layouts.write_volume, 4, textures()),
            read_volume: group(
                device,
                &layouts.read_volume,
                0,
                textures().chain([wgpu::BindingResource::Sampler(&sampler)]),
            ),
            view,
            walls,
            blockers,
            bolts,
            strokes,
            deposits,
            photons,
        })
    }
}

pub struct ScreenBuffers {
    pub size: UVec2,
    pub radiance: Buffer,
    pub picture: Buffer,
    pub glow: Buffer,
    pub sightings: Buffer,
    pub group: BindGroup,
}

impl ScreenBuffers {
    pub fn new(graphics: &Graphics, layouts: &Layouts, size: UVec2) -> Result<Self> {
        let what = format!("{} × {} pixels", size.x, size.y);
        let max_pixels = graphics.max_pixels(PIXEL_BYTES)?;
        if u64::from(size.element_product()) > max_pixels {
            let fitting = (size.as_dvec2()
                * (max_pixels as f64 / f64::from(size.element_product())).sqrt())
            .as_uvec2();
            bail!(BadInput(format!(
                "{what} are too many for {}; --size {}x{} would fit",
                graphics.adapter.get_info().name,
                fitting.x,
                fitting.y
            )));
        }
        let each = |bytes: usize| zeroed(graphics, bytes * size.element_product() as usize, &what);
        let (splats, depths, surfaces, bulk, backdrop) =
            (each(16)?, each(16)?, each(16)?, each(16)?, each(16)?);
        let (radiance, picture) = (each(16)?, each(4)?);
        let glow_cells: u32 =
            [1, 4, 16].map(|cell| ((size - 1) / cell + 1).element_product()).iter().sum();
        let glow = zeroed(graphics, 4 * glow_cells as usize, &what)?;
        let sightings = each(16)?;
        let all =
            [&splats, &depths, &surfaces, &bulk, &backdrop, &radiance, &picture, &glow, &sightings];
        Ok(Self {
            size,
            group: buffer_group(&graphics.device, &layouts.screen, &all),
            radiance,
            picture,
            glow,
            sightings,
        })
    }
}
