//! The caller's side of `gpu_time`: two events around the call, and no waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::context::{Primary, context_of, within};
use super::driver::{Driver, Stream};
use super::lane::{Identity, Lane};
use super::queue::{Queue, State};
use super::{Problem, Started, collector, library};

/// A caller's share in a [`DeviceTimer`](super::DeviceTimer). It may outlive the timer.
pub(crate) struct Timing {
    queue: Arc<Queue>,
}

impl Timing {
    pub(super) fn new(queue: Arc<Queue>) -> Self {
        Self { queue }
    }

    /// Records the first event on `stream`. For the default stream, 0, `gpu` says whose is meant.
    /// The call is left `into` its guard, as moving it there would cost a tenth of the time.
    #[inline]
    pub(crate) fn begin(
        &self,
        stream: usize,
        gpu: Option<u32>,
        into: &mut Option<Started>,
    ) -> Result<(), Problem> {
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
                let started = Started::take_events(state, index, driver, stream, gpu)?;
                let recorded = into.insert(started).record_first(&self.queue);
                return recorded.inspect_err(|_| *into = None);
            }
        }
        match self.begin_anywhere(driver, stream, gpu) {
            Ok(started) => *into = Some(started),
            Err(problem) if problem.is_absent_context() => return Err(Problem::NoContext),
            Err(problem) => return Err(problem),
        }
        Ok(())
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
            let started = Started::take_events(state, index, driver, stream, gpu)?;
            started.record_first(&self.queue).map(|()| started)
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
    pub(crate) fn end(&self, started: &Started, tag: [u32; 2]) -> Result<(), Problem> {
        if self.queue.stopped.load(Relaxed) {
            return Err(Problem::Stopped);
        }
        let ended = started.end(&self.queue, tag);
        ended.inspect_err(|_| self.abandon(started))
    }

    /// Gives back the events of a call that will have no span.
    #[cold]
    pub(crate) fn abandon(&self, started: &Started) {
        started.release(&self.queue);
    }
}
