//! Moves a buffer whose members are all state to and from columns.

use crate::columns::{Columns, Record};
use crate::device::{Buffer, Device};
use crate::error::Result;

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
