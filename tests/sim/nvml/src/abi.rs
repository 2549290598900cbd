//! Return codes and output arguments.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

pub(crate) use nvml_wrapper_sys::bindings::{
    nvmlReturn_enum_NVML_ERROR_ARGUMENT_VERSION_MISMATCH as ARGUMENT_VERSION_MISMATCH,
    nvmlReturn_enum_NVML_ERROR_DRIVER_NOT_LOADED as DRIVER_NOT_LOADED,
    nvmlReturn_enum_NVML_ERROR_GPU_IS_LOST as GPU_IS_LOST,
    nvmlReturn_enum_NVML_ERROR_INSUFFICIENT_SIZE as INSUFFICIENT_SIZE,
    nvmlReturn_enum_NVML_ERROR_INVALID_ARGUMENT as INVALID_ARGUMENT,
    nvmlReturn_enum_NVML_ERROR_LIB_RM_VERSION_MISMATCH as LIB_RM_VERSION_MISMATCH,
    nvmlReturn_enum_NVML_ERROR_NOT_FOUND as NOT_FOUND,
    nvmlReturn_enum_NVML_ERROR_NOT_READY as NOT_READY,
    nvmlReturn_enum_NVML_ERROR_NOT_SUPPORTED as NOT_SUPPORTED,
    nvmlReturn_enum_NVML_ERROR_UNINITIALIZED as UNINITIALIZED, nvmlReturn_t as Code,
};

/// A pointer to write a result to.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub(crate) fn put<T>(out: Out<T>, value: T) -> Result<(), Code> {
    out.ok_or(INVALID_ARGUMENT)?.write(value);
    Ok(())
}

/// An array to write results to. Only a C caller can make one, and it vouches for the room.
#[repr(transparent)]
pub(crate) struct Array<T>(*mut T);

impl<T: Copy> Array<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn fill(self, room: u32, items: &[T]) -> Result<(), Code> {
        if items.len() > room as usize {
            return Err(INSUFFICIENT_SIZE);
        }
        if self.is_null() {
            return if items.is_empty() {
                Ok(())
            } else {
                Err(INVALID_ARGUMENT)
            };
        }
        // SAFETY: the caller gave room for `room` items, and there are no more.
        unsafe { ptr::copy_nonoverlapping(items.as_ptr(), self.0, items.len()) };
        Ok(())
    }
}

impl Array<c_char> {
    pub(crate) fn text(self, room: u32, text: &str) -> Result<(), Code> {
        let chars: Vec<_> = text.bytes().chain([0]).map(|byte| byte as c_char).collect();
        self.fill(room, &chars)
    }
}
