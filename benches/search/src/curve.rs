//! Made-up programs, whose true time is known at every size.

use fastrand::Rng;

/// The sizes are 1 to this.
pub const SIZES: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub enum Family {
    /// Level, but for 1 to 4 jumps of 15% to 3×, one in four of them down.
    Cliffs,
    /// A fixed cost, and a cost per unit that drifts by up to 3× either way.
    Slopes,
    /// Both of the above.
    Mixed,
    /// 1 to 3 rounded steps, as the caches of a processor give.
    Caches,
    /// 3 to 8 steps of equal height and width, as the waves of a GPU's blocks give.
    Waves,
    /// Slopes, with one bump of 1 to 4% of the sizes. No sparse search can be sure to meet it.
    Bump,
}

impl Family {
    pub const ALL: [Self; 6] = [
        Self::Cliffs,
        Self::Slopes,
        Self::Mixed,
        Self::Caches,
        Self::Waves,
        Self::Bump,
    ];
}

/// The time at size n is `work(n)` × the cost per unit of work.
pub struct Curve {
    complexity: i32,
    costs: Vec<f64>,
}

impl Curve {
    pub fn draw(family: Family, random: &mut Rng) -> Self {
        let mut curve = Self {
            complexity: random.i32(0..=3),
            costs: vec![1e-9; SIZES],
        };
        match family {
            Family::Cliffs => curve.add_cliffs(random),
            Family::Slopes => curve.add_slopes(random),
            Family::Mixed => {
                curve.add_cliffs(random);
                curve.add_slopes(random);
            }
            Family::Caches => {
                for _ in 0..random.u32(1..=3) {
                    let (at, rise) = (spread(random, 20.0, 900.0), spread(random, 1.5, 4.0));
                    let sharpness = spread(random, 6.0, 30.0);
                    curve.scale(|n| 1.0 + (rise - 1.0) / (1.0 + (at / n).powf(sharpness)));
                }
            }
            Family::Waves => {
                let width = SIZES as f64 / spread(random, 3.0, 8.0);
                curve.complexity = 0;
                curve.scale(|n| (n / width).ceil());
            }
            Family::Bump => {
                curve.add_slopes(random);
                let (at, width) = (random.f64() * 950.0, spread(random, 10.0, 40.0));
                curve.scale(|n| {
                    if (at..at + width).contains(&n) {
                        1.5
                    } else {
                        1.0
                    }
                });
            }
        }
        curve
    }

    fn add_cliffs(&mut self, random: &mut Rng) {
        for _ in 0..random.u32(1..=4) {
            let (at, jump) = (random.f64() * SIZES as f64, spread(random, 1.15, 3.0));
            let jump = if random.u32(..4) == 0 {
                jump.recip()
            } else {
                jump
            };
            self.scale(|n| if n > at { jump } else { 1.0 });
        }
    }

    fn add_slopes(&mut self, random: &mut Rng) {
        let (drift, even) = (spread(random, 1.0 / 3.0, 3.0), spread(random, 2.0, 200.0));
        let complexity = self.complexity;
        // At size `even` the fixed cost is half of the time.
        self.scale(|n| 1.0 + (drift - 1.0) * n / SIZES as f64 + (even / n).powi(complexity));
    }

    fn scale(&mut self, factor: impl Fn(f64) -> f64) {
        (1..)
            .zip(&mut self.costs)
            .for_each(|(n, cost)| *cost *= factor(f64::from(n)));
    }

    pub fn work(&self, n: usize) -> f64 {
        (n as f64).powi(self.complexity)
    }

    pub fn time(&self, n: usize) -> f64 {
        self.work(n) * self.costs[n - 1]
    }
}

/// Uniform on a logarithmic scale.
fn spread(random: &mut Rng, low: f64, high: f64) -> f64 {
    low * (high / low).powf(random.f64())
}
