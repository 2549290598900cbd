//! Contexts that are absent, not current, or gone.

use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::result::stream::StreamKind::NonBlocking;
use jouletrace_tests::Child;

use super::device::{Device, SPIN_S, has_current_context, primary_is_active};
use super::{profiled, repeated, timed, timed_spin, waited};
use crate::figures::{device_s, node, warns};

on_both_drivers![
    no_context_is_created_for_a_program_that_has_none,
    sync_waits_on_a_thread_with_no_current_context,
    precise_waits_on_a_thread_with_no_current_context,
    gpu_time_works_on_a_thread_with_no_current_context,
    a_released_context_gives_its_last_times_and_then_ends,
    a_context_that_was_reset_is_timed_with_new_events,
    a_private_context_is_timed_and_may_be_destroyed_with_calls_unread,
];

/// Far less than a spin, whose length is only rough, and far more than a launch.
const SURELY_SPUN_S: f64 = SPIN_S / 2.0;

fn on_a_new_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join().unwrap());
}

fn no_context_is_created_for_a_program_that_has_none(child: Child) {
    let report = profiled(child, || {
        // First with CUDA untouched, and then initialised.
        for _ in 0..2 {
            waited(|| ());
            timed("nothing", 0, || ());
            repeated(&|| thread::sleep(Duration::from_millis(1)));
            assert!(!primary_is_active() && !has_current_context());
        }
    });
    assert_eq!(device_s(&report, "nothing"), None);
    assert!(warns(&report, "cuda_no_context"), "{report}");
}

fn sync_waits_on_a_thread_with_no_current_context(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        let stream = device.stream(NonBlocking);
        device.spin(stream);
        on_a_new_thread(|| {
            waited(|| {
                assert!(!has_current_context());
                device.bind();
                assert!(device.is_idle(stream), "the wait on entry");
                device.spin(stream);
                device.unbind();
            });
            assert!(!has_current_context());
        });
        assert!(device.is_idle(stream), "the wait on exit");
    });
    assert_eq!(node(&report, "waited").calls, 1);
}

fn precise_waits_on_a_thread_with_no_current_context(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        on_a_new_thread(|| {
            repeated(&|| {
                device.bind();
                assert!(device.is_idle(0));
                device.spin(0);
                device.unbind();
            });
        });
    });
    assert!(
        node(&report, "repeated")
            .precise
            .as_ref()
            .is_some_and(|figure| figure.runs > 0)
    );
}

fn gpu_time_works_on_a_thread_with_no_current_context(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        for (label, stream) in [("default", 0), ("created", device.stream(NonBlocking))] {
            on_a_new_thread(|| {
                timed(label, stream, || {
                    assert!(!has_current_context());
                    device.bind();
                    device.spin(stream);
                    device.unbind();
                });
                assert!(!has_current_context());
            });
        }
        device.wait().unwrap();
    });
    for label in ["default", "created"] {
        assert!(device_s(&report, label) > Some(SURELY_SPUN_S), "{report}");
    }
}

fn a_released_context_gives_its_last_times_and_then_ends(child: Child) {
    let report = profiled(child, || {
        for label in ["first life", "second life"] {
            let device = Device::primary();
            timed_spin(device, label, 0);
            device.wait().unwrap();
            device.release();
            let start = Instant::now();
            while primary_is_active() {
                assert!(
                    start.elapsed() < Duration::from_secs(60),
                    "the context was kept alive"
                );
                thread::sleep(Duration::from_millis(5));
            }
            waited(|| ());
            assert!(!primary_is_active());
        }
    });
    for label in ["first life", "second life"] {
        assert!(device_s(&report, label) > Some(SURELY_SPUN_S), "{report}");
    }
}

fn a_context_that_was_reset_is_timed_with_new_events(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        timed("across", 0, || device.reset());
        let device = Device::primary();
        timed_spin(device, "after", 0);
        device.wait().unwrap();
    });
    assert_eq!(device_s(&report, "across"), None);
    assert!(warns(&report, "gpu_time_lost"), "{report}");
    assert!(device_s(&report, "after") > Some(SURELY_SPUN_S), "{report}");
}

fn a_private_context_is_timed_and_may_be_destroyed_with_calls_unread(child: Child) {
    let report = profiled(child, || {
        let doomed = Device::private();
        timed_spin(doomed, "unread", 0);
        doomed.destroy();
        let device = Device::private();
        timed_spin(device, "kept", 0);
        waited(|| assert!(device.is_idle(0)));
        assert!(!primary_is_active());
    });
    // Destroying may wait for the kernel, and the collector may read it meanwhile.
    let read = device_s(&report, "unread");
    assert!(
        read.map_or(warns(&report, "gpu_time_lost"), |seconds| seconds
            > SURELY_SPUN_S),
        "{report}"
    );
    assert!(device_s(&report, "kept") > Some(SURELY_SPUN_S), "{report}");
}
