//! The threads that keep a profile's books and write its checkpoints.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::Session;
use crate::clock;
use crate::platform::{self, lock, say};
use crate::profile::books::Books;

const COLLECT_EVERY: Duration = Duration::from_millis(50);
const WATCH_EVERY: Duration = Duration::from_millis(100);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(5);

impl Session {
    /// Keeping the books has a thread to itself, so that neither a slow disk nor CUDA can stall it.
    pub(in crate::profile) fn start(self: &Arc<Self>) {
        let (keeper, watcher) = (self.clone(), self.clone());
        let spawned = platform::spawn("jouletrace-books", move || keeper.keep_books())
            .and_then(|_| platform::spawn("jouletrace-file", move || watcher.watch()));
        if let Err(error) = spawned {
            say(format_args!(
                "cannot start a thread, so there are no checkpoints and memory may grow: {error}"
            ));
        }
        self.recording.switch_on();
    }

    /// Sleeps, and returns false as soon as the profile has ended.
    fn goes_on_after(&self, pause: Duration) -> bool {
        let waited = self
            .ended
            .wait_timeout_while(lock(&self.end), pause, |end| end.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_none()
    }

    fn keep_books(&self) {
        while self.goes_on_after(COLLECT_EVERY) {
            let mut books = lock(&self.books);
            // Once ended, running calls must not claim the time until the report is made.
            let now = clock::now();
            if lock(&self.end).is_none() {
                self.collect(&mut books);
                books.advance(now, &self.recording);
            }
        }
    }

    fn watch(&self) {
        let destination = self.options.destination.as_ref().filter(|to| !to.is_stream);
        let (mut due, mut has_failed) = (Instant::now() + CHECKPOINT_EVERY, false);
        while self.goes_on_after(WATCH_EVERY) {
            self.look_for_cuda();
            if let Some(destination) = destination.filter(|_| Instant::now() >= due) {
                let report = self.report_so_far(Books::sketch);
                let written = {
                    let _file = lock(&self.file);
                    if self.report.get().is_none() {
                        destination.write(&report)
                    } else {
                        Ok(())
                    }
                };
                if let Some(error) = written.err().filter(|_| !has_failed) {
                    say(format_args!("no checkpoint: {error}"));
                    has_failed = true;
                }
                due = Instant::now() + CHECKPOINT_EVERY;
            }
        }
    }
}
