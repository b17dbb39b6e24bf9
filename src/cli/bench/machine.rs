//! The machine that a bench runs on, and whether anything else keeps it busy.

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::device::Gpu;
use crate::sim::Backend;

/// Other work on more than this share of the cores slows the CPU back end. A GPU needs only one of them.
const BUSY_SHARE: f32 = 0.15;
/// Repeats that differ by more than this ratio were disturbed, perhaps by other work on the card.
pub const BUSY_SPREAD: f64 = 1.5;

/// What tells one bench from another.
#[derive(Clone, Serialize)]
pub struct Provenance {
    scene: String,
    version: &'static str,
    backend: &'static str,
    /// The NVIDIA driver's version, and the CUDA that it supports.
    driver: Option<String>,
    cpu: String,
    cpu_threads: usize,
    /// The command's arguments.
    options: String,
}

impl Provenance {
    pub fn of(scene: &str, backend: &Backend) -> Result<Self> {
        let mut system = System::new()?;
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        let driver = backend.ordinal().and(Gpu::driver_version().ok()).map(|cuda| {
            let text = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
            let is_version =
                |word: &&str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_digit());
            text.split_whitespace()
                .find(is_version)
                .map_or(format!("CUDA {cuda}"), |it| format!("{it}, CUDA {cuda}"))
        });
        let arguments = std::env::args_os().skip(2).map(|it| it.to_string_lossy().into_owned());
        Ok(Self {
            scene: scene.into(),
            version: env!("CARGO_PKG_VERSION"),
            backend: backend.name(),
            driver,
            cpu: system.cpus().first().map(|cpu| cpu.brand().trim().into()).unwrap_or_default(),
            cpu_threads: rayon::current_num_threads(),
            options: arguments.collect::<Vec<_>>().join(" "),
        })
    }
}

/// Watches what other processes take of the CPU.
pub struct Watch {
    system: System,
    start: Instant,
    own_milliseconds: u64,
}

impl Watch {
    pub fn start() -> Result<Self> {
        let mut watch = Self { system: System::new()?, start: Instant::now(), own_milliseconds: 0 };
        watch.own_milliseconds = watch.refresh();
        Ok(watch)
    }

    /// Returns this process's CPU time so far.
    fn refresh(&mut self) -> u64 {
        let (id, times) =
            (Pid::from_u32(std::process::id()), ProcessRefreshKind::nothing().with_cpu());
        self.system.refresh_cpu_usage();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, times);
        self.system.process(id).map_or(0, sysinfo::Process::accumulated_cpu_time)
    }

    /// Whether others have taken enough to slow this back end, since the start.
    pub fn was_busy(mut self, backend: &Backend) -> bool {
        // A shorter time is too few of the system's ticks to tell.
        std::thread::sleep(
            sysinfo::MINIMUM_CPU_UPDATE_INTERVAL.saturating_sub(self.start.elapsed()),
        );
        let own = (self.refresh() - self.own_milliseconds) as f32
            / 1e3
            / self.start.elapsed().as_secs_f32();
        let cores = self.system.cpus().len() as f32;
        let others = self.system.global_cpu_usage() / 100.0 * cores - own;
        let needed = if backend.ordinal().is_some() { 1 } else { backend.processors() } as f32;
        others - (cores - needed).max(0.0) > BUSY_SHARE * needed
    }
}
