//! Reads the hardware: NVML, RAPL, CUDA and the user's own meters.

pub(crate) mod cuda;
mod sample;

pub(crate) use sample::{PowerSample, Source};
