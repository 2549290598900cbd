//! One thread's figures for one place in the tree.

use std::sync::{Arc, Mutex};

use super::cells::{Gauge, Integral, Sequence, Word};
use super::histogram::Histogram;
use super::values::Accumulator;

/// Aligned so that no two threads write to one cache line, and ordered so that a call touches few.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub(super) struct Tally {
    /// Guards the four fields after it.
    pub(super) sequence: Sequence,
    /// Calls with no callee in flight.
    pub(super) own: Gauge,
    /// Outermost calls in flight.
    pub(super) total: Gauge,
    pub(super) begun: Word,
    pub(super) ended: Word,
    pub(super) durations: Histogram,
    pub(super) panics: Word,
    pub(super) values: Mutex<Vec<Arc<Accumulator>>>,
}

/// The sum over threads of what [`Tally::sequence`] guards.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Levels {
    pub(super) own: Integral,
    pub(super) total: Integral,
    pub(super) begun: u64,
    pub(super) ended: u64,
}

impl Levels {
    pub(super) fn plus(self, tally: &Tally) -> Self {
        let sum = tally.sequence.read(|| {
            let mut sum = self;
            tally.own.add_to(&mut sum.own);
            tally.total.add_to(&mut sum.total);
            sum.begun += tally.begun.get();
            sum.ended += tally.ended.get();
            sum
        });
        sum.unwrap_or(self)
    }
}
