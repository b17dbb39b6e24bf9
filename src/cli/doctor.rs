//! `noyes doctor`: what this machine has, and the fix for what it lacks.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::HumanBytes;
use serde::Serialize;

use super::print;
use crate::device::Gpu;
use crate::haptics::Vendor;
use crate::io::Video;
use crate::model::Plan;
use crate::render::Sprite;
use crate::render::interop::{Adapter, Graphics, SpriteBuffer};
use crate::scene::Source;
use crate::sim::{Backend, Simulation};
use crate::viewer;

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    ok: bool,
    /// What was found or, if it is not ok, the cause and the fix.
    detail: String,
    /// For the `vulkan` check, what `--adapter` can choose from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    adapters: Vec<Adapter>,
}

pub fn doctor(json: bool) -> Result<()> {
    let driver = Gpu::driver_version();
    let cuda = match driver {
        Ok(_) => Backend::cuda().map_err(anyhow::Error::from),
        Err(_) => Err(anyhow!("it needs the driver")),
    };
    let backend = cuda.as_ref().map_or(Backend::Cpu, Backend::clone);
    let graphics = Graphics::headless(&backend, None);
    let sharing = share(&backend, graphics.as_ref().ok());
    let device = |vendor: Vendor| {
        vendor.open().map(|device| format!("a device that gives up to {} N", device.limits().force))
    };
    let checks = [
        (
            "driver",
            driver.map(|version| format!("NVIDIA's, for CUDA {version}")).map_err(Into::into),
        ),
        (
            "gpu",
            cuda.and_then(|cuda| {
                Ok(format!("{}, with {} free", cuda.device_name(), HumanBytes(cuda.free_bytes()?)))
            }),
        ),
        ("vulkan", graphics.map(|graphics| graphics.describe())),
        ("interop", sharing),
        ("display", viewer::event_loop().map(|_| "a window can open".into()).map_err(Into::into)),
        ("ffmpeg", Video::require_ffmpeg().map(|()| "--video works".into()).map_err(Into::into)),
        ("openhaptics", device(Vendor::OpenHaptics)),
        ("dhd", device(Vendor::Dhd)),
    ];
    let findings = checks.map(|(check, found)| Finding {
        check,
        ok: found.is_ok(),
        detail: found.unwrap_or_else(|error| format!("{error:#}")),
        adapters: if check == "vulkan" { Adapter::list() } else { Vec::new() },
    });
    if json {
        return print(serde_json::to_string_pretty(&findings)?);
    }
    for Finding { check, ok, detail, adapters } in &findings {
        print(format_args!("{check:<12} {:<8} {detail}", if *ok { "ok" } else { "missing" }))?;
        for adapter in adapters {
            print(format_args!("{:21} --adapter {adapter}", ""))?;
        }
    }
    print(format_args!(
        "\nSimulations run on the {} back end. Tables need nothing else; pictures need Vulkan.",
        backend.name()
    ))
}

/// Has CUDA write a small frame, and Vulkan read it back.
fn share(backend: &Backend, graphics: Option<&Arc<Graphics>>) -> Result<String> {
    let graphics = graphics
        .filter(|_| matches!(backend, Backend::Cuda(_)))
        .context("it needs both CUDA and Vulkan")?;
    ensure!(
        graphics.shared_with.is_some(),
        "Vulkan does not see the CUDA card, so frames are copied; install the Vulkan part of NVIDIA's driver"
    );
    let mut plan = Plan::from_source(&Source::built_in("dam-break").ok_or(anyhow!("no scene"))?)?;
    plan.aim_for(1000.0);
    let mut simulation = Simulation::new(plan.build()?.into(), backend)?;
    let mut buffer = SpriteBuffer::new(graphics, simulation.particle_count())?;
    buffer.write(&mut simulation)?;
    buffer.acquire();
    let seen: Vec<Sprite> = graphics.read(buffer.buffer(), buffer.count())?;
    buffer.release();
    let is_same = bytemuck::cast_slice::<_, u8>(&seen)
        == bytemuck::cast_slice::<_, u8>(&simulation.sprites()?);
    ensure!(is_same, "Vulkan did not read what CUDA wrote; update the driver");
    Ok("Vulkan reads what CUDA writes, with no copy".into())
}
