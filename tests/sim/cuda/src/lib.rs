//! Stands in for `libcuda.so.1` on the machine that `SIMULATED_MACHINE` names.
//!
//! Kernels are not executed. A launch works out when its kernel will run and books that power on
//! the board; waiting is sleeping until then. Every pointer must be as `cuda.h` requires.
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
mod capture;
mod context;
mod device;
mod driver;
mod event;
mod kernel;
mod launch;
mod memory;
mod stream;
