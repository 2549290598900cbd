//! The formats whose readers are services or not packaged, checked against their published shapes.

use serde::Deserialize;
use serde_json::json;

use super::{export, logged, parsed};
use crate::sample::{self, AWKWARD, node};

/// From the schema at <https://bencher.dev/bmf.json>: benchmarks map measures to these.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
struct Metric {
    value: f64,
    lower_value: Option<f64>,
    upper_value: Option<f64>,
}

type Map<T> = std::collections::BTreeMap<String, T>;

fn bencher(json: &serde_json::Value) -> Map<Map<Metric>> {
    serde_json::from_value(parsed(json, &["bencher"])).unwrap()
}

fn metric(value: f64, low: f64, high: f64) -> Metric {
    Metric {
        value,
        lower_value: Some(low),
        upper_value: Some(high),
    }
}

#[test]
fn bencher_gets_nanoseconds_and_joules_per_call() {
    let all = bencher(&sample::typical());
    let decode = &all["app::main > app::decode"];
    assert_eq!((all.len(), decode.len()), (5, 2));
    assert_eq!(decode["latency"], metric(9e6, 8.1e6, 9.9e6));
    assert_eq!(decode["energy-gpu0"], metric(2.25, 2.205, 2.295));
}

#[test]
fn a_precise_figure_wins_and_a_missing_one_is_left_out() {
    let mut json = sample::typical();
    json["roots"][0]["precise"] = json!({ "runs": 9, "converged": true, "method": "minimum", "measurements": [
        { "name": "time", "value": 4.0, "unit": "s" },
        { "name": "energy", "meter": "gpu0", "value": 600.0, "low": 590.0, "high": 610.0, "unit": "J" }] });
    json["roots"][0]["children"][0]["measurements"][1]["value"] = json!(null);
    let all = bencher(&json);
    assert_eq!(all["app::main"]["latency"].value, 4e9);
    assert_eq!(all["app::main"]["energy-gpu0"], metric(600.0, 590.0, 610.0));
    assert_eq!(
        Vec::from_iter(all["app::main > app::load"].keys()),
        ["latency"]
    );
}

#[test]
fn energy_per_call_is_per_outermost_call_as_time_is() {
    let mut recursive = node("fib", 2, 10.0, 6.0, vec![]);
    recursive["calls"] = json!(1000);
    assert_eq!(
        bencher(&sample::report(vec![recursive]))["fib"]["energy-gpu0"].value,
        3.0
    );
}

#[test]
fn bencher_names_are_distinct_and_within_its_limit() {
    let long = "é".repeat(2000);
    let names = AWKWARD.into_iter().chain([&*long, &*long, "twin", "twin"]);
    let all = bencher(&sample::report(
        names.map(|name| node(name, 1, 1.0, 1.0, vec![])).collect(),
    ));
    assert_eq!(all.len(), AWKWARD.len() + 4);
    assert!(all.keys().all(|name| name.len() <= 1024) && all.contains_key("</script>"));
}

#[test]
fn github_benchmark_gets_the_keys_of_its_custom_format() {
    let all = parsed(&sample::typical(), &["github-benchmark"]);
    let name = "app::main > app::decode";
    let expected = [
        json!({ "name": format!("{name} (latency)"), "unit": "ns", "value": 9e6, "range": "± 900000", "extra": "mean of 200 calls" }),
        json!({ "name": format!("{name} (energy-gpu0)"), "unit": "J", "value": 2.25, "range": "± 0.0450", "extra": "mean of 200 calls, fitted" }),
    ];
    assert_eq!(all.as_array().unwrap()[6..8], expected);
}

#[test]
fn armnn_numbers_events_depth_first_with_measurements_before_children() {
    let inner = logged("a \"b\"", &[(1, 10, 810), (1, 1010, 1770)], vec![]);
    let outer = logged("Execute", &[(1, 0, 900), (1, 1000, 1850)], vec![inner]);
    let json = sample::report(vec![outer, logged("last", &[(1, 2000, 2001)], vec![])]);
    let us = |raw: &[f64]| json!({ "type": "Measurement", "raw": raw, "unit": "us" });
    let expected = json!({ "ArmNN": { "inference_measurements_#1": { "type": "Event", "Wall clock time_#1": us(&[5.2e6]),
        "Execute_#2": { "type": "Event", "Wall clock time_#2": us(&[900.0, 850.0]),
            "a \"b\"_#3": { "type": "Event", "Wall clock time_#3": us(&[800.0, 760.0]) } },
        "last_#4": { "type": "Event", "Wall clock time_#4": us(&[1.0]) } } } });
    assert_eq!(parsed(&json, &["armnn"]), expected);

    let text = export(&json, &["armnn", "--energy"])
        .exits(0)
        .prints(r#""raw": [0.5,0.5], "unit": "J""#)
        .stdout;
    let keys = ["Execute_#2", "time_#2", "Energy gpu0_#2", "_#3"];
    assert!(
        keys.map(|key| text.find(key).unwrap()).is_sorted(),
        "{text}"
    );
}

#[test]
fn armnn_gives_the_mean_of_a_node_with_no_logged_call() {
    let all = parsed(&sample::typical(), &["armnn"]);
    let decode = &all["ArmNN"]["inference_measurements_#1"]["app::main_#2"]["app::decode_#5"];
    assert_eq!(decode["Wall clock time_#5"]["raw"], json!([9000.0]));
}
