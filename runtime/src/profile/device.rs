//! The device's side of `gpu_time` calls, gathered from their spans.

use rustc_hash::FxHashMap;

use super::claims::outwards;
use super::slices::Slices;
use crate::clock::{Nanos, SLICE};
use crate::record::{Durations, NO_LOG, NodeId, Place, PlaceId, Step};
use crate::sensor::cuda::DeviceSpan;

#[derive(Clone, Debug, Default)]
pub(super) struct DeviceTimes {
    pub(super) nodes: FxHashMap<NodeId, DeviceTime>,
    /// The device time of logged calls, by log index.
    pub(super) logged: FxHashMap<u32, Nanos>,
    pub(super) last_end: Nanos,
}

#[derive(Clone, Debug, Default)]
pub(super) struct DeviceTime {
    pub(super) durations: Durations,
    pub(super) self_ns: f64,
    /// Callees' time outside the spans seen so far, which a span that comes too late may hold.
    uncovered_ns: f64,
}

impl DeviceTimes {
    /// Books a span, and steps its place up and its nearest timed caller down while it lasts.
    pub(super) fn add(&mut self, span: &DeviceSpan, places: &[Place], slices: &mut Slices) {
        let [id, log] = span.tag;
        let place = places[id as usize];
        if place.recursive {
            return;
        }
        let (duration, time) = (
            span.end.saturating_sub(span.start),
            self.nodes.entry(place.node).or_default(),
        );
        time.durations.add(duration);
        let late = (slices.next() * SLICE)
            .saturating_sub(span.start)
            .min(duration) as f64;
        let covered = late.min(time.uncovered_ns);
        time.self_ns += late - covered;
        time.uncovered_ns -= covered;
        if log != NO_LOG {
            self.logged.insert(log, duration);
        }
        self.last_end = self.last_end.max(span.end);

        let caller = outwards(places, place.caller)
            .find(|(_, outer)| outer.device == place.device && !outer.recursive);
        for (id, level) in [(id, 1)]
            .into_iter()
            .chain(caller.map(|(caller, _)| (caller, -1)))
        {
            slices.add(&[
                Step::at(span.start, id, level),
                Step::at(span.start + duration, id, -level),
            ]);
        }
    }

    /// Books one slice of self time. A share is negative where a callee ran on another stream.
    pub(super) fn add_shares(&mut self, shares: &[(PlaceId, f64)], places: &[Place]) {
        for &(id, share) in shares {
            let time = self.nodes.entry(places[id as usize].node).or_default();
            time.self_ns += share.max(0.0) * SLICE as f64;
            time.uncovered_ns -= share.min(0.0) * SLICE as f64;
        }
    }
}
