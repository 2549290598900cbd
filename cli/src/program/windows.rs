//! Exit statuses on Windows, whose console sends Ctrl-C to the program itself.

use std::io;
use std::process::{self, Command, ExitCode, ExitStatus};
use std::time::Duration;

use super::Interrupted;

pub(super) fn run(command: &mut Command) -> io::Result<(u32, ExitStatus, Option<Interrupted>)> {
    let mut child = command.spawn()?;
    Ok((child.id(), child.wait()?, None))
}

pub(super) fn children_cpu_time() -> Option<Duration> {
    None
}

/// `ExitCode` holds only 8 of the 32 bits.
pub(crate) fn end_like(status: ExitStatus) -> ExitCode {
    process::exit(status.code().unwrap_or(1))
}

pub(crate) fn end_by(signal: i32) -> ExitCode {
    ExitCode::from(128 + signal as u8)
}
