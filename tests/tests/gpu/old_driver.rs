//! Drivers that lack the calls which are only helpful.

use std::time::Duration;
use std::{env, fs, thread};

use jouletrace::measure;
use jouletrace_tests::Cuda;
use jouletrace_tests::sim::{Board, gpu};

use crate::figures::{assert_within, device_s, profiled_on, warns};

const KERNEL: Duration = Duration::from_millis(200);

const HELPFUL: [&str; 9] = [
    "cuCtxGetId",
    "cuCtxGetDevice",
    "cuCtxPushCurrent_v2",
    "cuCtxPopCurrent_v2",
    "cuStreamGetCtx",
    "cuStreamIsCapturing",
    "cuThreadExchangeStreamCaptureMode",
    "cuEventQuery",
    "cuEventElapsedTime_v2",
];

/// Swaps this child's `libcuda`, not loaded yet, for a copy in which these symbols are misspelt.
fn remove_from_driver(symbols: &[&str]) {
    let folder = env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap())
        .next()
        .unwrap();
    let path = folder.join("libcuda.so.1");
    let mut library = fs::read(&path).unwrap();
    for symbol in symbols {
        let name = format!("\0{symbol}\0");
        // The table of exported names comes first in the file.
        let at = library
            .windows(name.len())
            .position(|bytes| bytes == name.as_bytes());
        library[at.unwrap() + 1] = b'x';
    }
    // The path is a link to the library that every test uses.
    fs::remove_file(&path).unwrap();
    fs::write(&path, library).unwrap();
}

#[measure(sync)]
fn waits(work: impl FnOnce()) {
    work();
}

#[measure(gpu_time(stream = stream))]
fn timed(cuda: Cuda, stream: usize) {
    cuda.launch(stream, 300.0, KERNEL).unwrap();
}

#[test]
fn sync_and_gpu_time_need_none_of_them() {
    let (report, ()) = profiled_on(Board::a100(), || {
        remove_from_driver(&HELPFUL);
        let cuda = Cuda::open(0).unwrap();
        for stream in [0, cuda.stream(false).unwrap()] {
            let ahead = cuda.launch(stream, 300.0, KERNEL).unwrap();
            timed(cuda, stream);
            thread::spawn(|| waits(|| ())).join().unwrap();
            assert!(gpu(0).now() > ahead.end + KERNEL.as_secs_f64());
            // Long enough for the collector to let go of the context.
            thread::sleep(KERNEL);
        }
    });
    assert_within(3.0, device_s(&report, "timed"), 2.0 * KERNEL.as_secs_f64());
    assert!(
        report
            .warnings
            .iter()
            .all(|warning| !warning.code.starts_with("cuda")),
        "{report}"
    );
}

#[test]
fn sync_needs_one_call_and_gpu_time_names_what_it_misses() {
    let (report, ()) = profiled_on(Board::a100(), || {
        remove_from_driver(&HELPFUL);
        remove_from_driver(&[
            "cuCtxGetCurrent",
            "cuDeviceGetCount",
            "cuDevicePrimaryCtxGetState",
        ]);
        let cuda = Cuda::open(0).unwrap();
        let mut due = 0.0;
        waits(|| due = cuda.launch(0, 300.0, KERNEL).unwrap().end);
        assert!(gpu(0).now() >= due);
        timed(cuda, 0);
    });
    assert_eq!(device_s(&report, "timed"), None);
    assert!(warns(&report, "cuda_unavailable"), "{report}");
    assert!(
        report
            .warnings
            .iter()
            .any(|warning| warning.message.contains("cuCtxGetCurrent"))
    );
}
