//! Launches that fail, and launches on several streams.

use std::cell::Cell;

use cudarc::driver::result::stream::StreamKind::NonBlocking;
use jouletrace::{Profile, Report};
use jouletrace_tests::Child;

use super::device::{Device, SPIN_S};
use super::{profiled, repeated, timed, timed_spin, waited};
use crate::figures::{assert_within, device_s, node, warns};

on_both_drivers![
    a_refused_launch_harms_no_later_call,
    a_kernel_fault_is_reported_and_still_reaches_the_program,
    each_stream_is_timed_as_its_own_events_time_it,
];

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD: usize = 2;

fn a_refused_launch_harms_no_later_call(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        waited(|| assert!(device.launch_oversized().is_err()));
        timed("refused", 0, || assert!(device.launch_oversized().is_err()));
        timed_spin(device, "later", 0);
        device.wait().unwrap();
    });
    assert!(device_s(&report, "later") > Some(SPIN_S / 2.0), "{report}");
    assert!(!warns(&report, "cuda_error"), "{report}");
}

fn a_kernel_fault_is_reported_and_still_reaches_the_program(child: Child) {
    let report = profiled(child, || {
        let device = Device::primary();
        timed("faulty", 0, || device.launch_faulty());
        waited(|| ());
        timed("later", 0, || ());
        let runs = Cell::new(0);
        repeated(&|| runs.set(runs.get() + 1));
        assert!(
            runs.get() <= 2,
            "a failed context was given {} runs",
            runs.get()
        );
        assert!(device.wait().is_err());
    });
    assert!(warns(&report, "cuda_error"), "{report}");
    assert!(
        report
            .warnings
            .iter()
            .any(|warning| warning.message.contains("an earlier kernel failed"))
    );
    assert_eq!(
        [device_s(&report, "faulty"), device_s(&report, "later")],
        [None; 2]
    );
    assert_eq!(node(&report, "repeated").precise, None);
}

fn each_stream_is_timed_as_its_own_events_time_it(child: Child) {
    let labels = ["first", "second", "per-thread"];
    let run = child.run(|| {
        let _profile = Profile::start("profile.json");
        let device = Device::primary();
        let streams = [
            device.stream(NonBlocking),
            device.stream(NonBlocking),
            PER_THREAD,
        ];
        let marks = [0, 1, 2].map(|index| {
            let stream = streams[index];
            // Work that is queued already belongs to nobody, and hides a late host.
            (0..3).for_each(|_| device.spin(stream));
            let start = device.mark(stream);
            timed(labels[index], stream, || {
                (0..=index).for_each(|_| device.spin(stream))
            });
            [start, device.mark(stream)]
        });
        marks.map(|[start, end]| device.between(start, end))
    });
    let report: Report = run.read("profile.json");
    for (label, truth) in labels.into_iter().zip(run.value()) {
        assert_within(3.0, device_s(&report, label), truth);
    }
}
