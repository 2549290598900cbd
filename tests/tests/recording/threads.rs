//! Calls on many threads, and at the edges of a thread's life.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use jouletrace::{Parent, Profile, measure};
use jouletrace_tests::Child;
use rayon::prelude::*;

use crate::{leaf, millis, node, outline, profile, sleep};

#[test]
fn rayon_work_joins_the_tree_through_its_parent() {
    #[measure]
    fn row() {
        let parent = Parent::current();
        (0..50).into_par_iter().for_each(|_| parent.run(leaf));
    }
    #[measure]
    fn table() {
        let parent = Parent::current();
        (0..200).into_par_iter().for_each(|_| parent.run(row));
    }
    let report = profile(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(4)
            .build()
            .unwrap()
            .install(table)
    });
    assert_eq!(outline(&report.roots), "table×1(row×200(leaf×10000))");
}

#[test]
fn a_parent_has_no_self_time_while_children_run_elsewhere() {
    #[measure]
    fn child(barrier: &Barrier) {
        barrier.wait();
        sleep(50);
    }
    #[measure]
    fn waits() {
        let (parent, barrier) = (Parent::current(), Barrier::new(3));
        thread::scope(|threads| {
            (0..3).for_each(|_| drop(threads.spawn(|| parent.run(|| child(&barrier)))))
        });
    }
    let report = profile(waits);
    let ((total, own), child) = (millis(node(&report, "waits")), node(&report, "child"));
    assert!(total - own >= 50.0 && millis(child).0 >= 150.0);
    let mut threads: Vec<_> = child.call_log.iter().map(|call| call.thread).collect();
    threads.sort_unstable();
    assert_eq!(threads, [2, 3, 4]);
}

#[test]
fn calls_from_thread_local_destructors_are_counted() {
    struct Calls;
    impl Drop for Calls {
        #[measure(name = "destructor")]
        fn drop(&mut self) {
            leaf();
        }
    }
    thread_local! {
        static BEFORE: Calls = const { Calls };
        static AFTER: Calls = const { Calls };
    }
    let report = profile(|| {
        let around = || [BEFORE.with(|_| ()), leaf(), AFTER.with(|_| ())];
        thread::spawn(around).join().unwrap();
        thread::spawn(|| BEFORE.with(|_| ())).join().unwrap();
    });
    assert_eq!(outline(&report.roots), "destructor×3(leaf×3), leaf×1");
}

#[test]
fn snapshots_of_busy_threads_only_grow_and_stay_within_the_clock() {
    #[measure(energy)]
    fn busy(stop: &AtomicBool) -> u64 {
        std::iter::from_fn(|| (!stop.load(Relaxed)).then(leaf)).count() as u64
    }
    let run = Child::new().run(|| {
        let (profile, stop) = (
            Profile::builder().call_log(0).start().unwrap(),
            AtomicBool::new(false),
        );
        let made = thread::scope(|threads| {
            let workers = [(); 2].map(|()| threads.spawn(|| busy(&stop)));
            let snapshots = std::iter::repeat_with(|| profile.handle().snapshot());
            let snapshots: Vec<_> = snapshots
                .filter(|report| report.nodes().count() == 2)
                .take(100)
                .collect();
            stop.store(true, Relaxed);
            (
                workers
                    .into_iter()
                    .map(|worker| worker.join().unwrap())
                    .sum::<u64>(),
                snapshots,
            )
        });
        (made, profile.finish().unwrap())
    });
    let ((made, snapshots), report) = run.value();
    assert_eq!(outline(&report.roots), format!("busy×2(leaf×{made})"));
    assert!(snapshots.is_sorted_by_key(|snapshot| node(snapshot, "leaf").calls));
    for snapshot in &snapshots {
        let most = 2.0 * snapshot.process.duration_ns as f64 / 1e6;
        assert!(!snapshot.complete && snapshot.nodes().all(|node| millis(node).0 <= most));
    }
}
