//! Sets of stretches of time, in seconds from the job's start.

use std::ops::Range;

/// In order and apart.
pub(super) type Spans = Vec<Range<f64>>;

pub(super) fn union(mut spans: Spans) -> Spans {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|later, first| {
        let touches = later.start <= first.end;
        if touches {
            first.end = first.end.max(later.end);
        }
        touches
    });
    spans
}

pub(super) fn seconds(spans: &[Range<f64>]) -> f64 {
    spans.iter().map(|span| span.end - span.start).sum()
}

/// Whether any two of the windows have a moment in common.
pub(super) fn overlap(windows: Spans) -> bool {
    const ROUNDING_S: f64 = 1e-6;
    seconds(&windows) > seconds(&union(windows)) + ROUNDING_S
}

/// The parts of a window that are not in `taken`.
pub(super) fn without(window: &Range<f64>, taken: &Spans) -> Spans {
    let starts = [window.start]
        .into_iter()
        .chain(taken.iter().map(|span| span.end));
    let ends = taken.iter().map(|span| span.start).chain([window.end]);
    let gaps = starts
        .zip(ends)
        .map(|(start, end)| start.max(window.start)..end.min(window.end));
    gaps.filter(|gap| !gap.is_empty()).collect()
}
