//! The same work for every profiler: functions that do next to nothing.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// Calls per request or frame, for the profilers that need such a unit.
pub const BATCH: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    OneThread,
    TwoThreads,
    Depth20,
    Sites1000,
    AsyncReady,
    AsyncPending,
}

/// Gives the number of calls that were counted.
pub type Stop = Box<dyn FnOnce() -> u64>;

pub struct Subject {
    pub name: &'static str,
    pub start: fn() -> Stop,
    /// Runs one batch.
    pub around: fn(&dyn Fn()),
    pub sites: &'static [fn(u64) -> u64; 1000],
    pub deep: fn(u64) -> u64,
    /// Runs a batch of futures that are pending once, or never.
    pub futures: Option<fn(bool)>,
}

impl Workload {
    pub const ALL: [Self; 6] = [
        Self::OneThread,
        Self::TwoThreads,
        Self::Depth20,
        Self::Sites1000,
        Self::AsyncReady,
        Self::AsyncPending,
    ];

    pub fn threads(self) -> u64 {
        if self == Self::TwoThreads { 2 } else { 1 }
    }

    pub fn is_async(self) -> bool {
        matches!(self, Self::AsyncReady | Self::AsyncPending)
    }

    /// Makes `calls` calls on each thread, and gives the mean of the threads' times.
    pub fn run(self, subject: &Subject, calls: u64) -> Duration {
        let repeat =
            |function: fn(u64) -> u64, times| (0..times).for_each(|i| _ = function(black_box(i)));
        let batch = || match self {
            Self::OneThread | Self::TwoThreads => repeat(subject.sites[0], BATCH),
            Self::Depth20 => repeat(subject.deep, BATCH / 20),
            Self::Sites1000 => subject.sites.iter().for_each(|site| _ = site(black_box(1))),
            Self::AsyncReady | Self::AsyncPending => {
                subject.futures.unwrap()(self == Self::AsyncPending)
            }
        };
        let timed = || {
            let start = Instant::now();
            (0..calls / BATCH).for_each(|_| (subject.around)(&batch));
            start.elapsed()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads()).map(|_| scope.spawn(timed)).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .sum::<Duration>()
                / self.threads() as u32
        })
    }
}

/// The body of the async function.
pub async fn step(mut pending: bool) {
    std::future::poll_fn(|_| {
        if std::mem::take(&mut pending) {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    })
    .await;
}

/// Polls a batch of futures with no executor, whose cost would hide the profilers'.
pub fn drive<F: Future>(make: impl Fn() -> F) {
    let mut context = Context::from_waker(Waker::noop());
    for _ in 0..BATCH {
        let mut future = pin!(make());
        while black_box(future.as_mut()).poll(&mut context).is_pending() {}
    }
}

/// Defines `SUBJECT`, where `functions!` has been called.
#[macro_export]
macro_rules! subject {
    ($name:literal, $start:expr, $around:expr, #[$attribute:meta]) => {
        #[$attribute]
        async fn task(pending: bool) {
            $crate::workload::step(pending).await;
        }
        $crate::subject!(
            $name,
            $start,
            $around,
            Some(|pending| $crate::workload::drive(|| task(std::hint::black_box(pending))))
        );
    };
    ($name:literal, $start:expr, $around:expr, $futures:expr) => {
        pub const SUBJECT: $crate::Subject = $crate::Subject {
            name: $name,
            start: $start,
            around: $around,
            sites: &SITES,
            deep: level1,
            futures: $futures,
        };
    };
}
