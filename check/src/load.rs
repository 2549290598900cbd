//! Kernels of different power, sized by time.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, sys,
};

use crate::Result;

/// What the kernels index: 256 MiB, beyond any board's cache.
const DATA_FLOATS: usize = 4 << 24;
/// Random values repeat after this many. A prime, so that no two reads in a row are alike.
const PATTERN_FLOATS: usize = 65_537;

const BLOCK: u32 = 256;
/// Enough to keep a multiprocessor busy, and few enough to fit any at once.
const BLOCKS_PER_PROCESSOR: u32 = 4;

/// One kernel of a steady run: long against a launch, short against a display's watchdog.
const STEADY_LAUNCH: Duration = Duration::from_millis(50);
/// Launches kept in the queue, so that a late host leaves no gap.
const STEADY_AHEAD: usize = 3;
/// A launch this long is timed well enough to size the others by.
const CALIBRATION: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kernel {
    /// Floating-point work on the whole board.
    Arithmetic,
    /// Reads of device memory on the whole board.
    Memory,
    /// The arithmetic on one block.
    Light,
}

impl Kernel {
    pub(crate) const ALL: [Self; 3] = [Self::Arithmetic, Self::Memory, Self::Light];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Arithmetic => "arithmetic",
            Self::Memory => "memory",
            Self::Light => "light",
        }
    }
}

/// CUDA's board 0.
pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    arithmetic: CudaFunction,
    memory: CudaFunction,
    data: CudaSlice<f32>,
    results: CudaSlice<f32>,
    blocks: u32,
    /// By kernel.
    rounds_per_second: [f64; 3],
}

impl Gpu {
    pub(crate) fn open() -> Result<Self> {
        // SAFETY: this only tries to load the driver's library. cudarc panics later if it is missing.
        if !unsafe { sys::is_culib_present() } {
            return Err("no CUDA driver is installed, so there is no board to check".into());
        }
        let context =
            CudaContext::new(0).map_err(|e| format!("CUDA found no board to use: {:?}", e.0))?;
        let module = context.load_module(include_str!("kernels.ptx").into())?;
        let processors =
            context.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let blocks = u32::try_from(processors)? * BLOCKS_PER_PROCESSOR;
        let stream = context.default_stream();
        let mut random = fastrand::Rng::with_seed(1);
        let pattern: Vec<f32> = (0..PATTERN_FLOATS)
            .map(|_| random.f32() * 2.0 - 1.0)
            .collect();
        let mut gpu = Self {
            arithmetic: module.load_function("arithmetic")?,
            memory: module.load_function("memory")?,
            data: stream.clone_htod(&pattern.repeat(DATA_FLOATS.div_ceil(PATTERN_FLOATS)))?,
            results: stream.alloc_zeros(4 * (blocks * BLOCK) as usize)?,
            stream,
            blocks,
            rounds_per_second: [0.0; 3],
        };
        for kernel in Kernel::ALL {
            gpu.rounds_per_second[kernel as usize] = gpu.calibrate(kernel)?;
        }
        Ok(gpu)
    }

    /// The board's UUID, in hexadecimal digits alone.
    pub(crate) fn uuid(&self) -> Result<String> {
        let bytes = self.stream.context().uuid()?.bytes;
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    fn calibrate(&self, kernel: Kernel) -> Result<f64> {
        let time = |rounds| -> Result<f64> {
            // The first launch hides the host's delay in queueing the second.
            self.launch(kernel, rounds)?;
            let start = self.mark()?;
            self.launch(kernel, rounds)?;
            Ok(f64::from(start.elapsed_ms(&self.mark()?)?) / 1e3)
        };
        for rounds in (6..31).map(|power| 1 << power) {
            // The lesser of two, in case the host was late all the same.
            if time(rounds)? >= CALIBRATION.as_secs_f64() {
                let seconds = time(rounds)?.min(time(rounds)?);
                if seconds >= CALIBRATION.as_secs_f64() {
                    return Ok(f64::from(rounds) / seconds);
                }
            }
        }
        Err(format!(
            "the {} kernel takes no time, however long it is asked to run",
            kernel.name()
        )
        .into())
    }

    /// How many rounds take about this long.
    pub(crate) fn rounds(&self, kernel: Kernel, length: Duration) -> u32 {
        ((self.rounds_per_second[kernel as usize] * length.as_secs_f64()) as u32).max(1)
    }

    /// Queues the kernel and returns.
    pub(crate) fn launch(&self, kernel: Kernel, rounds: u32) -> Result<()> {
        let (function, blocks) = match kernel {
            Kernel::Arithmetic => (&self.arithmetic, self.blocks),
            Kernel::Memory => (&self.memory, self.blocks),
            Kernel::Light => (&self.arithmetic, 1),
        };
        let shape = LaunchConfig {
            grid_dim: (blocks, 1, 1),
            block_dim: (BLOCK, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut launch = self.stream.launch_builder(function);
        launch.arg(&self.data).arg(&self.results).arg(&rounds);
        // SAFETY: the arguments are the kernels', of the sizes they index. Nothing reads the results.
        unsafe { launch.launch(shape) }?;
        Ok(())
    }

    pub(crate) fn wait(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn mark(&self) -> Result<CudaEvent> {
        Ok(self
            .stream
            .record_event(Some(sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC))?)
    }

    /// Runs `observe` once the kernel has run without a break for `warm_up`, and keeps it running.
    /// Also returns the seconds that a round took meanwhile.
    pub(crate) fn under_load<T>(
        &self,
        kernel: Kernel,
        warm_up: Duration,
        observe: impl FnOnce() -> T,
    ) -> Result<(T, f64)> {
        let rounds = self.rounds(kernel, STEADY_LAUNCH);
        let (warm, done) = (AtomicBool::new(false), AtomicBool::new(false));
        let feed = || -> Result<f64> {
            let (mut marks, mut cold) = (Vec::new(), 0);
            while !done.load(Relaxed) || marks.len() < cold + 2 {
                self.launch(kernel, rounds)?;
                marks.push(self.mark()?);
                if !warm.load(Relaxed) {
                    cold = marks.len() - 1;
                }
                if let Some(oldest) = marks.len().checked_sub(STEADY_AHEAD) {
                    marks[oldest].synchronize()?;
                }
            }
            let launches = marks.len() - 1 - cold;
            let seconds = f64::from(marks[cold].elapsed_ms(&marks[cold + launches])?) / 1e3;
            Ok(seconds / launches as f64 / f64::from(rounds))
        };
        std::thread::scope(|scope| {
            let feeder = scope.spawn(feed);
            std::thread::sleep(warm_up);
            warm.store(true, Relaxed);
            let observed = observe();
            done.store(true, Relaxed);
            let round = feeder
                .join()
                .map_err(|_| "the thread that launches kernels panicked")??;
            Ok((observed, round))
        })
    }
}
