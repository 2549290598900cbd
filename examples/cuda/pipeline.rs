//! A pipeline that queues its kernels and seldom waits, measured without making it wait.
//!
//! `cargo run --release --example cuda_pipeline` needs an NVIDIA driver, and no CUDA toolkit.
//! In the tree, a stage's time is that of its launches; its device time and energy are its kernels'.
#![allow(unsafe_code)]

mod gpu;

use std::error::Error;
use std::time::{Duration, Instant};

use cudarc::driver::{CudaFunction, CudaSlice, DriverError, LaunchConfig, PushKernelArg};
use gpu::Matmul;
use jouletrace::{Profile, measure};

const N: u32 = 4096;
const TILE: u32 = 16;
const REQUESTS_PER_BATCH: usize = 4;
const RUN_FOR: Duration = Duration::from_secs(8);

struct Pipeline {
    matrices: Matmul,
    relax: CudaFunction,
    state: CudaSlice<f32>,
}

impl Pipeline {
    #[measure(energy, gpu_time(stream = self.matrices.stream.cu_stream()))]
    fn serve(&mut self, layers: u32, sweeps: u32) -> Result<(), DriverError> {
        for _ in 0..layers {
            self.multiply()?;
        }
        self.relax(sweeps)?;
        jouletrace::count("request", 1);
        Ok(())
    }

    /// Bound by arithmetic and shared memory.
    #[measure(energy, gpu_time(stream = self.matrices.stream.cu_stream()))]
    fn multiply(&self) -> Result<(), DriverError> {
        self.matrices.launch(TILE)
    }

    /// Bound by memory. The state converges on the product.
    #[measure(energy, gpu_time(stream = self.matrices.stream.cu_stream()))]
    fn relax(&mut self, sweeps: u32) -> Result<(), DriverError> {
        let length = self.state.len() as u64;
        let shape = LaunchConfig {
            grid_dim: (1024, 1, 1),
            block_dim: (256, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut launch = self.matrices.stream.launch_builder(&self.relax);
        launch
            .arg(&mut self.state)
            .arg(&self.matrices.product)
            .arg(&length)
            .arg(&sweeps);
        // SAFETY: the arguments are the kernel's, and both arrays are longer than the grid.
        unsafe { launch.launch(shape) }.map(drop)
    }

    /// Has no `energy`, so that the joules stay with the stages whose kernels it waits for.
    #[measure]
    fn finish_batch(&self) -> Result<(), DriverError> {
        self.matrices.stream.synchronize()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some((stream, kernels)) = gpu::open()? else {
        return Ok(());
    };
    let mut pipeline = Pipeline {
        state: stream.alloc_zeros((N as usize).pow(2))?,
        relax: kernels.load_function("relax")?,
        matrices: Matmul::new(stream, &kernels, N)?,
    };

    let profile = Profile::start("profile.json");
    let start = Instant::now();
    while start.elapsed() < RUN_FOR {
        for _ in 0..REQUESTS_PER_BATCH {
            pipeline.serve(fastrand::u32(1..=4), fastrand::u32(200..1500))?;
        }
        pipeline.finish_batch()?;
    }
    profile.finish()?;

    pipeline.matrices.check(&pipeline.state)?;
    println!("The pipeline's result is right.");
    Ok(())
}
