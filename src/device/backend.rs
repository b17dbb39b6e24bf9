//! Where a simulation runs, and its typed, checked memory there.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use super::buffer::Buffer;
use super::cpu::Cpu;
use super::cuda::Cuda;
use super::gpu::Gpu;
use super::host_memory::free_host_bytes;
use super::processor::Processor;
use super::schedule::Schedule;
use super::stage::{Arguments, Stage};
use crate::error::{Error, Result};

/// Where a simulation runs. Both back ends compile the same physics.
#[derive(Clone)]
pub enum Backend {
    /// All of the host's cores.
    Cpu,
    /// An NVIDIA GPU, from [`Backend::cuda`].
    Cuda(Arc<Gpu>),
}

impl Backend {
    /// The first CUDA device, or why there is none to use.
    pub fn cuda() -> Result<Self> {
        Self::cuda_device(0)
    }

    /// One of several, by its number among those that this process can see.
    pub fn cuda_device(ordinal: usize) -> Result<Self> {
        Gpu::open(ordinal).map(|gpu| Self::Cuda(Arc::new(gpu)))
    }

    /// How many there are to use, which is zero with no driver.
    pub fn cuda_devices() -> usize {
        Gpu::count().unwrap_or(0)
    }

    /// Its number among the CUDA devices; `None` for the CPU.
    pub fn ordinal(&self) -> Option<usize> {
        match self {
            Self::Cpu => None,
            Self::Cuda(gpu) => Some(gpu.stream.context().ordinal()),
        }
    }

    /// The CPU's threads, or the card's multiprocessors.
    pub fn processors(&self) -> usize {
        match self {
            Self::Cpu => rayon::current_num_threads(),
            Self::Cuda(gpu) => gpu.processors as usize,
        }
    }

    /// Waits for all that any library in this process has queued on the card.
    pub(crate) fn wait_for_all(&self) -> Result<()> {
        let Self::Cuda(gpu) = self else { return Ok(()) };
        Ok(gpu.stream.context().synchronize()?)
    }

    /// `cpu` or `cuda`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda(_) => "cuda",
        }
    }

    /// The card's name, or the CPU's number of threads.
    pub fn device_name(&self) -> String {
        match self {
            Self::Cpu => format!("CPU, {} threads", rayon::current_num_threads()),
            Self::Cuda(gpu) => gpu.name.clone(),
        }
    }

    /// The memory that a simulation could take now.
    pub fn free_bytes(&self) -> Result<u64> {
        match self {
            Self::Cpu => free_host_bytes(),
            Self::Cuda(gpu) => gpu.free_bytes(),
        }
    }
}

impl std::str::FromStr for Backend {
    type Err = Error;

    /// `cpu`, `cuda`, `cuda:N` for one of several, or `auto` for CUDA if it works.
    fn from_str(name: &str) -> Result<Self> {
        let unknown = || {
            Error::BadInput(format!("`{name}` is not a back end; use auto, cpu, cuda or cuda:N"))
        };
        match name.to_lowercase().as_str() {
            "auto" => Ok(Self::cuda().unwrap_or(Self::Cpu)),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Self::cuda(),
            other => Self::cuda_device(
                other.strip_prefix("cuda:").and_then(|n| n.parse().ok()).ok_or_else(unknown)?,
            ),
        }
    }
}

/// One simulation's memory on a back end.
#[derive(Default)]
pub struct Device {
    /// With none, the device only counts the bytes that are asked of it.
    processor: Option<Box<dyn Processor>>,
    allocations: Vec<Range<u64>>,
}

impl Device {
    pub fn new(backend: &Backend) -> Self {
        let processor: Box<dyn Processor> = match backend {
            Backend::Cpu => Box::new(Cpu::default()),
            Backend::Cuda(gpu) => Box::new(Cuda::new(gpu.clone())),
        };
        Self { processor: Some(processor), allocations: Vec::new() }
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.allocations.iter().map(|range| range.end - range.start).sum()
    }

    pub fn zeros<T: Pod>(&mut self, length: usize) -> Result<Buffer<T>> {
        let bytes = length.saturating_mul(size_of::<T>());
        let address =
            self.processor.as_mut().map_or(Ok(0), |processor| processor.allocate(bytes))?;
        self.allocations.push(address..address + bytes as u64);
        Ok(Buffer::new(address, length))
    }

