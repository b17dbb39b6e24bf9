//! A card with the kernels loaded, and how each is launched on it.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaFunction, CudaStream, DriverError, sys};
use cudarc::nvrtc::Ptx;

use super::layout::{BLOCK, Launch};
use super::stage::{Arguments, Stage};
use crate::error::{Error, Result};

/// Empty where the build found no nvcc.
const KERNELS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));

/// A stage has at most this many times the blocks that fill the card.
const WAVES: u32 = 8;

/// For each stage, with the blocks of it that fill the card.
type Kernels = Arc<[(CudaFunction, u32)]>;

/// By card. They stay loaded, so that only the first back end on a card waits for them.
static LOADED: Mutex<BTreeMap<usize, Kernels>> = Mutex::new(BTreeMap::new());

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Backend(format!("CUDA failed: {error}"))
    }
}

/// An NVIDIA GPU that is ready to run simulations.
pub struct Gpu {
    pub(crate) name: String,
    pub(super) processors: u32,
    /// All work goes through this one stream, in order.
    pub(crate) stream: Arc<CudaStream>,
    kernels: Kernels,
}

fn unusable<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Backend(cause.into()))
}

fn load_kernels(context: &Arc<CudaContext>, name: &str, processors: u32) -> Result<Kernels> {
    let mut loaded = LOADED.lock().expect("no holder panics");
    if let Some(kernels) = loaded.get(&context.ordinal()) {
        return Ok(kernels.clone());
    }
    let module = context.load_module(Ptx::from_binary(KERNELS.into())).or_else(|error| {
        unusable(format!(
            "the kernels do not load on {name}; they need a Turing card or a later one: {error}"
        ))
    })?;
    let load = |stage: &Stage| {
        let kernel = module.load_function(stage.kernel_name())?;
        let blocks =
            processors * kernel.occupancy_max_active_blocks_per_multiprocessor(BLOCK, 0, None)?;
        Ok((kernel, blocks))
    };
    let kernels: Kernels = Stage::ALL.iter().map(load).collect::<Result<_>>()?;
    loaded.insert(context.ordinal(), kernels.clone());
    Ok(kernels)
}

impl Gpu {
    /// The CUDA version that the driver supports, if that is enough.
    pub fn driver_version() -> Result<String> {
        // SAFETY: this only tries to load the driver's library.
        if !unsafe { sys::is_culib_present() } {
            return unusable(
                "no NVIDIA driver is installed (libcuda.so was not found); CUDA needs driver 580 or later",
            );
        }
        let mut version = 0;
        // SAFETY: the call writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
        let name = format!("{}.{}", version / 1000, version % 1000 / 10);
        if version < 13_000 {
            return unusable(format!(
                "the NVIDIA driver supports CUDA {name}, and the kernels need 13.0; install driver 580 or later"
            ));
        }
        Ok(name)
    }

    pub(super) fn count() -> Result<usize> {
        Self::driver_version()?;
        Ok(CudaContext::device_count()? as usize)
    }

    pub(super) fn open(ordinal: usize) -> Result<Self> {
        Self::driver_version()?;
        if KERNELS.is_empty() {
            return unusable(
                "this build has no CUDA kernels, because nvcc 13 was missing; `./run` installs it, \
                 or build again with NVCC set to its path",
            );
        }
        let context = CudaContext::new(ordinal).or_else(|error| {
            unusable(format!(
                "the NVIDIA driver offers no usable GPU; see whether `nvidia-smi` lists one, and \
                 CUDA_VISIBLE_DEVICES hides it: {error}"
            ))
        })?;
        // SAFETY: one stream orders everything.
        unsafe { context.disable_event_tracking() };
        let name = context.name()?;
        let processors = context
            .attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
            as u32;
        let kernels = load_kernels(&context, &name, processors)?;
        Ok(Self { name, processors, stream: context.new_stream()?, kernels })
    }

    pub(crate) fn free_bytes(&self) -> Result<u64> {
        self.stream.synchronize()?;
        Ok(self.stream.context().mem_get_info()?.0 as u64)
    }

    /// Calls `submit` with a launch of a stage, whose pointers last for that call.
    pub(super) fn with_launch<T>(
        &self,
        world: Arguments,
        stage: Stage,
        launch: &Launch,
        submit: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> T,
    ) -> T {
        let (extent, (kernel, filling)) = (stage.extent(world), &self.kernels[stage as usize]);
        let (blocks, threads) = match extent.block_threads {
            _ if extent.is_single != 0 => (1, 1),
            0 => (extent.capacity.div_ceil(BLOCK / extent.team_size).min(WAVES * filling), BLOCK),
            threads => (extent.capacity, threads),
        };
        let mut arguments: [*const c_void; 2] =
            [world.pointer(), std::ptr::from_ref(launch).cast()];
        submit(&sys::CUDA_KERNEL_NODE_PARAMS {
            func: kernel.cu_function(),
            gridDimX: blocks.max(1),
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            kernelParams: arguments.as_mut_ptr().cast(),
            extra: std::ptr::null_mut(),
            kern: std::ptr::null_mut(),
            ctx: std::ptr::null_mut(),
        })
    }
}
