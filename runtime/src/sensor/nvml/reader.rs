//! Picks a board's best working source, checks it against the others, and gathers telemetry.

use super::board::{Board, CounterReads, Fault, Traits};
use super::cross_check::Comparison;
use super::sources::{SILENCE, Sources};
use super::tap::Kind;
use crate::clock::{MS, Nanos, SECOND};
use crate::sensor::reader::{Batch, Demand, Reader, Status};
use crate::sensor::{Notice, PowerSample, Telemetry, is_throttled};

const TELEMETRY_PERIOD: Nanos = 500 * MS;
/// The least time between two rounds of telemetry, however many subscribers come.
const TELEMETRY_PAUSE: Nanos = 100 * MS;
const PROCESSES_PERIOD: Nanos = 2 * SECOND;
/// The ring and the counter agree to 2% on a healthy board.
const TOLERANCE: f64 = 0.08;
/// Polled power sees a quarter of the time on some boards, and can alias by 44%.
const POLLED_TOLERANCE: f64 = 0.5;
/// Timing a lossy counter's steps takes over 15% off it; one that keeps this share loses nothing.
const KEPT: f64 = 0.93;
/// At a change of source, a sample that adds less than this to the last one is left out.
const OVERLAP: Nanos = 2 * MS;

pub(super) struct BoardReader<B> {
    pub(super) board: B,
    sources: Sources,
    active: Option<Kind>,
    /// When the current subscribers' reading began.
    opened_at: Option<Nanos>,
    /// The end of the last sample passed on.
    passed: Nanos,
    /// Since when a counter not known to be harmless has been read closely.
    trial_since: Option<Nanos>,
    surveyed_at: Option<Nanos>,
    survey_wanted: bool,
    processes: Option<(Nanos, usize)>,
}

