//! The stand-in drivers themselves, through the bindings that programs use.
#![cfg(target_os = "linux")]

mod cuda;
mod nvml;
