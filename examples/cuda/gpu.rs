//! What the CUDA examples share: a board, a matrix product on it, and a check of the result.
#![allow(unsafe_code)]

use std::error::Error;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, DriverError, LaunchConfig,
    PushKernelArg, sys,
};

/// A stream, and the examples' kernels.
type Gpu = (Arc<CudaStream>, Arc<CudaModule>);

/// Board 0 with the kernels loaded, or `None` after saying why there is none.
pub(crate) fn open() -> Result<Option<Gpu>, DriverError> {
    // SAFETY: this only tries to load the driver's library. cudarc panics later if it is missing.
    if !unsafe { sys::is_culib_present() } {
        println!("This example needs an NVIDIA GPU, and no CUDA driver is installed.");
        return Ok(None);
    }
    let context = match CudaContext::new(0) {
        Ok(context) => context,
        Err(error) => {
            println!(
                "This example needs an NVIDIA GPU, and CUDA found none to use: {:?}.",
                error.0
            );
            return Ok(None);
        }
    };
    let kernels = context.load_module(include_str!("kernels.ptx").into())?;
    Ok(Some((context.new_stream()?, kernels)))
}

/// Two square matrices on the device, and room for their product.
pub(crate) struct Matmul {
    pub(crate) stream: Arc<CudaStream>,
    pub(crate) product: CudaSlice<f32>,
    kernel: CudaFunction,
    n: u32,
    inputs: [CudaSlice<f32>; 2],
}

impl Matmul {
    pub(crate) fn new(
        stream: Arc<CudaStream>,
        kernels: &Arc<CudaModule>,
        n: u32,
    ) -> Result<Self, DriverError> {
        let length = (n as usize).pow(2);
        // Small whole numbers make every sum exact, so the check needs no tolerance.
        let random = || -> Vec<f32> { (0..length).map(|_| fastrand::i8(-8..=8).into()).collect() };
        Ok(Self {
            product: stream.alloc_zeros(length)?,
            kernel: kernels.load_function("matmul")?,
            n,
            inputs: [stream.clone_htod(&random())?, stream.clone_htod(&random())?],
            stream,
        })
    }

    /// Queues the product and returns before it has run. Running it again changes nothing.
    pub(crate) fn launch(&self, tile: u32) -> Result<(), DriverError> {
        assert!(
            self.n.is_multiple_of(tile),
            "the tile must divide the matrix"
        );
        let shape = LaunchConfig {
            grid_dim: (self.n / tile, self.n / tile, 1),
            block_dim: (tile, tile, 1),
            shared_mem_bytes: 2 * tile * tile * size_of::<f32>() as u32,
        };
        let [a, b] = &self.inputs;
        let mut launch = self.stream.launch_builder(&self.kernel);
        launch.arg(a).arg(b).arg(&self.product).arg(&self.n);
        // SAFETY: the arguments are the kernel's, the grid covers the matrices exactly, and all
        // that uses the product is on this stream.
        unsafe { launch.launch(shape) }.map(drop)
    }

    /// Checks that `result` is the product, by Freivalds' test: c·x = a·(b·x) for a random x.
    pub(crate) fn check(&self, result: &CudaSlice<f32>) -> Result<(), Box<dyn Error>> {
        let times = |matrix: &CudaSlice<f32>, x: &[f64]| -> Result<Vec<f64>, DriverError> {
            let dot = |row: &[f32]| row.iter().zip(x).map(|(&m, x)| f64::from(m) * x).sum();
            Ok(self
                .stream
                .clone_dtoh(matrix)?
                .chunks(x.len())
                .map(dot)
                .collect())
        };
        let x: Vec<f64> = (0..self.n).map(|_| fastrand::u8(1..).into()).collect();
        let [a, b] = &self.inputs;
        if times(result, &x)? == times(a, &times(b, &x)?)? {
            Ok(())
        } else {
            Err("the GPU's result is wrong".into())
        }
    }
}
