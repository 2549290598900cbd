//! The guard behind `scope!`.
//!
//! A scope hears nothing when its task is suspended, so other tasks' calls would land under it.
//! But the compiler keeps a variable in the future, not on the stack, exactly when it is held across
//! `.await`. The guard's address therefore gives such a scope away before it begins.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::ptr;

use super::Call;
use super::gpu::Exit;
use crate::platform::{hidden, stack_bounds};
use crate::record::{Serial, with_current, with_recorder};

thread_local! {
    /// The memory of the innermost future that we are polling, which may itself be pinned on the stack.
    static POLLING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static STACK: OnceCell<Option<Range<usize>>> = const { OnceCell::new() };
}

/// Marks a future as being polled until this is dropped.
pub(crate) struct Polling((usize, usize));

impl Polling {
    #[inline]
    pub(crate) fn of<F>(future: &F) -> Self {
        let start = ptr::from_ref(future).addr();
        Self(POLLING.replace((start, start + size_of::<F>())))
    }
}

impl Drop for Polling {
    #[inline]
    fn drop(&mut self) {
        POLLING.set(self.0);
    }
}

fn lives_in_a_future(guard: &Scope) -> bool {
    let (address, (start, end)) = (ptr::from_ref(guard).addr(), POLLING.get());
    let here = ptr::from_ref(&address).addr();
    let off_stack = STACK.with(|stack| {
        // On a stack that is not the thread's own, such as a coroutine's, nothing can be told.
        let stack = stack.get_or_init(|| hidden(stack_bounds)).as_ref();
        stack.is_some_and(|stack| stack.contains(&here) && !stack.contains(&address))
    });
    off_stack || (start..end).contains(&address)
}

/// Ends a scope when dropped. It is `Send`, so that `scope!` never stops a future from being.
#[derive(Default)]
pub struct Scope {
    serial: Option<Serial>,
    exit: Exit,
}

impl Scope {
    /// A guard that has not begun.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }
}

impl Call {
    /// Begins a scope in a guard that stays where it is.
    #[inline]
    pub fn scope(self, guard: &mut Scope) {
        if self.site.is_some() {
            self.begin_scope(guard);
        }
    }

    fn begin_scope(&self, guard: &mut Scope) {
        if lives_in_a_future(guard) {
            with_recorder(|recorder| self.site.map(|site| recorder.refuse_scope(site)));
        } else {
            guard.serial = self.begin(true, &mut guard.exit);
        }
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if let Some(serial) = self.serial {
            end(serial, &mut self.exit);
        }
    }
}

fn end(serial: Serial, exit: &mut Exit) {
    exit.finish();
    with_current(|recorder| {
        recorder.exit_scope(serial);
        Some(())
    });
}
