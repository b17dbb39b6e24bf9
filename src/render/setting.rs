//! What stays the same in every picture of a scene: its extent, its light and its colour scales.

use bytemuck::Zeroable;
use glam::{Vec3, vec3};

use super::view::View;
use super::wall_code::wall_functions;
use super::{Camera, Colour};
use crate::geometry::Bounds;
use crate::model::Model;
use crate::scene::Sky;
use crate::scene::units::exact_vector;
use crate::sim::geometry::WallTables;
use crate::sim::likely_coefficient;

const MAX_VOXELS: f64 = 3e6;
/// The finest voxel, in spacings.
const FINEST_VOXEL: f32 = 0.6;

/// The optical depth across a cube of all the liquid, by channel. Real water and most solutes are
/// all but clear at the size of a glass, so both are tinted to be seen.
const WATER_DEPTH: Vec3 = vec3(0.8, 0.21, 0.1);

#[derive(Clone)]
pub struct Setting {
    /// The container, wherever it moves.
    pub bounds: Bounds,
    pub spacing: f32,
    /// Absorption per metre by channel: the liquid's, and its solute's at `tint_concentration`.
    pub water_absorption: Vec3,
    pub solute_absorption: Vec3,
    pub tint_concentration: f32,
    has_several_substances: bool,
    parcels: u32,
    /// The diameter of the coarsest powder.
    grain_size: f32,
    /// The walls' shapes as WGSL, and the baked meshes that they read.
    pub(super) wall_code: String,
    pub(super) distances: Vec<f32>,
    pub(super) wall_count: usize,
    colour_ranges: [f32; 5],
    /// The container and the scene's lightning.
    framed: Bounds,
    /// Where the scene puts its camera, from the model's origin.
    eye: Option<Vec3>,
    target: Option<Vec3>,
    camera: crate::scene::Camera,
}

impl Setting {
    pub fn of(model: &Model) -> Self {
        let (spacing, tables) = (model.spacing(), WallTables::of(model));
        let size = (model.particle_capacity.max(1) as f32).cbrt() * spacing;
        let tints = model.substances.iter().enumerate();
        let tint: f64 = tints.map(|(index, it)| it.concentration(model.tint_amount(index))).sum();
        let tint_concentration = tint.max(1e-9) as f32;
        // Several substances each add to the colour, and together they are no darker than two.
        let solute_depth = match model.substances.len() {
            1 => model.solution_depth(0),
            count => Vec3::splat(2.0 / count.max(2) as f32),
        };
        let speed = model.typical_speed();
        let local = |point| model.to_local(exact_vector(point));
        let bolts = model
            .scene
            .lightning
            .iter()
            .flat_map(|bolt| [Some(bolt.from), bolt.via, Some(bolt.to)]);
        Self {
            bounds: model.bounds,
            spacing,
            water_absorption: WATER_DEPTH / size,
            solute_absorption: solute_depth / size,
            tint_concentration,
            has_several_substances: model.substances.len() > 1,
            parcels: model.parcels() as u32,
            grain_size: model
                .powders
                .iter()
                .map(|powder| powder.sizes.d50.f32())
                .fold(0.0, f32::max),
            wall_code: wall_functions(&tables.walls[..model.walls.len()], &tables.nodes),
            distances: tables.distances,
            wall_count: model.walls.len(),
            colour_ranges: [
                if tint > 0.0 { 1.5 * tint_concentration } else { 1.0 },
                speed / 2.0,
                model.scene.liquid.density() as f32 * speed * speed / 2.0,
                (2.5e6 * likely_coefficient(model) as f32).max(1e-3),
                100.0,
            ]
            .map(|top| round_up(top, &[1, 2, 3, 4, 6, 8])),
            framed: model.bounds.union(Bounds::around(bolts.flatten().map(local))),
            eye: model.scene.camera.position.map(local),
            target: model.scene.camera.target.map(local),
            camera: model.scene.camera.clone(),
        }
    }

    /// The scene's `[camera]`, with what that leaves out chosen to frame the container.
    pub fn camera(&self, aspect: f32) -> Camera {
        let field_of_view = self
            .camera
            .fov_deg
            .map_or(Camera::DEFAULT_FIELD_OF_VIEW, |angle| angle.f32().to_radians());
        let framing = Camera::framing(self.framed, aspect, field_of_view);
        let target = self.target.unwrap_or(framing.target);
        match self.eye.filter(|&position| position != target) {
            Some(position) => Camera::looking(position, target, field_of_view),
            None => Camera { target, ..framing },
        }
    }

    /// The value at the top of the colour scale.
    pub fn colour_range(&self, colour: Colour) -> f32 {
        self.colour_ranges[colour as usize]
    }

    /// The parts of the view that do not depend on the camera or the frame.
    pub(super) fn view(&self, floor_texels: u32) -> View {
        let bounds = self.bounds;
        let finest = (FINEST_VOXEL * self.spacing).max(bounds.size().max_element() / 1000.0);
        let voxel = finest.max((bounds.volume() / MAX_VOXELS).cbrt() as f32);
        let volume = bounds.padded(voxel.max(self.spacing));
        let sun = vec3(-0.52, -0.3, 0.8).normalize();
        let shadow = Bounds::around(
            bounds.corners().map(|corner| corner - sun * (corner.z - bounds.min.z) / sun.z),
        );
        let size = bounds.size().length() / 2.0;
        let lit = shadow.size().max_element() + size;
        View {
            low: volume.min,
            voxel,
            voxels: (volume.size() / voxel).ceil().as_uvec3(),
            spacing: self.spacing,
            floor_low: (shadow.centre() - lit / 2.0).with_z(bounds.min.z),
            floor_texel: lit / floor_texels as f32,
            floor_texels,
            centre: bounds.centre(),
            size,
            water_absorption: self.water_absorption,
            solute_absorption: self.solute_absorption,
            tint_concentration: self.tint_concentration,
            is_tinted_by_sprite: self.has_several_substances.into(),
            grain_count: self.parcels,
            grain_size: self.grain_size,
            deposit_words: if self.parcels > 0 {
                4
            } else {
                1 + u32::from(self.has_several_substances)
            },
            sun,
            daylight: f32::from(self.camera.sky == Sky::Studio),
            ..Zeroable::zeroed()
        }
    }
}

/// To one of `digits` times a power of ten.
pub fn round_up<T: std::str::FromStr + From<f32>>(value: f32, digits: &[u8]) -> T {
    let exponent = value.log10().floor();
    let digit = digits
        .iter()
        .copied()
        .find(|&digit| f32::from(digit) * 10_f32.powf(exponent) >= value)
        .unwrap_or(10);
    format!("{digit}e{exponent}").parse().unwrap_or(value.into())
}
