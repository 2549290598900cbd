//! The loop that `#[measure(precise)]` writes around a body: extra runs, then the caller's own.

use std::mem;

use crate::Precise;
use crate::call::{Call, CallGuard};
use crate::parent::Parent;
use crate::record::with_recorder;
use crate::repeats::Repeats;

/// The runs of one call to a `precise` function.
pub struct Runs {
    call: Call,
    repeats: Repeats,
    /// The coming run is an extra one.
    extra: bool,
    /// Known if the call is repeated. A future may be dropped anywhere.
    caller: Option<Parent>,
}

impl Runs {
    /// Decides whether this call is repeated.
    pub fn new(mut call: Call, precise: Precise) -> Self {
        let mut repeats = call.repeats(precise);
        let extra = repeats.again();
        Self {
            call,
            repeats,
            extra,
            caller: extra.then(Parent::current),
        }
    }

    /// Before an extra run, puts a clone in the argument's place.
    pub fn swap_for_clone<T: Repeatable>(&self, argument: &mut T) -> Original<T> {
        Original(self.extra.then(|| {
            let _hidden = self.repeats.hide();
            let clone = argument.duplicate();
            mem::replace(argument, clone)
        }))
    }

    /// Runs the body once. Gives its result if that was the last run.
    pub fn run<R>(&mut self, body: impl FnOnce() -> R) -> Option<R> {
        if !self.extra {
            let mut guard = CallGuard::empty();
            self.call.enter(&mut guard);
            return Some(body());
        }
        let hidden = self.repeats.hide();
        self.repeats.start_run();
        let result = body();
        self.repeats.end_run();
        drop(result);
        drop(hidden);
        self.extra = self.repeats.again();
        None
    }

    /// As [`Self::run`], for an async body.
    pub async fn run_async<F: Future>(&mut self, body: F) -> Option<F::Output> {
        if !self.extra {
            return Some(self.call.future(body).await);
        }
        let body = self.repeats.hide_future(body);
        self.repeats.start_run();
        let result = body.await;
        self.repeats.end_run();
        let hidden = self.repeats.hide();
        drop(result);
        drop(hidden);
        self.extra = self.repeats.again();
        None
    }
}

impl Drop for Runs {
    /// A call that panics or is cancelled in an extra run still counts once.
    fn drop(&mut self) {
        let (true, Some(caller), Some(site)) = (self.extra, &self.caller, self.call.site) else {
            return;
        };
        self.repeats.abandon();
        let _adopted = caller.adopt();
        with_recorder(|recorder| {
            recorder.count_interrupted(site, self.call.variant(recorder.state(), None))
        });
    }
}

/// An argument that was set aside for an extra run.
pub struct Original<T>(Option<T>);

impl<T> Original<T> {
    /// Gives the argument back after that run.
    pub fn into_inner(self) -> T {
        self.0.expect("the loop goes on only after an extra run")
    }
}

/// `Clone`, with an error that explains why it is needed.
#[diagnostic::on_unimplemented(
    message = "`precise` runs the body again on clones of its arguments, and `{Self}` is not `Clone`",
    label = "not `Clone`",
    note = "implement `Clone` for it, take it by reference, or make it afresh inside `Precise::run`"
)]
pub trait Repeatable {
    /// A clone.
    fn duplicate(&self) -> Self;
}

impl<T: Clone> Repeatable for T {
    fn duplicate(&self) -> Self {
        self.clone()
    }
}
