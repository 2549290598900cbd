//! A board, its sensors and programs to run on it, in virtual time. The accuracy benchmark
//! includes this module too.

pub(crate) mod board;
pub(crate) mod cases;
pub(crate) mod program;
pub(crate) mod recording;
pub(crate) mod sensor;
pub(crate) mod server;

use crate::clock::{MS, Nanos, SLICE};
use crate::energy::{Attribution, Hardware, Ledger};
use crate::sensor::PowerSample;
use program::Program;

/// The rig's step of time.
pub(crate) const TICK: Nanos = MS / 5;
/// Every program starts here, so that a sensor has a past.
pub(crate) const START: Nanos = 2_000 * MS;

/// Feeds a ledger as a profile does, and finishes it.
pub(crate) fn attribute(
    program: &Program,
    samples: &[PowerSample],
    hardware: Hardware,
) -> Option<Attribution> {
    let mut ledger = Ledger::new(START, hardware);
    let logged = |_| program.logged_calls();
    let mut samples = samples;
    for (index, claims) in program.slices() {
        ledger.add_slice(index, &claims);
        if index % 100 == 0 {
            let now = index * SLICE;
            let (due, later) =
                samples.split_at(samples.partition_point(|sample| sample.end <= now));
            ledger.add_samples(due);
            ledger.advance(now, &program.parents, &logged);
            samples = later;
        }
    }
    ledger.add_samples(samples);
    ledger.finish(program.end, &program.parents, &logged)
}
