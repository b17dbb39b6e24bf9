//! The clock, and the fields that every particle has.

mod fields;
pub mod layout;

use std::mem::offset_of;

use bytemuck::Zeroable;

pub use fields::ParticleFields;
use layout::{Particles, Status};

use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::model::Model;

pub const ID: &str = "particles.id";
pub const POSITION: &str = "particles.position";
pub const VELOCITY: &str = "particles.velocity";
pub const SOLUTE: &str = "particles.solute";
/// In Pa. It is no field: the solver works it out when it is asked.
pub const PRESSURE: &str = "particles.pressure";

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
        // `WHOLE` would be pure solid.
        solute: fields.scalar(device, SOLUTE)?,
        counts: status.member(0, offset_of!(Status, counts)),
        // The solver has fields to register before this table is made.
        arrays: Buffer::zeroed(),
        capacity: model.particle_capacity,
        padding: 0,
    })
}
