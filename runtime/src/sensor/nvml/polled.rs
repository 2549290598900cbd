//! Turns reads of polled power into one sample per refresh.

use crate::clock::{MS, Nanos};
use crate::sensor::{PowerSample, Source};

/// A value that stays is passed on again this often, just over the commonest refresh...
const HOLD: Nanos = 120 * MS;
/// ...unless changes have shown the sensor to be slower, up to this.
const SLOWEST_REFRESH: Nanos = 550 * MS;
/// One reading says nothing of the time long before it.
const LONGEST_SAMPLE: Nanos = 2 * SLOWEST_REFRESH;

#[derive(Debug, Default)]
pub(super) struct Polled {
    last: Option<Last>,
    changed_at: Option<Nanos>,
    /// The shortest time seen between two changes.
    refresh: Option<Nanos>,
}

#[derive(Clone, Copy, Debug)]
struct Last {
    milliwatts: u64,
    read_at: Nanos,
    sample_end: Nanos,
}

impl Polled {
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
            let refresh = self.refresh.unwrap_or(0).min(SLOWEST_REFRESH);
            let overdue = now - last.sample_end >= HOLD.max(refresh + refresh / 5);
            (if overdue { now } else { last.sample_end }, HOLD / 2)
        } else {
            let (end, error) = (last.read_at.midpoint(now), (now - last.read_at) / 2);
            if let Some(previous) = self.changed_at.replace(end) {
                self.refresh = Some(self.refresh.unwrap_or(Nanos::MAX).min(end - previous));
            }
            (end, error)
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
}
