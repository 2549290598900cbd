//! The caller's side of `gpu_time`: two events around the call, and no waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::context::{Primary, context_of, within};
use super::driver::{Context, Driver, Event, Stream};
use super::lane::{Ended, Identity, Lane};
use super::queue::{Drained, Queue, State};
use super::{Problem, collector, library};
use crate::clock::{self, Nanos};

/// Closing may give up the last share in a context, whose destruction takes up to a second.
const CLOSE_LIMIT: Duration = Duration::from_secs(2);

/// A sick driver must not hold up the exit.
const STOP_LIMIT: Duration = Duration::from_millis(500);

/// Times calls on the device. Its collector thread starts with the first of them.
#[derive(Default)]
pub(crate) struct DeviceTimer {
    queue: Arc<Queue>,
}

/// A call whose first event is recorded. Dropping it gives the events back.
pub(crate) struct Started {
    /// `None` once the collector has taken over.
    queue: Option<Arc<Queue>>,
    driver: &'static Driver,
    identity: Identity,
    gpu: u32,
    lane: u64,
    slot: usize,
    events: [Event; 2],
    began: Nanos,
    stream: Stream,
    thread: usize,
    /// Whether the context was taken to be the thread's, with nothing to confirm it.
    assumed: bool,
}

impl Started {
    pub(crate) fn gpu(&self) -> u32 {
        self.gpu
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(queue) = &self.queue
            && let Some(lane) = queue.lock().lane(self.lane)
        {
            lane.release(self.slot);
        }
    }
}

