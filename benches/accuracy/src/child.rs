//! Runs a workload in a process of its own, on a simulated board.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use jouletrace_tests::install_drivers;
use jouletrace_tests::sim::Machine;
use serde::de::DeserializeOwned;

use crate::workloads::Workload;

/// The argument that makes this program such a process.
pub(crate) const COMMAND: &str = "child";

type Answer<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(crate) fn ours<T: DeserializeOwned>(machine: Machine, workload: &Workload) -> Answer<T> {
    let mut command = Command::new(std::env::current_exe()?);
    run(
        machine,
        command.arg(COMMAND).arg(serde_json::to_string(workload)?),
    )
}

/// A command that runs one of the benchmark's scripts with `$PYTHON`, or else `python3`.
pub(crate) fn python(script: &str) -> Command {
    let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script));
    command
}

/// The JSON on the last line of the command's output.
pub(crate) fn run<T: DeserializeOwned>(machine: Machine, command: &mut Command) -> Answer<T> {
    let folder = tempfile::tempdir()?;
    let program = command.get_program().display().to_string();
    let output = command
        .envs(install_drivers(folder.path(), Some(machine)))
        .env("JOULETRACE_METERS", "gpu0")
        .output()
        .map_err(|error| format!("cannot start {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{program} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    let stdout = String::from_utf8(output.stdout)?;
    Ok(serde_json::from_str(
        stdout.lines().last().unwrap_or_default(),
    )?)
}
