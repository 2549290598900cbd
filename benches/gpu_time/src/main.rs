//! What a `gpu_time` call costs its caller, beyond the driver's two record calls.
//!
//! It runs on whichever CUDA driver it finds, and exits with 1 if the cost is above the target.

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUevent_flags, CUstream};
use cudarc::driver::{CudaContext, CudaEvent};
use jouletrace::{Profile, measure};

const TARGET_NS: f64 = 300.0;

/// Twice this is few enough that the stream's queue never fills and blocks the caller.
const CALLS: usize = 200;
const ROUNDS: usize = 201;

/// Twice this lets the collector return a round's events to the pool.
const REST: Duration = Duration::from_millis(4);

#[measure(energy, gpu_time(stream = stream))]
#[inline(never)]
fn measured(stream: CUstream) {
    black_box(stream);
}

#[inline(never)]
fn by_hand(stream: CUstream, events: &[CudaEvent; 2]) {
    for event in events {
        // SAFETY: the events and the stream belong to the current context.
        black_box(unsafe { sys::cuEventRecord(event.cu_event(), stream) });
    }
}

/// What jouletrace asks the driver beside recording, so as to use no dead event and break no capture.
#[inline(never)]
fn questions(stream: CUstream) {
    let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    // SAFETY: the stream belongs to the current context, and the results go to live variables.
    unsafe {
        if !stream.is_null() {
            black_box(sys::cuStreamGetCtx(stream, &mut null_mut()));
        }
        for _ in 0..2 {
            black_box(sys::cuCtxGetId(null_mut(), &mut 0));
            black_box(sys::cuStreamIsCapturing(stream, &mut status));
        }
    }
}

/// Each call gets a number of its own, as each needs its own events until they are read.
fn ns_per_call(mut call: impl FnMut(usize)) -> f64 {
    std::thread::sleep(REST);
    // Untimed: after a rest the collector has to be woken, and the caches are cold.
    (0..CALLS).for_each(&mut call);
    let start = Instant::now();
    (CALLS..2 * CALLS).for_each(call);
    start.elapsed().as_secs_f64() * 1e9 / CALLS as f64
}

/// The lower quartile, the median and the upper quartile.
fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarters| values[values.len() * quarters / 4])
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    // SAFETY: this only tries to load the driver's library.
    if !unsafe { sys::is_culib_present() } {
        return Err(
            "no CUDA driver; docs/gpu.md shows how to run this on the simulated one".into(),
        );
    }
    let context = CudaContext::new(0)?;
    let event = || context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
    let events = (0..2 * CALLS)
        .map(|_| Ok([event()?, event()?]))
        .collect::<Result<Vec<_>, Box<dyn Error>>>()?;
    let streams = [
        ("default", context.default_stream()),
        ("created", context.new_stream()?),
    ];

    let folder = tempfile::tempdir()?;
    let profile = Profile::start(folder.path().join("profile.json"));
    let mut costs = Vec::new();
    for (name, stream) in &streams {
        let stream = stream.cu_stream();
        // In turns, so that all see the same machine.
        let round = |_| {
            [
                ns_per_call(|call| by_hand(stream, &events[call])),
                ns_per_call(|_| measured(stream)),
                ns_per_call(|_| questions(stream)),
            ]
        };
        costs.push((name, (0..ROUNDS).map(round).collect::<Vec<_>>()));
    }
    context.synchronize()?;
    let report = profile.finish()?;
    // A call that is refused its events is cheap, and must not pass for a timed one.
    let timing = report.roots.first().and_then(|node| node.gpu_time());
    if timing.is_none_or(|timing| timing.value.is_none() || timing.reason.is_some()) {
        return Err("some calls were not timed on the device".into());
    }

    println!(
        "{}: ns per call, medians of {ROUNDS} rounds of {CALLS}",
        context.name()?
    );
    println!(
        "stream   two records  gpu_time call  beyond the records  its quartiles  of it, in the driver"
    );
    let mut worst = f64::MIN;
    for (name, rounds) in costs {
        let [records, call, questions] =
            [0, 1, 2].map(|side| quartiles(rounds.iter().map(|round| round[side]))[1]);
        let [low, ours, high] = quartiles(rounds.iter().map(|[records, call, _]| call - records));
        let spread = format!("{low:.0} to {high:.0}");
        println!("{name:8}{records:12.0}{call:15.0}{ours:20.0}{spread:>15}{questions:22.0}");
        worst = worst.max(ours);
    }
    let met = worst < TARGET_NS;
    println!(
        "The target of {TARGET_NS} ns is {}.",
        if met { "met" } else { "MISSED" }
    );
    Ok(ExitCode::from(u8::from(!met)))
}
