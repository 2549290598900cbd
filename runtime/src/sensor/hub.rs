//! Owns the reader threads, one per meter, and passes what they read to every subscriber.
//!
//! The lock is never held across a reading, so a blocked reader holds up nobody. A hardware reader
//! with no subscriber sleeps until the next one comes.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::feed::{Feed, SubscriberId};
use super::reader::{Demand, Reader};
use super::{MeterInfo, exit};
use crate::{clock, platform};

pub(super) type FeedId = u64;
/// A meter's reader, or why it has none.
pub(super) type Opened = Result<Box<dyn Reader>, String>;

#[derive(Default)]
pub(super) struct Hub {
    state: Mutex<State>,
    /// Signalled after each poll, for waiting subscribers.
    progress: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) feeds: BTreeMap<FeedId, Feed>,
    pub(super) subscribers: BTreeMap<SubscriberId, Subscriber>,
    pub(super) boards: Boards,
    /// One for each reader, so that waking one leaves the others asleep.
    alarms: BTreeMap<FeedId, Arc<Condvar>>,
    last_id: u64,
}

pub(super) struct Subscriber {
    pub(super) since: clock::Nanos,
    /// The meters it asked for; none means all.
    pub(super) only: Option<Vec<String>>,
    /// A profile, whose meters later subscribers share.
    pub(super) is_host: bool,
}

impl Subscriber {
    pub(super) fn wants(&self, id: &str) -> bool {
        let only = self.only.as_ref();
        only.is_none_or(|only| only.iter().any(|wanted| wanted == id))
    }
}

/// How far the search for GPUs has come. It runs once in a process.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Boards {
    #[default]
    NotSought,
    Sought,
    Known,
}

impl State {
    pub(super) fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn feeds_of(&mut self, id: SubscriberId) -> impl Iterator<Item = &mut Feed> {
        let feeds = self.feeds.values_mut();
        feeds.filter(move |feed| feed.inboxes.contains_key(&id))
    }

    /// Makes every reader look again at when it is due.
    pub(super) fn wake_readers(&self) {
        self.alarms.values().for_each(|alarm| alarm.notify_one());
    }
}

impl Hub {
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        platform::lock(&self.state)
    }

    /// Adds a meter and starts its thread. Hardware goes to all who want it, other meters to nobody.
    pub(super) fn add<'s>(
        self: &Arc<Self>,
        state: &'s mut State,
        info: MeterInfo,
        reader: Opened,
    ) -> &'s mut Feed {
        let id = state.new_id();
        let name = format!("jouletrace-{}", info.id);
        let mut feed = Feed::new(info);
        if feed.is_hardware() {
            for (&id, subscriber) in &state.subscribers {
                if subscriber.wants(&feed.info.id) {
                    feed.subscribe(id, subscriber.since);
                }
            }
        }
        let alarm = Arc::new(Condvar::new());
        state.alarms.insert(id, Arc::clone(&alarm));
        let hub = Arc::clone(self);
        let started = reader.and_then(|reader| {
            platform::spawn(&name, move || hub.read(id, reader, &alarm))
                .map_err(|error| no_thread(&error))
        });
        if let Err(reason) = started {
            feed.give_up(reason);
            state.alarms.remove(&id);
        }
        state.feeds.entry(id).or_insert(feed)
    }

    /// Waits until `done`, for at most `limit`.
    pub(super) fn wait(&self, limit: Duration, mut done: impl FnMut(&mut State) -> bool) -> bool {
        /// A reader that has become stuck signals nothing.
        const LOOK_AGAIN: Duration = Duration::from_millis(100);
        let (began, mut state) = (Instant::now(), self.lock());
        while !done(&mut state) {
            let left = limit.saturating_sub(began.elapsed());
            if left.is_zero() || exit::is_stopped() {
                return false;
            }
            let woken = self.progress.wait_timeout(state, left.min(LOOK_AGAIN));
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        true
    }

    pub(super) fn announce(&self) {
        self.progress.notify_all();
    }

    fn read(&self, id: FeedId, mut reader: Box<dyn Reader>, alarm: &Condvar) {
        while let Some(demand) = self.next_turn(id, alarm) {
            let polled = catch_unwind(AssertUnwindSafe(|| reader.poll(demand)));
            let panicked = polled.is_err();
            if let Some(feed) = self.lock().feeds.get_mut(&id) {
                match polled {
                    Ok(batch) => feed.end_poll(batch),
                    Err(_) => feed.give_up("its reader panicked; see the message on stderr".into()),
                }
            }
            self.announce();
            if panicked {
                break;
            }
        }
        self.lock().alarms.remove(&id);
    }

    /// Sleeps until the reader is due. None once its meter is gone.
    fn next_turn(&self, id: FeedId, alarm: &Condvar) -> Option<Demand> {
        let mut state = self.lock();
        loop {
            let feed = state.feeds.get_mut(&id).filter(|_| !exit::is_stopped())?;
            let now = clock::now();
            let sleep = match feed.next_poll() {
                Some(due) if due <= now => return Some(feed.begin_poll(now)),
                Some(due) => Duration::from_nanos(due - now),
                None => Duration::MAX,
            };
            let woken = alarm.wait_timeout(state, sleep);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

pub(super) fn no_thread(error: &std::io::Error) -> String {
    format!("its reader's thread could not start ({error}); raise the limit on threads")
}
