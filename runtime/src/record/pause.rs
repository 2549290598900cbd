//! Keeps the extra runs of `precise` out of every enclosing call.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::carry::{Carried, Resumed, Suspended};
use super::paths::{NodeId, Variant};
use super::recorder::Recorder;
use crate::platform::lock;
use crate::site::Site;

/// A stretch in which the enclosing calls gain no time, and energy is booked to the repeats.
#[derive(Debug)]
pub(crate) struct Pause(Suspended);

impl Pause {
    /// The parent for the extra runs, under which nothing is recorded.
    pub(crate) fn muted(&self) -> Carried {
        Carried::muted(self.0.state())
    }
}

impl Recorder {
    /// The node of a call of `site` from here, if that would be its first.
    pub(crate) fn claim_first_call(
        &mut self,
        site: &'static Site,
        variant: Variant,
    ) -> Option<NodeId> {
        let place = self.callee(site, variant)?;
        let slot = self.store.slot(place);
        let repeated = &slot.flags.repeated;
        (!repeated.load(Relaxed) && !repeated.swap(true, Relaxed)).then_some(slot.place.node)
    }

    /// Leaves the repeats to a later call.
    pub(crate) fn yield_first_call(&mut self, site: &'static Site, variant: Variant) -> Option<()> {
        let place = self.callee(site, variant)?;
        self.store.slot(place).flags.repeated.store(false, Relaxed);
        Some(())
    }

    pub(crate) fn pause(&mut self, gpu: Option<u8>) -> Option<Pause> {
        let place = lock(&self.recording.paths).repeats(self.top().place, gpu);
        self.store.visit(&self.recording, place);
        let call = self.begin(place);
        let start = self.top().start;
        let mut pause = None;
        self.suspend(Resumed { call, parent: None }, false, &mut pause)?;
        let pause = pause?;
        self.step_totals(&pause.parent, -1, start);
        Some(Pause(pause))
    }

    pub(crate) fn unpause(&mut self, Pause(mut pause): Pause) {
        if pause.state() == self.state {
            self.step_totals(&pause.parent, 1, self.clock.now());
        }
        if let Some(resumed) = self.resume(&mut pause) {
            self.finish(resumed);
        }
    }

    fn step_totals(&mut self, innermost: &Carried, by: i64, now: u64) {
        for link in innermost.outer_links().filter(|link| link.repeats.step(by)) {
            link.paused.fetch_add((by * now as i64) as u64, AcqRel);
            self.store
                .visit(&self.recording, link.place)
                .tally
                .paused
                .step(-by, now);
        }
    }
}
