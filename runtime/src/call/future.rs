//! A measured future: in flight from its first poll until it completes or is dropped.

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
        task: Task,
    }

    impl<F> PinnedDrop for Measured<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.task.suspended.is_some() {
                this.task.exit.skip_wait();
                let _running = this.task.run();
                this.inner.set(None);
            }
        }
    }
}

/// Changed in place: moving it at each poll would cost as much as the rest of the call.
struct Task {
    /// Has no site once it has begun.
    call: Call,
    suspended: Option<Suspended>,
    exit: Exit,
    polled: bool,
}

/// The call while it is on this thread's stack. Dropping it ends the call, as a panic should.
struct Running<'a>(&'a mut Task, Resumed);

impl Call {
    /// Measures `inner` from its first poll.
    #[inline]
    pub fn future<F: Future>(self, inner: F) -> Measured<F> {
        Measured {
            inner: Some(inner),
            task: Task {
                call: self,
                suspended: None,
                exit: Exit::default(),
                polled: false,
            },
        }
    }
}

impl<F: Future> Future for Measured<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let inner = this.inner.as_pin_mut().expect("emptied only on drop");
        let running = this.task.run();
        let _polling = running.as_ref().map(|_| Polling::of(&*inner));
        let poll = inner.poll(context);
        if let (Some(running), Poll::Pending) = (running, &poll) {
            running.suspend();
        }
        poll
    }
}

impl Task {
    /// Begins or resumes the call.
    #[inline]
    fn run(&mut self) -> Option<Running<'_>> {
        let resumed = match self.call.site {
            Some(site) => {
                self.polled = site.polled;
                let call = self.call.begin(false, &mut self.exit);
                self.call.site = None;
                Resumed {
                    call: call?,
                    parent: None,
                }
            }
            None => resume(self.suspended.as_mut()?)?,
        };
        Some(Running(self, resumed))
    }
}

#[inline(never)]
fn resume(call: &mut Suspended) -> Option<Resumed> {
    (call.state() == record::state()).then_some(())?;
    with_recorder(
        #[inline(always)]
        |recorder| recorder.resume(call),
    )
}

impl Running<'_> {
    #[inline(never)]
    fn suspend(self) {
        let mut this = std::mem::ManuallyDrop::new(self);
        let Self(task, resumed) = &mut *this;
        let suspended = with_current(
            #[inline(always)]
            |recorder| recorder.suspend(*resumed, task.polled, &mut task.suspended),
        );
        if suspended.is_none() {
            task.suspended = None;
        }
    }
}

impl Drop for Running<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        /// Ends the call even if the user's wait panics.
        struct Finish(Resumed);
        impl Drop for Finish {
            #[inline(always)]
            fn drop(&mut self) {
                super::end(self.0.call);
                if let Some(stand_in) = self.0.parent {
                    with_current(|recorder| recorder.release(stand_in));
                }
            }
        }
        let _finish = Finish(self.1);
        self.0.suspended = None;
        self.0.exit.finish();
    }
}
