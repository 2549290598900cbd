//! Bounds each subtree's energy in one epoch.
//!
//! A textbook interval holds the truth far less often than it claims, because no board is exactly
//! the model. So the deviation comes from a blurred view of the calls, which gives no credit for
//! detail that a small timing error would spoil, and there are terms for what the fit cannot see.

use super::attribution::Doubt;
use super::booking::Tally;
use super::columns::{Columns, MIN_SECONDS, OVERLAP};
use super::matrix::Matrix;
use super::regression::Prior;
use super::timeline::Tree;

/// Deviations in a 95% interval.
const DEVIATIONS: f64 = 2.0;
/// The part of any figure that sensors disagree by.
const SENSOR_ERROR: f64 = 0.02;
/// How overlapping calls split a board is a convention, good to this part of the mean power.
const OVERLAP_ERROR: f64 = 0.3;
/// If blurring multiplies a deviation by more than this, the fit rests on detail alone.
const LOCKSTEP_RATIO: f64 = 2.5;
/// A node with this share of the samples that see it is read off them, whatever the fit says.
pub(super) const PURE: f64 = 0.9;

/// What the fit knows of its own errors. The matrices are symmetric, by column.
pub(super) struct Uncertainty {
    /// The powers' covariance in the blurred view.
    pub(super) blurred: Matrix,
    /// Their covariances without whitening, in the sharp view and the blurred one.
    pub(super) plain: Matrix,
    pub(super) plain_blurred: Matrix,
    /// Their covariance under the rival lag, and how far that moves them.
    pub(super) rival: Matrix,
    pub(super) rival_shift_w: Vec<f64>,
    /// Sums of products of the columns' shares of the samples.
    pub(super) mixing: Matrix,
    pub(super) prior: Prior,
}

/// A subtree's margins in one epoch, or summed over epochs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Margins {
    pub(super) below_j: f64,
    pub(super) above_j: f64,
    /// The joules of doubt from each cause, by [`Doubt`].
    pub(super) doubts: [f64; 4],
    /// Its board time × its mean share of the samples that see it.
    pub(super) pure_s: f64,
}

/// A sparse vector over the columns, in order.
type Times = Vec<(usize, f64)>;

fn merge(into: &mut Times, mut from: Times) {
    if into.len() < from.len() {
        std::mem::swap(into, &mut from);
    }
    for (column, seconds) in from {
        match into.binary_search_by_key(&column, |entry| entry.0) {
            Ok(found) => into[found].1 += seconds,
            Err(place) => into.insert(place, (column, seconds)),
        }
    }
}

/// The margins of every node's subtree, from the nodes' own tallies.
pub(super) fn margins(
    tallies: &[Tally],
    columns: &Columns,
    tree: Tree<'_>,
    uncertainty: &Uncertainty,
) -> Vec<Margins> {
    let mut epoch = Epoch::new(tallies, columns, uncertainty);
    let mut subtrees = tallies.to_vec();
    let mut times = vec![Times::new(); tree.len()];
    let mut margins = vec![Margins::default(); tree.len()];
    for (node, parent) in tree.upwards() {
        let (subtree, mut own) = (subtrees[node], std::mem::take(&mut times[node]));
        if subtree.board_s > 0.0 {
            merge(
                &mut own,
                vec![(columns.of_node[node], tallies[node].column_s)],
            );
            margins[node] = epoch.margins(&subtree, &own);
            subtrees[parent] += subtree;
            merge(&mut times[parent], own);
        }
    }
    margins
}

struct Epoch<'a> {
    uncertainty: &'a Uncertainty,
    total: Tally,
    column_s: Vec<f64>,
    /// For each column, the sum of its shares of the samples, weighted by all columns' shares.
    seen: Vec<f64>,
}

impl<'a> Epoch<'a> {
    fn new(tallies: &[Tally], columns: &Columns, uncertainty: &'a Uncertainty) -> Self {
        let mut total = Tally::default();
        let mut column_s = vec![0.0; columns.count];
        for (&tally, &column) in tallies.iter().zip(&columns.of_node) {
            total += tally;
            column_s[column] += tally.column_s;
        }
        let others = || (0..columns.count).filter(|&other| other != OVERLAP);
        let seen = |column| {
            others()
                .map(|other| uncertainty.mixing.at(column, other))
                .sum()
        };
        Self {
            uncertainty,
            total,
            column_s,
            seen: (0..columns.count).map(seen).collect(),
        }
    }

