//! What stays the same in every picture of a scene: its extent, its vessel, its light and its colour scales.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, vec3};

use super::view::{GLASS_INDEX, View};
use super::wall_code::wall_functions;
use super::{Direction, Look, Wall};
use crate::geometry::Bounds;
use crate::model::Model;
use crate::scene::{Finish, Sky, Vessel};
use crate::sim::geometry::WallTables;
use crate::sim::likely_coefficient;

/// On a GPU, and in software.
const MAX_VOXELS: [f64; 2] = [7e6, 1e6];
const FLOOR_TEXELS: [u32; 2] = [640, 128];
const MAX_EVENTS: u32 = 14;

/// The optical depth across a cube of all the liquid, by channel. Real water is clearer still at the
/// size of a glass.
const WATER_DEPTH: Vec3 = vec3(0.11, 0.035, 0.012);
/// What a kg/m³ of solute adds to water's refractive index. It is 1.47e-4 for saturated brine and
/// 1.40e-4 for saturated syrup (CRC).
const INDEX_INCREMENT: f32 = 1.4e-4;
/// How far water climbs a wall that it meets at 55°, in m.
const MENISCUS: f32 = 1.7e-3;
/// Towards the key light: to the right of the scene's own camera, away from it, and up.
const KEY_LIGHT: Vec3 = vec3(-0.72, -0.14, 0.68);

#[derive(Clone)]
pub struct Setting {
    /// The container, wherever it moves.
    pub bounds: Bounds,
    pub spacing: f32,
    /// Absorption per metre by channel: the liquid's, and its solute's at `tint_concentration`.
    pub water_absorption: Vec3,
    pub solute_absorption: Vec3,
    pub tint_concentration: f32,
    /// The light that a thick cloud of tinted solute scatters.
    pub solute_glow: f32,
    has_several_substances: bool,
    parcels: u32,
    /// The diameter of the coarsest powder.
    grain_size: f32,
    /// The walls' shapes as WGSL, and the baked meshes that they read.
    pub(super) wall_code: String,
    pub(super) distances: Vec<f32>,
    pub(super) wall_count: usize,
    colour_ranges: [f32; 5],
    pub direction: Direction,
    pub(super) origin: DVec3,
    sky: Sky,
    vessel: Vessel,
    /// The height of the container's top over its pivot, as it starts.
    top: f32,
    /// Each opaque obstacle's place among the walls, and its bounds about its pivot.
    opaque: Vec<(usize, Bounds)>,
    /// About where the liquid's surface is.
    level: f32,
}

impl Setting {
    pub fn of(model: &Model) -> Result<Self> {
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
        let looks = model.obstacle_looks();
        let opaque = (1..model.walls.len()).filter(|index| looks[index - 1].1 != Finish::Clear);
        let fullness =
            model.liquid_particles() as f64 * model.particle_volume() / model.open_volume;
        Ok(Self {
            bounds: model.bounds,
            spacing,
            water_absorption: WATER_DEPTH / size,
            solute_absorption: solute_depth / size,
            tint_concentration,
            solute_glow: 0.22,
            has_several_substances: model.substances.len() > 1,
            parcels: model.parcels() as u32,
            grain_size: model
                .powders
                .iter()
                .map(|powder| powder.sizes.d50.f32())
                .fold(0.0, f32::max),
            wall_code: wall_functions(&tables.walls[..model.walls.len()], &tables.nodes, &looks),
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
            direction: Direction::of(model)?,
            origin: model.origin,
            sky: model.scene.camera.sky,
            vessel: model.scene.camera.vessel,
            top: model.walls[0].bounds.max.z,
            opaque: opaque.map(|index| (index, model.walls[index].bounds)).collect(),
            level: model.bounds.min.z + fullness as f32 * model.bounds.size().z,
        })
    }

    /// The values at the ends of the colour scale.
    pub fn colour_range(&self, look: &Look) -> [f32; 2] {
        look.range.unwrap_or([0.0, self.colour_ranges[look.shown_colour() as usize]])
    }

    fn glass_thickness(&self) -> f32 {
        let size = self.bounds.size();
        0.026 * size.truncate().min_element().min(1.5 * size.z).max(0.15 * size.max_element())
    }

