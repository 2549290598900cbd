//! The one clock that calls and sensor samples share: nanoseconds since its first use.

use std::sync::LazyLock;
use std::time::Instant;

/// A point on the shared clock, or a length of time, in nanoseconds.
pub(crate) type Nanos = u64;

pub(crate) const MS: Nanos = 1_000_000;
pub(crate) const SECOND: Nanos = 1_000 * MS;

/// Occupancy is kept per slice of this length. Slice `i` starts at `i * SLICE`.
pub(crate) const SLICE: Nanos = MS;

/// A copy of the clock, which spares a hot path the check of a lazy static.
#[derive(Clone, Debug)]
pub(crate) struct Clock {
    source: quanta::Clock,
    origin: u64,
    /// Nanoseconds per tick, with `SCALE_BITS` binary places.
    scale: u64,
}

static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let source = quanta::Clock::new();
    let (origin, started) = (source.raw(), Instant::now());
    let scale = calibrate(|| source.raw(), || started.elapsed().as_nanos() as Nanos);
    Clock {
        source,
        origin,
        scale,
    }
});

const SCALE_BITS: u32 = 32;

/// Long enough to fix the scale to about 1 in 100,000.
const CALIBRATION: Nanos = MS;

/// Measures the ticks against the system's clock. quanta's own scale rests on one pair of reads,
/// and stays off by up to tens of percent if the thread was preempted between them.
fn calibrate(ticks: impl Fn() -> u64, nanos: impl Fn() -> Nanos) -> u64 {
    let tightest_pair = || {
        let tries = [(); 8].map(|()| (ticks(), nanos(), ticks()));
        let width = |&(before, _, after): &(u64, Nanos, u64)| after.wrapping_sub(before);
        let (before, at, after) = tries.into_iter().min_by_key(width).unwrap_or_default();
        (before.midpoint(after), at)
    };
    let (first_ticks, first_nanos) = tightest_pair();
    while nanos() < first_nanos + CALIBRATION {}
    let (last_ticks, last_nanos) = tightest_pair();
    let ticks = last_ticks.saturating_sub(first_ticks).max(1);
    ((u128::from(last_nanos - first_nanos) << SCALE_BITS) / u128::from(ticks)) as u64
}

impl Clock {
    pub(crate) fn get() -> Self {
        CLOCK.clone()
    }

    /// A clock that moves only when told to.
    #[cfg(test)]
    pub(crate) fn mock() -> (Self, std::sync::Arc<quanta::Mock>) {
        let (source, hands) = quanta::Clock::mock();
        (Self { source, origin: 0 }, hands)
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> Nanos {
        let ticks = self.source.raw().saturating_sub(self.origin);
        ((u128::from(ticks) * u128::from(self.scale)) >> SCALE_BITS) as Nanos
    }
}

pub(crate) fn now() -> Nanos {
    CLOCK.now()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_preemption_at_any_read_leaves_the_scale_right() {
        for preempted_read in 0..160 {
            let (time, reads) = (Cell::new(0), Cell::new(0));
            let read = || {
                let preempted = reads.replace(reads.get() + 1) == preempted_read;
                time.replace(time.get() + if preempted { 50 * MS } else { 10_000 })
            };
            let scale = calibrate(|| 4 * read(), read);
            assert_eq!(scale, 1 << (SCALE_BITS - 2), "read {preempted_read}");
        }
    }
}
