//! One `gpu_time` call, between its two events.

use std::sync::MutexGuard;

use super::Problem;
use super::context::within;
use super::driver::{Driver, Event, Stream};
use super::lane::{Handed, Identity};
use super::queue::{Queue, State};
use crate::clock;

/// A call that holds a pair of events, until it is ended or released.
pub(crate) struct Started {
    driver: &'static Driver,
    identity: Identity,
    gpu: u32,
    lane: u64,
    slot: usize,
    events: [Event; 2],
    stream: Stream,
    thread: usize,
    /// Whether the context was taken to be the thread's, with nothing to confirm it.
    assumed: bool,
}

/// An address that no other living thread has, nor any stream.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

#[inline]
fn record_unless_capturing(driver: &Driver, event: Event, stream: Stream) -> Result<(), Problem> {
    if driver.is_capturing(stream) {
        return Err(Problem::Capturing);
    }
    driver.record(event, stream)
}

impl Started {
    /// Takes a pair from the lane at `index`, whose context must be current.
    #[inline]
    pub(super) fn take_events(
        mut state: MutexGuard<'_, State>,
        index: usize,
        driver: &'static Driver,
        stream: Stream,
        gpu: Option<u32>,
    ) -> Result<Self, Problem> {
        let lane = &mut state.lanes[index];
        let slot = lane.acquire(driver, clock::now())?;
        Ok(Self {
            driver,
            identity: lane.identity,
            gpu: lane.gpu,
            lane: lane.number,
            slot,
            events: [lane.slots[slot].start, lane.slots[slot].end],
            stream,
            thread: this_thread(),
            assumed: stream.is_implicit() && gpu.is_none(),
        })
    }

    /// Releases the events if that fails.
    #[inline]
    pub(super) fn record_first(&self, queue: &Queue) -> Result<(), Problem> {
        record_unless_capturing(self.driver, self.events[0], self.stream)
            .inspect_err(|_| self.release(queue))
    }

    #[cold]
    pub(super) fn release(&self, queue: &Queue) {
        if let Some(lane) = queue.lock().lane(self.lane) {
            lane.release(self.slot);
        }
    }

    pub(crate) fn gpu(&self) -> u32 {
        self.gpu
    }

    /// Records the second event, and hands the call to the collector.
    #[inline]
    pub(super) fn end(&self, queue: &Queue, tag: [u32; 2]) -> Result<(), Problem> {
        let stream = match self.stream {
            Stream::LEGACY => Stream::DEFAULT.0,
            Stream::PER_THREAD if self.thread != this_thread() => {
                return Err(Problem::ChangedThread);
            }
            Stream::PER_THREAD => self.thread,
            stream => stream.0,
        };
        if self.identity.id.is_some() && self.driver.current_id() == self.identity.id {
            record_unless_capturing(self.driver, self.events[1], self.stream)?;
        } else {
            self.record_last_anywhere()?;
        }

        let mut state = queue.lock();
        let lane = state.lane(self.lane).ok_or(Problem::Stopped)?;
        lane.ended.push(Handed {
            slot: self.slot,
            stream,
            tag,
        });
        state.uncollected += 1;
        Ok(())
    }

    #[inline(never)]
    fn record_last_anywhere(&self) -> Result<(), Problem> {
        let (driver, context) = (self.driver, self.identity.context);
        let current = driver.current()?;
        // The call moved to another context, so its kernels are probably not between our events.
        if self.assumed && self.thread == this_thread() && current.is_some_and(|now| now != context)
        {
            return Err(Problem::UnknownContext);
        }
        if !self.identity.is_alive(driver)? {
            return Err(Problem::ContextDestroyed);
        }
        within(driver, current, context, || {
            record_unless_capturing(driver, self.events[1], self.stream)
        })
    }
}
