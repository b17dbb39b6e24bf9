//! Passes a buffer between Vulkan's queue family and another API.
//!
//! By "External Resource Sharing" in the Vulkan specification, contents survive only if one side
//! releases the buffer, a semaphore orders the two, and the other side acquires it. For Vulkan each
//! is a barrier that names `VK_QUEUE_FAMILY_EXTERNAL`; CUDA has only the semaphore. Whoever touches
//! the memory first owns it, so there is no release before CUDA's first write.

use ash::vk;
use wgpu::hal::api::Vulkan;

use super::Graphics;

#[derive(Clone, Copy)]
pub enum Transfer {
    /// From the other API, after a wait for its semaphore.
    Acquire,
    /// To the other API, before the signal that it waits for.
    Release,
}

impl Transfer {
    /// # Safety
    ///
    /// `buffer` must be of `graphics`' device, and live until the commands have run: wgpu does not
    /// see that they use it.
    pub unsafe fn record(self, graphics: &Graphics, buffer: &wgpu::Buffer) -> wgpu::CommandBuffer {
        // SAFETY: no handle is destroyed here.
        let (device, buffer) = unsafe {
            let device = graphics.device.as_hal::<Vulkan>().expect("the device is Vulkan's");
            (device, buffer.as_hal::<Vulkan>().expect("the buffer is Vulkan's").raw_handle())
        };
        let whole = vk::BufferMemoryBarrier::default().buffer(buffer).size(vk::WHOLE_SIZE);
        // Only the access mask on Vulkan's side of a transfer has any effect.
        let barrier = match self {
            Self::Acquire => whole
                .src_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
                .dst_queue_family_index(device.queue_family_index())
                .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE),
            Self::Release => whole
                .src_queue_family_index(device.queue_family_index())
                .dst_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
                .src_access_mask(vk::AccessFlags::MEMORY_WRITE),
        };
        // A transfer happens in no particular stage, so only this mask orders it with a semaphore.
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let mut encoder = graphics.device.create_command_encoder(&Default::default());
        // SAFETY: the command buffer is open, outside any render pass, and is left for wgpu to end.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|raw| {
                // There is none if the device is lost, which `finish` reports.
                let Some(raw) = raw else { return };
                device.raw_device().cmd_pipeline_barrier(
                    raw.raw_handle(),
                    stages,
                    stages,
                    vk::DependencyFlags::empty(),
                    &[],
                    &[barrier],
                    &[],
                );
            });
        }
        encoder.finish()
    }
}
