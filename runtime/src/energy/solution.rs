//! Fits an epoch's powers to its readings, each source through its own lag.

use std::ops::Range;

use super::booking::Residual;
use super::columns::{Columns, OUTSIDE};
use super::lag_search::{Found, search};
use super::lag_trial::{Evidence, liveliest};
use super::matrix::{Matrix, dot};
use super::reading::Reading;
use super::regression::{Moments, Prior};
use super::retime::{retime, usual_length};
use super::timeline::Timeline;
use super::uncertainty::{Sums, Uncertainty};
use crate::sensor::Source;

const SOURCES: [Source; 4] = [
    Source::Ring,
    Source::Counter,
    Source::Polled,
    Source::Continuous,
];
/// The further lag of the blurred view.
const BLUR: f64 = 0.016;
/// A reading with this share outside every call saw none.
const QUIET: f64 = 0.98;

/// What is to be fitted.
pub(super) struct Problem<'a> {
    pub(super) nodes: &'a Timeline,
    /// The time that `nodes` covers.
    pub(super) known: &'a Range<f64>,
    pub(super) columns: &'a Columns,
    /// A coarse cut to fit the lag on, since that takes many trials.
    pub(super) few_columns: &'a Columns,
    /// Not empty.
    pub(super) readings: &'a [Reading],
    pub(super) prior: Prior,
}

pub(super) struct Solution {
    /// By column.
    pub(super) watts: Vec<f64>,
    /// In order, and apart.
    pub(super) residuals: Vec<Residual>,
    pub(super) uncertainty: Uncertainty,
    /// The readings that saw no call.
    pub(super) quiet: Vec<Reading>,
}

/// The readings of one source, and each column's share of them.
struct View {
    readings: Vec<Reading>,
    lag: Found,
    shares: Matrix,
}

impl Problem<'_> {
    pub(super) fn solve(&self) -> Solution {
        let timeline = &self.columns.timeline(self.nodes, self.known);
        let views = self.views(timeline);
        let count = self.columns.count();
        let main = views.iter().max_by_key(|view| view.readings.len());
        let lag = &main.expect("there are readings").lag;
        let moments = || Moments::new(count, self.prior, lag.correlation > 0.0);
        let mut sums = Sums {
            sharp: moments(),
            blurred: moments(),
            rival: moments(),
        };
        for View {
            readings,
            lag,
            shares,
        } in &views
        {
            sums.sharp.add(shares, readings);
            sums.blurred
                .add(&lag.best.blur(shares, BLUR, timeline, readings), readings);
            sums.rival
                .add(&lag.rival.shares(timeline, count, readings), readings);
        }
        let (uncertainty, watts) = Uncertainty::new(&sums, lag);
        Solution {
            residuals: residuals(&views, &watts),
            watts,
            uncertainty,
            quiet: views.iter().flat_map(View::quiet).collect(),
        }
    }

    fn views(&self, timeline: &Timeline) -> Vec<View> {
        let coarse = self.few_columns.timeline(self.nodes, self.known);
        let view = |source| {
            let mut readings = self.readings.to_vec();
            readings.retain(|reading| reading.source == source);
            if readings.is_empty() {
                return None;
            }
            if matches!(source, Source::Counter | Source::Polled) {
                retime(&mut readings);
            }
            let evidence = Evidence {
                timeline: &coarse,
                seconds: &self.few_columns.seconds,
                readings: liveliest(&readings),
                prior: self.prior,
            };
            let lag = search(&evidence, source);
            let shares = lag.best.shares(timeline, self.columns.count(), &readings);
            Some(View {
                readings,
                lag,
                shares,
            })
        };
        SOURCES.into_iter().filter_map(view).collect()
    }
}

impl View {
    fn quiet(&self) -> impl Iterator<Item = Reading> {
        let rows = (0..self.readings.len()).filter(|&row| self.shares[row][OUTSIDE] > QUIET);
        rows.map(|row| self.readings[row])
    }
}

fn residuals(views: &[View], watts: &[f64]) -> Vec<Residual> {
    let mut residuals = Vec::new();
    for View {
        readings,
        lag,
        shares,
    } in views
    {
        let usual_length = usual_length(readings);
        for (row, reading) in readings.iter().enumerate() {
            let cover = lag.best.cover(reading, usual_length);
            let seen = cover.end..reading.end - lag.best.delay;
            residuals.push(Residual {
                cover,
                watts: reading.watts - dot(&shares[row], watts),
            });
            // The last reading has seen some way past the time that it speaks for.
            if row + 1 == readings.len() && seen.start < seen.end {
                residuals.push(Residual {
                    cover: seen,
                    watts: 0.0,
                });
            }
        }
    }
    // Sources differ in lag, so covers may overlap where one takes over from another.
    residuals.sort_by(|a, b| a.cover.start.total_cmp(&b.cover.start));
    let mut covered = f64::NEG_INFINITY;
    for residual in &mut residuals {
        residual.cover.start = residual.cover.start.max(covered);
        covered = covered.max(residual.cover.end);
    }
    residuals
}
