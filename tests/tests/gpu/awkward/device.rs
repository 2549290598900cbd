//! A CUDA program's view of a board, real or simulated, through cudarc's thinnest layer.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{from_ref, null_mut};

use cudarc::driver::result::{self, DriverError, stream::StreamKind};
use cudarc::driver::sys::{self, CUevent_flags, CUstreamCaptureMode};

/// How long [`Device::spin`] runs, roughly.
pub(crate) const SPIN_S: f64 = 0.1;

/// Calls the driver.
macro_rules! cuda {
    ($call:expr) => {
        // SAFETY: the handles are those of this module, and a test uses none after its context's end.
        unsafe { $call }
    };
}

/// A context on board 0 with the kernels loaded. Handles are numbers, so that it is `Send`.
#[derive(Clone, Copy)]
pub(crate) struct Device {
    context: usize,
    module: usize,
    result: u64,
    rounds: u32,
}

impl Device {
    /// Retains the primary context, and makes it current.
    pub(crate) fn primary() -> Self {
        result::init().unwrap();
        Self::load(cuda!(result::primary_ctx::retain(0)).unwrap())
    }

    /// Creates a context that is not the primary one, and makes it current.
    pub(crate) fn private() -> Self {
        result::init().unwrap();
        let mut context = null_mut();
        cuda!(sys::cuCtxCreate_v2(&mut context, 0, 0))
            .result()
            .unwrap();
        Self::load(context)
    }

    fn load(context: sys::CUcontext) -> Self {
        cuda!(result::ctx::set_current(context)).unwrap();
        let ptx = CString::new(include_str!("kernels.ptx")).unwrap();
        let mut device = Self {
            context: context as usize,
            module: cuda!(result::module::load_data(ptx.as_ptr().cast())).unwrap() as usize,
            result: cuda!(result::malloc_sync(4)).unwrap(),
            rounds: 1 << 20,
        };
        // The least of several, as a late host makes any one too long.
        let seconds = (0..5)
            .map(|_| device.time(0, || device.spin(0)))
            .fold(f64::MAX, f64::min);
        device.rounds = (f64::from(device.rounds) * SPIN_S / seconds) as u32;
        device
    }

    /// The device time of what `work` queues on `stream`, by events of the test's own. Waits for it.
    pub(crate) fn time(self, stream: usize, work: impl FnOnce()) -> f64 {
        let start = self.mark(stream);
        work();
        self.between(start, self.mark(stream))
    }

    pub(crate) fn mark(self, stream: usize) -> usize {
        let event = result::event::create(CUevent_flags::CU_EVENT_DEFAULT).unwrap();
        cuda!(result::event::record(event, stream as _)).unwrap();
        event as usize
    }

    pub(crate) fn between(self, start: usize, end: usize) -> f64 {
        cuda!(result::event::synchronize(end as _)).unwrap();
        f64::from(cuda!(result::event::elapsed(start as _, end as _)).unwrap()) / 1e3
    }

    pub(crate) fn bind(self) {
        cuda!(result::ctx::set_current(self.context as _)).unwrap();
    }

    pub(crate) fn unbind(self) {
        cuda!(result::ctx::set_current(null_mut())).unwrap();
    }

    pub(crate) fn stream(self, kind: StreamKind) -> usize {
        result::stream::create(kind).unwrap() as usize
    }

    pub(crate) fn spin(self, stream: usize) {
        let mut arguments = [
            from_ref(&self.result) as *mut c_void,
            from_ref(&self.rounds) as _,
        ];
        self.launch(c"spin", 1, stream, &mut arguments).unwrap();
    }

    /// A launch that the driver refuses at once, leaving the context usable.
    pub(crate) fn launch_oversized(self) -> Result<(), DriverError> {
        self.launch(c"fail", 4096, 0, &mut [])
    }

    /// Queues a kernel that fails when it runs.
    pub(crate) fn launch_faulty(self) {
        self.launch(c"fail", 1, 0, &mut []).unwrap();
    }

    fn launch(
        self,
        name: &CStr,
        threads: u32,
        stream: usize,
        arguments: &mut [*mut c_void],
    ) -> Result<(), DriverError> {
        let kernel = cuda!(result::module::get_function(self.module as _, name.into()))?;
        cuda!(result::launch_kernel(
            kernel,
            (1, 1, 1),
            (threads, 1, 1),
            0,
            stream as _,
            arguments
        ))
    }

    pub(crate) fn is_idle(self, stream: usize) -> bool {
        cuda!(sys::cuStreamQuery(stream as _)).result().is_ok()
    }

    pub(crate) fn wait(self) -> Result<(), DriverError> {
        result::ctx::synchronize()
    }

    /// Captures what `work` queues on `stream`, in the strictest mode. Returns whether that worked.
    pub(crate) fn capture(self, stream: usize, work: impl FnOnce()) -> bool {
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
        cuda!(result::stream::begin_capture(stream as _, mode)).unwrap();
        work();
        cuda!(result::stream::end_capture(stream as _)).is_ok()
    }

    pub(crate) fn release(self) {
        cuda!(result::primary_ctx::release(0)).unwrap();
    }

    pub(crate) fn reset(self) {
        cuda!(sys::cuDevicePrimaryCtxReset_v2(0)).result().unwrap();
    }

    pub(crate) fn destroy(self) {
        cuda!(sys::cuCtxDestroy_v2(self.context as _))
            .result()
            .unwrap();
    }
}

pub(crate) fn has_current_context() -> bool {
    result::ctx::get_current().unwrap().is_some()
}

/// Initialises CUDA, which creates no context.
pub(crate) fn primary_is_active() -> bool {
    result::init().unwrap();
    let mut active = 0;
    cuda!(sys::cuDevicePrimaryCtxGetState(0, &mut 0, &mut active))
        .result()
        .unwrap();
    active != 0
}
