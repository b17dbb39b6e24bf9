//! Moves to and from columns what several subsystems store alike.

use super::core::layout::{EXCHANGING, REBUILDING, STEPPING};
use crate::columns::{Columns, Record};
use crate::device::{Buffer, Device};
use crate::error::{Result, check};

/// Stores a buffer whose members are all state.
pub fn store_all<T: Record>(
    device: &Device,
    buffer: Buffer<T>,
    table: &str,
    columns: &mut Columns,
) -> Result<()> {
    columns.put_records(table, &[], &device.download(buffer)?);
    Ok(())
}

/// A member that has no column becomes zero.
pub fn load_all<T: Record>(
    device: &mut Device,
    buffer: Buffer<T>,
    table: &str,
    columns: &Columns,
) -> Result<()> {
    let mut records = bytemuck::zeroed_vec(buffer.len());
    columns.read_records(table, &[], &mut records)?;
    device.upload(buffer, &records)
}

/// Reads the phase that a solver goes on with from the column `name`.
pub fn load_next_phase(name: &str, columns: &Columns) -> Result<u32> {
    let phase: u32 = columns.single(name)?;
    check!(
        [STEPPING, REBUILDING, REBUILDING | EXCHANGING].contains(&phase),
        "`{name}` is no phase"
    );
    Ok(phase)
}
