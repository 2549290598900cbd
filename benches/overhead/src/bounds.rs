//! That memory stays flat, and that a report's time grows with its nodes and no faster.

use std::process::Command;
use std::task::{Context, Waker};
use std::time::Instant;

use jouletrace::{Parent, Profile, measure};
use overhead_peers::workload::step;

use crate::usage::{VERDICTS, median, usage, verdict};

/// The kernel's time for fresh pages varies fourfold between runs.
const ROUNDS: usize = 7;

#[measure(energy, label = label)]
fn leaf(label: u64) {}

#[measure(energy, label = label)]
fn branch(label: u64) {
    (0..99).for_each(leaf);
}

#[measure(energy)]
async fn task() {
    step(true).await;
}

#[measure(energy)]
fn churn(what: &str, times: u64) {
    let parent = Parent::current();
    for _ in 0..times {
        if what == "threads" {
            let parent = parent.clone();
            std::thread::spawn(move || parent.run(|| leaf(0)))
                .join()
                .unwrap();
        } else {
            let mut task = Box::pin(parent.wrap(task()));
            while task
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
            {}
        }
    }
}

/// Prints the report's seconds for `nodes`, and otherwise the peak MiB.
pub fn child(what: &str, size: u64) {
    let folder = tempfile::tempdir().unwrap();
    let profile = Profile::builder()
        .path(folder.path().join("p.json"))
        .cpu_watts(10.0)
        .quiet(true)
        .start()
        .unwrap();
    if what == "nodes" {
        (0..size / 100).for_each(branch);
        let start = Instant::now();
        assert_eq!(profile.finish().unwrap().nodes().count() as u64, size);
        println!("{}", start.elapsed().as_secs_f64());
    } else {
        churn(what, size);
        assert_eq!(profile.finish().unwrap().roots[0].children[0].calls, size);
        println!("{}", usage(libc::RUSAGE_SELF).peak_mib);
    }
}

fn spawn(what: &str, size: u64) -> f64 {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["bound", what, &size.to_string()])
        .output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    text.trim().parse().unwrap()
}

pub fn run() {
    println!("{VERDICTS}");
    for (what, size, unit, limit) in [
        ("threads", 100_000, "MiB", 1.5),
        ("tasks", 1_000_000, "MiB", 1.5),
        ("nodes", 90_000, "s", 12.0),
    ] {
        let rounds = [(); ROUNDS].map(|()| [size / 10, size].map(|size| spawn(what, size)));
        let [small, large] = [0, 1].map(|side| median(rounds.map(|round| round[side]).to_vec()));
        verdict(
            &format!("{size} {what} ({large:.2} {unit}) ÷ a tenth of them ({small:.2} {unit})"),
            large / small,
            limit,
        );
    }
}
