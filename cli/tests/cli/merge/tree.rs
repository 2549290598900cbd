//! Calls, times and the rest of a node are added by path.

use jouletrace::report::{Measurement, Verdict};
use serde_json::{Value, json};

use super::{merged, named, near, rank};
use crate::bench::Bench;
use crate::sample::{node, report, typical};

/// A rank with one function, whose calls took these milliseconds and are all logged.
fn timed(index: u32, ms: &[f64]) -> Value {
    let (calls, total) = (ms.len() as f64, ms.iter().sum::<f64>());
    let variance = ms
        .iter()
        .map(|ms| (ms - total / calls).powi(2))
        .sum::<f64>()
        / calls;
    let mut root = node("f", ms.len() as u64, total, 10.0, vec![]);
    let time = &mut root["measurements"][0];
    (time["min"], time["max"]) = (ms[0].into(), ms[ms.len() - 1].into());
    time["stdev"] = variance.sqrt().into();
    let call = |ms: &f64| json!({ "start_ns": 0, "duration_ns": (ms * 1e6) as u64, "thread": 1 });
    (root["call_log"], root["call_log_omitted"]) = (ms.iter().map(call).collect(), 0.into());
    rank(index, report(vec![root]))
}

fn with(index: u32, change: impl FnOnce(&mut Value)) -> Value {
    let mut root = node("f", 10, 1000.0, 100.0, vec![]);
    change(&mut root);
    rank(index, report(vec![root]))
}

#[test]
fn one_function_on_two_paths_stays_two_nodes() {
    let (job, _) = merged(&Bench::new(), &[rank(0, typical()), rank(1, typical())]);
    let calls: Vec<_> = job.nodes().map(|node| node.calls).collect();
    assert_eq!(calls, [2, 2, 20, 400, 800]);
    let time = named(&job, "app::decode").time().unwrap();
    assert_eq!((time.value, time.self_value), (Some(3600.0), Some(1200.0)));
    let ranks: Vec<_> = job
        .processes
        .iter()
        .map(|member| member.process.rank)
        .collect();
    assert_eq!(ranks, [Some(0), Some(1)]);
}

#[test]
fn statistics_are_those_of_all_the_calls() {
    let (job, _) = merged(
        &Bench::new(),
        &[
            timed(0, &[2.0, 4.0, 4.0]),
            timed(1, &[4.0, 5.0, 5.0, 7.0, 9.0]),
        ],
    );
    let time = job.roots[0].time().unwrap();
    assert_eq!(
        [time.min, time.median, time.p99, time.max],
        [2.0, 4.5, 9.0, 9.0].map(Some)
    );
    near(time.mean, 5.0, 1e-12);
    near(time.stdev, 2.0, 1e-12);
}

#[test]
fn no_quantile_is_made_up_for_calls_that_were_not_logged() {
    let (job, _) = merged(&Bench::new(), &[timed(0, &[100.0]), with(1, |_| ())]);
    let time = job.roots[0].time().unwrap();
    assert_eq!(
        (time.median, time.p99, time.mean),
        (None, None, Some(100.0))
    );
}

#[test]
fn times_in_other_units_are_converted() {
    let in_us = with(1, |root| root["measurements"][0]["unit"] = "us".into());
    let (job, _) = merged(&Bench::new(), &[with(0, |_| ()), in_us]);
    let time = job.roots[0].time().unwrap();
    near(time.seconds(), 1.001, 1e-12);
    near(time.min, 0.05, 1e-12);
}

#[test]
fn labels_and_sites_stay_apart_and_another_builds_lines_do_not() {
    let at = |line: u32, calls, label: Option<&str>| {
        let mut root = node("f", calls, 1.0, 1.0, vec![]);
        (root["line"], root["label"]) = (line.into(), label.into());
        root
    };
    let first = report(vec![at(1, 1, None), at(5, 100, Some("big"))]);
    let second = report(vec![
        at(2, 10, None),
        at(1, 1, None),
        at(6, 100, Some("big")),
    ]);
    let (job, _) = merged(&Bench::new(), &[rank(0, first), rank(1, second)]);
    let roots: Vec<_> = job
        .roots
        .iter()
        .map(|root| (root.line, root.calls))
        .collect();
    assert_eq!(roots, [(1, 2), (5, 200), (2, 10)]);
}

