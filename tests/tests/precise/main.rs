//! `Precise` and `Stopwatch`, through the simulated driver.
#![cfg(target_os = "linux")]

mod in_a_profile;
mod lifetime;
mod repeats;
mod stopwatch;

use std::thread;
use std::time::Duration;

use jouletrace_tests::Child;
use jouletrace_tests::sim::Machine;

/// A child that reads no meter of the host's.
fn on(machine: impl Into<Machine>) -> Child {
    Child::on(machine).env("JOULETRACE_METERS", "gpu0")
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn sleep_ms(millis: u64) {
    thread::sleep(ms(millis));
}

#[track_caller]
fn assert_near(value: f64, truth: f64, tolerance: f64) {
    assert!(
        (value / truth - 1.0).abs() <= tolerance,
        "{value} is not within {tolerance} of {truth}"
    );
}
