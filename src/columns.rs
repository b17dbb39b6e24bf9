//! Named, typed arrays: how state leaves a back end's memory, whatever its layout there.

use std::collections::BTreeMap;

use bytemuck::Pod;
use glam::{DVec3, IVec3, Mat3, Quat, UVec3, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::error::{BadInput, check};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    U8,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

/// What a row of a column holds: `width` scalars.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Kind {
    pub scalar: Scalar,
    pub width: u8,
}

impl Kind {
    pub fn bytes(self) -> usize {
        let each = match self.scalar {
            Scalar::U8 => 1,
            Scalar::U32 | Scalar::I32 | Scalar::F32 => 4,
            Scalar::U64 | Scalar::I64 | Scalar::F64 => 8,
        };
        each * usize::from(self.width)
    }
}

/// A type that a column can hold.
pub trait Element: Pod {
    const KIND: Kind;
}

/// Where a column is in each of an array of records.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub kind: Kind,
    pub offset: usize,
}

/// A type whose members can each be a column. `shared!` implements it for its structs.
pub trait Record: Pod {
    /// Adds the members of a value of this name at this offset.
    fn describe(name: &str, offset: usize, members: &mut Vec<Member>);
}

macro_rules! elements {
    ($($type:ty: $scalar:ident * $width:literal,)*) => {$(
        impl Element for $type {
            const KIND: Kind = Kind { scalar: Scalar::$scalar, width: $width };
        }

        impl Record for $type {
            fn describe(name: &str, offset: usize, members: &mut Vec<Member>) {
                members.push(Member { name: name.into(), kind: Self::KIND, offset });
            }
        }
    )*};
}

elements! {
    u8: U8 * 1, u32: U32 * 1, i32: I32 * 1, f32: F32 * 1, u64: U64 * 1, i64: I64 * 1, f64: F64 * 1,
    IVec3: I32 * 3, UVec3: U32 * 3, Vec3: F32 * 3, DVec3: F64 * 3, Vec4: F32 * 4, Quat: F32 * 4, Mat3: F32 * 9,
}

impl<T: Record, const N: usize> Record for [T; N] {
    fn describe(name: &str, offset: usize, members: &mut Vec<Member>) {
        (0..N).for_each(|n| {
            T::describe(&format!("{name}.{n}"), offset + n * size_of::<T>(), members)
        });
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Column {
    kind: Kind,
    /// The rows, little-endian.
    #[serde(with = "serde_bytes")]
    data: Vec<u8>,
}

impl Column {
    pub fn new<T: Element>(values: &[T]) -> Self {
        Self { kind: T::KIND, data: bytemuck::cast_slice(values).into() }
    }

    /// The rows, if they are of this type.
    pub fn values<T: Element>(&self) -> Option<Vec<T>> {
        let fits = self.kind == T::KIND && self.data.len().is_multiple_of(size_of::<T>());
        fits.then(|| bytemuck::pod_collect_to_vec(&self.data))
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Columns(BTreeMap<String, Column>);

impl Columns {
    pub fn put<T: Element>(&mut self, name: &str, values: &[T]) {
        self.0.insert(name.into(), Column::new(values));
    }

    pub fn get<T: Element>(&self, name: &str) -> Result<Vec<T>, BadInput> {
        let column = self.0.get(name).ok_or_else(|| BadInput(format!("there is no `{name}`")))?;
        column.values().ok_or_else(|| BadInput(format!("`{name}` has the wrong type")))
    }

    /// The value of a column of one row.
    pub fn single<T: Element>(&self, name: &str) -> Result<T, BadInput> {
        self.row(name, 0)
    }

    pub fn row<T: Element>(&self, name: &str, index: usize) -> Result<T, BadInput> {
        let column = self.0.get(name).filter(|column| column.kind == T::KIND);
        let bytes = column.and_then(|column| column.data.chunks_exact(size_of::<T>()).nth(index));
        bytes
            .map(bytemuck::pod_read_unaligned)
            .ok_or_else(|| BadInput(format!("`{name}` is missing, short or of the wrong type")))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Keeps only some rows of every column.
    pub fn retain_rows(&mut self, is_kept: impl Fn(usize) -> bool) {
        for Column { kind, data } in self.0.values_mut() {
            let rows = data.chunks_exact(kind.bytes()).enumerate();
            *data = rows
                .filter(|&(row, _)| is_kept(row))
                .flat_map(|(_, bytes)| bytes)
                .copied()
                .collect();
        }
    }

    /// Takes out the columns whose names start so.
    pub fn split_off(&mut self, prefix: &str) -> Self {
        Self(self.0.extract_if(.., |name, _| name.starts_with(prefix)).collect())
    }

    /// Adds a column for each member of some records of `stride` bytes.
    pub fn put_members(&mut self, members: &[Member], records: &[u8], stride: usize) {
        for Member { name, kind, offset } in members {
            let size = kind.bytes();
            let mut data = Vec::with_capacity(records.len() / stride * size);
            records
                .chunks_exact(stride)
                .for_each(|record| data.extend_from_slice(&record[*offset..][..size]));
            self.0.insert(name.clone(), Column { kind: *kind, data });
        }
    }

    /// The reverse. A member that has no column keeps its value, so a new one needs no new format.
    pub fn read_members(
        &self,
        members: &[Member],
        records: &mut [u8],
        stride: usize,
    ) -> Result<(), BadInput> {
        for Member { name, kind, offset } in members {
            let Some(column) = self.0.get(name) else { continue };
            let (size, rows) = (kind.bytes(), records.len() / stride);
            check!(column.kind == *kind, "`{name}` has the wrong type");
            check!(column.data.len() == rows * size, "`{name}` must have {rows} rows");
            for (record, value) in
                records.chunks_exact_mut(stride).zip(column.data.chunks_exact(size))
            {
                record[*offset..][..size].copy_from_slice(value);
            }
        }
        Ok(())
    }

    /// Adds a column `table.member` for each member, but for padding and those that are `derived`.
    pub fn put_records<T: Record>(&mut self, table: &str, derived: &[&str], records: &[T]) {
        self.put_members(
            &members::<T>(table, derived),
            bytemuck::cast_slice(records),
            size_of::<T>(),
        );
    }

    pub fn read_records<T: Record>(
        &self,
        table: &str,
        derived: &[&str],
        records: &mut [T],
    ) -> Result<(), BadInput> {
        self.read_members(
            &members::<T>(table, derived),
            bytemuck::cast_slice_mut(records),
            size_of::<T>(),
        )
    }

    pub fn hash_into(&self, hasher: &mut xxhash_rust::xxh3::Xxh3) {
        self.0.values().for_each(|column| hasher.update(&column.data));
    }
}

fn members<T: Record>(table: &str, derived: &[&str]) -> Vec<Member> {
    let mut members = Vec::new();
    T::describe(table, 0, &mut members);
    members.retain(|Member { name, .. }| {
        let own = &name[table.len() + 1..];
        let is_within = |part: &&str| {
            own.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        !name.contains("padding") && !derived.iter().any(is_within)
    });
    members
}

/// Stores a vector as a column, for `#[serde(with)]`.
pub mod as_column {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Column, Element};

    pub fn serialize<T: Element, S: Serializer>(
        values: &[T],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        Column::new(values).serialize(serializer)
    }

    pub fn deserialize<'de, T: Element, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<T>, D::Error> {
        Column::deserialize(deserializer)?
            .values()
            .ok_or(Error::custom("a column has the wrong type"))
    }
}
