//! SPH's constants, as they follow from a model.

use bytemuck::Zeroable;
use glam::UVec3;
use glam::{DVec3, IVec3};

use super::layout::{EquationOfState, MAX_RANGE_SIZE, Sph, Zones};
use crate::model::Model;
use crate::scene;
use crate::sim::search::GridPlan;

pub const HALF_STEP_VELOCITY: &str = "sph.half_step_velocity";
/// ρ/ρ₀ - 1
pub const COMPRESSION: &str = "sph.compression";
/// p/ρ₀, extrapolated to the next pass over the pairs. It may be negative.
pub const KINEMATIC_PRESSURE: &str = "sph.kinematic_pressure";

/// Monaghan's α, to which the physical viscosity is topped up.
const MIN_ALPHA: f64 = 0.02;
/// The neighbour list's skin over the support. It is thicker where a list costs more beside a step:
/// with few particles, and with walls that pairs must be traced past.
const SKIN: f32 = 0.095;
const THICK_SKIN: f32 = 0.13;
/// Below this many particles, a GPU has threads to spare.
const FEW_PARTICLES: u32 = 250_000;

/// The step of a scene that has no liquid, in seconds. It is a hand's tick.
const DRY_STEP: f32 = 1e-3;

/// With no buffers yet.
pub fn choose(model: &Model) -> (Sph, GridPlan) {
    let settings = &model.scene.simulation;
    let (sound_speed, cfl) = model.sound_speed_and_cfl();
    let spacing = settings.spacing.0;
    let support = settings.support() * spacing;

    let artificial = |alpha: f64| alpha * (support / 2.0) * sound_speed / 10.0;
    let min_viscosity =
        artificial(if settings.artificial_viscosity.is_none() { MIN_ALPHA } else { 0.0 });
    let added_viscosity = artificial(settings.artificial_viscosity.unwrap_or(0.0));
    let max_viscosity = model.max_viscosity().max(min_viscosity) + added_viscosity;
    let viscous_step = 0.012 * support * support / max_viscosity;
    let gravity_step = 0.15 * (support / f64::from(model.gravity().length())).sqrt();

    let gradient_scale = gradient_scale(settings.support()) / (spacing * spacing);
    // The sum of F/F(0) over a particle's neighbours is under a fifth of this cube, so diffusion
    // never overshoots. Molecular diffusion may use half of the limit.
    let max_mixing = 2.2 / settings.support().powi(3);
    let diffusivity = model.max_diffusivity();
    let diffusion_interval =
        max_mixing / (4.0 * diffusivity * model.scene.dissolution.speedup * gradient_scale);

    let is_few = model.particle_capacity < FEW_PARTICLES;
    let has_occluders = model.walls.len() > 1 || !model.is_container_convex;
    let mut sph = Sph {
        equation: EquationOfState {
            sound_speed: sound_speed as f32,
            is_tait: (settings.equation_of_state.unwrap_or_default()
                == scene::EquationOfState::Tait)
                .into(),
        },
        capacity: model.particle_capacity,
        spacing: spacing as f32,
        support: support as f32,
        skin: if is_few || has_occluders { THICK_SKIN } else { SKIN } * support as f32,
        gradient_scale: gradient_scale as f32,
        cfl: cfl as f32,
        max_time_step: if model.is_dry() {
            DRY_STEP
        } else {
            viscous_step.min(gravity_step).min(1e9) as f32
        },
        is_dry: model.is_dry().into(),
        max_diffusion_interval: diffusion_interval.min(1e9) as f32,
        max_mixing: max_mixing as f32,
        min_viscosity: min_viscosity as f32,
        added_viscosity: added_viscosity as f32,
        pool_pressure: model.pool_pressure,
        zones: zones(model),
        lattice_weight: lattice_weight(settings.support()) as f32,
        team_size: if is_few { 8 } else { 1 },
        ..Zeroable::zeroed()
    };
    let grid = GridPlan::new(model, sph.support + sph.skin);
    size_ranges(&mut sph, model, grid.is_wrapped);
    (sph, grid)
}

/// With no buffers yet.
fn zones(model: &Model) -> Zones {
    const MAX_ZONES_ALONG: f32 = 12.0;
    let depth = model.pool_pressure / model.gravity().length().max(f32::MIN_POSITIVE);
    let width = (depth / 2.0).max(model.bounds.size().max_element() / MAX_ZONES_ALONG);
    let counts = (model.bounds.size() / width).ceil().as_uvec3().max(UVec3::ONE);
    Zones { corner: model.bounds.min, per_metre: 1.0 / width, counts, ..Zeroable::zeroed() }
}

fn size_ranges(sph: &mut Sph, model: &Model, is_wrapped: bool) {
    // A row is half the search radius wide and high, and a range twice that radius long. A lattice
    // that is turned about the row puts in it the most: as many as if it were wider by ¾ of a spacing. Rows
    // that share cells have longer ranges.
    let radius = (sph.support + sph.skin) / sph.spacing;
    let longest = (radius / 2.0 + 0.75).powi(2) * (2.0 * radius + 1.0);
    let words = (longest * if is_wrapped { 2.0 } else { 1.0 } / 32.0).ceil() as u32;
    let can_occlude = !model.is_container_convex || model.walls.len() > 1;
    sph.occlusion_words = if can_occlude { words } else { 0 };
    sph.range_bits = sph.capacity.leading_zeros().min(8);
    let max_marked = if can_occlude { 32 * words } else { MAX_RANGE_SIZE };
    sph.max_range_size = ((1 << sph.range_bits) - 1).min(max_marked).min(MAX_RANGE_SIZE);
}

/// The sites of a cubic lattice within any support of one, in spacings.
fn lattice() -> impl Iterator<Item = DVec3> {
    (0..9 * 9 * 9).map(|n| (IVec3::new(n % 9, n / 9 % 9, n / 81) - 4).as_dvec3())
}

/// F(0)·V in units of the spacing, such that Σ V·F·x² over a cubic lattice is 1.
fn gradient_scale(support: f64) -> f64 {
    let moment = |site: DVec3| (1.0 - site.length() / support).max(0.0).powi(3) * site.x.powi(2);
    1.0 / lattice().map(moment).sum::<f64>()
}

/// Σ W/W(0) over a cubic lattice.
fn lattice_weight(support: f64) -> f64 {
    let shape = |q: f64| (1.0 - q).max(0.0).powi(4) * (1.0 + 4.0 * q);
    lattice().map(|site| shape(site.length() / support)).sum()
}

impl EquationOfState {
    /// The inverse of the kernels' `kinematic_pressure`.
    pub fn compression(self, kinematic_pressure: f32) -> f32 {
        let linear = kinematic_pressure / self.sound_speed.powi(2);
        if self.is_tait != 0 && linear > 0.0 {
            ((7.0 * linear).ln_1p() / 7.0).exp_m1()
        } else {
            linear
        }
    }
}