#[test]
fn counts_and_records_add_up_exactly_and_rates_follow() {
    let of = |index, tokens: u64, queue: f64| {
        with(index, |root| {
            root["measurements"].as_array_mut().unwrap().extend([
                json!({ "name": "count", "value": tokens, "unit": "token", "per_s": 1.0 }),
                json!({ "name": "count", "value": (1_u64 << 60) + 1, "unit": "bit", "per_s": 1.0 }),
                json!({ "name": "queue", "value": queue, "unit": "us", "records": 1, "min": queue, "mean": queue, "max": queue }),
            ]);
        })
    };
    let (job, ran) = merged(&Bench::new(), &[of(0, 30, 1.0), of(1, 70, 4.0)]);
    let root = &job.roots[0];
    assert_eq!(root.count("bit").unwrap().value, ((1_u64 << 61) + 2).into());
    let tokens = root.count("token").unwrap();
    assert_eq!(
        (tokens.per_s, tokens.energy_j_per_unit["gpu0@node1"]),
        (Some(50.0), 1.0)
    );
    let Some(Measurement::Recorded(queue)) = root.measurements.last() else {
        panic!("{root:?}");
    };
    assert_eq!(
        [queue.min, queue.mean, queue.max],
        [1.0, 2.5, 4.0].map(Some)
    );
    ran.prints("2.00 J/token");
}

#[test]
fn the_slowest_rank_is_named_for_the_job_and_for_each_node() {
    let ranks = [timed(0, &[100.0]), timed(1, &[400.0]), timed(2, &[100.0])];
    let (job, ran) = merged(&Bench::new(), &ranks);
    for spread in [&job.spread, &job.roots[0].spread].map(|spread| spread.as_ref().unwrap()) {
        assert_eq!(
            (spread.processes, spread.min_s, spread.max_s),
            (3, 0.1, 0.4)
        );
        assert_eq!(spread.slowest.rank, Some(1));
        near(spread.mean_s, 0.2, 1e-12);
    }
    ran.prints("100 ms to 400 ms  rank 1")
        .prints("slowest: rank 1 on node1");
}

#[test]
fn a_budget_that_one_rank_broke_fails_the_job() {
    let of = |index, verdict: &str, value: f64| {
        let budget = json!({ "name": "time", "stat": "mean", "limit": 10.0, "unit": "ms", "verdict": verdict, "value": value });
        with(index, |root| root["budget"] = json!([budget]))
    };
    let bench = Bench::new();
    let (job, _) = merged(
        &bench,
        &[
            of(0, "ok", 1.0),
            of(1, "broken", 11.0),
            of(2, "unchecked", 50.0),
        ],
    );
    assert_eq!(
        Vec::from_iter(job.budgets().map(|(_, budget)| budget.verdict)),
        [Verdict::Broken]
    );
    bench
        .run(["check", "job.json"])
        .exits(1)
        .prints("11.0 ms in rank 1 on node1");
}

#[test]
fn the_slowest_precise_figure_is_kept_whole() {
    let of = |index, ms: f64| {
        let measurements = json!([
            { "name": "time", "value": ms, "unit": "ms" },
            { "name": "energy", "meter": "gpu0", "value": ms / 10.0, "unit": "J" },
            { "name": "energy", "meter": "cpu", "value": 0.5, "unit": "J" }
        ]);
        with(
            index,
            |root| root["precise"] = json!({ "runs": 9, "converged": true, "method": "minimum", "measurements": measurements }),
        )
    };
    let (_, ran) = merged(&Bench::new(), &[of(0, 20.0), of(1, 30.0), of(2, 10.0)]);
    ran.prints("30.0 ms (minimum), 3.00 J on gpu")
        .prints("over 9 runs, in rank 1 on node1");
}

#[test]
fn what_any_rank_called_was_called_and_a_warning_is_said_once() {
    let ranks = [("f", "g"), ("g", "f")]
        .into_iter()
        .zip(0..)
        .map(|((called, not), index)| {
            let mut report = rank(index, report(vec![node(called, 1, 1.0, 1.0, vec![])]));
            report["never_called"] = json!([not, "h"]);
            report["warnings"] = json!([{ "code": "throttled", "message": "too hot" }]);
            report
        });
    let (job, _) = merged(&Bench::new(), &Vec::from_iter(ranks));
    assert_eq!(job.never_called, ["h"]);
    assert_eq!(
        Vec::from_iter(job.warnings.iter().map(|w| &w.message)),
        ["ranks 0-1: too hot"]
    );
}
