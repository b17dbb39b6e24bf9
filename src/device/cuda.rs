//! The CUDA back end: one simulation's memory and graph on a card.

use std::sync::Arc;
use std::time::Duration;

use bytemuck::Zeroable;
use cudarc::driver::sys::{self, CUevent_flags};
use cudarc::driver::{CudaSlice, DevicePtr, result};

use super::gpu::Gpu;
use super::graph::Graph;
use super::layout::Launch;
use super::processor::Processor;
use super::schedule::Schedule;
use super::stage::{Arguments, Stage};
use crate::error::{Error, Result};

/// A fresh start follows two schedules in turn.
const GRAPHS_KEPT: usize = 2;

pub struct Cuda {
    gpu: Arc<Gpu>,
    /// The graphs of the last schedules, which have the world's bytes baked in. The newest is last.
    graphs: Vec<(Graph, Vec<u8>, Schedule)>,
    blocks: Vec<CudaSlice<u8>>,
}

impl Cuda {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { gpu, graphs: Vec::new(), blocks: Vec::new() }
    }
}

impl Processor for Cuda {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let block = self.gpu.stream.alloc_zeros(bytes.max(1)).map_err(|error| {
            Error::Backend(format!("the GPU has no room for {bytes} more bytes: {error}"))
        })?;
        let address = block.device_ptr(&self.gpu.stream).0;
        self.blocks.push(block);
        Ok(address)
    }

    fn free(&mut self, address: u64) {
        self.blocks.retain(|block| block.device_ptr(&self.gpu.stream).0 != address);
    }

    unsafe fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.gpu.stream.context().bind_to_thread()?;
        // SAFETY: the caller's promise, and the driver stages pageable memory before it returns.
        Ok(unsafe { result::memcpy_htod_async(address, bytes, self.gpu.stream.cu_stream()) }?)
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.gpu.stream.context().bind_to_thread()?;
        // SAFETY: the caller's promise, and the copy ends before `bytes` is given back.
        unsafe { result::memcpy_dtoh_async(bytes, address, self.gpu.stream.cu_stream()) }?;
        Ok(self.gpu.stream.synchronize()?)
    }

    fn run(&mut self, world: Arguments, stage: Stage) -> Result<()> {
        self.gpu.stream.context().bind_to_thread()?;
        let stream = self.gpu.stream.cu_stream();
        // SAFETY: every kernel takes these two arguments, and the world's buffers are on this card.
        let submit = |launch: &sys::CUDA_KERNEL_NODE_PARAMS| unsafe {
            let (blocks, threads) = (launch.gridDimX, launch.blockDimX);
            sys::cuLaunchKernel(
                launch.func,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                stream,
                launch.kernelParams,
                launch.extra,
            )
        };
        Ok(self.gpu.with_launch(world, stage, &Launch::zeroed(), submit).result()?)
    }

    fn time(&mut self, world: Arguments, stage: Stage) -> Result<Duration> {
        let stream = self.gpu.stream.clone();
        let mark = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let start = mark()?;
        self.run(world, stage)?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&mark()?)? / 1e3))
    }

    fn follow(&mut self, world: Arguments, schedule: &Schedule) -> Result<()> {
        let kept =
            self.graphs.iter().position(|(_, bytes, built)| bytes == world.0 && built == schedule);
        let mut graph = match kept {
            Some(index) => self.graphs.remove(index),
            None => (Graph::new(&self.gpu, world, schedule)?, world.0.into(), schedule.clone()),
        };
        graph.0.launch(&self.gpu)?;
        self.graphs.push(graph);
        self.graphs.drain(..self.graphs.len().saturating_sub(GRAPHS_KEPT));
        Ok(())
    }
}
