//! Turns reads of polled power into one sample per refresh.

use crate::clock::{MS, Nanos};
use crate::sensor::{PowerSample, Source};

/// Half the quickest common refresh. The wake-up costs more than the read.
const PERIOD: Nanos = 10 * MS;
/// A value that stays is passed on again this often, just over the commonest refresh...
const HOLD: Nanos = 120 * MS;
/// ...unless changes have shown the sensor to be slower, up to this.
const SLOWEST_REFRESH: Nanos = 550 * MS;
/// One reading says nothing of the time long before it.
const LONGEST_SAMPLE: Nanos = 2 * SLOWEST_REFRESH;

#[derive(Debug, Default)]
pub(super) struct Polled {
    last: Option<Last>,
    /// The last change, if it was timed closely.
    changed_at: Option<Nanos>,
    /// The shortest time seen between two such changes.
    refresh: Option<Nanos>,
}

#[derive(Clone, Copy, Debug)]
struct Last {
    milliwatts: u64,
    read_at: Nanos,
    sample_end: Nanos,
}

impl Polled {
    /// When to read next in order to time the changes.
    pub(super) fn next_read(&self, now: Nanos) -> Nanos {
        self.quiet_until().saturating_add(PERIOD).max(now + PERIOD)
    }

    /// No change is expected before this.
    fn quiet_until(&self) -> Nanos {
        let next = self.changed_at.zip(self.refresh);
        next.map_or(0, |(at, refresh)| (at + refresh).saturating_sub(2 * PERIOD))
    }

    pub(super) fn add(&mut self, now: Nanos, milliwatts: u64) -> Option<PowerSample> {
        let fresh = Last {
            milliwatts,
            read_at: now,
            sample_end: now,
        };
        let last = self.last.replace(fresh)?;
        if now - last.read_at > LONGEST_SAMPLE {
            return None;
        }
        let (end, timing_error) = if milliwatts == last.milliwatts {
            let refresh = self.refresh.unwrap_or(0);
            let overdue = now - last.sample_end >= HOLD.max(refresh + refresh / 4);
            (if overdue { now } else { last.sample_end }, HOLD / 2)
        } else {
            self.time_change(last.read_at, now)
        };
        self.last = Some(Last {
            sample_end: end,
            ..fresh
        });
        (end > last.sample_end).then_some(PowerSample {
            start: last.sample_end,
            end,
            timing_error,
            watts: milliwatts as f64 / 1e3,
            source: Source::Polled,
        })
    }

    /// When a change between two reads happened, and how far off that may be.
    fn time_change(&mut self, previous_read: Nanos, now: Nanos) -> (Nanos, Nanos) {
        let slept = (previous_read..now).contains(&self.quiet_until());
        let earliest = if slept {
            self.quiet_until()
        } else {
            previous_read
        };
        let (at, error) = (earliest.midpoint(now), (now - earliest) / 2);
        let close = (!slept && error < PERIOD).then_some(at);
        if let (Some(previous), Some(at)) = (self.changed_at, close) {
            self.refresh = Some(self.refresh.unwrap_or(SLOWEST_REFRESH).min(at - previous));
        }
        // A change that was slept through may have come early: learn the refresh anew.
        self.refresh = self.refresh.filter(|_| !slept || error > PERIOD);
        self.changed_at = close;
        (at, error)
    }
}
