//! Opens a Vulkan device: on the simulation's own card if it can, so that the two can share memory.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use ash::{khr, vk};
use bytemuck::Pod;
use wgpu::hal::api::Vulkan;

use super::adapters::{self, Adapter};
use crate::device::{Backend, Gpu, free_host_bytes};
use crate::stderr::say;

pub struct Graphics {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The CUDA device, if it is this card.
    pub shared_with: Option<Arc<Gpu>>,
}

impl Graphics {
    /// For drawing to files. `wanted` is the user's choice of adapter, if there is one.
    pub fn headless(backend: &Backend, wanted: Option<&str>) -> Result<Arc<Self>> {
        Self::first_that_works(backend, wanted, Ok)
    }

    /// Opens the adapters that `wanted` allows, the best first, until `try_out` succeeds with one.
    pub fn first_that_works<T>(
        backend: &Backend,
        wanted: Option<&str>,
        mut try_out: impl FnMut(Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        let sharing = |adapter: &Adapter| match backend {
            Backend::Cuda(gpu) if can_share(&adapter.handle, gpu) => Some(gpu.clone()),
            _ => None,
        };
        let mut adapters = Adapter::find(wanted)?;
        adapters.sort_by_cached_key(|adapter| {
            let kind = adapter.handle.get_info().device_type;
            Reverse((
                sharing(adapter).is_some(),
                kind == wgpu::DeviceType::DiscreteGpu,
                kind != wgpu::DeviceType::Cpu,
            ))
        });
        for adapter in &adapters {
            let opened = Self::open(adapter.handle.clone(), sharing(adapter));
            match opened.and_then(&mut try_out) {
                Ok(working) => return Ok(working),
                Err(error) => say!(
                    "note: adapter {} ({}) is passed over, because {error:#}",
                    adapter.number,
                    adapter.name
                ),
            }
        }
        match wanted {
            Some(wanted) => bail!("--adapter {wanted} names no adapter that works"),
            None => bail!("no Vulkan adapter works"),
        }
    }

    fn open(adapter: wgpu::Adapter, shared_with: Option<Arc<Gpu>>) -> Result<Arc<Self>> {
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = match shared_with {
            Some(_) => open_for_sharing(&adapter, &descriptor)?,
            None => pollster::block_on(adapter.request_device(&descriptor))?,
        };
        Ok(Arc::new(Self {
            instance: adapters::INSTANCE.clone(),
            adapter,
            device,
            queue,
            shared_with,
        }))
    }

    /// The adapter, and how particles reach it.
    pub fn describe(&self) -> String {
        let path = match self.shared_with {
            Some(_) => "reading the buffer that CUDA writes, with no copy through the host",
            None => "with particles uploaded from the host",
        };
        format!("{} (Vulkan), {path}", self.adapter.get_info().name)
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub fn check_size(&self, bytes: u64, what: &str) -> Result<()> {
        let limit = self.device.limits().max_storage_buffer_binding_size;
        ensure!(
            bytes <= limit,
            "drawing {what} needs a buffer of {bytes} bytes, and {} allows {limit}",
            self.adapter.get_info().name
        );
        Ok(())
    }

    /// What the largest buffer allows at 16 bytes a pixel, and what the memory that can be seen allows.
    pub fn max_pixels(&self, bytes_each: u64) -> Result<u64> {
        let free = match &self.shared_with {
            Some(gpu) => gpu.free_bytes()?,
            None if self.is_software() => free_host_bytes()?,
            None => u64::MAX,
        };
        Ok((self.device.limits().max_storage_buffer_binding_size / 16).min(free / bytes_each))
    }

    pub fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// Copies the start of a buffer to the host, after all that has been submitted.
    pub fn read<T: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        self.read_from(buffer, 0, count)
    }

    pub fn read_from<T: Pod>(
        &self,
        buffer: &wgpu::Buffer,
        first: usize,
        count: usize,
    ) -> Result<Vec<T>> {
        let [offset, size] = [first, count].map(|items| (items * size_of::<T>()) as u64);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, size);
        self.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., |_| ());
        self.wait()?;
        Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)?))
    }
}

const SHARING_EXTENSIONS: [&std::ffi::CStr; 2] =
    [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];

fn can_share(adapter: &wgpu::Adapter, gpu: &Gpu) -> bool {
    // SAFETY: the adapter's handles are only queried.
    let Some(adapter) = (unsafe { adapter.as_hal::<Vulkan>() }) else { return false };
    let capabilities = adapter.physical_device_capabilities();
    if !SHARING_EXTENSIONS.iter().all(|name| capabilities.supports_extension(name)) {
        return false;
    }
    let mut identity = vk::PhysicalDeviceIDProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
    // SAFETY: the physical device belongs to this instance.
    unsafe {
        adapter
            .shared_instance()
            .raw_instance()
            .get_physical_device_properties2(adapter.raw_physical_device(), &mut properties)
    };
    gpu.stream
        .context()
        .uuid()
        .is_ok_and(|uuid| uuid.bytes.map(|byte| byte as u8) == identity.device_uuid)
}

fn open_for_sharing(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    let add_extensions = |arguments: wgpu::hal::vulkan::CreateDeviceCallbackArgs| {
        let missing: Vec<_> = SHARING_EXTENSIONS
            .into_iter()
            .filter(|name| !arguments.extensions.contains(name))
            .collect();
        arguments.extensions.extend(missing);
    };
    // SAFETY: the device is opened from this adapter, with the features and limits that wgpu is told of.
    unsafe {
        let raw = adapter.as_hal::<Vulkan>().ok_or(anyhow!("the adapter is not Vulkan's"))?;
        let (features, limits) = (descriptor.required_features, &descriptor.required_limits);
        let opened = raw.open_with_callback(
            features,
            limits,
            &descriptor.memory_hints,
            Some(Box::new(add_extensions)),
        )?;
        Ok(adapter.create_device_from_hal(opened, descriptor)?)
    }
}