    pub fn buffer_of<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.zeros(values.len())?;
        self.upload(buffer, values).map(|()| buffer)
    }

    /// Makes a buffer at least this long, by doubling it, at the cost of its contents. It must be a
    /// whole allocation, and no copy of it may be given to a stage afterwards.
    pub fn reserve<T: Pod>(&mut self, buffer: &mut Buffer<T>, length: usize) -> Result<()> {
        if buffer.len() >= length {
            return Ok(());
        }
        self.reallocate(buffer, length.max(2 * buffer.len()))
    }

    /// Gives a buffer a new length, and fills it with zeros. It must be as for `reserve`.
    pub fn reallocate<T: Pod>(&mut self, buffer: &mut Buffer<T>, length: usize) -> Result<()> {
        let old = std::mem::replace(buffer, Zeroable::zeroed());
        if let (Some(address), Some(processor)) = (self.own_address(old), &mut self.processor) {
            self.allocations.retain(|range| range.start != address);
            processor.free(address);
        }
        *buffer = self.zeros(length)?;
        Ok(())
    }

    /// Writes values to the start of a buffer, which grows as for `reserve`.
    pub fn replace<T: Pod>(&mut self, buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
        self.reserve(buffer, values.len())?;
        self.upload(*buffer, values)
    }

    /// Writes values to the start of a buffer, which must have room for them.
    pub fn upload<T: Pod>(&mut self, to: Buffer<T>, values: &[T]) -> Result<()> {
        let address = self.own_address(to.slice(0, values.len()));
        let (Some(processor), Some(address)) = (&mut self.processor, address) else {
            return Ok(());
        };
        // SAFETY: the values fit in the buffer, and the buffer in an allocation.
        unsafe { processor.write(address, bytemuck::cast_slice(values)) }
    }

    pub fn download<T: Pod>(&self, from: Buffer<T>) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(from.len());
        if let (Some(processor), Some(address)) = (&self.processor, self.own_address(from)) {
            // SAFETY: as for `upload`.
            unsafe { processor.read(address, bytemuck::cast_slice_mut(&mut values)) }?;
        }
        Ok(values)
    }

    pub fn download_one<T: Pod>(&self, from: Buffer<T>, index: usize) -> Result<T> {
        Ok(self.download(from.slice(index, 1))?[0])
    }

    /// `None` for an empty buffer.
    fn own_address<T: Pod>(&self, buffer: Buffer<T>) -> Option<u64> {
        let start = buffer.address();
        let end = start + (buffer.len() * size_of::<T>()) as u64;
        let holds = |range: &Range<u64>| range.start <= start && end <= range.end;
        assert!(
            start == end || self.allocations.iter().any(holds),
            "the buffer is another device's"
        );
        (start != end).then_some(start)
    }

    fn processor(&mut self) -> &mut dyn Processor {
        self.processor.as_deref_mut().expect("a device that only counts runs nothing")
    }

    /// Queues one stage, whatever the clock's phase.
    pub fn run(&mut self, world: &impl Pod, stage: Stage) -> Result<()> {
        self.processor().run(Arguments::new(world), stage)
    }

    /// Runs one stage, and measures it.
    pub fn time(&mut self, world: &impl Pod, stage: Stage) -> Result<Duration> {
        self.processor().time(Arguments::new(world), stage)
    }

    /// Queues a schedule.
    pub fn follow(&mut self, world: &impl Pod, schedule: &Schedule) -> Result<()> {
        self.processor().follow(Arguments::new(world), schedule)
    }
}

#[cfg(test)]
mod tests {
    use super::{Backend, Device};

    #[test]
    #[should_panic(expected = "outside its buffer")]
    fn an_upload_longer_than_its_buffer_is_refused() {
        let mut device = Device::new(&Backend::Cpu);
        let buffer = device.zeros::<u32>(3).unwrap();
        device.upload(buffer, &[1, 2, 3, 4]).unwrap();
    }

    #[test]
    #[should_panic(expected = "another device's")]
    fn a_buffer_that_outlives_its_device_cannot_be_read() {
        let buffer = Device::new(&Backend::Cpu).zeros::<u32>(3).unwrap();
        Device::new(&Backend::Cpu).download(buffer).unwrap();
    }
}
