//! Settles one stretch of time: fits the powers, books the joules and bounds them.

use std::ops::Range;

use super::booking::{Booking, Residual, Tally};
use super::calls::{self, CallShare, LoggedCall};
use super::columns::{self, Columns, OUTSIDE};
use super::interval::{self, Margins, Uncertainty};
use super::lag_search::{Found, Search};
use super::levels::Levels;
use super::matrix::dot;
use super::occupancy::Occupancy;
use super::reading::Reading;
use super::regression::{Moments, Prior};
use super::retime::{retime, usual_length};
use super::timeline::{Timeline, Tree};
use crate::sensor::Source;

/// The most powers in a fit, which costs their cube, and the samples that each needs.
const MAX_COLUMNS: usize = 224;
const SAMPLES_PER_COLUMN: usize = 3;
/// The lag is fitted on this many powers, since it is tried many times.
const SEARCH_COLUMNS: usize = 8;
/// The further lag of the view that intervals are taken from.
const BLUR: f64 = 0.02;
/// Readings from before the timeline show what the first ones within it still saw. Older ones
/// may have seen other work.
const LEAD_IN: f64 = 0.1;

/// The inputs of one epoch.
pub(super) struct Epoch<'a> {
    /// The time to book.
    pub(super) span: Range<f64>,
    /// The time around it whose occupancy is known, and which the fit learns from.
    pub(super) known: Range<f64>,
    pub(super) occupancy: &'a Occupancy,
    pub(super) readings: &'a [Reading],
    pub(super) tree: Tree<'a>,
    pub(super) calls: &'a [LoggedCall],
}

pub(super) struct Settlement {
    /// By node, callees not included.
    pub(super) tallies: Vec<Tally>,
    /// By node, callees included. `None` if there was no reading, and so there are no joules yet.
    pub(super) margins: Option<Vec<Margins>>,
    /// In the order of the epoch's calls.
    pub(super) calls: Vec<CallShare>,
}

/// The readings of one source.
struct View {
    readings: Vec<Reading>,
    lag: Found,
}

struct Solution {
    watts: Vec<f64>,
    residuals: Vec<Residual>,
    uncertainty: Uncertainty,
    /// The readings that saw no call.
    quiet: Vec<Reading>,
}

impl Epoch<'_> {
    pub(super) fn settle(&self, levels: &mut Levels) -> Settlement {
        let nodes = Timeline::of_nodes(self.occupancy, &self.known, self.tree);
        let self_seconds = columns::self_seconds(&nodes, self.tree);
        let readings = self.relevant_readings();
        let limit = (readings.len() / SAMPLES_PER_COLUMN).clamp(SEARCH_COLUMNS, MAX_COLUMNS);
        let columns = Columns::choose(&self_seconds, self.tree, limit);
        if !readings.iter().any(|reading| reading.end > self.span.start) {
            let (tallies, calls) = self.book(&nodes, &columns, &vec![0.0; columns.count], &[]);
            return Settlement {
                tallies,
                margins: None,
                calls,
            };
        }
        let joules: f64 = readings.iter().map(|r| r.watts * r.length()).sum();
        let prior = levels.prior(joules / readings.iter().map(Reading::length).sum::<f64>());
        let views = self.views(&readings, &nodes, &self_seconds, prior);
        let mut solution = solve(
            &views,
            &columns.timeline(&nodes, &self.known),
            columns.count,
            prior,
        );
        levels.see_epoch(readings, std::mem::take(&mut solution.quiet));
        let (tallies, calls) = self.book(&nodes, &columns, &solution.watts, &solution.residuals);
        let margins = interval::margins(&tallies, &columns, self.tree, &solution.uncertainty);
        Settlement {
            tallies,
            margins: Some(margins),
            calls,
        }
    }

    fn relevant_readings(&self) -> Vec<Reading> {
        let relevant = |reading: &&Reading| {
            // Polled power may show the end of the timeline as much as a second later.
            let lead_out = if reading.source == Source::Polled {
                1.0
            } else {
                LEAD_IN
            };
            reading.end > self.known.start - LEAD_IN && reading.start < self.known.end + lead_out
        };
        self.readings.iter().filter(relevant).copied().collect()
    }

    fn views(
        &self,
        readings: &[Reading],
        nodes: &Timeline,
        self_s: &[f64],
        prior: Prior,
    ) -> Vec<View> {
        let columns = Columns::choose(self_s, self.tree, SEARCH_COLUMNS);
        let timeline = &columns.timeline(nodes, &self.known);
        let mut seconds = vec![0.0; columns.count];
        for (&column, self_s) in columns.of_node.iter().zip(self_s) {
            seconds[column] += self_s;
        }
        let view = |source| {
            let mut readings = readings.to_vec();
            readings.retain(|reading| reading.source == source);
            retime(&mut readings);
            let search = Search {
                timeline,
                seconds: &seconds,
                readings: &readings,
                prior,
            };
            let lag = (!readings.is_empty()).then(|| search.run(source))?;
            Some(View { readings, lag })
        };
        let sources = [
            Source::Ring,
            Source::Counter,
            Source::Polled,
            Source::Continuous,
        ];
        sources.into_iter().filter_map(view).collect()
    }

    fn book(
        &self,
        nodes: &Timeline,
        columns: &Columns,
        watts: &[f64],
        residuals: &[Residual],
    ) -> (Vec<Tally>, Vec<CallShare>) {
        let mut booking = Booking::new(nodes, columns, watts, residuals, self.span.start);
        let calls = calls::book(&mut booking, &self.span, self.calls, self.tree);
        (booking.finish(), calls)
    }
}

fn solve(views: &[View], timeline: &Timeline, columns: usize, prior: Prior) -> Solution {
    let [mut sharp, mut blurred, mut rival] = [(); 3].map(|()| Moments::new(columns, prior));
    let mut all_shares = Vec::new();
    for View { readings, lag } in views {
        let shares = lag.best.shares(timeline, columns, readings);
        sharp.add(&shares, readings);
        blurred.add(&lag.best.blur(&shares, BLUR, timeline, readings), readings);
        rival.add(&lag.rival.shares(timeline, columns, readings), readings);
        all_shares.push(shares);
    }
    let main = views.iter().max_by_key(|view| view.readings.len());
    let correlation = main.map_or(0.0, |view| view.lag.correlation);
    let (fit, rival_fit) = (sharp.fit(correlation), rival.fit(correlation));
    let watts = sharp.possible_watts(&fit);

    let (mut residuals, mut quiet) = (Vec::new(), Vec::new());
    for (view, shares) in views.iter().zip(&all_shares) {
        let usual_length = usual_length(&view.readings);
        for (row, reading) in view.readings.iter().enumerate() {
            let cover = view.lag.best.cover(reading, usual_length);
            residuals.push(Residual {
                cover,
                watts: reading.watts - dot(&shares[row], &watts),
            });
            if shares[row][OUTSIDE] > 0.98 {
                quiet.push(*reading);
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
    let uncertainty = Uncertainty {
        blurred: blurred.covariance(correlation, fit.noise),
        plain: sharp.covariance(0.0, fit.noise),
        plain_blurred: blurred.covariance(0.0, fit.noise),
        rival: rival_fit.covariance(),
        rival_shift_w: rival_fit
            .watts
            .iter()
            .zip(&fit.watts)
            .map(|(a, b)| a - b)
            .collect(),
        mixing: sharp.levels,
        prior,
    };
    Solution {
        watts,
        residuals,
        uncertainty,
        quiet,
    }
}
