//! `jouletrace report`.

use jouletrace::model::{Figures, Parameter, Sweep};
use serde_json::{Value, json};

use crate::bench::{Bench, Ran};
use crate::sample::{self, node};

fn report(json: &Value, options: &[&str]) -> Ran {
    let bench = Bench::new();
    bench.write_json("p.json", json);
    bench.run([&["report", "p.json"], options].concat())
}

/// The table's rows, with single spaces.
fn rows(json: &Value, options: &[&str]) -> Vec<String> {
    let text = report(json, options).exits(0).stdout;
    let rows = text.split("\n\n").nth(1).unwrap().lines().skip(1);
    rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

fn names(json: &Value, options: &[&str]) -> Vec<String> {
    let name = |row: String| Some(row.split_once("app::")?.1.split(' ').next()?.to_owned());
    rows(json, options).into_iter().filter_map(name).collect()
}

#[test]
fn the_tree_has_time_and_energy_with_interval_and_method() {
    let expected = "\
app: 612 measured calls in 5.20 s

function           calls    time    self     mean  energy    95%  per call  method
app::main              1  5.00 s  200 ms   5.00 s   700 J  ±2.0%            fitted
├─ app::load           1  3.00 s  2.90 s   3.00 s   200 J  ±2.0%            fitted
│  └─ app::matmul     10  100 ms  100 ms  10.0 ms  30.0 J  ±2.0%    3.00 J  fitted
└─ app::decode       200  1.80 s  600 ms  9.00 ms   450 J  ±2.0%    2.25 J  fitted
   └─ app::matmul    400  1.20 s  1.20 s  3.00 ms   360 J  ±2.0%    900 mJ  fitted

gpu0 (Test GPU): 760 J, 60.0 J outside any call; idle at 61.0 W
";
    assert_eq!(report(&sample::typical(), &[]).exits(0).stdout, expected);
}

#[test]
fn the_flat_table_sums_a_function_over_its_paths() {
    let rows = rows(&sample::typical(), &["--flat"]);
    assert_eq!(
        rows[3],
        "app::matmul 410 1.30 s 1.30 s 3.17 ms 1.50 ms 20.0 ms 390 J ±2.0% fitted"
    );
}

#[test]
fn a_name_below_itself_is_not_counted_twice() {
    let inner = node("app::step", 1, 40.0, 4.0, vec![]);
    let json = sample::report(vec![node("app::step", 1, 100.0, 10.0, vec![inner])]);
    assert_eq!(
        rows(&json, &["--flat"]),
        ["app::step 2 100 ms 100 ms 100 ms 50.0 ms 200 ms 10.0 J ±2.0% fitted"]
    );
}

#[test]
fn a_sum_has_the_weakest_method_and_every_unit_of_its_parts() {
    let mut json = sample::typical();
    let part = &mut json["roots"][0]["children"][0]["children"][0]["measurements"];
    (part[0]["unit"], part[1]["method"]) = (json!("us"), json!("time_share"));
    let row = &rows(&json, &["--flat", "--filter", "matmul"])[0];
    assert!(
        row.starts_with("app::matmul 410 1.20 s") && row.ends_with("time_share"),
        "{row}"
    );
}

#[test]
fn rows_and_siblings_follow_the_sort_key() {
    let json = sample::typical();
    assert_eq!(
        names(&json, &["--sort", "energy"]),
        ["main", "decode", "matmul", "load", "matmul"]
    );
    for (key, order) in [
        ("self", ["load", "matmul", "decode", "main"]),
        ("calls", ["matmul", "decode", "load", "main"]),
        ("energy", ["main", "decode", "matmul", "load"]),
        ("max", ["main", "load", "matmul", "decode"]),
        ("name", ["decode", "load", "main", "matmul"]),
    ] {
        assert_eq!(names(&json, &["--flat", "--sort", key]), order, "by {key}");
    }
}

#[test]
fn sorting_by_a_meter_that_did_not_work_says_why() {
    report(&sample::typical(), &["--sort", "energy", "--meter", "cpu"])
        .exits(2)
        .remarks("p.json")
        .remarks("no RAPL here");
}

#[test]
fn a_filter_keeps_callers_and_callees_in_the_tree_only() {
    let json = sample::typical();
    assert_eq!(
        names(&json, &["--filter", "DECODE"]),
        ["main", "decode", "matmul"]
    );
    assert_eq!(names(&json, &["--filter", "decode", "--flat"]), ["decode"]);
    report(&json, &["--filter", "nothing"])
        .exits(0)
        .prints("612 measured calls")
        .prints("no function matches `nothing`");
}

#[test]
fn what_depth_and_top_leave_out_is_counted() {
    let json = sample::typical();
    assert_eq!(rows(&json, &["--depth", "1"])[1..], ["└─ … 2 more"]);
    assert_eq!(
        names(&json, &["--depth", "2", "--flat"]),
        ["main", "load", "decode"]
    );
    assert_eq!(names(&json, &["--top", "2"]), ["main", "load"]);
    assert_eq!(rows(&json, &["--top", "1", "--flat"])[1..], ["… 3 more"]);
}

#[test]
fn one_unit_can_be_asked_for() {
    assert!(
        rows(&sample::typical(), &["--unit", "us"])[0]
            .starts_with("app::main 1 5000000 us 200000 us")
    );
}

#[test]
fn every_node_and_warning_is_shown_however_many() {
    let mut json = sample::report(
        (0..100)
            .map(|i| node(&format!("app::f{i}"), 1, 1.0, 1.0, vec![]))
            .collect(),
    );
    json["warnings"] = (0..30)
        .map(|i| json!({ "code": "x", "message": format!("doubt {i}") }))
        .collect();
    (json["never_called"], json["complete"]) = (json!(["app::unused"]), json!(false));
    assert_eq!(rows(&json, &[]).len(), 100);
    report(&json, &[])
        .prints("doubt 29")
        .prints("never called: app::unused")
        .prints("checkpoint");
}

#[test]
fn a_folder_shows_its_reports_and_models_and_skips_hidden_files() {
    let bench = Bench::new();
    bench
        .write_json("out/a/one.json", &sample::typical())
        .write("out/.lock.json", "")
        .write("out/notes.txt", "");
    let sweep = Sweep::new("gemm").parameter(Parameter::list("n", [64, 4096]));
    let sweep = sweep.quiet(true).path(bench.path("out/gemm.model.json"));
    sweep
        .run_with(|at| Ok::<_, String>(Figures::from_time(at.int("n") as f64, None)))
        .unwrap();

    bench
        .run(["report", "out"])
        .exits(0)
        .prints("== out/a/one.json\napp: ")
        .prints("== out/gemm.model.json")
        .prints("4096");
    bench
        .run(["export", "out", "--format", "folded"])
        .exits(0)
        .prints("a/one;app::main 200000\n");
    bench.run(["check", "out"]).exits(0).prints("in 1 report");
    bench
        .run(["export", "out/gemm.model.json", "--format", "csv"])
        .exits(2)
        .remarks("jouletrace-model");
}

#[test]
fn colour_is_for_a_terminal_or_on_request() {
    let bench = Bench::new();
    bench.write_json("p.json", &sample::awkward());
    let forced = Ran::of(
        bench
            .command(["report", "p.json"])
            .env("CLICOLOR_FORCE", "1"),
    );
    let forced = forced
        .prints("\x1b[1m")
        .prints("\\u{1b}[31mred")
        .prints("two\\nlines");
    assert!(!forced.stdout.contains("\x1b[31mred"));
    assert!(
        !bench
            .run(["report", "p.json", "--flat"])
            .exits(0)
            .stdout
            .contains('\x1b')
    );
}