    /// The height of the table. A hidden vessel has no base.
    pub fn floor(&self) -> f32 {
        let lift = 5e-4 * self.bounds.size().length();
        self.bounds.min.z
            + if self.vessel == Vessel::Hidden { lift } else { -1.02 * self.glass_thickness() }
    }

    /// The normal and the offset of the plane of the vessel's rim.
    pub(super) fn rim(&self, walls: &[Wall]) -> (Vec3, f32) {
        let normal = walls[0].rotation * Vec3::Z;
        (normal, normal.dot(walls[0].position) + self.top - self.glass_thickness() / 2.0)
    }

    /// The box in which opaque obstacles are drawn. A handle may stand out of the vessel's top.
    pub(super) fn opaque_bounds(&self, walls: &[Wall]) -> Bounds {
        let posed = |&(index, bounds): &(usize, Bounds)| {
            bounds.corners().map(|corner| walls[index].position + walls[index].rotation * corner)
        };
        let shown =
            Bounds { max: self.bounds.max + Vec3::Z * self.bounds.size().z / 2.0, ..self.bounds };
        let posed = Bounds::around(self.opaque.iter().flat_map(posed));
        posed.padded(1e-3 * self.bounds.size().length()).intersection(shown)
    }

    /// It is wide enough for the first camera to see no corner of it behind the vessel.
    fn bath(&self, floor: f32) -> Bounds {
        let half = self.bounds.size() * vec3(2.6, 0.72, 0.0);
        let centre = self.bounds.centre();
        match self.vessel {
            Vessel::Bath => Bounds {
                min: (centre - half).with_z(floor - self.spacing),
                max: (centre + half).with_z(self.level + 0.06 * self.bounds.size().z),
            },
            _ => Bounds::centred(Vec3::ZERO),
        }
    }

    /// The parts of the view that do not depend on the camera or the frame.
    pub(super) fn view(&self, is_software: bool) -> View {
        let (max_voxels, floor_texels) =
            (MAX_VOXELS[usize::from(is_software)], FLOOR_TEXELS[usize::from(is_software)]);
        let (bounds, glass_thickness) = (self.bounds, self.glass_thickness());
        let finest = self.spacing.max(bounds.size().max_element() / 1000.0);
        let voxel = finest.max((bounds.volume() / max_voxels).cbrt() as f32);
        let volume = bounds.padded(voxel.max(1.2 * glass_thickness));
        let size = bounds.size().length() / 2.0;
        let is_hidden = self.vessel == Vessel::Hidden;
        let floor = self.floor();

        let front = Vec2::from_angle(self.direction.camera(1.0).bearing).extend(0.0);
        let key = (Vec3::Z.cross(front) * KEY_LIGHT.x - front * KEY_LIGHT.y
            + Vec3::Z * KEY_LIGHT.z)
            .normalize();
        let casting =
            bounds.corners().into_iter().chain(bounds.corners().map(|corner| corner.with_z(floor)));
        let shadow =
            Bounds::around(casting.map(|corner| corner - key * (corner.z - floor) / key.z));
        let lit = shadow.size().max_element() + size;
        let bath = self.bath(floor);
        View {
            low: volume.min,
            voxel,
            // A coarse voxel is two across.
            voxels: 2 * (volume.size() / voxel / 2.0).ceil().as_uvec3(),
            spacing: self.spacing,
            floor_low: (shadow.centre() - lit / 2.0).with_z(floor),
            floor_texel: lit / floor_texels as f32,
            floor_texels,
            centre: bounds.centre(),
            size,
            water_absorption: self.water_absorption,
            solute_absorption: self.solute_absorption,
            tint_concentration: self.tint_concentration,
            solute_glow: self.solute_glow,
            index_gain: INDEX_INCREMENT * self.tint_concentration,
            is_tinted_by_sprite: self.has_several_substances.into(),
            grain_count: self.parcels,
            grain_size: self.grain_size,
            deposit_words: 1
                + 2 * u32::from(self.has_several_substances)
                + 2 * u32::from(self.parcels > 0),
            key,
            front,
            has_grid: (self.sky == Sky::Grid).into(),
            bath_low: bath.min,
            bath_high: bath.max,
            glass_thickness,
            vessel_index: if is_hidden { 1.0 } else { GLASS_INDEX },
            meniscus: MENISCUS.min(2.0 * voxel),
            max_events: MAX_EVENTS,
            daylight: f32::from(self.sky != Sky::Storm),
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
