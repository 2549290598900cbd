//! Stands in for `libnvidia-ml.so.1`, answering for the machine that `SIMULATED_MACHINE` names.
//!
//! Every pointer must be as `nvml.h` requires. A null one is `INVALID_ARGUMENT`.
#![allow(unsafe_code, non_snake_case)]

/// Exports C functions whose bodies give a `Result<(), Code>`.
macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> crate::abi::Code {
            let body = move || -> Result<(), crate::abi::Code> { $body };
            body().err().unwrap_or(0)
        }
    )*};
}

mod abi;
mod device;
mod identity;
mod power;
mod system;
mod telemetry;
mod workload;