impl<B: Board> BoardReader<B> {
    pub(super) fn new(board: B, traits: Traits) -> Self {
        Self {
            board,
            sources: Sources::new(traits),
            active: None,
            opened_at: None,
            passed: 0,
            trial_since: None,
            surveyed_at: None,
            survey_wanted: true,
            processes: None,
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        let lossy = kind == Kind::Counter && self.sources.traits.reads == CounterReads::Lossy;
        let on_trial = kind == Kind::Counter && self.trial_since.is_some();
        (self.active == Some(kind) || on_trial) && !lossy
    }

    /// A counter that may lose energy ranks last, since it can only be read every two seconds.
    fn choose(&mut self, now: Nanos) {
        let ranking = match self.sources.traits.reads {
            CounterReads::Harmless => Kind::ALL,
            _ => [Kind::Ring, Kind::Polled, Kind::Counter],
        };
        let usable =
            |&kind: &Kind| !self.sources.tap(kind).outvoted && self.sources.is_alive(kind, now);
        self.active = ranking.into_iter().find(usable);
        let untried = self.sources.traits.reads == CounterReads::Unknown;
        if untried && self.active == Some(Kind::Polled) && self.sources.is_alive(Kind::Counter, now)
        {
            if self.trial_since.is_none() {
                self.trial_since = Some(now);
                self.sources.taps[Kind::Counter as usize].history.clear();
            }
        } else {
            self.trial_since = None;
        }
    }

    /// The active source's samples that have not been passed on.
    fn fresh_samples(&mut self) -> Vec<PowerSample> {
        let Some(kind) = self.active else {
            return Vec::new();
        };
        let history = &self.sources.tap(kind).history;
        let first = history.partition_point(|sample| sample.end <= self.passed + OVERLAP);
        let mut samples: Vec<_> = history.range(first..).copied().collect();
        if let Some(first) = samples.first_mut() {
            first.start = first.start.max(self.passed);
        }
        self.passed = samples.last().map_or(self.passed, |sample| sample.end);
        samples
    }

    fn compare(&self, a: Kind, b: Kind) -> Option<Comparison> {
        let lag = self
            .sources
            .lag(a)
            .longest()
            .max(self.sources.lag(b).longest());
        Comparison::of(
            &self.sources.tap(a).history,
            &self.sources.tap(b).history,
            lag,
        )
    }

    /// The two sources' comparison, and whether they disagree.
    fn verdict(&self, a: Kind, b: Kind) -> Option<(Comparison, bool)> {
        let polled = a == Kind::Polled || b == Kind::Polled;
        let comparison = self.compare(a, b)?;
        let differs = comparison.differs(if polled { POLLED_TOLERANCE } else { TOLERANCE });
        Some((comparison, differs))
    }

    fn cross_check(&mut self, now: Nanos, notices: &mut Vec<Notice>) {
        if let (Some(_), Some(trial)) =
            (self.trial_since, self.compare(Kind::Counter, Kind::Polled))
        {
            let kept = trial.watts[0] >= KEPT * trial.watts[1];
            self.sources.traits.reads = if kept {
                CounterReads::Harmless
            } else {
                CounterReads::Lossy
            };
            if !kept {
                self.sources.taps[Kind::Counter as usize].history.clear();
            }
        }
        let Some(active) = self.active else { return };
        let others: Vec<_> = Kind::ALL
            .into_iter()
            .filter(|&kind| kind != active)
            .collect();
        let (a, b) = (others[0], others[1]);
        if self.sources.tap(a).is_refused() && self.sources.tap(b).is_refused() {
            notices.push(Notice::Unconfirmed(active.name()));
        }
        let disputes = |other: Kind| {
            let (comparison, differs) = self.verdict(active, other)?;
            let [ours, theirs] = comparison.watts;
            differs.then_some([(active.name(), ours), (other.name(), theirs)])
        };
        let disputes = [disputes(a), disputes(b)];
        if disputes.iter().all(Option::is_some) && matches!(self.verdict(a, b), Some((_, false))) {
            self.sources.taps[active as usize].outvoted = true;
            self.choose(now);
        }
        let used = self.active.unwrap_or(active).name();
        notices.extend(
            disputes
                .into_iter()
                .flatten()
                .map(|d| Notice::Disagreement(d, used)),
        );
    }

    fn next_survey(&self) -> Nanos {
        let pause = if self.survey_wanted {
            TELEMETRY_PAUSE
        } else {
            TELEMETRY_PERIOD
        };
        self.surveyed_at.map_or(0, |at| at + pause)
    }

    /// Everything but power.
    fn survey(&mut self, now: Nanos, batch: &mut Batch) {
        self.surveyed_at = Some(now);
        self.survey_wanted = false;
        self.cross_check(now, &mut batch.notices);
        batch.telemetry = self.board.telemetry();
        let reasons = batch
            .telemetry
            .iter()
            .find(|t| t.name == Telemetry::THROTTLE_REASONS);
        let reasons = reasons
            .map(|reading| reading.value)
            .filter(|&mask| is_throttled(mask));
        batch.notices.extend(reasons.map(Notice::Throttled));
        let known = self.processes.filter(|(at, _)| now < at + PROCESSES_PERIOD);
        let (at, others) = known.unwrap_or_else(|| (now, self.board.other_processes()));
        self.processes = Some((at, others));
        batch
            .notices
            .extend((others > 0).then_some(Notice::OtherProcesses(others)));
        batch
            .notices
            .extend(self.sources.traits.mig.then_some(Notice::Mig));
    }

    fn status(&self, now: Nanos, opened_at: Nanos) -> Status {
        let taps = &self.sources.taps;
        let faults = || taps.iter().filter_map(|tap| tap.fault.as_ref());
        let passing = faults().find_map(|fault| match fault {
            Fault::Passing(words) => Some(words),
            _ => None,
        });
        let reason = if self.active.is_some() {
            return Status::Working;
        } else if faults().any(|fault| *fault == Fault::Lost) {
            "the GPU is lost: it fell off the bus or needs a reset; look for Xid errors in the \
             kernel log"
                .to_owned()
        } else if taps.iter().all(|tap| tap.is_refused()) {
            "the board supports neither power nor energy readings, like Jetson modules and many \
             virtual GPUs; add a `Sensor` for another meter"
                .to_owned()
        } else if taps.iter().any(|tap| tap.is_implausible()) {
            "the board's readings are far over its power limit; try a newer driver".to_owned()
        } else if now < opened_at + SILENCE {
            return Status::Opening;
        } else if let Some(words) = passing {
            format!("NVML keeps answering \"{words}\"; check the board with `nvidia-smi`")
        } else {
            "the board gives no fresh power or energy readings; check it with `nvidia-smi`".into()
        };
        Status::Failing(reason)
    }
}

impl<B: Board> Reader for BoardReader<B> {
    fn poll(&mut self, demand: Demand) -> Batch {
        if demand.resumed {
            self.sources.restart();
            (self.active, self.opened_at, self.trial_since) = (None, None, None);
            self.passed = 0;
        }
        self.survey_wanted |= demand.newcomer;
        let opened_at = *self.opened_at.get_or_insert(self.board.now());
        let mut batch = Batch::default();
        // The counter first: its reads are the ones that are timed.
        for kind in [Kind::Counter, Kind::Polled, Kind::Ring] {
            let watched = self.watches(kind);
            let notice = self
                .sources
                .read(&mut self.board, kind, watched, demand.hurry);
            batch.notices.extend(notice);
        }
        let now = self.board.now();
        self.choose(now);
        if now >= self.next_survey() && self.active.is_some() {
            self.survey(now, &mut batch);
        }
        batch.samples = self.fresh_samples();
        batch.status = self.status(now, opened_at);
        batch.lag = self
            .active
            .map(|kind| self.sources.lag(kind))
            .unwrap_or_default();
        let dues = Kind::ALL.map(|kind| self.sources.due(kind, self.watches(kind)));
        batch.due = dues.into_iter().min().unwrap_or(now);
        batch
    }
}