/// An address that no other living thread has, nor any stream.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl DeviceTimer {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Records the first event on `stream`. For the default stream, 0, `gpu` says whose is meant.
    pub(crate) fn begin(&self, stream: usize, gpu: Option<u32>) -> Result<Started, Problem> {
        if self.queue.stopped.load(Relaxed) {
            return Err(Problem::Stopped);
        }
        let driver = library::load().ok_or(Problem::NoDriver)?;
        let stream = Stream(stream);
        let begin = || {
            let current = driver.current()?;
            let (context, _share) = context_of(driver, current, stream, gpu)?;
            let assumed = stream.is_implicit() && gpu.is_none();
            within(driver, current, context, || {
                self.begin_in(driver, context, stream, assumed)
            })
        };
        begin().map_err(|problem| {
            if problem.is_absent_context() {
                Problem::NoContext
            } else {
                problem
            }
        })
    }

    fn begin_in(
        &self,
        driver: &'static Driver,
        context: Context,
        stream: Stream,
        assumed: bool,
    ) -> Result<Started, Problem> {
        if driver.is_capturing(stream) {
            return Err(Problem::Capturing);
        }
        let identity = Identity {
            context,
            id: driver.context_id(context)?,
        };
        let mut state = self.queue.lock();
        let index = match state
            .lanes
            .iter()
            .position(|lane| lane.awake && lane.identity == identity)
        {
            Some(index) if !state.closed => index,
            _ => self.wake_lane(&mut state, driver, identity)?,
        };
        let lane = &mut state.lanes[index];
        let began = clock::now();
        let slot = lane.acquire(driver, began)?;
        let started = Started {
            queue: Some(Arc::clone(&self.queue)),
            driver,
            identity,
            gpu: lane.gpu,
            lane: lane.number,
            slot,
            events: [lane.slots[slot].start, lane.slots[slot].end],
            began,
            stream,
            thread: this_thread(),
            assumed,
        };
        drop(state);
        driver.record(started.events[0], stream)?;
        Ok(started)
    }

    /// Finds or opens the lane of the current context, and has the collector attend to it.
    #[cold]
    fn wake_lane(
        &self,
        state: &mut State,
        driver: &'static Driver,
        identity: Identity,
    ) -> Result<usize, Problem> {
        if state.closed {
            return Err(Problem::Stopped);
        }
        let gpu = driver.current_device()?;
        if !state.collector_running {
            collector::start(driver, Arc::clone(&self.queue))?;
            state.collector_running = true;
        }
        let known = state
            .lanes
            .iter()
            .position(|lane| lane.identity == identity);
        let index = known.unwrap_or_else(|| {
            state.lanes_opened += 1;
            state
                .lanes
                .push(Lane::asleep(state.lanes_opened, identity, gpu));
            state.lanes.len() - 1
        });
        let lane = &mut state.lanes[index];
        lane.awake = true;
        lane.share =
            Primary::if_active(driver, gpu).filter(|primary| primary.context == identity.context);
        self.queue.changed.notify_all();
        Ok(index)
    }

    /// Records the second event, on any thread. The span comes out of a later drain, with `tag`.
    pub(crate) fn end(&self, mut started: Started, tag: [u32; 2]) -> Result<(), Problem> {
        if self.queue.stopped.load(Relaxed) {
            return Err(Problem::Stopped);
        }
        record_end(&started)?;
        let stream = match started.stream {
            Stream::LEGACY => Stream::DEFAULT.0,
            Stream::PER_THREAD => started.thread,
            stream => stream.0,
        };
        let Started {
            slot,
            events,
            began,
            ..
        } = started;
        // The call's own queue, should it have begun under an earlier timer.
        let queue = started.queue.take().ok_or(Problem::Stopped)?;
        let mut state = queue.lock();
        let lane = state.lane(started.lane).ok_or(Problem::Stopped)?;
        lane.ended.push(Ended {
            slot,
            events,
            began,
            seen_pending: began,
            stream,
            tag,
        });
        state.uncollected += 1;
        Ok(())
    }

    /// Calls no driver.
    pub(crate) fn drain(&self) -> Drained {
        let mut state = self.queue.lock();
        let slots = state
            .lanes
            .iter()
            .filter(|lane| lane.awake)
            .flat_map(|lane| &lane.slots);
        let pending_since = slots.filter_map(|slot| slot.began).min();
        Drained {
            pending_since,
            ..std::mem::take(&mut state.collected)
        }
    }

    /// Waits until every call that has ended can be drained. Returns false if `limit` came first.
    pub(crate) fn wait_collected(&self, limit: Duration) -> bool {
        let stopped = self.queue.stopped.load(SeqCst);
        let limit = if stopped { Duration::ZERO } else { limit };
        self.queue.wait_until(limit, |state| state.uncollected == 0)
    }

    /// Gives back events and contexts, and ends the collector. Dropping the timer does the same.
    pub(crate) fn close(&self) {
        if self.queue.stopped.load(SeqCst) || std::mem::replace(&mut self.queue.lock().closed, true)
        {
            return;
        }
        self.queue.changed.notify_all();
        self.queue
            .wait_until(CLOSE_LIMIT, |state| !state.collector_running);
    }

    /// For the exit hook: leaves the driver alone from now on, and so gives nothing back.
    pub(crate) fn stop(&self) {
        self.queue.stopped.store(true, SeqCst);
        // Dropping the queue would release its shares in contexts.
        std::mem::forget(Arc::clone(&self.queue));
        self.queue
            .wait_until(STOP_LIMIT, |state| !state.collector_busy);
    }
}

impl Drop for DeviceTimer {
    fn drop(&mut self) {
        self.close();
    }
}

#[inline]
fn record_end(started: &Started) -> Result<(), Problem> {
    let &Started {
        driver,
        identity,
        stream,
        ..
    } = started;
    let current = driver.current()?;
    let same_thread = started.thread == this_thread();
    if stream == Stream::PER_THREAD && !same_thread {
        return Err(Problem::ChangedThread);
    }
    // The call moved to another context, so its kernels are probably not between our events.
    if started.assumed && same_thread && current.is_some_and(|now| now != identity.context) {
        return Err(Problem::UnknownContext);
    }
    if !identity.is_alive(driver)? {
        return Err(Problem::ContextDestroyed);
    }
    within(driver, current, identity.context, || {
        if driver.is_capturing(stream) {
            return Err(Problem::Capturing);
        }
        driver.record(started.events[1], stream)
    })
}
