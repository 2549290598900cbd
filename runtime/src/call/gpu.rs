//! The GPU's side of a call: waiting for it, and bracketing its work with events.

use std::cell::Cell;
use std::sync::Arc;

use super::Call;
use crate::platform::hidden;
use crate::profile::{self, Session};
use crate::record::{self, Serial, State, with_recorder};
use crate::sensor::cuda::{self, Problem, Started, Timing};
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

/// Plain data, so that the many calls without it have nothing to drop.
struct OnGpu {
    state: State,
    wait: Option<Wait>,
    gpu: Option<u8>,
    started: Option<Started>,
    tag: [u32; 2],
}

#[cold]
fn session(state: State) -> Option<Arc<Session>> {
    profile::current().filter(|session| session.state() == state)
}

/// Runs `work`, hidden, on a profile's timer. Each thread keeps its share, which spares every call
/// a lock and the counts of an `Arc`.
#[inline]
fn with_timing<R>(state: State, work: impl FnOnce(&Timing) -> Option<R>) -> Option<R> {
    thread_local!(static KEPT: Cell<Option<(State, Timing)>> = const { Cell::new(None) });
    hidden(|| {
        let timing = match KEPT.try_with(Cell::take) {
            Ok(Some((of, timing))) if of == state => timing,
            _ => session(state)?.timer.timing(),
        };
        let result = work(&timing);
        let _ = KEPT.try_with(|kept| kept.set(Some((state, timing))));
        result
    })
}

#[cold]
fn note_untimed(state: State, [place, _]: [u32; 2], problem: Problem) {
    hidden(|| session(state).map(|session| session.untimed(place, problem)));
}

impl Call {
    pub(super) fn begin_on_gpu(
        &self,
        site: &'static Site,
        is_scope: bool,
        exit: &mut Exit,
    ) -> Option<Serial> {
        let state = with_recorder(|recorder| (!recorder.is_muted()).then(|| recorder.state()))?;
        if let Some(wait) = self.wait {
            wait.wait(&*session(state)?, self.gpu);
        }
        let on_gpu = exit.0.insert(OnGpu {
            state,
            wait: self.wait,
            gpu: self.gpu,
            started: None,
            tag: [0; 2],
        });
        let problem = self.stream.and_then(|stream| {
            let gpu = self.gpu.map(u32::from);
            with_timing(state, |timing| {
                timing.begin(stream, gpu, &mut on_gpu.started).err()
            })
        });
        let device = on_gpu.started.as_ref();
        let device = device.and_then(|started| u8::try_from(started.gpu()).ok());
        let Some((serial, tag)) = self.push(site, is_scope, device) else {
            let started = exit.0.take()?.started?;
            return with_timing(state, |timing| {
                timing.abandon(&started);
                None
            });
        };
        on_gpu.tag = tag;
        if let Some(problem) = problem {
            note_untimed(state, tag, problem);
        }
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

    #[inline(never)]
    fn finish_on_gpu(&mut self) -> Option<()> {
        let on_gpu = self.0.as_ref()?;
        let OnGpu {
            state,
            wait,
            gpu,
            tag,
            ..
        } = *on_gpu;
        // It is off in a forked child too.
        let is_on = record::state() == state;
        if let Some(started) = on_gpu.started.as_ref().filter(|_| is_on)
            && let Some(problem) = with_timing(state, |timing| timing.end(started, tag).err())
        {
            note_untimed(state, tag, problem);
        }
        self.0 = None;
        // The user's own wait could panic, and a second panic aborts.
        let wait = wait.filter(|_| is_on && !std::thread::panicking())?;
        hidden(|| wait.wait(&*session(state)?, gpu).map(drop))
    }
}

impl Drop for Exit {
    #[inline]
    fn drop(&mut self) {
        self.finish();
    }
}
