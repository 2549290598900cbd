//! The joules of a snapshot's last moments, which no sample has confirmed yet.
//!
//! They are a guess from what ran before. A counter that took in too high a guess for a function
//! that is never called again would keep it for good.

use std::collections::VecDeque;

use super::assemble::Parts;
use super::energies::figure;
use super::nodes::name;
use crate::clock::{MS, Nanos, SLICE};
use crate::energy::Claimant;
use crate::record::NodeId;
use crate::writers::prometheus::{Metric, Series, Values};

/// A sample says little of the moments just before its end.
const SENSOR_LAG: Nanos = 150 * MS;
/// The most that a counter waits for a sample, in time and in claims.
const MOST_SLICES: u64 = 1500 * MS / SLICE;
const MOST_CLAIMS: usize = 1 << 15;

/// Each node's share of one meter's time, in slices: in all, and lately.
#[derive(Clone, Default)]
pub(super) struct Shares {
    totals: Vec<f64>,
    latest: VecDeque<(u64, NodeId, f32)>,
    pub(super) sampled_until: Nanos,
}

impl Shares {
    pub(super) fn add(&mut self, slice: u64, claims: &[(Claimant, f32)]) {
        let crowd = claims.iter().map(|claim| claim.1).sum::<f32>().max(1.0);
        for &(claimant, calls) in claims {
            let Claimant::Node(node) = claimant else {
                continue;
            };
            let (index, share) = (node as usize, calls / crowd);
            self.totals.resize(self.totals.len().max(index + 1), 0.0);
            self.totals[index] += f64::from(share);
            self.latest.push_back((slice, node, share));
        }
        while let Some(&(oldest, ..)) = self.latest.front()
            && (oldest + MOST_SLICES < slice || self.latest.len() > MOST_CLAIMS)
        {
            self.latest.pop_front();
        }
    }

    /// By node, the fraction of its share that is unconfirmed.
    fn unconfirmed(&self) -> Vec<f64> {
        let since = self.sampled_until.saturating_sub(SENSOR_LAG) / SLICE;
        let mut shares = vec![0.0; self.totals.len()];
        for &(_, node, share) in self.latest.iter().filter(|claim| claim.0 >= since) {
            shares[node as usize] += f64::from(share);
        }
        for (share, total) in shares.iter_mut().zip(&self.totals) {
            *share /= total.max(f64::MIN_POSITIVE);
        }
        shares
    }
}

impl Parts {
    /// By series. Never more than the figure's interval leaves in doubt.
    pub(super) fn unconfirmed(&self) -> Values {
        let mut values = Values::new();
        for meter in &self.accounts.meters {
            let fractions = meter.record.shares.unconfirmed();
            let mut of_callees = vec![0.0; self.summary.nodes.len()];
            for (id, node) in self.summary.nodes.iter().enumerate().skip(1).rev() {
                let Some(figure) = figure(id as NodeId, meter) else {
                    continue;
                };
                let own = figure.self_j * fractions.get(id).unwrap_or(&0.0);
                let all = own + of_callees[id];
                of_callees[node.parent as usize] += all;
                for (metric, joules) in [(Metric::Energy, all), (Metric::SelfEnergy, own)] {
                    if joules > 0.0 {
                        let label = node.label.as_deref();
                        let series = Series::new(metric, &name(node), label, meter.id());
                        *values.entry(series).or_default() +=
                            joules.min(figure.value_j - figure.low_j);
                    }
                }
            }
        }
        values
    }
}
