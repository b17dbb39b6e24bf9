//! The sequence of passes, stated once, and the pipelines that run them.

use std::collections::HashMap;

use super::view::{self, Blocker, Body, BodyNode, Sighting, Stroke, View};
use super::{Look, Pass, Style, colour_scale, harmonics};
use crate::device::Shared;
use crate::sim::diagnostics::layout::{self as diagnostics, Sprite};
use crate::sim::geometry::layout::Wall;

/// What a pass has a thread for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Over {
    Pixels,
    Sprites,
    Grains,
    /// Several threads for each sprite.
    Discs,
    /// A workgroup for each.
    Strokes,
    Voxels,
    CoarseVoxels,
    FloorTexels,
}

impl Over {
    pub fn writes_volume(self) -> bool {
        matches!(self, Self::Voxels | Self::CoarseVoxels)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    source: &'static str,
    pub entry: &'static str,
    pub over: Over,
    pub name: &'static str,
}

macro_rules! steps {
    ($($name:ident: $file:literal $entry:literal $over:ident,)*) => {
        $(const $name: Step = Step {
            source: include_str!(concat!("../../shaders/passes/", $file, ".wgsl")),
            entry: $entry,
            over: Over::$over,
            name: $file,
        };)*
    };
}

steps! {
    CLEAR: "clear" "main" Pixels,
    DEPOSIT: "deposit" "main" Sprites,
    GRAINS: "grains" "main" Grains,
    MEASURE_ROOM: "volume" "measure_room" Voxels,
    COARSEN: "volume" "coarsen" CoarseVoxels,
    SMOOTH_LEVEL: "volume" "smooth_level" CoarseVoxels,
    RESOLVE_VOLUME: "volume" "resolve" Voxels,
    CAUSTICS: "caustics" "main" FloorTexels,
    FLOOR: "floor" "main" FloorTexels,
    SPLAT: "splat" "main" Discs,
    CLAIM: "splat" "claim" Discs,
    TRACE: "trace" "main" Pixels,
    SMOOTH_ACROSS: "smooth" "across" Pixels,
    SMOOTH_DOWN: "smooth" "down" Pixels,
    CLEAN_ACROSS: "smooth" "clean_across" Pixels,
    CLEAN_DOWN: "smooth" "clean_down" Pixels,
    STROKES: "strokes" "main" Strokes,
    NORMALS: "normals" "main" Pixels,
    SPRAY: "spray" "main" Pixels,
    SHOW_PASS: "spray" "show_pass" Pixels,
    BEADS: "beads" "main" Pixels,
    FINISH: "finish" "main" Pixels,
}

/// The passes of one sample of a picture. The first makes the volume for all of them.
pub fn sequence(look: &Look, sample: u32) -> Vec<Step> {
    let volume: &[Step] = match (sample, look.style) {
        (1.., _) => &[],
        (_, Style::Particles) => &[GRAINS],
        _ => &[DEPOSIT, GRAINS, MEASURE_ROOM, COARSEN, SMOOTH_LEVEL, RESOLVE_VOLUME],
    };
    let smooth = [SMOOTH_ACROSS, SMOOTH_DOWN, SMOOTH_ACROSS, SMOOTH_DOWN, CLEAN_ACROSS, CLEAN_DOWN];
    let shade = if look.pass == Pass::Picture { SPRAY } else { SHOW_PASS };
    let start = [volume, &[CAUSTICS, FLOOR, CLEAR, SPLAT]].concat();
    match look.style {
        Style::Particles => [&start[..], &[CLAIM, TRACE, STROKES, BEADS, FINISH]].concat(),
        _ => [&start[..], &[TRACE, STROKES], &smooth, &[NORMALS, shade, FINISH]].concat(),
    }
}

/// What comes before every pass's own source.
fn library(wall_code: &str) -> String {
    [
        wall_code,
        view::WGSL_CONSTANTS,
        View::WGSL,
        Sighting::WGSL,
        Stroke::WGSL,
        Body::WGSL,
        BodyNode::WGSL,
        Blocker::WGSL,
        Wall::WGSL,
        Sprite::WGSL,
        diagnostics::WGSL_CONSTANTS,
        &harmonics::product_wgsl(),
        &colour_scale::wgsl(),
        include_str!("../../shaders/common.wgsl"),
        include_str!("../../shaders/shapes.wgsl"),
        include_str!("../../shaders/bodies.wgsl"),
        include_str!("../../shaders/paint.wgsl"),
        include_str!("../../shaders/liquid.wgsl"),
        include_str!("../../shaders/grains.wgsl"),
        include_str!("../../shaders/lightning.wgsl"),
        include_str!("../../shaders/optics.wgsl"),
        include_str!("../../shaders/shadows.wgsl"),
        include_str!("../../shaders/studio.wgsl"),
        include_str!("../../shaders/scenery.wgsl"),
        include_str!("../../shaders/matter.wgsl"),
        include_str!("../../shaders/paths.wgsl"),
    ]
    .concat()
}

/// The layouts of the bind groups in common.wgsl.
pub struct Layouts {
    pub scene: wgpu::BindGroupLayout,
    pub screen: wgpu::BindGroupLayout,
    pub frame: wgpu::BindGroupLayout,
    /// A pass over voxels writes the volume. Any other may read it.
    pub write_volume: wgpu::BindGroupLayout,
    pub read_volume: wgpu::BindGroupLayout,
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        use wgpu::BindingType::{Buffer, Sampler, StorageTexture, Texture};
        let layout = |first: u32, types: &[wgpu::BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            };
            let entries: Vec<_> = (first..).zip(types).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let buffer = |ty| Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let [read, write] =
            [true, false].map(|read_only| buffer(wgpu::BufferBindingType::Storage { read_only }));
        let view_dimension = wgpu::TextureViewDimension::D3;
        let sampled =
            Texture { sample_type: Default::default(), view_dimension, multisampled: false };
        let stored = StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: wgpu::TextureFormat::Rgba16Float,
            view_dimension,
        };
        Self {
            scene: layout(
                0,
                &[&[buffer(wgpu::BufferBindingType::Uniform); 5][..], &[read; 2], &[write; 4]]
                    .concat(),
            ),
            screen: layout(0, &[write; 9]),
            frame: layout(0, &[read; 5]),
            write_volume: layout(4, &[stored; 3]),
            read_volume: layout(
                0,
                &[sampled, sampled, sampled, Sampler(wgpu::SamplerBindingType::Filtering)],
            ),
        }
    }
}

