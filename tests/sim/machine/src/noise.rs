//! Randomness as a pure function of a tick's number, so that a reading never depends on who asked
//! for what before.

use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise(u64);

impl Noise {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An independent source.
    pub(crate) fn part(self, part: u64) -> Self {
        Self(self.bits(part as i64))
    }

    /// The output of SplitMix64 at this position.
    pub(crate) fn bits(self, tick: i64) -> u64 {
        let step = (tick as u64)
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut z = self.0.wrapping_add(step);
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Uniform in `0..1`.
    pub(crate) fn uniform(self, tick: i64) -> f64 {
        (self.bits(tick) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(crate) fn normal(self, tick: i64) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform(2 * tick)).ln()).sqrt();
        radius * (TAU * self.uniform(2 * tick + 1)).cos()
    }
}
