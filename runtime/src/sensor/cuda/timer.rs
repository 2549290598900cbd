//! The caller's side of `gpu_time`: two events around the call, and no waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::context::{Primary, context_of, within};
use super::driver::{Driver, Stream};
use super::lane::{Identity, Lane};
use super::queue::{Drained, Queue, State};
use super::{Problem, Started, collector, library};

/// Closing may give up the last share in a context, whose destruction takes up to a second.
const CLOSE_LIMIT: Duration = Duration::from_secs(2);

/// A sick driver must not hold up the exit.
const STOP_LIMIT: Duration = Duration::from_millis(500);

/// Times calls on the device. Its collector thread starts with the first of them.
#[derive(Default)]
pub(crate) struct DeviceTimer {
    queue: Arc<Queue>,
}

impl DeviceTimer {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Records the first event on `stream`. For the default stream, 0, `gpu` says whose is meant.
    #[inline]
    pub(crate) fn begin(&self, stream: usize, gpu: Option<u32>) -> Result<Started, Problem> {
        if self.queue.stopped.load(Relaxed) {
            return Err(Problem::Stopped);
        }
        let driver = library::load().ok_or(Problem::NoDriver)?;
        let stream = Stream(stream);

        // Nearly always the context meant is the thread's, and its lane is awake. One question
        // to the driver then both finds the lane and shows that its events are still valid.
        if let Some(id) = driver.current_id() {
            let owner = (!stream.is_implicit()).then(|| driver.stream_context(stream).ok());
            let is_meant = |lane: &Lane| match owner {
                Some(owner) => owner == Some(lane.identity.context),
                None => gpu.is_none_or(|gpu| gpu == lane.gpu),
            };
            let state = self.queue.lock();
            let mut lanes = state.lanes.iter();
            let found =
                lanes.position(|lane| lane.awake && lane.identity.id == Some(id) && is_meant(lane));
            if let Some(index) = found.filter(|_| !state.closed) {
                return Started::record(&self.queue, state, index, driver, stream, gpu);
            }
        }
        self.begin_anywhere(driver, stream, gpu).map_err(|problem| {
            if problem.is_absent_context() {
                Problem::NoContext
            } else {
                problem
            }
        })
    }

    #[inline(never)]
    fn begin_anywhere(
        &self,
        driver: &'static Driver,
        stream: Stream,
        gpu: Option<u32>,
    ) -> Result<Started, Problem> {
        let current = driver.current()?;
        let (context, _share) = context_of(driver, current, stream, gpu)?;
        within(driver, current, context, || {
            let identity = Identity {
                context,
                id: driver.context_id(context)?,
            };
            let mut state = self.queue.lock();
            let awake = state
                .lanes
                .iter()
                .position(|lane| lane.awake && lane.identity == identity);
            let index = match awake {
                Some(index) if !state.closed => index,
                _ => self.wake_lane(&mut state, driver, identity)?,
            };
            Started::record(&self.queue, state, index, driver, stream, gpu)
        })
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
    #[inline]
    pub(crate) fn end(&self, started: Started, tag: [u32; 2]) -> Result<(), Problem> {
        if self.queue.stopped.load(Relaxed) {
            return Err(Problem::Stopped);
        }
        started.end(tag)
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
