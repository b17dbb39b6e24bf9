//! The register of particle fields. A field that is registered follows its particle through each
//! sort, starts at zero, is kept in checkpoints, and can be read by its name.

use bytemuck::Pod;
use glam::{Vec3, Vec4};

use super::layout::{ParticleArray, padded_capacity};
use crate::columns::{Columns, Element, Member};
use crate::device::{Buffer, Device};
use crate::error::Result;

struct Array {
    words: Buffer<u32>,
    /// Bytes for each particle.
    stride: usize,
    members: Vec<Member>,
}

pub struct ParticleFields {
    length: usize,
    arrays: Vec<Array>,
}

impl ParticleFields {
    pub fn new(capacity: u32) -> Self {
        Self { length: padded_capacity(capacity), arrays: Vec::new() }
    }

    /// Registers a field of 4, 8 or 16 bytes.
    pub fn scalar<T: Element>(&mut self, device: &mut Device, name: &str) -> Result<Buffer<T>> {
        self.add::<T, T>(device, name)
    }

    /// Registers several such fields, which follow one another in one buffer.
    pub fn scalars<T: Element>(
        &mut self,
        device: &mut Device,
        names: Vec<String>,
    ) -> Result<Buffer<T>> {
        let all: Buffer<T> = device.zeros(names.len() * self.length)?;
        for (index, name) in names.iter().enumerate() {
            self.register::<T, T>(name, all.slice(index * self.length, self.length));
        }
        Ok(all)
    }

    /// Registers a field of three floats, padded to four.
    pub fn vector(&mut self, device: &mut Device, name: &str) -> Result<Buffer<Vec4>> {
        self.add::<Vec3, Vec4>(device, name)
    }

    /// Registers a float that lives in the padding of a vector field.
    pub fn in_padding_of(&mut self, vector: &str, name: &str) {
        let array = self.arrays.iter_mut().find(|array| array.members[0].name == vector);
        let member = Member { name: name.into(), kind: f32::KIND, offset: size_of::<Vec3>() };
        array.expect("the vector field is registered").members.push(member);
    }

    fn add<T: Element, Slot: Pod>(
        &mut self,
        device: &mut Device,
        name: &str,
    ) -> Result<Buffer<Slot>> {
        let buffer = device.zeros(self.length)?;
        self.register::<T, Slot>(name, buffer);
        Ok(buffer)
    }

    fn register<T: Element, Slot: Pod>(&mut self, name: &str, buffer: Buffer<Slot>) {
        const { assert!(matches!(size_of::<Slot>(), 4 | 8 | 16)) };
        let members = vec![Member { name: name.into(), kind: T::KIND, offset: 0 }];
        self.arrays.push(Array { words: buffer.cast(), stride: size_of::<Slot>(), members });
    }

    /// The table that the sort works from. It sorts into `scratch` as far as that reaches.
    pub fn table(
        &self,
        device: &mut Device,
        mut scratch: Buffer<u32>,
    ) -> Result<Buffer<ParticleArray>> {
        let mut table = Vec::new();
        for array in &self.arrays {
            let length = array.words.len();
            if scratch.len() < length {
                scratch = device.zeros(length)?;
            }
            let words = (array.stride / size_of::<u32>()) as u32;
            table.push(ParticleArray {
                values: array.words,
                sorted: scratch.slice(0, length),
                words,
                padding: 0,
            });
            scratch = scratch.slice(length, scratch.len() - length);
        }
        device.buffer_of(&table)
    }

    /// The fields of the first `count` particles whose names pass a test.
    pub fn download(
        &self,
        device: &Device,
        count: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Columns> {
        let mut columns = Columns::default();
        for Array { words, stride, members } in &self.arrays {
            let wanted: Vec<Member> =
                members.iter().filter(|member| is_wanted(&member.name)).cloned().collect();
            if !wanted.is_empty() {
                let bytes = device.download(words.cast::<u8>().slice(0, count * stride))?;
                columns.put_members(&wanted, &bytes, *stride);
            }
        }
        Ok(columns)
    }

    /// Sets every field of the first `count` particles. One that has no column becomes zero.
    pub fn upload(&self, device: &mut Device, count: usize, columns: &Columns) -> Result<()> {
        for Array { words, stride, members } in &self.arrays {
            let mut bytes = vec![0; count * stride];
            columns.read_members(members, &mut bytes, *stride)?;
            device.upload(words.cast(), &bytes)?;
        }
        Ok(())
    }
}
