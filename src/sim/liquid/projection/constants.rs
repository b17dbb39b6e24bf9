//! The projection solver's constants, as they follow from a model.

use bytemuck::Zeroable;

use super::layout::{Projection, SPACINGS_IN_A_CELL, TILE_SIDE};
use crate::model::Model;

/// The longest step, in seconds. Contacts hold at this.
const MAX_TIME_STEP: f32 = 0.02;
/// The longest step over √(cell/g), which follows the shortest waves.
const GRAVITY_STEP: f32 = 0.3;
/// The greatest ν·Δt/Δx². Viscosity and pressure are solved in turn, and agree less well beyond it.
const MAX_DIFFUSION_NUMBER: f32 = 16.0;
/// The greatest D·Δt/Δx², at which each particle goes half way to the mean of those round it.
const MAX_MIXING_NUMBER: f32 = 1.0 / 12.0;
/// A sort keeps neighbours together in memory. Particles also come and go only then.
const STEPS_BETWEEN_SORTS: u32 = 12;
const STEPS_BETWEEN_BIRTHS: u32 = 6;

/// With no buffers yet.
pub fn choose(model: &Model) -> Projection {
    let (scene, cell) = (&model.scene, SPACINGS_IN_A_CELL * model.spacing());
    let diffusivity = model.max_diffusivity();
    let jet_speed = model.emitters.iter().map(|emitter| emitter.speed).fold(0.0, f32::max);
    let limits = [
        MAX_TIME_STEP,
        GRAVITY_STEP * (cell / model.gravity().length()).sqrt(),
        MAX_DIFFUSION_NUMBER * cell * cell / model.max_viscosity() as f32,
        MAX_MIXING_NUMBER * cell * cell / (diffusivity * scene.dissolution.speedup) as f32,
        // New particles must still be in their nozzle.
        model.support() / jet_speed,
    ];
    let steps_between_sorts = if model.emitters.len() + model.drains.len() > 0 {
        1
    } else if model.is_dissolving() {
        STEPS_BETWEEN_BIRTHS
    } else {
        STEPS_BETWEEN_SORTS
    };
    Projection {
        sample_interval: scene.simulation.sample_interval.0,
        // A cell's face lies on each of the container's lower sides, and a tile starts two cells before.
        corner: model.bounds.min - cell * (TILE_SIDE + 2) as f32,
        cell,
        up: -model.gravity().normalize_or_zero(),
        max_time_step: limits.into_iter().fold(f32::MAX, f32::min),
        steps_between_sorts,
        has_forcing: (model.bodies.len() + model.emitters.len() + model.powders.len() > 0).into(),
        has_grains: (!model.powders.is_empty()).into(),
        other_substances: model.substances.len().saturating_sub(1) as u32,
        ..Zeroable::zeroed()
    }
}
