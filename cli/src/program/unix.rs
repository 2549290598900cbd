//! Signals and exit statuses on Unix.
#![allow(unsafe_code)]

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{io, mem, ptr};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::flag::register_conditional_default;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::Interrupted;

const STOPPING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// While no program runs, a signal does to this process what it does by default.
static NO_PROGRAM: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// One that is ignored, as under `nohup`, stays so: the program inherits that only if it is not handled.
static PASSED_ON: LazyLock<Vec<i32>> = LazyLock::new(|| {
    let all = STOPPING.into_iter().chain([SIGUSR1, SIGUSR2]);
    all.filter(|&signal| !is_ignored(signal))
        .filter(|&signal| register_conditional_default(signal, NO_PROGRAM.clone()).is_ok())
        .collect()
});

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

pub(super) fn run(command: &mut Command) -> io::Result<(u32, ExitStatus, Option<Interrupted>)> {
    let mut signals = SignalsInfo::<WithOrigin>::new(PASSED_ON.iter().chain(&[SIGCHLD]))?;
    NO_PROGRAM.store(false, Ordering::SeqCst);
    let ended = supervise(command, &mut signals);
    NO_PROGRAM.store(true, Ordering::SeqCst);
    ended
}

fn supervise(
    command: &mut Command,
    signals: &mut SignalsInfo<WithOrigin>,
) -> io::Result<(u32, ExitStatus, Option<Interrupted>)> {
    let stopping = |signal| STOPPING.contains(&signal).then_some(Interrupted(signal));
    let mut child = command.spawn()?;
    let mut interrupted = None;
    loop {
        if let Some(status) = child.try_wait()? {
            let late = signals.pending().find_map(|origin| stopping(origin.signal));
            return Ok((child.id(), status, interrupted.or(late)));
        }
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD) {
            interrupted = interrupted.or(stopping(origin.signal));
            // The terminal's keys signal the program too, and a second Ctrl-C often means "abort".
            let is_key = origin.process.is_none() && [SIGINT, SIGQUIT].contains(&origin.signal);
            if !is_key {
                // SAFETY: `kill` touches no memory, and the id is the child's until it is waited for.
                unsafe { libc::kill(child.id().cast_signed(), origin.signal) };
            }
        }
    }
}

/// Of all the programs that have been waited for.
pub(super) fn children_cpu_time() -> Option<Duration> {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) == 0).then_some(usage)?
    };
    let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
    Some(time(usage.ru_utime) + time(usage.ru_stime))
}

pub(crate) fn end_like(status: ExitStatus) -> ExitCode {
    match status.signal() {
        Some(signal) => end_by(signal),
        None => ExitCode::from(status.code().unwrap_or(1) as u8),
    }
}

/// A shell stops its loop only if the command died of the signal; an exit code is not enough.
pub(crate) fn end_by(signal: i32) -> ExitCode {
    // This process's core dump would take the place of the program's.
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live `rlimit`, and the default action runs none of our code.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    ExitCode::from(128 + signal as u8)
}
