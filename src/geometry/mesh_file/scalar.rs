//! The types of number in binary files.

use std::array::from_fn;

#[derive(Clone, Copy)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The little-endian number that starts `bytes`.
    pub fn read_le(self, bytes: &[u8]) -> f64 {
        self.decode(|n| bytes[n])
    }

    /// The big-endian number that starts `bytes`.
    pub fn read_be(self, bytes: &[u8]) -> f64 {
        self.decode(|n| bytes[self.size() - 1 - n])
    }

    /// `byte(0)` is the least significant.
    fn decode(self, byte: impl Fn(usize) -> u8) -> f64 {
        match self {
            Self::I8 => i8::from_le_bytes(from_fn(byte)).into(),
            Self::U8 => u8::from_le_bytes(from_fn(byte)).into(),
            Self::I16 => i16::from_le_bytes(from_fn(byte)).into(),
            Self::U16 => u16::from_le_bytes(from_fn(byte)).into(),
            Self::I32 => i32::from_le_bytes(from_fn(byte)).into(),
            Self::U32 => u32::from_le_bytes(from_fn(byte)).into(),
            Self::I64 => i64::from_le_bytes(from_fn(byte)) as f64,
            Self::U64 => u64::from_le_bytes(from_fn(byte)) as f64,
            Self::F32 => f32::from_le_bytes(from_fn(byte)).into(),
            Self::F64 => f64::from_le_bytes(from_fn(byte)),
        }
    }
}
