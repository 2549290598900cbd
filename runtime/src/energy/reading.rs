//! A sample in the estimator's units.

use crate::clock::{Nanos, SECOND};
use crate::sensor::{PowerSample, Source};

pub(super) fn seconds(time: Nanos) -> f64 {
    time as f64 / SECOND as f64
}

/// A [`PowerSample`] with its times in seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) timing_error: f64,
    pub(super) watts: f64,
    pub(super) source: Source,
}

impl Reading {
    pub(super) fn new(sample: &PowerSample) -> Self {
        Self {
            start: seconds(sample.start),
            end: seconds(sample.end),
            timing_error: seconds(sample.timing_error),
            watts: sample.watts,
            source: sample.source,
        }
    }

    pub(super) fn length(&self) -> f64 {
        self.end - self.start
    }

    /// Whether it is the mean from `start` to `end`, and not a glance at `end`.
    pub(super) fn is_integral(&self) -> bool {
        matches!(self.source, Source::Counter | Source::Continuous)
    }
}