/// Compiles each pass when it is first needed.
pub struct Pipelines {
    pub layouts: Layouts,
    device: wgpu::Device,
    library: String,
    compiled: HashMap<Step, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, wall_code: &str) -> Self {
        Self {
            layouts: Layouts::new(device),
            device: device.clone(),
            library: library(wall_code),
            compiled: HashMap::new(),
        }
    }

    pub fn get(&mut self, step: Step) -> &wgpu::ComputePipeline {
        self.compiled.entry(step).or_insert_with(|| {
            let Layouts { scene, screen, frame, write_volume, read_volume } = &self.layouts;
            let volume = if step.over.writes_volume() { write_volume } else { read_volume };
            let bind_group_layouts = &[scene, screen, frame, volume].map(Some);
            let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts,
                ..Default::default()
            });
            let source = wgpu::ShaderSource::Wgsl((self.library.clone() + step.source).into());
            // Every loop in the shaders is bounded, so wgpu need not add counters of its own.
            let checks = wgpu::ShaderRuntimeChecks {
                force_loop_bounding: false,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            // SAFETY: as above. Indices are still checked.
            let module = unsafe {
                self.device.create_shader_module_trusted(
                    wgpu::ShaderModuleDescriptor { label: Some(step.name), source },
                    checks,
                )
            };
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(step.name),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(step.entry),
                compilation_options: Default::default(),
                cache: None,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use wgpu::naga;

    use super::*;
    use crate::render::Camera;
    use crate::render::wall_code::wall_functions;

    fn one_wall() -> String {
        library(&wall_functions(
            &[Wall { node_count: 1, ..Zeroable::zeroed() }],
            &[Zeroable::zeroed()],
            &[],
        ))
    }

    fn parse(source: &str) -> naga::Module {
        naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
    }

    #[test]
    fn every_pass_is_valid_wgsl() {
        let water = Look::new(Camera::looking(glam::Vec3::ONE, glam::Vec3::ZERO, 1.0));
        let looks =
            [water, Look { style: Style::Particles, ..water }, Look { pass: Pass::Depth, ..water }];
        for step in looks.iter().flat_map(|look| sequence(look, 0)) {
            let source = one_wall() + step.source;
            let module = parse(&source);
            let mut validator = naga::valid::Validator::new(
                naga::valid::ValidationFlags::all(),
                Default::default(),
            );
            validator
                .validate(&module)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            assert!(module.entry_points.iter().any(|entry| entry.name == step.entry));
        }
    }

    #[test]
    fn shaders_lay_out_shared_structs_as_rust_does() {
        fn check<T: Shared>(module: &naga::Module) {
            let (_, found) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(T::NAME)).unwrap();
            let naga::TypeInner::Struct { members, span } = &found.inner else {
                panic!("not a struct")
            };
            assert_eq!(
                members.iter().map(|member| member.offset as usize).collect::<Vec<_>>(),
                T::OFFSETS,
                "{}",
                T::NAME
            );
            assert_eq!(*span as usize, size_of::<T>(), "{}", T::NAME);
        }
        let module = parse(&one_wall());
        check::<View>(&module);
        check::<Sighting>(&module);
        check::<Stroke>(&module);
        check::<Body>(&module);
        check::<BodyNode>(&module);
        check::<Blocker>(&module);
        check::<Wall>(&module);
        check::<Sprite>(&module);
    }
}
