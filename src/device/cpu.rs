//! The CPU back end: the kernels' own physics, compiled for the host and spread over its cores.

use std::time::{Duration, Instant};

use glam::Vec4;
use rayon::prelude::*;

use super::processor::Processor;
use super::schedule::Schedule;
use super::stage::{Arguments, Stage};
use crate::error::{Error, Result};

/// The GPU threads' worth of work in one task. No result depends on it.
const CHUNK: u32 = 256;

#[derive(Default)]
pub struct Cpu {
    /// `Vec4` has the strictest alignment that the kernels need.
    blocks: Vec<Vec<Vec4>>,
}

fn run(world: Arguments, stage: Stage) {
    let chunk = CHUNK.div_ceil(stage.extent(world).block_threads.max(1));
    // SAFETY: the world's buffers are the host's, and each stage writes only what its index owns,
    // or writes atomically.
    let count = unsafe { stage.count(world) };
    let task = |n: u32| unsafe { stage.run_range(world, n * chunk, ((n + 1) * chunk).min(count)) };
    (0..count.div_ceil(chunk)).into_par_iter().for_each(task);
}

impl Processor for Cpu {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let mut block =
            bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<Vec4>())).map_err(|()| {
                Error::Backend(format!("the machine has no room for {bytes} more bytes"))
            })?;
        let address = block.as_mut_ptr() as u64;
        self.blocks.push(block);
        Ok(address)
    }

    fn free(&mut self, address: u64) {
        self.blocks.retain(|block| block.as_ptr() as u64 != address);
    }

    unsafe fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) };
        Ok(())
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            std::ptr::copy_nonoverlapping(address as *const u8, bytes.as_mut_ptr(), bytes.len())
        };
        Ok(())
    }

    fn run(&mut self, world: Arguments, stage: Stage) -> Result<()> {
        run(world, stage);
        Ok(())
    }

    fn time(&mut self, world: Arguments, stage: Stage) -> Result<Duration> {
        let start = Instant::now();
        run(world, stage);
        Ok(start.elapsed())
    }

    fn follow(&mut self, world: Arguments, schedule: &Schedule) -> Result<()> {
        // SAFETY: the world's buffers are the host's.
        let phase = || unsafe { world.phase() };
        // From inside the pool, a stage starts without waking a thread.
        rayon::scope(|_| {
            schedule.walk(&mut phase(), &mut |stage, _| {
                run(world, stage);
                Ok(phase())
            })
        })
    }
}
