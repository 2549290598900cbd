//! What a report says before its tree: the process and its meters.

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, ensure};
use jouletrace::Report;
use jouletrace::report::{JobProcess, Meter, Process};
use serde::Deserializer;
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use crate::input::{self, Document};

const KEYS: [&str; 6] = [
    "format", "version", "complete", "process", "meters", "system",
];

#[derive(Debug)]
pub(super) struct Head {
    pub(super) path: PathBuf,
    pub(super) complete: bool,
    pub(super) process: Process,
    /// Of a report that is merged already.
    pub(super) processes: Vec<JobProcess>,
    pub(super) meters: Vec<Meter>,
    pub(super) system_parts: Vec<String>,
    pub(super) started: SystemTime,
}

impl Head {
    /// None for a model.
    pub(super) fn read(path: &Path) -> anyhow::Result<Option<Self>> {
        ensure!(
            path.is_file() || !path.exists(),
            "{} is not a plain file, and merge reads each twice; save it first",
            path.display()
        );
        let report = match glimpse(path) {
            Some(report) => report,
            None => match input::document(path)? {
                Document::Report(report) => report,
                Document::Model(_) => return Ok(None),
            },
        };
        let text = &report.process.started;
        let started = humantime::parse_rfc3339(text).with_context(|| {
            format!(
                "{}: `started` is `{text}`, not a time in UTC",
                path.display()
            )
        })?;
        Ok(Some(Self {
            path: path.to_owned(),
            complete: report.complete,
            process: report.process,
            processes: report.processes,
            meters: report.meters,
            system_parts: report.system.map(|sum| sum.parts).unwrap_or_default(),
            started,
        }))
    }

    /// Nanoseconds from the job's start to this process's.
    pub(super) fn delay_ns(&self, job_start: SystemTime) -> u64 {
        let delay = self.started.duration_since(job_start).unwrap_or_default();
        delay.as_nanos().try_into().unwrap_or(u64::MAX)
    }

    /// When it recorded, in seconds from the job's start. It is never empty.
    pub(super) fn window(&self, job_start: SystemTime) -> Range<f64> {
        let start = self.delay_ns(job_start) as f64 / 1e9;
        start..start + (self.process.duration_ns as f64 / 1e9).max(1e-5)
    }
}

/// The report with no tree, from the start of its file. What is wrong or unusual in a file is left
/// to `Report::load`.
fn glimpse(path: &Path) -> Option<Report> {
    let mut keys = Map::new();
    let file = BufReader::new(File::open(path).ok()?);
    // Stopping early is an error to serde.
    let _ = serde_json::Deserializer::from_reader(file).deserialize_map(UntilTree(&mut keys));
    let report: Report = serde_json::from_value(keys.into()).ok()?;
    (report.format == "jouletrace" && report.version == 1).then_some(report)
}

/// Collects the head's keys, and an empty `roots` once it has them all.
struct UntilTree<'a>(&'a mut Map<String, Value>);

impl<'de> Visitor<'de> for UntilTree<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut end = Ok(());
        while let Some(key) = map.next_key::<String>()? {
            if key == "roots" && KEYS.iter().all(|&key| self.0.contains_key(key)) {
                end = Err(A::Error::custom("the head is read"));
                break;
            } else if key == "processes" || KEYS.contains(&&*key) {
                self.0.insert(key, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        self.0.insert("roots".to_owned(), Value::Array(Vec::new()));
        end
    }
}
