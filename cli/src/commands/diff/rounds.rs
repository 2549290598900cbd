//! Runs the two versions in turn, and adds rounds while the answer is unclear.

#[cfg(test)]
mod tests;

use std::iter;

use anyhow::ensure;

use super::compare::{Rules, compare};
use super::comparison::{Comparison, Doubt};
use super::run::Run;
use super::sides::{Side, Sides};
use super::stats::LEAST_RUNS;

/// Three doublings of the default first look.
const DEFAULT_MOST: usize = 48;

/// The numbers of rounds after which the runs are judged.
///
/// They double, because each look takes its share of the risk and widens every interval.
#[derive(Debug)]
pub(super) struct Schedule {
    looks: Vec<usize>,
}

/// One run of one version.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) side: Side,
    /// From 0.
    pub(super) round: usize,
    /// The rounds up to the next look.
    pub(super) planned: usize,
}

impl Schedule {
    pub(super) fn new(first: usize, most: Option<usize>) -> anyhow::Result<Self> {
        let most = most.unwrap_or(DEFAULT_MOST.max(first));
        ensure!(
            first <= most,
            "--max-rounds {most} is below --rounds {first}; lower that too"
        );
        let double = |&rounds: &usize| (rounds < most).then(|| most.min(2 * rounds));
        let looks = iter::successors(Some(first.max(LEAST_RUNS).min(most)), double).collect();
        Ok(Self { looks })
    }

    pub(super) fn settle(
        &self,
        threshold_percent: f64,
        mut take: impl FnMut(Turn) -> anyhow::Result<Vec<Run>>,
    ) -> anyhow::Result<Comparison> {
        let mut runs = Sides::<Vec<Run>>::default();
        let (mut look, mut done) = (0, 0);
        loop {
            let planned = self.looks[look];
            for round in done..planned {
                // Neither always goes first, so a steady drift and a warm cache favour neither.
                let mut order = Side::BOTH;
                order.rotate_left(round % 2);
                for side in order {
                    runs.get_mut(side).extend(take(Turn {
                        side,
                        round,
                        planned,
                    })?);
                }
            }
            let rules = Rules {
                threshold_percent,
                looks: self.looks.len(),
                rounds: Some(planned),
            };
            let comparison = compare(&runs, rules)?;
            let is_unclear =
                comparison.has_doubt(Doubt::Spread) || comparison.has_doubt(Doubt::FewRuns);
            (look, done) = (look + 1, planned);
            if !is_unclear || look == self.looks.len() {
                return Ok(comparison);
            }
        }
    }
}
