//! The Trace Event Format of Perfetto, `chrome://tracing` and speedscope.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use jouletrace::Report;
use jouletrace::report::{LoggedCall, Sample};
use serde::Serialize;
use serde_json::{Value, json};

use super::gaps;
use crate::lanes::{self, Placed};

#[derive(Serialize)]
struct Event<'a, A> {
    name: &'a str,
    cat: &'a str,
    ph: &'a str,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    pid: u32,
    tid: usize,
    args: A,
}

#[derive(Serialize)]
struct CallArgs<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    energy_j: &'a BTreeMap<String, f64>,
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let gaps = gaps(report, true);
    let mut trace = Trace {
        out,
        pid: report.process.pid,
        named: BTreeSet::new(),
        is_empty: true,
    };
    trace.out.write_all(b"{\"traceEvents\":[")?;
    // A viewer shows the process's name and labels, where it hides `otherData`.
    trace.metadata(
        "process_name",
        0,
        json!({ "name": report.process.command.join(" ") }),
    )?;
    if !gaps.is_empty() {
        trace.metadata(
            "process_labels",
            0,
            json!({ "labels": "some calls are missing" }),
        )?;
    }
    let mut tracks = BTreeMap::new();
    for Placed {
        node, call, lane, ..
    } in lanes::place(report)
    {
        trace.turn_to(report, call.process)?;
        let next = tracks.len() + 1;
        let tid = *tracks
            .entry((call.process, call.thread, lane))
            .or_insert(next);
        if tid == next {
            trace.metadata(
                "thread_name",
                tid,
                json!({ "name": track_name(call.thread, lane) }),
            )?;
        }
        trace.call(&node.title(), call, tid)?;
    }
    for sample in &report.samples {
        trace.turn_to(report, sample.process)?;
        trace.counter(sample)?;
    }
    let other =
        json!({ "started": report.process.started, "host": report.process.host, "missing": gaps });
    writeln!(
        trace.out,
        "\n],\"displayTimeUnit\":\"ms\",\"otherData\":{other}}}"
    )
}

fn track_name(thread: u64, lane: usize) -> String {
    match lane {
        0 => format!("thread {thread}"),
        _ => format!("thread {thread} (overlapping {lane})"),
    }
}

struct Trace<'a> {
    out: &'a mut dyn Write,
    pid: u32,
    named: BTreeSet<u32>,
    is_empty: bool,
}

impl Trace<'_> {
    fn add(&mut self, event: &Event<impl Serialize>) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        self.out.write_all(if is_first { b"\n" } else { b",\n" })?;
        Ok(serde_json::to_writer(&mut *self.out, event)?)
    }

    /// A job's processes are numbered from 1, since their own ids may repeat between machines.
    fn turn_to(&mut self, report: &Report, process: Option<u32>) -> io::Result<()> {
        self.pid = process.map_or(report.process.pid, |index| index.saturating_add(1));
        match lanes::origin(report, process.filter(|&index| self.named.insert(index))) {
            Some(origin) => self.metadata("process_name", 0, json!({ "name": origin.to_string() })),
            None => Ok(()),
        }
    }

    fn metadata(&mut self, name: &str, tid: usize, args: Value) -> io::Result<()> {
        self.add(&Event {
            name,
            cat: "__metadata",
            ph: "M",
            ts: 0.0,
            dur: None,
            pid: self.pid,
            tid,
            args,
        })
    }

    fn call(&mut self, name: &str, call: &LoggedCall, tid: usize) -> io::Result<()> {
        let (ts, dur) = (micros(call.start_ns), Some(micros(call.duration_ns)));
        let args = CallArgs {
            energy_j: &call.energy_j,
        };
        self.add(&Event {
            name,
            cat: "call",
            ph: "X",
            ts,
            dur,
            pid: self.pid,
            tid,
            args,
        })
    }

    /// The series is named by its unit, so a viewer shows `gpu0 power W`.
    fn counter(&mut self, sample: &Sample) -> io::Result<()> {
        let name = match &sample.meter {
            Some(meter) => &format!("{meter} {}", sample.name),
            None => &sample.name,
        };
        let unit = Some(sample.unit.as_str()).filter(|unit| !unit.is_empty());
        let args = BTreeMap::from([(unit.unwrap_or("value"), sample.value)]);
        self.add(&Event {
            name,
            cat: "sample",
            ph: "C",
            ts: micros(sample.t_ns),
            dur: None,
            pid: self.pid,
            tid: 0,
            args,
        })
    }
}
