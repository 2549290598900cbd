//! One profile's state, and the threads that keep its books and write its checkpoints.

use std::fmt::{self, Display};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::assemble::Parts;
use super::books::Books;
use super::builder::Options;
use super::launch;
use crate::clock::{self, Nanos};
use crate::error::Error;
use crate::platform::{self, lock, say};
use crate::record::{NodeId, PlaceId, Recording, State};
use crate::report::{PreciseFigure, Process, Report, Warning};
use crate::sensor::cuda::{self, DeviceTimer, Problem};
use crate::sensor::{self, Selection, Subscription};
use crate::site::Site;
use crate::unit::Unit;

const COLLECT_EVERY: Duration = Duration::from_millis(50);
const WATCH_EVERY: Duration = Duration::from_millis(100);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(5);
/// Enough for a loaded driver to open. For a slower one, the board's own history covers the gap.
const OPEN_AT_START: Duration = Duration::from_millis(250);
/// How long an ending waits for a slow driver, for queued kernels, and for a sample past the end.
const OPEN_AT_END: Duration = Duration::from_secs(2);
const QUEUE_AT_END: Duration = Duration::from_secs(5);
const SAMPLE_AT_END: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Normal,
    /// The process is exiting, and its drivers may be gone.
    Exit,
}

/// What calls have to say besides their times.
#[derive(Clone, Default)]
pub(super) struct Remarks {
    pub(super) precise: FxHashMap<NodeId, PreciseFigure>,
    /// Why `gpu_time` calls of a place were not timed.
    pub(super) untimed: FxHashMap<PlaceId, Problem>,
    pub(super) problems: Vec<Problem>,
    pub(super) warnings: Vec<Warning>,
}

pub(crate) struct Session {
    pub(crate) timer: DeviceTimer,
    options: Options,
    process: Process,
    start: Nanos,
    recording: Arc<Recording>,
    /// Let go at the end, though handles may keep the session.
    meters: Mutex<Option<Arc<Subscription>>>,
    books: Mutex<Books>,
    remarks: Mutex<Remarks>,
    cuda_seen: AtomicBool,
    end: Mutex<Option<Nanos>>,
    ended: Condvar,
    /// Held while the file is written, so that no checkpoint lands on the final report.
    file: Mutex<()>,
    report: OnceLock<Report>,
}

impl Session {
    pub(super) fn new(options: Options, selection: Selection) -> Arc<Self> {
        let meters = Subscription::start(selection);
        let recording = Recording::new(options.log);
        if crate::registry::sites().any(|site| site.energy) {
            meters.wait_open(OPEN_AT_START);
        }
        let (process, start) = (launch::process(options.rank), clock::now());
        Arc::new(Self {
            timer: DeviceTimer::new(),
            books: Mutex::new(Books::new(start, options.idle_watts.clone())),
            remarks: Mutex::new(Remarks {
                warnings: options.warnings.clone(),
                ..Remarks::default()
            }),
            options,
            process,
            start,
            recording,
            meters: Mutex::new(Some(Arc::new(meters))),
            cuda_seen: false.into(),
            end: Mutex::default(),
            ended: Condvar::new(),
            file: Mutex::default(),
            report: OnceLock::new(),
        })
    }

