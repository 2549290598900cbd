//! The accuracy benchmark. `docs/energy.md` has its results.

mod cases;
mod child;
mod cost;
mod replay;
mod targets;
mod workloads;

// The estimator is private to the runtime, and pure, so its source is compiled in here too.
#[path = "../../../runtime/src/energy/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the profile uses the rest")]
mod energy;
#[path = "../../../runtime/src/energy/tests/rig/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod rig;
#[path = "../../../runtime/src/sensor/sample.rs"]
#[allow(dead_code, reason = "the sensors use the rest")]
mod sensor;
#[path = "../../../runtime/src/sort.rs"]
#[allow(dead_code, reason = "other modules use the rest")]
mod sort;

/// The units of the runtime's clock, without the clock.
mod clock {
    pub(crate) type Nanos = u64;
    pub(crate) const MS: Nanos = 1_000_000;
    pub(crate) const SECOND: Nanos = 1_000 * MS;
    pub(crate) const SLICE: Nanos = MS;
}

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
usage: accuracy targets [PLOT]  the library and its peers on simulated boards; needs requirements.txt
       accuracy cases           the estimator in virtual time, over many seeds
       accuracy replay FOLDER   the estimator on a recording of a real board, or a folder of them
       accuracy cost            processor time, memory, and the time to drop a profile";

/// Whether every target was met.
type Outcome = Result<bool, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["targets"] => targets::run(None),
        ["targets", plot] => targets::run(Some(Path::new(plot))),
        ["cases"] => Ok(cases::run()),
        ["replay", folder] => replay::run(Path::new(folder)),
        ["cost"] => cost::run(),
        [child::COMMAND, workload] => workloads::run(workload),
        _ => Err(USAGE.into()),
    };
    match outcome {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => eprintln!("a target was missed"),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::FAILURE
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
