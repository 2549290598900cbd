//! A wall clock that steps, for the process and for the ring's stamps alike.
#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use jouletrace::report::MeterStatus;
use jouletrace_tests::Child;
use jouletrace_tests::sim::{Board, Fault, gpu};

use crate::outcome::Outcome;
use crate::workload::mix;

static STEPPED_SECONDS: AtomicI64 = AtomicI64::new(0);

/// Replaces libc's in this test binary, since a test cannot set the host's clock.
#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: libc::clockid_t, time: &mut libc::timespec) -> libc::c_int {
    type Real = extern "C" fn(libc::clockid_t, &mut libc::timespec) -> libc::c_int;
    static REAL: LazyLock<Real> = LazyLock::new(|| {
        // SAFETY: the next definition is libc's, which has this signature.
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr())) }
    });
    let result = REAL(clock, time);
    if clock == libc::CLOCK_REALTIME {
        time.tv_sec += STEPPED_SECONDS.load(SeqCst);
    }
    result
}

fn step(seconds: i64) {
    gpu(0).inject(Fault::WallClockStep(seconds as f64));
    STEPPED_SECONDS.fetch_add(seconds, SeqCst);
}

#[test]
fn a_wall_clock_that_steps_back_and_forth_changes_no_figure() {
    let outcome = Outcome::of(Child::on(Board::a100()), |truth| {
        let before = SystemTime::now();
        mix(truth, 30..150, 0.8);
        step(-1);
        mix(truth, 30..150, 0.8);
        step(3600);
        assert!(before.elapsed().unwrap() > Duration::from_secs(3500));
        mix(truth, 30..150, 0.8);
    });
    outcome
        .gpu(0)
        .assert_status(MeterStatus::Ok)
        .assert_all_within(0.03);
    assert!(outcome.report.process.duration_ns < 1_000_000_000_000);
}
