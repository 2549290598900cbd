//! One `gpu_time` call, between its two events.

use std::sync::{Arc, MutexGuard};

use super::Problem;
use super::context::within;
use super::driver::{Driver, Event, Stream};
use super::lane::{Ended, Identity};
use super::queue::{Queue, State};
use crate::clock;

/// A call whose first event is recorded. Dropping it gives the events back.
pub(crate) struct Started {
    /// `None` once the collector has taken over.
    queue: Option<Arc<Queue>>,
    driver: &'static Driver,
    identity: Identity,
    gpu: u32,
    lane: u64,
    slot: usize,
    last_event: Event,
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
    /// Records a first event from the lane at `index`, whose context must be current.
    #[inline]
    pub(super) fn record(
        queue: &Arc<Queue>,
        mut state: MutexGuard<'_, State>,
        index: usize,
        driver: &'static Driver,
        stream: Stream,
        gpu: Option<u32>,
    ) -> Result<Self, Problem> {
        let lane = &mut state.lanes[index];
        let slot = lane.acquire(driver, clock::now())?;
        let first_event = lane.slots[slot].start;
        let started = Self {
            queue: Some(Arc::clone(queue)),
            driver,
            identity: lane.identity,
            gpu: lane.gpu,
            lane: lane.number,
            slot,
            last_event: lane.slots[slot].end,
            stream,
            thread: this_thread(),
            assumed: stream.is_implicit() && gpu.is_none(),
        };
        drop(state);
        record_unless_capturing(driver, first_event, stream)?;
        Ok(started)
    }

    pub(crate) fn gpu(&self) -> u32 {
        self.gpu
    }

    /// Records the second event, and hands the call to the collector.
    #[inline]
    pub(super) fn end(mut self, tag: [u32; 2]) -> Result<(), Problem> {
        let stream = match self.stream {
            Stream::LEGACY => Stream::DEFAULT.0,
            Stream::PER_THREAD if self.thread != this_thread() => {
                return Err(Problem::ChangedThread);
            }
            Stream::PER_THREAD => self.thread,
            stream => stream.0,
        };
        if self.identity.id.is_some() && self.driver.current_id() == self.identity.id {
            record_unless_capturing(self.driver, self.last_event, self.stream)?;
        } else {
            self.record_last_anywhere()?;
        }

        let queue = self.queue.take().ok_or(Problem::Stopped)?;
        let mut state = queue.lock();
        let lane = state.lane(self.lane).ok_or(Problem::Stopped)?;
        let slot = lane.slots[self.slot];
        let began = slot.began.ok_or(Problem::Stopped)?;
        lane.ended.push(Ended {
            slot: self.slot,
            events: [slot.start, slot.end],
            seen_pending: [began; 2],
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
            record_unless_capturing(driver, self.last_event, self.stream)
        })
    }
}

impl Drop for Started {
    #[inline]
    fn drop(&mut self) {
        if let Some(queue) = &self.queue
            && let Some(lane) = queue.lock().lane(self.lane)
        {
            lane.release(self.slot);
        }
    }
}
