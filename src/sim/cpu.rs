//! The CPU back end: the kernels' own physics, compiled for the host and spread over its cores.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use glam::Vec4;
use rayon::prelude::*;
use rustix::process::{Resource, getrlimit};

use super::backend::Device;
use super::step::{Domain, Sequence, Stage};
use crate::layout::{Clock, PAUSED, World};

/// The indices in one task. No result depends on it.
const CHUNK: u32 = 256;

#[derive(Default)]
pub struct CpuDevice {
    /// `Vec4` has the strictest alignment that the kernels need.
    blocks: Vec<Vec<Vec4>>,
}

/// What the machine, the process's control group and its own limits all leave.
pub fn free_host_bytes() -> Result<u64> {
    let mut system = sysinfo::System::new()?;
    system.refresh_memory();
    let id = sysinfo::Pid::from_u32(std::process::id());
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[id]), false);
    let limits = system.process(id).and_then(sysinfo::Process::cgroup_limits);
    let group = limits.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let own = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    Ok(own.into_iter().chain([group]).flatten().fold(system.available_memory(), u64::min))
}

fn run(world: &World, stage: Stage) {
    let (size, entry) = (stage.domain().size(&world.parameters), stage.host_entry());
    let chunk = if stage.domain() == Domain::Tiles {
        size.div_ceil(rayon::current_num_threads() as u32)
    } else {
        CHUNK
    };
    // SAFETY: the world's arrays are this device's, and each stage writes only what its index
    // owns, or writes atomically.
    let task = |n: u32| unsafe { entry(world, n * chunk, ((n + 1) * chunk).min(size)) };
    (0..size.div_ceil(chunk)).into_par_iter().for_each(task);
}

impl Device for CpuDevice {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let mut block = bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<Vec4>()))
            .map_err(|()| anyhow!("the machine has no room for {bytes} more bytes"))?;
        let address = block.as_mut_ptr() as u64;
        self.blocks.push(block);
        Ok(address)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the simulation writes only within what it has allocated.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) };
        Ok(())
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as for `write`.
        unsafe {
            std::ptr::copy_nonoverlapping(address as *const u8, bytes.as_mut_ptr(), bytes.len())
        };
        Ok(())
    }

    fn run(&mut self, world: &World, stage: Stage) -> Result<()> {
        run(world, stage);
        Ok(())
    }

    fn time(&mut self, world: &World, stage: Stage) -> Result<Duration> {
        let start = Instant::now();
        run(world, stage);
        Ok(start.elapsed())
    }

    fn run_until_paused(
        &mut self,
        world: &World,
        sequence: &Sequence,
        mut clock: Clock,
    ) -> Result<Clock> {
        // From inside the pool, a stage starts without waking a thread.
        rayon::scope(|_| {
            while clock.phase != PAUSED {
                sequence.due(clock.phase).for_each(|stage| run(world, stage));
                self.read(world.clock.address, bytemuck::bytes_of_mut(&mut clock))?;
            }
            Ok(clock)
        })
    }
}
