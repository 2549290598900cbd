//! Keeps raw readings while something runs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::board::{Board, Reading, Source};

/// Far below the fastest refresh of any source, 20 ms.
pub(crate) const FAST: Duration = Duration::from_millis(4);
/// Far below the two seconds or so that the ring holds.
pub(crate) const RING: Duration = Duration::from_millis(250);

/// Reads each source at its own interval while `work` runs. Each has a thread, as reads can be slow.
/// A read that fails is left out.
pub(crate) fn watch<T, const N: usize>(
    board: &Board<'_>,
    sources: [(Source, Duration); N],
    work: impl FnOnce() -> T,
) -> (T, [Vec<Reading>; N]) {
    let start = board.now();
    std::thread::scope(|scope| {
        let mut running = Vec::new();
        let readers = sources.map(|(source, every)| {
            let (keep_running, stop) = mpsc::channel::<()>();
            running.push(keep_running);
            scope.spawn(move || {
                let mut readings: Vec<Reading> = Vec::new();
                let mut last = false;
                loop {
                    let since = readings.last().map_or(start, |reading| reading.at);
                    readings.extend(board.read(source, since).unwrap_or_default());
                    if last {
                        return readings;
                    }
                    last = stop.recv_timeout(every) != Err(RecvTimeoutError::Timeout);
                }
            })
        });
        let result = work();
        drop(running);
        (
            result,
            readers.map(|reader| reader.join().unwrap_or_default()),
        )
    })
}

/// The readings at which a value first appeared. The first one's age is unknown, so it is left out.
pub(crate) fn fresh(source: Source, readings: &[Reading]) -> Vec<Reading> {
    if source == Source::Ring {
        return readings.to_vec();
    }
    let changes = readings
        .windows(2)
        .filter(|pair| pair[0].value != pair[1].value);
    changes
        .map(|pair| Reading {
            at: pair[0].at.midpoint(pair[1].at),
            value: pair[1].value,
        })
        .collect()
}

/// The fresh readings as power. A counter's step becomes the mean since the step before.
pub(crate) fn watts(source: Source, readings: &[Reading]) -> Vec<Reading> {
    let fresh = fresh(source, readings);
    if source != Source::Counter {
        return fresh;
    }
    fresh
        .windows(2)
        .map(|pair| Reading {
            at: pair[1].at,
            value: slope(pair[0], pair[1]),
        })
        .collect()
}

pub(crate) fn slope(from: Reading, to: Reading) -> f64 {
    (to.value - from.value) / (to.at - from.at)
}
