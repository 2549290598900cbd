//! Finds the lag that explains the readings best, and the worst one that they do not rule out.

use super::lag::Lag;
use super::reading::Reading;
use super::regression::{CORRELATIONS, Fit, Moments, Prior};
use super::timeline::Timeline;
use crate::sensor::Source;

const MS: f64 = 1e-3;
/// A window or time constant this short is as good as none.
const INSTANT: f64 = 0.5 * MS;
/// Scores are −2 ln(likelihood). A smaller gain than this is not worth a move.
const MIN_GAIN: f64 = 0.5;
/// A lag is not ruled out while its score is within this of the best: chance for three
/// parameters, and a part per sample because no lag is the sensor's exact form.
const CHANCE: f64 = 8.0;
const MISFIT_PER_SAMPLE: f64 = 0.05;
/// Bounds the cost of refining.
const MAX_ROUNDS: usize = 14;

/// What a source's lag can be.
struct Space {
    /// Starting points, the usual one first: it stands unless another is better.
    seeds: Vec<Lag>,
    least: Lag,
    most: Lag,
}

impl Space {
    fn of(source: Source) -> Self {
        let lag = |delay: f64, tau: f64, window: f64| Lag {
            delay: delay * MS,
            tau: (tau * MS).max(INSTANT),
            window: (window * MS).max(INSTANT),
        };
        let (mut seeds, least, most);
        match source {
            Source::Ring => {
                seeds = vec![
                    lag(2.0, 12.0, 0.0),
                    lag(0.0, 0.0, 20.0),
                    lag(0.0, 30.0, 0.0),
                ];
                seeds.extend([8.0, 15.0, 25.0, 40.0].map(|delay| lag(delay, 10.0, 0.0)));
                (least, most) = (lag(-5.0, 0.0, 0.0), lag(100.0, 1000.0, 120.0));
            }
            Source::Counter => {
                seeds = [8.0, 0.0, 20.0, 50.0]
                    .map(|delay| lag(delay, 0.0, 0.0))
                    .to_vec();
                (least, most) = (lag(-15.0, 0.0, 0.0), lag(120.0, 100.0, 0.0));
            }
            Source::Polled => {
                seeds = vec![lag(10.0, 0.0, 100.0)];
                for (window, step) in [
                    (10.0, 10),
                    (25.0, 15),
                    (100.0, 25),
                    (400.0, 50),
                    (1000.0, 50),
                ] {
                    seeds.extend(
                        (0..=100)
                            .step_by(step)
                            .map(|d| lag(f64::from(d), 0.0, window)),
                    );
                }
                seeds.extend([60.0, 250.0, 840.0].map(|tau| lag(10.0, tau, 0.0)));
                (least, most) = (lag(-15.0, 0.0, 0.0), lag(150.0, 1500.0, 1200.0));
            }
            Source::Continuous => {
                (least, most) = (lag(0.0, 0.0, 0.0), lag(0.0, 0.0, 0.0));
                seeds = vec![least];
            }
        }
        Self { seeds, least, most }
    }

    /// A step along one of three axes. A change of shape keeps the mean lateness, which the
    /// readings fix far better than the shape, so the axes are nearly independent.
    fn step(&self, from: Lag, axis: usize, size: f64) -> Lag {
        let reach = size * (from.tau + from.window / 4.0 + 4.0 * MS);
        let (mut tau, mut window, mut delay) = (from.tau, from.window, from.delay);
        match axis {
            0 => delay += reach,
            1 => tau = (tau + reach).clamp(self.least.tau, self.most.tau),
            _ => window = (window + 3.0 * reach).clamp(self.least.window, self.most.window),
        }
        delay -= tau - from.tau + (window - from.window) / 2.0;
        Lag {
            delay: delay.clamp(self.least.delay, self.most.delay),
            tau,
            window,
        }
    }
}

