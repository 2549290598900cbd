//! `jouletrace export`, read back by the formats' own readers where a package has one.

mod json;
mod speedscope;
mod text;
mod trace;

use serde_json::{Value, json};

use crate::bench::{Bench, Ran};
use crate::sample::{self, node};

fn export(json: &Value, options: &[&str]) -> Ran {
    let bench = Bench::new();
    bench.write_json("p.json", json);
    bench.run([&["export", "p.json", "--format"], options].concat())
}

fn parsed(json: &Value, options: &[&str]) -> Value {
    serde_json::from_str(&export(json, options).exits(0).stdout).unwrap()
}

/// A node whose log holds all its calls: each a thread, a start and an end, in microseconds.
fn logged(name: &str, calls: &[(u64, u64, u64)], children: Vec<Value>) -> Value {
    let micros: u64 = calls.iter().map(|(_, start, end)| end - start).sum();
    let mut node = node(name, calls.len() as u64, micros as f64 / 1e3, 1.0, children);
    let call = |&(thread, start, end): &(u64, u64, u64)| json!({ "thread": thread, "start_ns": start * 1000, "duration_ns": (end - start) * 1000, "energy_j": { "gpu0": 0.5 } });
    (node["call_log"], node["call_log_omitted"]) = (calls.iter().map(call).collect(), json!(0));
    node
}

/// Two requests overlap on thread 1, each with a query; a third runs on thread 2.
fn server() -> Value {
    let queries = logged("query", &[(1, 20, 60), (1, 70, 140)], vec![]);
    let requests = logged(
        "</script>",
        &[(1, 10, 100), (1, 50, 150), (2, 10, 30)],
        vec![queries],
    );
    let mut json = sample::report(vec![logged("serve", &[(1, 0, 200)], vec![requests])]);
    json["samples"] = json!([
        { "meter": "gpu0", "name": "power", "t_ns": 20_000, "value": 251.5, "unit": "W" },
        { "meter": null, "name": "queue", "t_ns": 30_000, "value": 3, "unit": "" }
    ]);
    json
}

#[test]
fn only_exports_that_rest_on_the_call_log_say_that_it_was_cut() {
    let said = "cut short, so this export has 0 of 612 calls";
    for format in ["chrome", "armnn"] {
        export(&sample::typical(), &[format])
            .exits(0)
            .remarks(said)
            .prints(said);
        let whole = sample::report(vec![logged("f", &[(1, 0, 5)], vec![])]);
        assert_eq!(export(&whole, &[format]).exits(0).stderr, "");
    }
    assert_eq!(export(&sample::typical(), &["folded"]).exits(0).stderr, "");
}

#[test]
fn a_file_gets_what_stdout_would() {
    let bench = Bench::new();
    bench.write_json("p.json", &sample::typical());
    assert_eq!(
        bench
            .run(["export", "p.json", "-f", "csv", "-o", "p.csv"])
            .exits(0)
            .stdout,
        ""
    );
    assert_eq!(
        bench.read("p.csv"),
        export(&sample::typical(), &["csv"]).stdout
    );
}

#[test]
fn an_option_that_cannot_be_honoured_is_refused() {
    let mut json = sample::typical();
    export(&json, &["csv", "--energy"])
        .exits(2)
        .remarks("for folded and armnn");
    export(&json, &["folded", "--unit", "ms"])
        .exits(2)
        .remarks("for csv and markdown");
    export(&json, &["folded", "--meter", "cpu"])
        .exits(2)
        .remarks("no RAPL here");
    json["meters"] = json!([]);
    export(&json, &["folded", "--energy"])
        .exits(2)
        .remarks("no meter worked");
}
