//! A measured future: in flight from its first poll until it completes or is dropped.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::gpu::Exit;
use super::{Call, Polling};
use crate::record::{self, Resumed, Suspended, with_current, with_recorder};

pin_project_lite::pin_project! {
    /// A future with the call that measures it.
    pub struct Measured<F> {
        // Emptied on cancellation, so that its destructors run inside the call.
        #[pin]
        inner: Option<F>,
        stage: Stage,
    }

    impl<F> PinnedDrop for Measured<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if let Stage::Pending { exit, .. } = this.stage {
                exit.skip_wait();
                let _running = this.stage.run();
                this.inner.set(None);
            }
        }
    }
}

enum Stage {
    Unpolled(Call),
    Pending { call: Suspended, exit: Exit },
    Unrecorded,
}

/// The call while it is on this thread's stack. Dropping it ends the call, as a panic should.
struct Running {
    exit: Exit,
    frame: OnStack,
    polled: bool,
}

struct OnStack(Resumed);

impl Call {
    /// Measures `inner` from its first poll.
    #[inline]
    pub fn future<F: Future>(self, inner: F) -> Measured<F> {
        let stage = if self.site.is_some() {
            Stage::Unpolled(self)
        } else {
            Stage::Unrecorded
        };
        Measured {
            inner: Some(inner),
            stage,
        }
    }
}

impl<F: Future> Future for Measured<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let inner = this.inner.as_pin_mut().expect("emptied only on drop");
        let running = if matches!(this.stage, Stage::Unrecorded) {
            None
        } else {
            this.stage.run()
        };
        let _polling = running.as_ref().map(|_| Polling::of(&*inner));
        let poll = inner.poll(context);
        if let (Some(running), Poll::Pending) = (running, &poll) {
            *this.stage = running.suspend();
        }
        poll
    }
}

impl Stage {
    /// Begins or resumes the call.
    fn run(&mut self) -> Option<Running> {
        match mem::replace(self, Self::Unrecorded) {
            Self::Unpolled(call) => {
                let (serial, exit) = call.begin(false)?;
                let frame = OnStack(Resumed {
                    call: serial,
                    parent: None,
                });
                Some(Running {
                    exit,
                    frame,
                    polled: call.site.is_some_and(|site| site.polled),
                })
            }
            Self::Pending { call, exit } if call.state() == record::state() => {
                let (polled, mut call) = (call.is_polled(), Some(call));
                let resumed = with_recorder(|recorder| recorder.resume(call.take()?));
                match (resumed, call) {
                    (Some(resumed), _) => {
                        return Some(Running {
                            exit,
                            frame: OnStack(resumed),
                            polled,
                        });
                    }
                    // Polled from inside the recorder's own work: a later poll will see it again.
                    (None, Some(call)) => *self = Self::Pending { call, exit },
                    (None, None) => {}
                }
                None
            }
            Self::Pending { .. } | Self::Unrecorded => None,
        }
    }
}

impl Running {
    fn suspend(self) -> Stage {
        let Self {
            exit,
            frame,
            polled,
        } = self;
        let resumed = mem::ManuallyDrop::new(frame).0;
        match with_current(|recorder| recorder.suspend(resumed, polled)) {
            Some(call) => Stage::Pending { call, exit },
            None => Stage::Unrecorded,
        }
    }
}

impl Drop for OnStack {
    fn drop(&mut self) {
        with_current(|recorder| {
            recorder.finish(self.0);
            Some(())
        });
    }
}
