//! Runs the user's program, with no shell between, and passes signals on to it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod system;

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};

pub(crate) use self::system::{end_by, end_like};

/// Enough for a panic's message or a compiler's last error.
const TAIL_BYTES: u64 = 2000;

/// How a program ended.
#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    /// The CPU time of the program and the children that it waited for, where the system tells it.
    pub(crate) cpu_time: Option<Duration>,
    pub(crate) pid: u32,
    /// A signal that asked this process to stop meanwhile. The program got it too.
    pub(crate) interrupted: Option<Interrupted>,
    /// The end of what it printed, if that was captured.
    pub(crate) tail: String,
    name: String,
}

/// As an error, it ends the command silently by this signal, once all is dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interrupted(pub(crate) i32);

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "interrupted by signal {}", self.0)
    }
}

impl std::error::Error for Interrupted {}

impl Ended {
    /// An error, with the program's last words, unless it succeeded undisturbed.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        if let Some(interrupted) = self.interrupted {
            return Err(interrupted.into());
        }
        let Self {
            name, status, tail, ..
        } = self;
        let message = format!("`{name}` failed with {status}\n{tail}");
        ensure!(status.success(), "{}", message.trim_end());
        Ok(())
    }
}

/// The first word is the program, and each other is one argument.
pub(crate) fn command(words: &[impl AsRef<OsStr>]) -> anyhow::Result<Command> {
    let (program, arguments) = words.split_first().context("the command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

/// Waits for the program. It has this process's streams unless `command` sets others; none may be piped.
pub(crate) fn run(command: &mut Command) -> anyhow::Result<Ended> {
    let name = command.get_program().to_string_lossy().into_owned();
    let cpu_before = system::children_cpu_time();
    let (pid, status, interrupted) =
        system::run(command).with_context(|| format!("cannot run `{name}`"))?;
    Ok(Ended {
        status,
        cpu_time: system::children_cpu_time()
            .zip(cpu_before)
            .map(|(after, before)| after - before),
        pid,
        interrupted,
        tail: String::new(),
        name,
    })
}

/// As [`run`], with no input, and with the output kept off the terminal.
pub(crate) fn run_captured(command: &mut Command) -> anyhow::Result<Ended> {
    let mut log = tempfile::tempfile().context("cannot make a temporary file")?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let mut ended = run(command)?;
    ended.tail = tail(&mut log).context("cannot read the program's output")?;
    Ok(ended)
}

fn tail(log: &mut File) -> io::Result<String> {
    let start = log.metadata()?.len().saturating_sub(TAIL_BYTES);
    log.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    log.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}
