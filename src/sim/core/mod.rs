//! The clock, and the fields that every particle has.

mod fields;
pub mod layout;

use std::mem::offset_of;

use bytemuck::Zeroable;

pub use fields::ParticleFields;
use layout::{Particles, Status, padded_capacity};

use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::model::Model;

pub const ID: &str = "particles.id";
pub const POSITION: &str = "particles.position";
pub const VELOCITY: &str = "particles.velocity";
/// In Pa. It is no field: the solver works it out when it is asked.
pub const PRESSURE: &str = "particles.pressure";

/// The field that has a substance's amounts.
pub fn solute_field(substance: usize) -> String {
    match substance {
        0 => "particles.solute".into(),
        _ => format!("particles.solute_{substance}"),
    }
}

pub fn register_common_fields(
    device: &mut Device,
    fields: &mut ParticleFields,
    model: &Model,
    status: Buffer<Status>,
) -> Result<Particles> {
    Ok(Particles {
        // A particle keeps its id for life, and no other is ever given it.
        id: fields.scalar(device, ID)?,
        position: fields.vector(device, POSITION)?,
        velocity: fields.vector(device, VELOCITY)?,
        solutes: fields.scalars(device, (0..model.substances.len()).map(solute_field).collect())?,
        counts: status.member(0, offset_of!(Status, counts)),
        // The solver has fields to register before this table is made.
        arrays: Buffer::zeroed(),
        capacity: model.particle_capacity,
        solute_stride: padded_capacity(model.particle_capacity) as u32,
    })
}
