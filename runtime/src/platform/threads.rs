//! Keeps the crate's own work out of the profile and out of the program's way.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::thread::{Builder, JoinHandle};

thread_local! {
    static HIDDEN: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is running jouletrace's own code.
#[inline(always)]
pub(crate) fn is_hidden() -> bool {
    HIDDEN.get()
}

/// Runs `work` with measured calls unrecorded on this thread.
///
/// A measured allocator, `Display` or sensor can be reached from our own code. Those calls are not
/// the program's, and recording one could wait for a lock that this thread holds.
#[inline]
pub(crate) fn hidden<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            HIDDEN.set(self.0);
        }
    }
    let _restore = Restore(HIDDEN.replace(true));
    work()
}

/// Starts a [`hidden`] thread that takes none of the program's signals.
pub(crate) fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    super::watch_forks();
    let thread = Builder::new().name(name.to_owned());
    super::system::with_signals_blocked(|| {
        thread.spawn(|| {
            HIDDEN.set(true);
            work()
        })
    })
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub(crate) fn say(message: impl Display) {
    let _ = super::system::write_stderr(&format!("jouletrace: {message}\n"));
}