pub(super) struct Found {
    pub(super) best: Lag,
    /// A lag that fits about as well, and would change the powers or their certainty the most.
    pub(super) rival: Lag,
    pub(super) correlation: f64,
}

struct Trial {
    lag: Lag,
    score: f64,
    fit: Fit,
}

/// The readings of one source, against a timeline of few columns.
pub(super) struct Search<'a> {
    pub(super) timeline: &'a Timeline,
    /// The time of each column.
    pub(super) seconds: &'a [f64],
    pub(super) readings: &'a [Reading],
    pub(super) prior: Prior,
}

impl Search<'_> {
    pub(super) fn run(&self, source: Source) -> Found {
        let space = Space::of(source);
        let mut trials = vec![self.trial(space.seeds[0])];
        let mut best = 0;
        for &seed in &space.seeds[1..] {
            self.consider(seed, &mut trials, &mut best);
        }
        let mut sizes = [0.4_f64; 3];
        for _ in 0..MAX_ROUNDS {
            for (axis, size) in sizes.iter_mut().enumerate() {
                const SMALLEST: f64 = 0.02;
                if size.abs() < SMALLEST {
                    continue;
                }
                let from = trials[best].lag;
                if self.consider(space.step(from, axis, *size), &mut trials, &mut best) {
                    continue;
                }
                let back = self.consider(space.step(from, axis, -*size), &mut trials, &mut best);
                *size *= if back { -1.0 } else { 0.4 };
            }
        }
        let best = &trials[best];
        let tolerance = CHANCE + MISFIT_PER_SAMPLE * self.freedom();
        let plausible = trials
            .iter()
            .filter(|trial| trial.score <= best.score + tolerance);
        let threats = plausible.map(|trial| (trial.lag, self.threat(&trial.fit, &best.fit)));
        let rival = threats
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(best.lag, |(lag, _)| lag);
        Found {
            best: best.lag,
            rival,
            correlation: best.fit.correlation,
        }
    }

    /// Tries a lag, and says whether it is the new best.
    fn consider(&self, lag: Lag, trials: &mut Vec<Trial>, best: &mut usize) -> bool {
        if trials.iter().any(|trial| trial.lag == lag) {
            return false;
        }
        let trial = self.trial(lag);
        let better = trial.score < trials[*best].score - MIN_GAIN;
        if better {
            *best = trials.len();
        }
        trials.push(trial);
        better
    }

    /// The samples that are left to judge a lag by, after the powers and the lag itself.
    fn freedom(&self) -> f64 {
        const LAG_AND_EDGES: usize = 5;
        let powers = self
            .seconds
            .iter()
            .filter(|&&seconds| seconds > 0.0)
            .count();
        self.readings.len().saturating_sub(powers + LAG_AND_EDGES) as f64
    }

    fn trial(&self, lag: Lag) -> Trial {
        let columns = self.seconds.len();
        let mut moments = Moments::new(columns, self.prior);
        moments.add(
            &lag.shares(self.timeline, columns, self.readings),
            self.readings,
        );
        let freedom = self.freedom();
        let [first, others @ ..] = CORRELATIONS.map(|correlation| {
            let fit = moments.rough_fit(correlation);
            // Whitening takes a little off any misfit; this charges for it.
            let score = freedom * fit.misfit.ln() - CHANCE / 2.0 * (1.0 - correlation).ln();
            Trial { lag, score, fit }
        });
        others
            .into_iter()
            .fold(first, |a, b| if b.score < a.score { b } else { a })
    }

    /// How many joules could be misplaced if `fit` is right and `best` is believed.
    fn threat(&self, fit: &Fit, best: &Fit) -> f64 {
        let covariance = fit.covariance();
        let error = |column: usize| {
            (fit.watts[column] - best.watts[column]).abs()
                + 2.0 * covariance.at(column, column).sqrt()
        };
        self.seconds
            .iter()
            .enumerate()
            .map(|(column, seconds)| seconds * error(column))
            .sum()
    }
}
