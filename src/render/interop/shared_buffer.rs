//! A Vulkan buffer that CUDA writes, and the timeline semaphore on which the two take turns.

use std::fs::File;
use std::os::fd::FromRawFd;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::{khr, vk};
use cudarc::driver::{DevicePtr, DeviceSlice, MappedBuffer, sys};
use wgpu::hal::api::Vulkan;

use super::Graphics;
use super::ownership::Transfer;
use crate::device::{Backend, Buffer, Gpu};
use crate::error::check;
use crate::sim::Simulation;
use crate::sim::diagnostics::layout::Sprite;

const MEMORY_HANDLE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_HANDLE: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

pub struct SharedBuffer {
    // Dropped first: CUDA must let go of the memory before Vulkan frees it.
    memory: MappedBuffer,
    buffer: wgpu::Buffer,
    semaphore: vk::Semaphore,
    imported_semaphore: sys::CUexternalSemaphore,
    /// The last value that either side has been asked to signal. The other waits for it.
    turn: u64,
    gpu: Arc<Gpu>,
    graphics: Arc<Graphics>,
}

// SAFETY: CUDA's handles may be used from any thread.
unsafe impl Send for SharedBuffer {}

impl SharedBuffer {
    pub fn new(
        graphics: &Arc<Graphics>,
        gpu: &Arc<Gpu>,
        descriptor: &wgpu::BufferDescriptor,
    ) -> Result<(wgpu::Buffer, Self)> {
        // SAFETY: wgpu takes over the buffer and its memory, and CUDA both file descriptors. The
        // semaphore is ours, and `drop` destroys it.
        unsafe {
            let device =
                graphics.device.as_hal::<Vulkan>().context("the device is not Vulkan's")?;
            let (raw, instance) = (device.raw_device(), device.shared_instance().raw_instance());

            let mut external =
                vk::ExternalMemoryBufferCreateInfo::default().handle_types(MEMORY_HANDLE);
            let usage = vk::BufferUsageFlags::STORAGE_BUFFER
                | vk::BufferUsageFlags::TRANSFER_SRC
                | vk::BufferUsageFlags::TRANSFER_DST;
            let buffer = raw.create_buffer(
                &vk::BufferCreateInfo::default()
                    .size(descriptor.size)
                    .usage(usage)
                    .push_next(&mut external),
                None,
            )?;
            let needs = raw.get_buffer_memory_requirements(buffer);
            let kinds =
                instance.get_physical_device_memory_properties(device.raw_physical_device());
            let is_suitable = |&kind: &u32| {
                needs.memory_type_bits & (1 << kind) != 0
                    && kinds.memory_types[kind as usize]
                        .property_flags
                        .contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let kind = (0..kinds.memory_type_count)
                .find(is_suitable)
                .context("the card has no memory to share")?;
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_HANDLE);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut export);
            let memory = raw
                .allocate_memory(&request, None)
                .context("the card has no room for the shared buffer")?;
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let managed =
                wgpu::hal::vulkan::Buffer::from_raw_managed(buffer, memory, 0, needs.size);
            let buffer = graphics.device.create_buffer_from_hal::<Vulkan>(managed, descriptor);

            let request =
                vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY_HANDLE);
            let file = File::from_raw_fd(
                khr::external_memory_fd::Device::new(instance, raw).get_memory_fd(&request)?,
            );
            let memory =
                gpu.stream.context().import_external_memory(file, needs.size)?.map_all()?;

            let mut timeline =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let mut export =
                vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_HANDLE);
            let semaphore = raw.create_semaphore(
                &vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export),
                None,
            )?;
            let request = vk::SemaphoreGetFdInfoKHR::default()
                .semaphore(semaphore)
                .handle_type(SEMAPHORE_HANDLE);
            let fd = khr::external_semaphore_fd::Device::new(instance, raw)
                .get_semaphore_fd(&request)?;
            let handle = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
                type_: sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
                handle: sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { fd },
                flags: 0,
                reserved: [0; 16],
            };
            let mut imported_semaphore = std::ptr::null_mut();
            sys::cuImportExternalSemaphore(&mut imported_semaphore, &handle).result()?;
            Ok((
                buffer.clone(),
                Self {
                    memory,
                    buffer,
                    semaphore,
                    imported_semaphore,
                    turn: 0,
                    gpu: gpu.clone(),
                    graphics: graphics.clone(),
                },
            ))
        }
    }

    pub fn write(&mut self, simulation: &mut Simulation) -> Result<()> {
        let is_same_card =
            matches!(simulation.backend(), Backend::Cuda(gpu) if Arc::ptr_eq(gpu, &self.gpu));
        check!(
            is_same_card,
            "the simulation is not on the back end that these graphics were opened for"
        );
        let stream = &self.gpu.stream;
        stream.context().bind_to_thread()?;
        // SAFETY: both parameter blocks are plain integers, for which zero is the default.
        unsafe {
            let mut wait: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = std::mem::zeroed();
            wait.params.fence.value = self.turn;
            sys::cuWaitExternalSemaphoresAsync(
                &self.imported_semaphore,
                &wait,
                1,
                stream.cu_stream(),
            )
            .result()?;
            // The memory outlasts the stage, as dropping this waits for the stream.
            let length = self.memory.len() / size_of::<Sprite>();
            simulation.write_sprites(Buffer::borrowed(self.memory.device_ptr(stream).0, length))?;
            let mut signal: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            signal.params.fence.value = self.turn + 1;
            sys::cuSignalExternalSemaphoresAsync(
                &self.imported_semaphore,
                &signal,
                1,
                stream.cu_stream(),
            )
            .result()?;
        }
        self.turn += 1;
        Ok(())
    }

    pub fn acquire(&mut self) {
        self.submit(Transfer::Acquire, |queue| {
            queue.add_wait_semaphore(
                self.semaphore,
                Some(self.turn),
                vk::PipelineStageFlags::ALL_COMMANDS,
            )
        });
    }

    pub fn release(&mut self) {
        self.turn += 1;
        self.submit(Transfer::Release, |queue| {
            queue.add_signal_semaphore(self.semaphore, Some(self.turn))
        });
    }

    /// The barrier and the semaphore go in one batch, whose wait comes before its commands and whose
    /// signal after them. wgpu adds the semaphore to its next batch, so no other thread may submit.
    fn submit(&self, transfer: Transfer, add_semaphore: impl FnOnce(&wgpu::hal::vulkan::Queue)) {
        // SAFETY: the buffer is of this device, and `drop` waits for the queue before it goes.
        let barrier = unsafe { transfer.record(&self.graphics, &self.buffer) };
        // SAFETY: only semaphores are added to the queue, and they outlive its use of them.
        add_semaphore(
            &unsafe { self.graphics.queue.as_hal::<Vulkan>() }.expect("the device is Vulkan's"),
        );
        self.graphics.queue.submit([barrier]);
    }
}

impl Drop for SharedBuffer {
    fn drop(&mut self) {
        // Either side fails here only if its device is lost, and then nothing is in use.
        let _ = (self.gpu.stream.synchronize(), self.graphics.wait());
        // SAFETY: neither side has work left that uses the semaphore.
        unsafe {
            sys::cuDestroyExternalSemaphore(self.imported_semaphore);
            if let Some(device) = self.graphics.device.as_hal::<Vulkan>() {
                device.raw_device().destroy_semaphore(self.semaphore, None);
            }
        }
    }
}
