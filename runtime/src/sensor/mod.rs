//! Reads the hardware: NVML, RAPL, CUDA and the user's own meters.

mod sample;

pub(crate) use sample::{PowerSample, Source};
