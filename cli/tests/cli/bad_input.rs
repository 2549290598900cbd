//! Files that are odd, damaged or extreme, and outputs that cannot be written.

use std::io;
use std::process::Stdio;

use jouletrace::Report;
use serde_json::{Value, json};

use crate::bench::{Bench, Ran, program};
use crate::sample::{self, node};

const READERS: [&[&str]; 10] = [
    &["report"],
    &["report", "--flat"],
    &["check"],
    &["export", "--format", "chrome"],
    &["export", "--format", "folded"],
    &["export", "--format", "csv"],
    &["export", "--format", "markdown"],
    &["export", "--format", "bencher"],
    &["export", "--format", "github-benchmark"],
    &["export", "--format", "armnn"],
];

fn changed(pointer: &str, value: Value) -> Vec<u8> {
    let mut json = sample::typical();
    *json.pointer_mut(pointer).unwrap() = value;
    json.to_string().into_bytes()
}

#[test]
fn a_bom_crlf_spacing_and_unknown_keys_change_nothing() {
    let (bench, json) = (Bench::new(), sample::typical());
    let shown = |content: String| {
        bench
            .write("p.json", content)
            .run(["report", "p.json"])
            .exits(0)
            .stdout
    };
    let plain = shown(json.to_string());
    let pretty = serde_json::to_string_pretty(&json).unwrap();
    for variant in [
        format!("\u{feff}{pretty}"),
        pretty.replace('\n', "\r\n"),
        format!("{}{}\n\n", " ".repeat(5000), pretty.replace("  ", "\t")),
        pretty.replace('{', r#"{"novel": [{"a": null}],"#),
    ] {
        assert_eq!(shown(variant), plain);
    }
}

#[test]
fn a_bad_file_gets_one_message_with_its_name_and_the_cause() {
    let whole = sample::typical().to_string();
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    let cases: [(Vec<u8>, &str); 13] = [
        (Vec::new(), "it is empty"),
        (whole[..whole.len() / 2].into(), "it is cut short"),
        (whole.repeat(2).into(), "it is not valid JSON"),
        (b"name,time\n".into(), "it is not a jouletrace report"),
        (b"{\"traceEvents\": []}".into(), "it has no `format`"),
        (b"\x1f\x8b\x08".into(), "it is compressed"),
        (
            whole.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16",
        ),
        (deep.into(), "nests more than 300 levels"),
        (changed("/version", json!(2)), "format version 2"),
        (
            changed("/format", json!("\u{1b}[2J")),
            "its format is `\\u{1b}[2J`",
        ),
        (changed("/roots/0/calls", json!(-1)), "it is damaged"),
        (
            changed("/roots/0/measurements/0/unit", json!("min")),
            "the unit `min`",
        ),
        (
            changed("/roots/0/measurements/1/low", json!("3")),
            "the `energy` of app::main",
        ),
    ];
    let bench = Bench::new();
    for (content, cause) in cases {
        bench.write("bad.json", content);
        for reader in [READERS[0], READERS[2], READERS[3]] {
            let ran = bench
                .run([reader, &["bad.json"]].concat())
                .exits(2)
                .remarks("bad.json: ")
                .remarks(cause);
            assert_eq!(
                (ran.stderr.lines().count(), &*ran.stdout),
                (1, ""),
                "{}",
                ran.stderr
            );
        }
    }
}

#[test]
fn a_missing_file_an_empty_folder_and_an_endless_stream_are_errors() {
    let bench = Bench::new();
    bench
        .run(["report", "absent.json"])
        .exits(2)
        .remarks("absent.json");
    bench
        .run(["check", "."])
        .exits(2)
        .remarks("holds no .json file");
    bench
        .run(["report", "/dev/zero"])
        .exits(2)
        .remarks("not a jouletrace report");
}

#[test]
fn a_file_over_the_size_limit_is_refused_unread() {
    let bench = Bench::new();
    let sparse = std::fs::File::options()
        .append(true)
        .open(bench.write("huge.json", "{}").path("huge.json"));
    sparse.unwrap().set_len((16 << 30) + 1).unwrap();
    bench
        .run(["report", "huge.json"])
        .exits(2)
        .remarks("larger than 16 GiB");
}

/// Nests one scope for each `x`.
macro_rules! nested {
    ($innermost:expr;) => { $innermost };
    ($innermost:expr; $x:tt $($rest:tt)*) => {{
        jouletrace::scope!("level", energy);
        nested!($innermost; $($rest)*)
    }};
}

#[test]
fn the_deepest_tree_and_the_oddest_values_that_a_profile_writes_can_be_read() {
    fn odd_values() {
        for value in [f64::MAX, f64::MAX, f64::NAN, f64::INFINITY] {
            jouletrace::count("huge", value);
            jouletrace::record("time", value, "x");
            jouletrace::sample("huge", value, "");
        }
        jouletrace::count("tiny", 5e-324);
        jouletrace::count("wide", u128::MAX);
    }
    fn inner() {
        nested!(odd_values(); x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x);
    }
    let app = program("app", |_| {
        nested!(inner(); x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x);
        std::thread::sleep(std::time::Duration::from_millis(100));
    });
    let bench = Bench::new();
    Ran::of(
        bench
            .command(["run", "-o", "p.json", "--"])
            .args(app)
            .env("JOULETRACE_CPU_WATTS", "10"),
    )
    .exits(0);
    let report = Report::load(bench.path("p.json")).unwrap();
    assert_eq!(report.nodes().count(), 129);
    assert!(report.nodes().last().unwrap().folded.is_some());
    for reader in READERS {
        bench.run([reader, &["p.json"]].concat()).exits(0);
    }
}

#[test]
fn extreme_or_absent_figures_panic_no_reader() {
    let mut extreme = node(&"x".repeat(70_000), u64::MAX, 1e308, -1.0, vec![]);
    extreme["call_log"] =
        json!([{ "start_ns": u64::MAX, "duration_ns": u64::MAX, "thread": u64::MAX }]);
    extreme["measurements"][1]["meter"] = "m".repeat(70_000).into();
    let mut bare = node("", 1, 0.0, 0.0, vec![]);
    (bare["calls"], bare["measurements"]) = (json!(0), json!([]));
    let bench = Bench::new();
    for roots in [vec![extreme.clone(), extreme, bare], vec![]] {
        bench.write_json("p.json", &sample::report(roots));
        for reader in READERS {
            bench.run([reader, &["p.json"]].concat()).exits(0);
        }
    }
}

#[test]
fn a_closed_pipe_is_silent_and_keeps_the_verdict() {
    let bench = Bench::new();
    let mut roots = vec![node("f", 1, 1.0, 1.0, vec![]); 2000];
    roots
        .iter_mut()
        .for_each(|root| root["call_log_omitted"] = json!(0));
    bench.write_json("p.json", &sample::report(roots));
    let into_closed_pipe = |args: &[&str]| {
        let (_, writer) = io::pipe().unwrap();
        Ran::of(bench.command(args).stdout(writer))
    };
    for reader in READERS {
        assert_eq!(
            into_closed_pipe(&[reader, &["p.json"]].concat())
                .exits(0)
                .stderr,
            ""
        );
    }
    into_closed_pipe(&["completions", "bash"]).exits(0);
    into_closed_pipe(&["check", "p.json", "--require-meter", "cpu"]).exits(1);
}

#[test]
fn an_output_that_cannot_be_written_is_an_error() {
    let bench = Bench::new();
    bench.write_json("p.json", &sample::typical());
    bench
        .run(["export", "p.json", "-f", "csv", "-o", "absent/p.csv"])
        .exits(2)
        .remarks("cannot write absent/p.csv");
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        Ran::of(
            bench
                .command(["report", "p.json"])
                .stdout(Stdio::from(full)),
        )
        .exits(2)
        .remarks("cannot write to stdout");
    }
}

#[test]
fn no_command_writes_over_a_report_that_it_reads() {
    let bench = Bench::new();
    let before = bench
        .write_json("a.json", &crate::sample::typical())
        .read("a.json");
    for words in [
        "html a.json",
        "export a.json -f csv",
        "diff a.json a.json -f json",
    ] {
        let ran = bench.run(words.split(' ').chain(["-o", "./a.json"]));
        ran.exits(2).remarks("give -o another name");
        assert_eq!(bench.read("a.json"), before);
    }
}
