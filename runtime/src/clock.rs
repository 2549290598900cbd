//! The one clock that calls and sensor samples share: nanoseconds since its first use.

use std::sync::LazyLock;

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
}

static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let source = quanta::Clock::new();
    let origin = source.raw();
    Clock { source, origin }
});

impl Clock {
    pub(crate) fn get() -> Self {
        CLOCK.clone()
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> Nanos {
        self.source.delta_as_nanos(self.origin, self.source.raw())
    }
}

pub(crate) fn now() -> Nanos {
    CLOCK.now()
}
