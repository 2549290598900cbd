//! Whose doing it was that a process ended before its work did.

use std::process::ExitStatus;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Blame {
    /// It crashed or exited.
    Itself,
    /// It was told to stop.
    Outside,
    /// A user kills in this way, and so does a system that is out of memory.
    Either,
}

impl Blame {
    #[cfg(unix)]
    pub(crate) fn of(status: ExitStatus) -> Self {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGSYS, SIGTRAP};
        use std::os::unix::process::ExitStatusExt;

        // By custom, a program that handles one of these exits with 128 more than its number.
        let handled = [128 + libc::SIGINT, 128 + libc::SIGTERM];
        match status.signal() {
            None if status.code().is_some_and(|code| handled.contains(&code)) => Self::Outside,
            None | Some(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGSYS | SIGTRAP) => {
                Self::Itself
            }
            Some(SIGKILL) => Self::Either,
            Some(_) => Self::Outside,
        }
    }

    #[cfg(windows)]
    pub(crate) fn of(status: ExitStatus) -> Self {
        const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
        /// What `taskkill /f` leaves.
        const KILLED: u32 = 1;
        match status.code().map(i32::cast_unsigned) {
            Some(STATUS_CONTROL_C_EXIT) => Self::Outside,
            Some(KILLED) => Self::Either,
            _ => Self::Itself,
        }
    }
}
