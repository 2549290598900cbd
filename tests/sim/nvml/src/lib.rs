//! Stands in for `libnvidia-ml.so.1`, answering for the machine that `SIMULATED_MACHINE` names.
//!
//! Every pointer must be as `nvml.h` requires. A null one is `INVALID_ARGUMENT`.
#![allow(unsafe_code, non_snake_case)]

#[macro_use(export)]
extern crate jouletrace_sim;

mod abi;
mod device;
mod identity;
mod power;
mod system;
mod telemetry;
mod workload;
