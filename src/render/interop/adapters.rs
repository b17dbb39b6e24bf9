//! The machine's Vulkan adapters, and which of them a user means.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::scene::BadInput;

/// An adapter, with its place in the Vulkan loader's order.
#[derive(Serialize)]
pub struct Adapter {
    pub number: usize,
    pub name: String,
    pub kind: &'static str,
    #[serde(skip)]
    pub(super) handle: wgpu::Adapter,
}

impl Adapter {
    pub fn list() -> Vec<Self> {
        let describe = |(number, handle): (usize, wgpu::Adapter)| {
            let info = handle.get_info();
            let kind = match info.device_type {
                wgpu::DeviceType::DiscreteGpu => "discrete",
                wgpu::DeviceType::IntegratedGpu => "integrated",
                wgpu::DeviceType::VirtualGpu => "virtual",
                wgpu::DeviceType::Cpu => "software",
                wgpu::DeviceType::Other => "other",
            };
            Self { number, name: info.name, kind, handle }
        };
        let handles = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::VULKAN));
        handles.into_iter().enumerate().map(describe).collect()
    }

    /// The adapters that `wanted` names, or all where it is `None`. There is at least one.
    pub(super) fn find(wanted: Option<&str>) -> Result<Vec<Self>> {
        let mut adapters = Self::list();
        let Some(wanted) = wanted else {
            ensure!(!adapters.is_empty(), NO_ADAPTER);
            return Ok(adapters);
        };
        ensure!(!adapters.is_empty(), BadInput(format!("--adapter {wanted}: {NO_ADAPTER}")));
        let list: String = adapters.iter().map(|adapter| format!("\n  {adapter}")).collect();
        adapters.retain(|adapter| adapter.is_named_by(wanted));
        ensure!(
            !adapters.is_empty(),
            BadInput(format!(
                "--adapter {wanted}: there is no such adapter; give the number, or a part of the name, of one of these:{list}"
            ))
        );
        Ok(adapters)
    }

    /// One or two digits are an adapter's number. More, as in `4090`, are a part of its name.
    fn is_named_by(&self, text: &str) -> bool {
        let text = text.trim();
        match text.parse::<usize>() {
            Ok(number) if text.len() <= 2 => number == self.number,
            _ => self.name.to_lowercase().contains(&text.to_lowercase()),
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}, {}", self.number, self.name, self.kind)
    }
}

const NO_ADAPTER: &str = "there is no Vulkan adapter. Install the Vulkan loader and a driver: on \
    Debian or Ubuntu, `libvulkan1` with NVIDIA's driver, or with `mesa-vulkan-drivers` to draw in software";

/// It is never dropped. That would unload the driver, whose code a thread that has drawn may still
/// call as it ends.
pub(super) static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
});
