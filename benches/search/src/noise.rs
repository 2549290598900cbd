//! What measuring a made-up program gives.

use std::f64::consts::TAU;

use fastrand::Rng;
use jouletrace::model::Figures;

/// The default `min_samples`.
const RUNS: usize = 5;

/// Normal noise, with this deviation as a fraction of the time.
#[derive(Clone, Copy, Debug)]
pub enum Noise {
    /// On each run. A point's figure and its error come from five runs, as in a real sweep.
    PerRun(f64),
    /// On each point's figure, whose error is known.
    PerPoint(f64),
}

impl Noise {
    /// Every method gets the same figures from the same `seed`.
    pub fn measure(self, time: f64, seed: u64) -> Figures {
        let mut random = Rng::with_seed(seed);
        let mut factor = |deviation: f64| {
            let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
            1.0 + deviation * normal
        };
        match self {
            Self::PerPoint(deviation) => {
                Figures::from_time(time * factor(deviation), Some(time * deviation))
            }
            Self::PerRun(deviation) => {
                // In units of the true time, since a `Duration` has no fractions of a nanosecond.
                let runs =
                    [(); RUNS].map(|()| std::time::Duration::from_secs_f64(factor(deviation)));
                let unit = Figures::from_samples(&runs).expect("there are runs").time;
                Figures::from_time(time * unit.value_s, unit.error_s.map(|error| time * error))
            }
        }
    }
}
