//! What the page draws against the clock: logged calls and samples.

use std::collections::BTreeMap;

use jouletrace::Report;
use jouletrace::report::{Number, Sample};
use serde::Serialize;

use crate::lanes;

/// JavaScript's numbers hold every integer up to this.
const MOST_EXACT: u128 = 1 << 53;

/// Calls of one thread that nest, in rows by depth. Each row is in order of time.
#[derive(Serialize)]
pub(super) struct Track<'a> {
    thread: u64,
    rows: Vec<Vec<Call<'a>>>,
}

/// The node's index, the start and the duration in nanoseconds, and the joules by meter.
#[derive(Serialize)]
struct Call<'a>(usize, u64, u64, &'a BTreeMap<String, f64>);

/// The samples of one quantity, in order of time.
#[derive(Serialize)]
pub(super) struct Series<'a> {
    meter: Option<&'a str>,
    name: &'a str,
    unit: &'a str,
    t_ns: Vec<u64>,
    values: Vec<Number>,
    /// The values as text, if JavaScript would round any.
    exact: Option<Vec<String>>,
}

pub(super) fn tracks(report: &Report) -> Vec<Track<'_>> {
    // With each track, the ends of its open calls.
    let mut tracks = BTreeMap::<_, (Vec<Vec<Call>>, Vec<u64>)>::new();
    for placed in lanes::place(report) {
        let call = placed.call;
        let (rows, open) = tracks.entry((call.thread, placed.lane)).or_default();
        while open.pop_if(|end| *end <= call.start_ns).is_some() {}
        if rows.len() == open.len() {
            rows.push(Vec::new());
        }
        let (start, duration) = (call.start_ns, call.duration_ns);
        rows[open.len()].push(Call(placed.index, start, duration, &call.energy_j));
        open.push(start.saturating_add(duration));
    }
    let track = |((thread, _), (rows, _))| Track { thread, rows };
    tracks.into_iter().map(track).collect()
}

pub(super) fn series(report: &Report) -> Vec<Series<'_>> {
    let mut groups = BTreeMap::<_, Vec<&Sample>>::new();
    for sample in &report.samples {
        let key = (sample.meter.as_deref(), &*sample.name, &*sample.unit);
        groups.entry(key).or_default().push(sample);
    }
    let is_large = |value: &Number| {
        let integer = value.as_i128();
        integer.is_some_and(|integer| integer.unsigned_abs() > MOST_EXACT)
    };
    let groups = groups.into_iter();
    let series = groups.map(|((meter, name, unit), mut samples)| {
        samples.sort_by_key(|sample| sample.t_ns);
        let values: Vec<_> = samples.iter().map(|sample| sample.value).collect();
        let as_text = || values.iter().map(Number::to_string).collect();
        Series {
            meter,
            name,
            unit,
            t_ns: samples.iter().map(|sample| sample.t_ns).collect(),
            exact: values.iter().any(is_large).then(as_text),
            values,
        }
    });
    series.collect()
}
