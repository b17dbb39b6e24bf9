use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::columns::{Member, Record};

/// An array in a device's memory, which knows its type and length. The device owns the memory.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Buffer<T> {
    address_and_length: [u64; 2],
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(super) fn new(address: u64, length: usize) -> Self {
        Self { address_and_length: [address, length as u64], element: PhantomData }
    }

    /// A buffer in memory that another API has lent to a device.
    ///
    /// # Safety
    /// The memory must hold `length` values for as long as stages are given the buffer.
    #[cfg(feature = "render")]
    pub unsafe fn borrowed(address: u64, length: usize) -> Self {
        Self::new(address, length)
    }

    pub fn address(self) -> u64 {
        self.address_and_length[0]
    }

    pub fn len(self) -> usize {
        self.address_and_length[1] as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The `length` values from `start`, which must lie inside it.
    pub fn slice(self, start: usize, length: usize) -> Self {
        assert!(
            start <= self.len() && length <= self.len() - start,
            "the slice is outside its buffer"
        );
        Self::new(self.address() + (start * size_of::<T>()) as u64, length)
    }

    /// The same memory as another type, which must be aligned for it.
    pub fn cast<U: Pod>(self) -> Buffer<U> {
        assert!(self.address().is_multiple_of(align_of::<U>() as u64), "the buffer is misaligned");
        Buffer::new(self.address(), self.len() * size_of::<T>() / size_of::<U>())
    }

    /// One member of the value at an index.
    pub fn member<U: Pod>(self, index: usize, offset: usize) -> Buffer<U> {
        self.slice(index, 1).cast::<u8>().slice(offset, size_of::<U>()).cast()
    }
}

/// An address is never stored.
impl<T: Pod> Record for Buffer<T> {
    fn describe(_: &str, _: usize, _: &mut Vec<Member>) {}
}
