//! The time and energy of one CUDA kernel, repeated until its power is stable.
//!
//! `cargo run --release --example cuda_matmul` needs an NVIDIA driver, and no CUDA toolkit.

mod gpu;

use std::error::Error;

use cudarc::driver::DriverError;
use gpu::Matmul;
use jouletrace::{Profile, measure};

const N: u32 = 2048;
const TILE: u32 = 16;

// One run is far shorter than the board's sensor can see, so `precise` repeats the first call.
// It waits for the GPU after each run: the function itself only queues the kernel.
#[measure(energy, time, precise(min_ms = 2000))]
fn matmul(matrices: &Matmul) -> Result<(), DriverError> {
    matrices.launch(TILE)
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some((stream, kernels)) = gpu::open()? else {
        return Ok(());
    };
    let matrices = Matmul::new(stream, &kernels, N)?;

    let profile = Profile::start("profile.json");
    matmul(&matrices)?;
    profile.finish()?;

    matrices.check(&matrices.product)?;
    println!("The {N} x {N} product is right.");
    Ok(())
}
