//! Exports through speedscope's own importer.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use super::{export, server};
use crate::bench::{Bench, Ran};
use crate::sample;

fn imported(report: &Value, options: &[&str]) -> Value {
    let bench = Bench::new();
    bench.write("export", export(report, options).exits(0).stdout);
    let mut node = Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/readers/speedscope.mjs"
    ))
    .stdin(File::open(bench.path("export")).unwrap());
    let imported: Value = serde_json::from_str(&Ran::of(&mut node).exits(0).stdout).unwrap();
    assert_eq!(imported["warnings"], json!([]));
    imported["profiles"].clone()
}

#[test]
#[ignore = "needs `npm install` in cli/tests/readers"]
fn speedscope_finds_every_call_of_a_trace_on_its_track() {
    let profiles = imported(&server(), &["chrome"]);
    // It adds an event's arguments to its name.
    let total = |track: usize, name: &str| {
        &profiles[track]["frames"][format!(r#"{name} {{"energy_j":{{"gpu0":0.5}}}}"#)]
    };
    assert_eq!(
        [total(0, "serve"), total(0, "</script>"), total(0, "query")],
        [200, 90, 40]
    );
    assert_eq!(
        [
            total(1, "</script>"),
            total(1, "query"),
            total(2, "</script>")
        ],
        [100, 70, 20]
    );
    assert_eq!(profiles[2]["name"], "app (pid 41), thread 2 (tid 3)");
}

#[test]
#[ignore = "needs `npm install` in cli/tests/readers"]
fn speedscope_finds_each_functions_energy_in_folded_stacks() {
    let frames = &imported(&sample::typical(), &["folded", "--energy"])[0]["frames"];
    assert_eq!(
        [&frames["app::main"], &frames["app::matmul"]],
        [700_000_000, 390_000_000]
    );
    let awkward = &imported(&sample::awkward(), &["folded"])[0]["frames"];
    let totals: Vec<_> = awkward.as_object().unwrap().values().collect();
    assert_eq!(totals, [10_000; sample::AWKWARD.len()]);
}
