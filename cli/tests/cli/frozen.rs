//! Files of format version 1 open whole, for good. Never edit them to make these tests pass.

use std::fs;

use jouletrace::model::{Objective, Search};
use jouletrace::report::{EnergyMethod, Fold, Measurement, Node, Verdict};
use jouletrace::{Model, Report};
use serde::Serialize;
use serde_json::{Value, json};

use crate::bench::Bench;

const REPORTS: [&str; 2] = ["report.json", "job.json"];
const MODEL: &str = "matmul.model.json";

fn path(name: &str) -> String {
    let checkout = env!("CARGO_MANIFEST_DIR");
    format!("{checkout}/../tests/fixtures/format-1/{name}")
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(path(name)).unwrap()).unwrap()
}

/// A later release may write more keys, and no fewer.
#[track_caller]
fn assert_kept(file: &Value, read: &Value, place: &str) {
    match (file, read) {
        (Value::Object(file), Value::Object(read)) => {
            for (key, value) in file {
                let place = format!("{place}/{key}");
                let kept = read.get(key).unwrap_or_else(|| panic!("{place} is lost"));
                assert_kept(value, kept, &place);
            }
        }
        (Value::Array(file), Value::Array(read)) if file.len() == read.len() => {
            for (index, (value, kept)) in file.iter().zip(read).enumerate() {
                assert_kept(value, kept, &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(file, read, "{place}"),
    }
}

fn assert_whole(name: &str, read: &impl Serialize) {
    assert_kept(&json(name), &json!(read), name);
}

#[test]
fn reading_loses_no_key_and_no_value() {
    for name in REPORTS {
        assert_whole(name, &Report::load(path(name)).unwrap());
    }
    assert_whole(MODEL, &Model::load(path(MODEL)).unwrap());
}

#[test]
fn a_reports_figures_keep_their_meaning() {
    for (name, processes) in REPORTS.into_iter().zip([1, 2]) {
        let report = Report::load(path(name)).unwrap();
        for meter in report.meters.iter().filter(|it| it.total_j.is_some()) {
            let own = |node: &Node| node.energy(&meter.id)?.self_value;
            let booked: f64 = report.nodes().filter_map(own).sum();
            let rest = meter.outside_j.unwrap() + meter.repeats_j.unwrap();
            assert!(
                (booked + rest - meter.total_j.unwrap()).abs() < 1e-6,
                "{meter:?}"
            );
        }
        let prefill = report.nodes().find(|it| it.name == "app::prefill").unwrap();
        let seconds = prefill.time().unwrap().seconds().unwrap();
        assert!(
            (seconds - [0.6, 1.4][processes - 1]).abs() < 0.02,
            "{seconds}"
        );
        let tokens = prefill.count("token").unwrap().value;
        assert_eq!(tokens, (512 * processes).into());
        assert_eq!(prefill.budget[0].verdict, Verdict::Broken);
        assert!(matches!(
            prefill.measurements.last(),
            Some(Measurement::Recorded(_))
        ));
    }
}

#[test]
fn a_model_keeps_its_answers() {
    let model = Model::load(path(MODEL)).unwrap();
    let best = model.best(Objective::Energy).unwrap();
    assert_eq!(
        (&best.at["n"], &best.at["kernel"]),
        (&64.into(), &"tiled".into())
    );

    let mut at = best.at.clone();
    at.insert("n".into(), 96.into());
    let prediction = model.predict(at.iter().map(|(name, value)| (&**name, value.clone())));
    // The kernel took 12 ms at 300 W there.
    let prediction = prediction.unwrap();
    assert!(
        (0.011..0.014).contains(&prediction.time_s),
        "{prediction:?}"
    );
    assert!(
        (3.3..4.2).contains(&prediction.energy_j["gpu0"]),
        "{prediction:?}"
    );
}

#[test]
fn every_command_opens_a_report() {
    let formats = "chrome folded csv markdown bencher github-benchmark armnn prometheus";
    for file in REPORTS.map(path) {
        let (bench, file) = (Bench::new(), &*file);
        let shows = |args: &[&str], code| bench.run(args).exits(code).prints("app::prefill");
        shows(&["report", file], 0);
        shows(&["report", file, "--flat"], 0);
        shows(&["check", file], 1);
        shows(&["diff", file, file, "--all"], 0);
        for format in formats.split(' ') {
            shows(&["export", file, "--format", format], 0);
        }
        bench.run(["html", file, "-o", "page.html"]).exits(0);
        assert!(bench.read("page.html").contains("app::prefill"));
    }
}

#[test]
fn a_report_can_be_merged() {
    let bench = Bench::new();
    bench
        .run(["merge", &path("report.json"), "-o", "job.json"])
        .exits(0);
    let [job, rank] = [bench.path("job.json"), path("report.json").into()].map(Report::load);
    let calls = |report: Report| report.nodes().map(|node| node.calls).sum::<u64>();
    assert_eq!(calls(job.unwrap()), calls(rank.unwrap()));
}

#[test]
fn every_command_opens_a_model() {
    let (bench, file) = (Bench::new(), path(MODEL));
    bench
        .run(["report", &file])
        .exits(0)
        .prints("out of memory");
    bench.run(["html", &file, "-o", "page.html"]).exits(0);
    assert!(bench.read("page.html").contains("out of memory"));
}

/// The file as a later release might write it: with new keys, and these new values.
fn of_a_later_release(name: &str, words: &[&str]) -> Bench {
    let mut text = json(name).to_string();
    for word in words {
        assert!(text.contains(&format!(":\"{word}\"")), "{word}");
        text = text.replace(&format!(":\"{word}\""), ":\"later\"");
    }
    for key in ["name", "code", "pid", "samples"] {
        text = text.replace(
            &format!(r#""{key}":"#),
            &format!(r#""new_{key}":[{{}}],"{key}":"#),
        );
    }
    let bench = Bench::new();
    bench.write(name, text);
    bench
}

#[test]
fn a_later_releases_keys_and_values_do_not_keep_a_file_from_opening() {
    let bench = of_a_later_release("report.json", &["fitted", "labels", "nvml", "throttled"]);
    let report = Report::load(bench.path("report.json")).unwrap();
    let folded = report.nodes().find(|node| node.folded.is_some()).unwrap();
    assert_eq!(folded.folded, Some(Fold::Unknown));
    assert_eq!(
        folded.energy("gpu0").unwrap().method,
        Some(EnergyMethod::Unknown)
    );
    bench
        .run(["report", "report.json"])
        .exits(0)
        .prints("unknown")
        .prints("warning[later]");

    let bench = of_a_later_release(MODEL, &["grid", "measured"]);
    let model = Model::load(bench.path(MODEL)).unwrap();
    assert_eq!(model.search, Search::Unknown);
    assert!(model.best(Objective::Energy).is_ok());
    bench
        .run(["report", MODEL])
        .exits(0)
        .prints("unknown search");
}
