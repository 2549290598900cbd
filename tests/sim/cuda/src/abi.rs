//! Return codes, as in `cuda.h`, and arguments.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

pub(crate) type Code = u32;

/// A context, stream, event, module, function or graph.
pub(crate) type Handle = usize;

macro_rules! codes {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        $(pub(crate) const $name: Code = $code;)*

        /// A code's name and description, each ending in a nul.
        fn describe(code: Code) -> Result<(&'static str, &'static CStr), Code> {
            match code {
                0 => Ok(("CUDA_SUCCESS\0", c"no error")),
                $($name => Ok((concat!("CUDA_ERROR_", stringify!($name), "\0"), $text)),)*
                _ => Err(INVALID_VALUE),
            }
        }
    };
}

codes! {
    INVALID_VALUE = 1, c"invalid argument";
    OUT_OF_MEMORY = 2, c"out of memory";
    NOT_INITIALIZED = 3, c"initialization error";
    NO_DEVICE = 100, c"no CUDA-capable device is detected";
    INVALID_DEVICE = 101, c"invalid device ordinal";
    INVALID_CONTEXT = 201, c"invalid device context";
    INVALID_PTX = 218, c"a PTX JIT compilation failed";
    INVALID_HANDLE = 400, c"invalid resource handle";
    ILLEGAL_STATE = 401, c"the operation cannot be performed in the present state";
    NOT_FOUND = 500, c"named symbol not found";
    NOT_READY = 600, c"device not ready";
    ILLEGAL_ADDRESS = 700, c"an illegal memory access was encountered";
    CONTEXT_IS_DESTROYED = 709, c"context is destroyed";
    LAUNCH_FAILED = 719, c"unspecified launch failure";
    SYSTEM_DRIVER_MISMATCH = 803, c"system has unsupported display driver / cuda driver combination";
    STREAM_CAPTURE_UNSUPPORTED = 900, c"operation not permitted when stream is capturing";
    STREAM_CAPTURE_INVALIDATED = 901, c"operation failed due to a previous error during capture";
    STREAM_CAPTURE_IMPLICIT = 906, c"operation would make the legacy stream depend on a capturing blocking stream";
    CAPTURED_EVENT = 907, c"operation not permitted on an event last recorded in a capturing stream";
    STREAM_CAPTURE_WRONG_THREAD = 908, c"attempt to terminate a thread-local capture sequence from another thread";
}

/// A pointer to write a result to.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub(crate) fn put<T>(out: Out<T>, value: T) -> Result<(), Code> {
    out.ok_or(INVALID_VALUE)?.write(value);
    Ok(())
}

/// A C string. Only a C caller can make one, and it vouches for the nul.
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn read(self) -> Result<String, Code> {
        if self.0.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: the caller passed a C string.
        Ok(unsafe { CStr::from_ptr(self.0) }
            .to_string_lossy()
            .into_owned())
    }
}

export! {
    fn cuGetErrorName(code: Code, out: Out<*const u8>) { put(out, describe(code)?.0.as_ptr()) }

    fn cuGetErrorString(code: Code, out: Out<*const c_char>) { put(out, describe(code)?.1.as_ptr()) }
}
