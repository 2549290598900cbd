//! The GPU's side of a call: waiting for it, and bracketing its work with events.

use std::sync::Arc;

use super::Call;
use crate::platform::{hidden, is_forked};
use crate::profile::{self, Session};
use crate::record::{self, Serial, with_recorder};
use crate::sensor::cuda::{self, Problem, Started};
use crate::site::Site;

/// A `CUstream` or `cudaStream_t`, in any of the types that bindings give it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a raw CUDA stream",
    note = "pass the raw handle, such as cudarc's `stream.cu_stream()`"
)]
pub trait RawStream {
    /// The handle's value.
    fn address(self) -> usize;
}

impl<T> RawStream for *mut T {
    fn address(self) -> usize {
        self.expose_provenance()
    }
}

impl<T> RawStream for *const T {
    fn address(self) -> usize {
        self.expose_provenance()
    }
}

impl RawStream for usize {
    fn address(self) -> usize {
        self
    }
}

impl RawStream for u64 {
    fn address(self) -> usize {
        self as usize
    }
}

/// How to wait for the GPU.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wait {
    Cuda,
    With(fn()),
}

impl Wait {
    /// Gives the problem, which the report will warn of, if the GPU could not be waited for.
    pub(crate) fn wait(self, session: &Session, gpu: Option<u8>) -> Option<Problem> {
        hidden(|| match self {
            Self::Cuda => cuda::wait(gpu.map(u32::from))
                .err()
                .inspect(|&problem| session.warn_of(problem)),
            Self::With(wait) => {
                wait();
                None
            }
        })
    }
}

/// What is left to do with the GPU when a call ends. Dropping it does that.
#[derive(Default)]
pub(super) struct Exit(Option<OnGpu>);

struct OnGpu {
    session: Arc<Session>,
    wait: Option<Wait>,
    gpu: Option<u8>,
    timed: Option<(Started, [u32; 2])>,
}

impl Call {
    pub(super) fn begin_on_gpu(
        &self,
        site: &'static Site,
        is_scope: bool,
        exit: &mut Exit,
    ) -> Option<Serial> {
        let state = with_recorder(|recorder| (!recorder.is_muted()).then(|| recorder.state()))?;
        let session = profile::current().filter(|session| session.state() == state)?;
        if let Some(wait) = self.wait {
            wait.wait(&session, self.gpu);
        }
        let started = self
            .stream
            .map(|stream| hidden(|| session.timer.begin(stream, self.gpu.map(u32::from))));
        let device = started
            .as_ref()
            .and_then(|started| u8::try_from(started.as_ref().ok()?.gpu()).ok());
        let (serial, tag) = self.push(site, is_scope, device)?;
        let timed = started.and_then(|started| {
            let started =
                started.inspect_err(|&problem| hidden(|| session.untimed(tag[0], problem)));
            Some((started.ok()?, tag))
        });
        exit.0 = Some(OnGpu {
            session,
            wait: self.wait,
            gpu: self.gpu,
            timed,
        });
        Some(serial)
    }
}

impl Exit {
    #[inline]
    pub(super) fn finish(&mut self) {
        if self.0.is_some() {
            self.finish_on_gpu();
        }
    }

    /// For a future that is cancelled: blocking whoever drops it would change the program.
    pub(super) fn skip_wait(&mut self) {
        if let Some(on_gpu) = &mut self.0 {
            on_gpu.wait = None;
        }
    }
}

impl Drop for Exit {
    #[inline]
    fn drop(&mut self) {
        self.finish();
    }
}

impl Exit {
    #[inline(never)]
    fn finish_on_gpu(&mut self) {
        let Some(on_gpu) = self.0.take() else { return };
        if is_forked() {
            return std::mem::forget(on_gpu);
        }
        hidden(|| {
            let OnGpu {
                session,
                wait,
                gpu,
                timed,
            } = on_gpu;
            if record::state() != session.state() {
                return;
            }
            if let Some((started, tag)) = timed
                && let Err(problem) = session.timer.end(started, tag)
            {
                session.untimed(tag[0], problem);
            }
            // The user's own wait could panic, and a second panic aborts.
            if let Some(wait) = wait.filter(|_| !std::thread::panicking()) {
                wait.wait(&session, gpu);
            }
        });
    }
}
