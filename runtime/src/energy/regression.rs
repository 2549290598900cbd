//! Ridge regression of the readings on the columns' shares, with correlated noise.

use super::columns::OVERLAP;
use super::matrix::{Cholesky, Matrix, dot};
use super::reading::Reading;

/// The noise's correlation from one sample to the next is chosen among these. A high one fits the
/// changes between samples, which is what survives a board whose power ramps and tails.
pub(super) const CORRELATIONS: [f64; 4] = [0.0, 0.5, 0.8, 0.95];
/// No sensor is taken to be better than this part of the mean power.
const MIN_NOISE: f64 = 0.002;
/// The noise that is assumed until the samples say otherwise, as a part of the mean power,
/// and the number of samples that this assumption is worth.
const ASSUMED_NOISE: f64 = 0.03;
const ASSUMED_SAMPLES: f64 = 0.5;

/// What is believed of a power before any sample.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prior {
    pub(super) mean_w: f64,
    pub(super) deviation_w: f64,
    pub(super) ceiling_w: f64,
}

impl Prior {
    /// By default a second call adds nothing to the board's power.
    fn centre(self, column: usize) -> f64 {
        if column == OVERLAP {
            -self.mean_w
        } else {
            self.mean_w
        }
    }

    fn variance_of(self, part: f64) -> f64 {
        // The floor keeps the equations solvable when a meter reads zero throughout.
        (part * self.mean_w.max(self.deviation_w * 1e-2)).powi(2)
    }
}

/// Sums of products of the rows `[shares…, reading − the prior's prediction]`.
pub(super) struct Moments {
    pub(super) levels: Matrix,
    /// The same, of the differences between consecutive rows.
    changes: Matrix,
    rows: usize,
    prior: Prior,
}

/// The powers that best explain the readings.
pub(super) struct Fit {
    pub(super) watts: Vec<f64>,
    /// The sum of the squared whitened residuals, and the prior's penalty.
    pub(super) misfit: f64,
    pub(super) correlation: f64,
    /// The variance of the whitened noise.
    pub(super) noise: f64,
    factor: Cholesky,
}

impl Fit {
    pub(super) fn covariance(&self) -> Matrix {
        self.factor.inverse(self.noise)
    }
}

impl Moments {
    pub(super) fn new(columns: usize, prior: Prior) -> Self {
        let levels = Matrix::zeros(columns + 1, columns + 1);
        Self {
            changes: levels.clone(),
            levels,
            rows: 0,
            prior,
        }
    }

    fn columns(&self) -> usize {
        self.levels.rows - 1
    }

    pub(super) fn add(&mut self, shares: &Matrix, readings: &[Reading]) {
        let columns = self.columns();
        let centres: Vec<_> = (0..columns)
            .map(|column| self.prior.centre(column))
            .collect();
        let (mut row, mut change) = (vec![0.0; columns + 1], vec![0.0; columns + 1]);
        for (index, reading) in readings.iter().enumerate() {
            change.copy_from_slice(&row);
            row[..columns].copy_from_slice(&shares[index]);
            row[columns] = reading.watts - dot(&row, &centres);
            self.levels.add_outer(&row);
            if index > 0 {
                super::matrix::add_scaled(&mut change, -1.0, &row);
                self.changes.add_outer(&change);
            }
        }
        self.rows += readings.len();
    }

    /// The moments of `row − ρ × previous row`, but for the first and last rows.
    fn whitened(&self, correlation: f64) -> Matrix {
        self.levels
            .blend((1.0 - correlation).powi(2), &self.changes, correlation)
    }

    /// The samples that are left to judge the noise by, once each column has taken one.
    pub(super) fn freedom(&self) -> f64 {
        let seen = (0..self.columns()).map(|column| self.levels.at(column, column).sqrt().min(1.0));
        (self.rows as f64 - seen.sum::<f64>()).max(0.0)
    }

    fn ridge(&self, noise: f64) -> Vec<f64> {
        vec![noise / self.prior.deviation_w.powi(2); self.columns()]
    }

    /// The covariance that the powers would have under this noise.
    pub(super) fn covariance(&self, correlation: f64, noise: f64) -> Matrix {
        Cholesky::new(&self.whitened(correlation), &self.ridge(noise)).inverse(noise)
    }

    /// One solution under the assumed noise, which is enough to compare lags.
    pub(super) fn rough_fit(&self, correlation: f64) -> Fit {
        self.solve(correlation, self.prior.variance_of(ASSUMED_NOISE))
    }

    /// The solution under the noise that its own residuals show.
    pub(super) fn fit(&self, correlation: f64) -> Fit {
        self.solve(correlation, self.rough_fit(correlation).noise)
    }

    fn solve(&self, correlation: f64, noise: f64) -> Fit {
        let columns = self.columns();
        let moments = self.whitened(correlation);
        let (products, squares) = (&moments[columns][..columns], moments[columns][columns]);
        let factor = Cholesky::new(&moments, &self.ridge(noise));
        let mut watts = factor.solve(products.to_vec());
        let floor = self.prior.variance_of(MIN_NOISE);
        let misfit = (squares - dot(&watts, products)).max(0.0) + floor * self.rows as f64;
        let assumed = ASSUMED_SAMPLES * self.prior.variance_of(ASSUMED_NOISE);
        let noise = (misfit + assumed) / (self.freedom() + ASSUMED_SAMPLES);
        for (column, watts) in watts.iter_mut().enumerate() {
            *watts += self.prior.centre(column);
        }
        Fit {
            watts,
            misfit,
            correlation,
            noise,
            factor,
        }
    }

    /// The fit's powers, solved again with those that are impossible held at their limits, so
    /// that the columns which were mistaken for them make up the difference.
    pub(super) fn possible_watts(&self, fit: &Fit) -> Vec<f64> {
        const ROUNDS: usize = 4;
        const HOLD: f64 = 1e9;
        let columns = self.columns();
        let possible = |column, watts: f64| match column {
            OVERLAP => watts,
            _ => watts.clamp(0.0, self.prior.ceiling_w),
        };
        let moments = self.whitened(fit.correlation);
        let (mut ridge, mut products) =
            (self.ridge(fit.noise), moments[columns][..columns].to_vec());
        let mut watts = fit.watts.clone();
        for _ in 0..ROUNDS {
            let mut settled = true;
            for (column, &watts) in watts.iter().enumerate() {
                let limit = possible(column, watts);
                if limit != watts && ridge[column] < HOLD {
                    ridge[column] = HOLD;
                    products[column] += HOLD * (limit - self.prior.centre(column));
                    settled = false;
                }
            }
            if settled {
                break;
            }
            watts = Cholesky::new(&moments, &ridge).solve(products.clone());
            (0..columns).for_each(|column| watts[column] += self.prior.centre(column));
        }
        (0..columns)
            .map(|column| possible(column, watts[column]))
            .collect()
    }
}