    fn margins(&mut self, subtree: &Tally, times: &Times) -> Margins {
        let Prior {
            mean_w,
            ceiling_w,
            deviation_w,
        } = self.uncertainty.prior;
        let purity = self.purity(times);
        let (mut fit_j, cause) = self.fit_error(subtree, times);
        if purity >= PURE {
            fit_j = fit_j.min((1.0 - purity) * subtree.board_s * ceiling_w);
        }
        // A part of a pool may differ from the rest of it.
        let part = |&(column, s): &(usize, f64)| s.min(self.column_s[column] - s).max(0.0);
        let pool_j = times.iter().map(part).sum::<f64>() * DEVIATIONS * deviation_w;
        // Overlap within the subtree moves no energy out of it.
        let contested_s = subtree
            .contested_s
            .min(self.total.overlap_s - subtree.overlap_s);
        let overlap_j = OVERLAP_ERROR * mean_w * contested_s.max(0.0);
        let half_j = fit_j + pool_j + overlap_j + SENSOR_ERROR * subtree.joules;

        let watts = subtree.joules / subtree.board_s;
        let unsampled_below_j = subtree.unsampled_s * watts;
        let unsampled_above_j = subtree.unsampled_s * (ceiling_w - watts).max(0.0);

        // Whatever the fit says, no call draws more than the ceiling, nor more than the board did.
        let unsure_j = SENSOR_ERROR * self.total.joules + self.total.unsampled_s * ceiling_w;
        let unsure_j = unsure_j + self.edge_error();
        let most_j = (subtree.column_s * ceiling_w).min(self.total.joules + unsure_j);
        let others_j = (self.total.column_s - subtree.column_s) * ceiling_w;
        let least_j = (self.total.joules - unsure_j - others_j).max(0.0);
        let room_above_j = (most_j - subtree.joules).max(SENSOR_ERROR * subtree.joules);
        let room_below_j = (subtree.joules - least_j).max(SENSOR_ERROR * subtree.joules);

        let room_j = room_above_j.max(room_below_j);
        let mut doubts = [0.0; 4];
        doubts[cause as usize] += fit_j.min(room_j);
        doubts[Doubt::Rare as usize] += pool_j.min(room_j);
        doubts[Doubt::Overlap as usize] += overlap_j;
        doubts[Doubt::Unsampled as usize] += subtree.unsampled_s * ceiling_w;
        Margins {
            below_j: (half_j + unsampled_below_j).min(room_below_j),
            above_j: (half_j + unsampled_above_j).min(room_above_j),
            doubts,
            pure_s: purity * (subtree.board_s - subtree.unsampled_s),
        }
    }

    /// How far the epoch's total may be off because its first and last samples see beyond it.
    fn edge_error(&self) -> f64 {
        let Uncertainty { mixing, prior, .. } = self.uncertainty;
        let booked = || (0..self.seen.len()).filter(|&column| self.column_s[column] > 0.0);
        let beyond: f64 = booked()
            .map(|column| mixing.at(column, 1) + mixing.at(column, 2))
            .sum();
        let seen: f64 = booked().map(|column| self.seen[column]).sum();
        let part = if seen > 0.0 { beyond / seen } else { 1.0 };
        part * self.total.board_s * prior.ceiling_w
    }

    /// Σx² / Σx, where x is the subtree's share of each sample.
    fn purity(&self, times: &Times) -> f64 {
        let present = times.iter().filter(|entry| entry.1 > 0.0);
        let parts: Times = present
            .map(|&(column, s)| (column, s / self.column_s[column]))
            .collect();
        let seen: f64 = parts
            .iter()
            .map(|&(column, part)| part * self.seen[column])
            .sum();
        if seen > 0.0 {
            (self.uncertainty.mixing.quadratic(&parts) / seen).min(1.0)
        } else {
            0.0
        }
    }

    /// The half-width that the powers' errors give, and what to blame if it is wide.
    fn fit_error(&self, subtree: &Tally, times: &Times) -> (f64, Doubt) {
        /// A node that has had this long is not to blame for being rare.
        const AMPLE_SECONDS: f64 = 0.3;
        let mut times = times.clone();
        times.push((OVERLAP, subtree.overlap_s));
        let deviation = |covariance: &Matrix| covariance.quadratic(&times).sqrt();
        let known = self.uncertainty;
        let cause = if subtree.unsampled_s > 0.5 * subtree.board_s {
            Doubt::Unsampled
        } else if subtree.contested_s > 0.25 * subtree.board_s {
            Doubt::Overlap
        } else if subtree.board_s < AMPLE_SECONDS {
            Doubt::Rare
        } else {
            Doubt::Lockstep
        };
        let lockstep = deviation(&known.plain_blurred) > LOCKSTEP_RATIO * deviation(&known.plain);
        if lockstep || subtree.column_s < MIN_SECONDS {
            return (f64::INFINITY, cause);
        }
        let shift_j: f64 = times
            .iter()
            .map(|&(column, s)| s * known.rival_shift_w[column])
            .sum();
        let rival_j = shift_j.abs() + DEVIATIONS * deviation(&known.rival);
        (rival_j.max(DEVIATIONS * deviation(&known.blurred)), cause)
    }
}
