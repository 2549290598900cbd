//! What callers and the collector share: a pool of events per context, and the calls in flight.

use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Problem;
use super::context::Primary;
use super::driver::{Context, Device, Driver, Event};
use crate::clock::Nanos;

/// Per context. Far above the thousand or so launches at which a real stream blocks its caller.
pub(super) const MAX_CALLS_IN_FLIGHT: usize = 16_384;

/// When one call's work ran on the device, on the shared clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceSpan {
    pub(crate) tag: [u32; 2],
    pub(crate) gpu: u32,
    /// Tells streams apart. The default stream of any context is 0.
    pub(crate) stream: usize,
    pub(crate) start: Nanos,
    pub(crate) end: Nanos,
}

/// What was collected since the last drain.
#[derive(Debug, Default)]
pub(crate) struct Drained {
    /// Those of one stream are in the order in which their calls ended, so callees come first.
    pub(crate) spans: Vec<DeviceSpan>,
    /// The tags of ended calls whose span will never come. `problems` says why.
    pub(crate) lost: Vec<[u32; 2]>,
    pub(crate) problems: Vec<Problem>,
    /// When the oldest call still to come began, running ones included. No span starts earlier.
    pub(crate) pending_since: Option<Nanos>,
}

/// A pair of events.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) start: Event,
    pub(super) end: Event,
    /// When the call that uses it began. `None` while it is in the pool.
    pub(super) began: Option<Nanos>,
}

/// A call whose two events are recorded.
pub(super) struct Ended {
    pub(super) slot: usize,
    pub(super) events: [Event; 2],
    pub(super) began: Nanos,
    /// When its last event was last known not to have been reached.
    pub(super) seen_pending: Nanos,
    pub(super) stream: usize,
    pub(super) tag: [u32; 2],
}

/// One life of a context: its address may be used again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity {
    pub(super) context: Context,
    pub(super) id: Option<u64>,
}

impl Identity {
    /// Events die with their context, and using them afterwards is undefined.
    #[inline]
    pub(super) fn is_alive(self, driver: &Driver) -> Result<bool, Problem> {
        match driver.context_id(self.context) {
            Ok(id) => Ok(id == self.id),
            Err(problem) if problem.is_absent_context() => Ok(false),
            Err(problem) => Err(problem),
        }
    }
}

/// The events of one context.
pub(super) struct Lane {
    /// Unique within the timer, even where the driver has no ids.
    pub(super) number: u64,
    pub(super) identity: Identity,
    pub(super) gpu: Device,
    /// Whether the collector attends to it. It lets an unused lane sleep.
    pub(super) awake: bool,
    /// Keeps a primary context alive while awake, so that a program may drop it with calls unread.
    pub(super) share: Option<Primary>,
    pub(super) slots: Vec<Slot>,
    pub(super) free: Vec<usize>,
    pub(super) ended: Vec<Ended>,
}

impl Lane {
    pub(super) fn release(&mut self, slot: usize) {
        self.slots[slot].began = None;
        self.free.push(slot);
    }

    pub(super) fn is_unused(&self) -> bool {
        self.free.len() == self.slots.len()
    }
}

#[derive(Default)]
pub(super) struct State {
    pub(super) lanes: Vec<Lane>,
    pub(super) lanes_opened: u64,
    pub(super) collected: Drained,
    /// Calls that have ended and are not collected yet.
    pub(super) uncollected: usize,
    pub(super) collector_running: bool,
    /// Whether the collector may be inside the driver.
    pub(super) collector_busy: bool,
    pub(super) closed: bool,
}

impl State {
    pub(super) fn lane(&mut self, number: u64) -> Option<&mut Lane> {
        self.lanes.iter_mut().find(|lane| lane.number == number)
    }
}

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    /// Signals a lane that woke, the end of a pass, and closing.
    pub(super) changed: Condvar,
    /// The process is exiting: the driver may be gone.
    pub(super) stopped: AtomicBool,
}

impl Queue {
    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether `done` came true within `limit`.
    pub(super) fn wait_until(&self, limit: Duration, done: impl Fn(&State) -> bool) -> bool {
        let waited = self
            .changed
            .wait_timeout_while(self.lock(), limit, |state| !done(state));
        done(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}
