//! Turns at the meter, and what must not hold one up.

use std::fs::{self, File};
use std::path::Path;
use std::process::{self, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use jouletrace_tests::{Child, install_drivers};

use crate::assert_says;
use crate::outside::{program, run};

/// Starts tests that share `folder`, and with it a lock.
fn start(folder: &Path, arguments: &str) -> process::Child {
    let mut tests = program("measured", arguments);
    let drivers = tempfile::tempdir_in(folder).unwrap().keep();
    tests
        .envs(install_drivers(&drivers, None))
        .current_dir(folder);
    tests.envs([("JOULETRACE_DIR", "."), ("JOULETRACE_LOCK", "lock")]);
    tests.env_remove("JOULETRACE_REQUIRE_METER");
    tests.stdout(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn assert_passes(tests: process::Child, count: &str) {
    let output = tests.wait_with_output().unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["test result: ok", count],
    );
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn tests_take_turns_across_threads_and_processes() {
    let folder = tempfile::tempdir().unwrap();
    for tests in [(); 2].map(|()| start(folder.path(), "turns --test-threads=3")) {
        assert_passes(tests, "3 passed");
    }
}

#[test]
fn a_killed_runner_gives_up_its_turn_and_leaves_no_orphan() {
    let folder = tempfile::tempdir().unwrap();
    let mut hung = start(folder.path(), "awkward::hangs");
    eventually(|| folder.path().join("hanging").exists());
    let waiting = start(folder.path(), "turns::one");
    hung.kill().unwrap();
    hung.wait().unwrap();
    assert_passes(waiting, "1 passed");
    let alive = File::open(folder.path().join("alive")).unwrap();
    eventually(|| alive.try_lock().is_ok());
}

#[test]
fn a_test_that_runs_another_lends_it_the_turn() {
    let run = run(Child::new(), "measured", "runs_another_test");
    assert!(
        run.assert_success()
            .path("measured/passing::result.json")
            .exists()
    );
}

#[test]
fn a_process_that_a_test_leaves_running_holds_up_nothing() {
    let run = run(Child::new(), "measured", "leaves_a_server passing::result");
    let was_running = !run.path("stopped").exists();
    fs::write(run.path("stop"), "").unwrap();
    assert_says(&run.stdout, &["2 passed"]);
    assert!(was_running);
    eventually(|| run.path("stopped").exists());
}
