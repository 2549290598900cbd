//! The readers beside a sick driver, an exit and a fork.
#![allow(unsafe_code)]

use jouletrace::{Error, Precise, Stopwatch};
use jouletrace_tests::sim::{Board, Fault, gpu};

use crate::{on, sleep_ms};

/// Longer than a child may live, so any wait for the driver fails the test.
const FOR_EVER: f64 = 1e4;

#[test]
fn a_blocked_driver_holds_up_neither_a_stop_nor_the_exit() {
    let run = on(Board::a100()).run(|| {
        let stopwatch = Stopwatch::start("gpu0").unwrap();
        sleep_ms(300);
        gpu(0).inject(Fault::Blocks(FOR_EVER));
        sleep_ms(1000);
        stopwatch.stop().energy.reason
    });
    assert!(run.value().unwrap().contains("blocked"));
}

#[test]
fn nobody_reads_the_driver_between_two_stopwatches() {
    on(Board::a100().counter_only())
        .run(|| {
            let reads = || gpu(0).observe(|state| state.counter_reads);
            let _ = Stopwatch::start("gpu0").unwrap().stop();
            let before = reads();
            sleep_ms(500);
            // One poll may have been under way.
            assert!(reads() <= before + 1);
            assert!(
                Stopwatch::start("gpu0")
                    .unwrap()
                    .stop()
                    .energy
                    .joules
                    .is_some()
            );
        })
        .assert_success();
}

#[test]
fn a_forked_child_waits_for_no_reader() {
    let run = on(Board::a100()).run(|| {
        let stopwatch = Stopwatch::start("gpu0").unwrap();
        // SAFETY: the child uses only this crate and the allocator, and leaves with `_exit`.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            let inert = stopwatch.stop().energy.joules.is_none()
                && matches!(Stopwatch::start("gpu0"), Err(Error::Forked))
                && Precise::new()
                    .min_ms(5)
                    .run(|| ())
                    .is_ok_and(|e| e.energy_j().is_none());
            // SAFETY: it has no precondition.
            unsafe { libc::_exit(i32::from(!inert)) };
        }
        let mut status = -1;
        // SAFETY: `status` is a live integer.
        unsafe { libc::waitpid(pid, &raw mut status, 0) };
        (status, stopwatch.stop().energy.joules.is_some())
    });
    assert_eq!(run.value(), (0, true));
}