    /// Keeping the books has a thread to itself, so that neither a slow disk nor CUDA can stall it.
    pub(super) fn start(self: &Arc<Self>) {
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

    fn collect(&self, books: &mut Books) {
        let meters = lock(&self.meters).clone();
        books.collect(&self.recording, meters.as_deref(), self.timer.drain());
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

    fn look_for_cuda(&self) {
        if !self.cuda_seen.load(Relaxed) && cuda::context_active() {
            self.cuda_seen.store(true, Relaxed);
        }
    }

    pub(super) fn snapshot(&self) -> Report {
        self.report_so_far(|_| ())
    }

    fn report_so_far(&self, prepare: fn(&mut Books)) -> Report {
        if let Some(report) = self.report.get() {
            return report.clone();
        }
        let end = *lock(&self.end);
        self.report_until(end, None, prepare)
    }

    fn report_until(
        &self,
        end: Option<Nanos>,
        ending: Option<Ending>,
        prepare: fn(&mut Books),
    ) -> Report {
        let summary = self.recording.summary(end);
        let now = end.unwrap_or_else(clock::now);
        let mut books = {
            let mut books = lock(&self.books);
            self.collect(&mut books);
            books.clone()
        };
        prepare(&mut books);
        let remarks = lock(&self.remarks).clone();
        Parts {
            process: self.process.clone(),
            start: self.start,
            unit: self.options.unit,
            ending,
            cuda_seen: self.cuda_seen.load(Relaxed),
            accounts: books.close(now, &self.recording),
            summary,
            remarks,
        }
        .assemble()
    }

    /// Stops recording, and gives the time at which that first happened.
    pub(super) fn stop(&self, ending: Ending) -> Nanos {
        let end = *lock(&self.end).get_or_insert_with(|| self.recording.switch_off());
        self.ended.notify_all();
        match ending {
            Ending::Normal => self.look_for_cuda(),
            Ending::Exit => {
                self.timer.stop();
                sensor::stop_readers();
            }
        }
        end
    }

    /// Makes and writes the final report. None if another thread has; this waits until it is done.
    pub(super) fn conclude(&self, end: Nanos, ending: Ending) -> Option<Result<(), Error>> {
        let _file = lock(&self.file);
        if self.report.get().is_some() {
            return None;
        }
        if ending == Ending::Normal {
            self.wait_for_hardware(end);
        }
        let report = self
            .report
            .get_or_init(|| self.report_until(Some(end), Some(ending), |_| ()));
        let written = self
            .options
            .destination
            .as_ref()
            .map_or(Ok(()), |to| to.write(report));
        if ending == Ending::Normal {
            lock(&self.meters).take();
            self.timer.close();
        }
        Some(written)
    }

    fn wait_for_hardware(&self, end: Nanos) {
        let Some(meters) = lock(&self.meters).clone() else {
            return;
        };
        self.timer.wait_collected(QUEUE_AT_END);
        let (end, uses_energy) = {
            let mut books = lock(&self.books);
            self.collect(&mut books);
            (books.end_of_work(end), books.uses_energy())
        };
        meters.wait_open(if uses_energy {
            OPEN_AT_END
        } else {
            OPEN_AT_START
        });
        meters.wait_past(end, SAMPLE_AT_END);
    }

    pub(super) fn print(&self, is_written: bool) {
        let destination = self.options.destination.as_ref().filter(|_| is_written);
        let saved = destination
            .map(|to| format!("\nreport: {}", to.shown.display()))
            .unwrap_or_default();
        if let Some(report) = self.report.get().filter(|_| !self.options.quiet) {
            say(format_args!("{report}{saved}"));
        }
    }
}

/// What measured calls ask and tell.
impl Session {
    pub(crate) fn state(&self) -> State {
        self.recording.state
    }

    pub(crate) fn repeats(&self) -> bool {
        self.options.repeats
    }

    pub(crate) fn unit_of(&self, site: &Site) -> Unit {
        site.unit.unwrap_or(self.options.unit)
    }

    pub(crate) fn notify(&self, notice: impl Display) {
        if !self.options.quiet {
            say(notice);
        }
    }

    pub(crate) fn add_precise(&self, node: NodeId, figure: PreciseFigure) {
        lock(&self.remarks).precise.insert(node, figure);
    }

    pub(crate) fn repeats_failed(&self, site: &Site, cause: &dyn Display) {
        let warning = Warning::new(
            "precise_failed",
            format_args!("{} has no precise figure: {cause}", site.name()),
        );
        let warnings = &mut lock(&self.remarks).warnings;
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn warn_of(&self, problem: Problem) {
        let problems = &mut lock(&self.remarks).problems;
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    pub(crate) fn untimed(&self, place: PlaceId, problem: Problem) {
        if lock(&self.remarks).untimed.insert(place, problem) != Some(problem) {
            self.warn_of(problem);
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("destination", &self.options.destination)
            .finish_non_exhaustive()
    }
}
