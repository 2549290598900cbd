//! The text of `Report::to_prometheus`, and its counters of calls and time.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use jouletrace::report::{Measurement, Number};
use jouletrace::{Profile, Report, count, measure};
use jouletrace_tests::{Child, Metrics};
use serde_json::{Value, json};

use crate::{profile, sleep};

/// One call, with as many seconds as joules.
fn node(name: &str, [value, own]: [f64; 2], children: &[Value]) -> Value {
    json!({
        "name": name, "label": null, "file": "main.rs", "line": 1,
        "calls": 1, "panics": 0, "in_flight": 0, "children": children,
        "measurements": [
            { "name": "time", "value": value * 1e3, "self": own * 1e3, "unit": "ms" },
            { "name": "energy", "meter": "gpu0", "value": value, "self": own, "unit": "J",
              "low": value - 1.0, "high": value + 1.0, "method": "fitted" },
            { "name": "energy", "meter": "gpu1", "value": null, "unit": "J", "reason": "lost" },
            { "name": "count", "value": 8, "unit": "token", "per_s": 1.0 },
        ],
    })
}

fn report(roots: &[Value]) -> Report {
    let report = json!({
        "format": "jouletrace", "version": 1, "complete": true, "roots": roots,
        "process": { "command": [], "pid": 1, "host": "a", "debug_build": false,
                     "started": "2026-01-31T09:00:00Z", "duration_ns": 1 },
        "meters": [
            { "id": "gpu0", "key": "GPU-0", "kind": "nvml", "name": "A100", "status": "ok",
              "total_j": 100.0, "outside_j": 30.0, "repeats_j": 20.0 },
            { "id": "gpu1", "key": "GPU-1", "kind": "nvml", "status": "unavailable" },
        ],
        "warnings": [{ "code": "time_share", "message": "a" }, { "code": "time_share", "message": "b" }],
    });
    serde_json::from_value(report).unwrap()
}

#[test]
fn the_page_keeps_its_names_and_layout() {
    let step = node("step", [10.5, 10.5], &[]);
    let report = report(&[node("decode", [50.0, 39.5], &[step])]);
    insta::assert_snapshot!(report.to_prometheus());
}

#[test]
fn a_name_on_several_paths_is_one_series_and_is_not_counted_inside_itself() {
    let inner = node("a", [5.0, 5.0], &[]);
    let metrics = Metrics::of(&report(&[
        node("a", [30.0, 20.0], &[node("b", [10.0, 5.0], &[inner])]),
        node("b", [20.0, 13.0], &[node("a", [7.0, 7.0], &[])]),
    ]));
    for (metric, expected) in [
        ("energy_joules_total", 37.0),
        ("time_seconds_total", 37.0),
        ("self_energy_joules_total", 32.0),
        ("calls_total", 3.0),
        ("count_total", 24.0),
    ] {
        let found = metrics.sum(metric, &[("function", "a")]);
        assert_eq!(found, Some(expected), "{metric}");
    }
    assert_eq!(metrics.sum("self_energy_joules_total", &[]), Some(100.0));
}

#[test]
fn text_stays_text_and_an_empty_label_is_no_label() {
    let leaf = node("a\"} 1\n\\é", [1.0, 1.0], &[]);
    let mut report = report(&[leaf.clone(), leaf]);
    report.roots[1].label = Some(String::new());
    let calls = r#"jouletrace_calls_total{function="a\"} 1\n\\é"}"#;
    assert_eq!(Metrics::of(&report).0[calls], 2.0);
}

#[test]
fn what_is_no_number_has_no_series() {
    let mut report = report(&[node("a", [1.0, 1.0], &[])]);
    for measurement in &mut report.roots[0].measurements {
        match measurement {
            Measurement::Energy(energy) => energy.value = Some(f64::NAN),
            Measurement::Count(count) => count.value = Number::Float(f64::INFINITY),
            _ => {}
        }
    }
    let metrics = Metrics::of(&report);
    assert_eq!(metrics.sum("energy_joules_total", &[]), None);
    assert_eq!(metrics.sum("count_total", &[]), None);
}

#[test]
fn a_count_that_is_taken_back_holds_its_counter_in_the_file_too() {
    #[measure(name = "queue")]
    fn queue(change: i32) {
        count("job", change);
    }
    let run = Child::new().run(|| {
        let profile = Profile::start("profile.json");
        let shown = [5, -3, 4, -2].map(|change| {
            queue(change);
            Metrics::of(&profile.handle().snapshot()).sum("count_total", &[])
        });
        (shown, profile.finish().unwrap())
    });
    let (shown, last) = run.value();
    assert_eq!(shown, [5.0, 5.0, 6.0, 6.0].map(Some));
    assert_eq!(last.roots[0].count("job").unwrap().value.as_f64(), 4.0);
    assert_eq!(Report::load(run.path("profile.json")).unwrap(), last);
    assert_eq!(Metrics::of(&last).sum("count_total", &[]), Some(6.0));
}

#[test]
fn a_profile_that_gave_no_snapshot_holds_no_counter() {
    assert_eq!(profile(crate::leaf).held_counters, []);
}

#[test]
fn no_counter_falls_between_threads_through_folds_repeats_and_the_end() {
    #[measure(energy, name = "request", label = n)]
    fn request(n: u32) {
        count("token", 3);
        step();
    }
    #[measure(energy, name = "step", label = "x")]
    fn step() {}
    #[measure(energy, name = "tuned", precise(min_ms = 200, max_ms = 400))]
    fn tuned() {
        sleep(1);
    }
    #[measure(energy, name = "long")]
    fn long() {
        tuned();
        sleep(100);
    }
    const REQUESTS: u32 = 4200;
    let run = Child::new().run(|| {
        let profile = Profile::builder().cpu_watts(10.0).quiet(true);
        let profile = profile.start().unwrap();
        let (latest, ended) = (Mutex::new(Metrics::default()), AtomicBool::new(false));
        let last = thread::scope(|threads| {
            for handle in [profile.handle(), profile.handle()] {
                let (latest, ended) = (&latest, &ended);
                threads.spawn(move || {
                    while !ended.load(Relaxed) {
                        let mut seen = latest.lock().unwrap().clone();
                        seen.rise_to(Metrics::of(&handle.snapshot()));
                        *latest.lock().unwrap() = seen;
                        sleep(20);
                    }
                });
            }
            long();
            (0..REQUESTS).for_each(request);
            sleep(100);
            let last = profile.finish().unwrap();
            ended.store(true, Relaxed);
            last
        });
        let mut metrics = latest.into_inner().unwrap();
        metrics.rise_to(Metrics::of(&last));
        [
            metrics.sum("calls_total", &[("function", "request")]),
            metrics.sum("count_total", &[("label", "(other labels)")]),
        ]
    });
    let folded = 3 * (REQUESTS - 4096);
    assert_eq!(run.value(), [REQUESTS, folded].map(|n| Some(n.into())));
}
