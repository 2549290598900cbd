//! The system's clocks, in seconds. Unlike `Instant`, they can be compared between processes.
#![allow(unsafe_code)]

pub(crate) fn monotonic() -> f64 {
    read(libc::CLOCK_MONOTONIC)
}

/// The wall clock less the monotonic one.
pub(crate) fn wall_offset() -> f64 {
    // The thread may be preempted between two reads, so keep the tightest of several tries.
    let tries = (0..8).map(|_| {
        let (before, wall, after) = (monotonic(), read(libc::CLOCK_REALTIME), monotonic());
        (after - before, wall - before.midpoint(after))
    });
    tries.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

fn read(clock: libc::clockid_t) -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place to write to.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
