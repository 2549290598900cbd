//! `jouletrace merge`.

mod files;
mod hardware;
mod mpirun;
mod readers;
mod sharing;
mod tree;

use jouletrace::Report;
use jouletrace::report::{Energy, Node};
use serde_json::Value;

use crate::bench::{Bench, Ran};

/// The report as that of a rank on a machine of its own, with a board of its own.
fn rank(rank: u32, mut report: Value) -> Value {
    report["process"]["rank"] = rank.into();
    report["process"]["pid"] = (100 + rank).into();
    report["process"]["host"] = format!("node{rank}").into();
    report["meters"][0]["key"] = format!("GPU-{rank}").into();
    report["meters"][1]["key"] = format!("node{rank}/cpu").into();
    report
}

/// Merges the reports into `job.json`, which must add up.
#[track_caller]
fn merged(bench: &Bench, reports: &[Value]) -> (Report, Ran) {
    for (index, report) in reports.iter().enumerate() {
        bench.write_json(&format!("ranks/{index}.json"), report);
    }
    let ran = bench.run(["merge", "ranks", "-o", "job.json"]).exits(0);
    (job(bench), ran)
}

#[track_caller]
fn job(bench: &Bench) -> Report {
    let job = Report::load(bench.path("job.json")).unwrap();
    for meter in job.meters.iter().filter(|meter| meter.total_j.is_some()) {
        let energies = || job.nodes().filter_map(|node| node.energy(&meter.id));
        let own: f64 = energies().filter_map(|energy| energy.self_value).sum();
        let [total, outside, repeats] =
            [meter.total_j, meter.outside_j, meter.repeats_j].map(Option::unwrap);
        assert!(outside >= 0.0);
        near(own + outside + repeats, total, 1e-9);
        assert!(energies().all(|e| e.low.is_none() || e.low <= e.value && e.value <= e.high));
    }
    job
}

#[track_caller]
fn near(value: impl Into<Option<f64>>, expected: f64, part: f64) {
    let value = value.into().unwrap();
    assert!(
        (value - expected).abs() <= part * expected,
        "{value} is not {expected}"
    );
}

fn named<'a>(job: &'a Report, name: &str) -> &'a Node {
    job.nodes().find(|node| node.name == name).unwrap()
}

#[track_caller]
fn holds(energy: &Energy, truth: f64) {
    assert!(
        energy.low <= Some(truth) && Some(truth) <= energy.high,
        "{truth} is outside {energy:?}"
    );
}

fn warning<'a>(job: &'a Report, code: &str) -> Option<&'a str> {
    Some(
        &job.warnings
            .iter()
            .find(|warning| warning.code == code)?
            .message,
    )
}
