//! PMM's adaptive method for one parameter, written from a description of it.
//!
//! It climbs by single strides until three steps are flat or falling, then measures each
//! interval's midpoint. If that matches both ends, it stops; if one end, it drops that half; if
//! only the straight line between them, it confirms once in each half; otherwise it splits.

use std::collections::BTreeMap;

use crate::curve::SIZES;

/// Two speeds match within this.
const MATCH: f64 = 0.05;

pub struct Pmm<F> {
    measure: F,
    speeds: BTreeMap<usize, f64>,
}

impl<F: Fn(usize) -> f64> Pmm<F> {
    pub fn build(measure: F) -> Self {
        let mut pmm = Self {
            measure,
            speeds: BTreeMap::new(),
        };
        let (mut n, mut flat_steps) = (1, 0);
        while flat_steps < 3 && n < SIZES {
            let (before, after) = (pmm.speed(n), pmm.speed(n + 1));
            // A rise that matches counts as flat: the reading that costs PMM the fewest points.
            let rises = after > before && !matches(after, before);
            flat_steps = if rises { 0 } else { flat_steps + 1 };
            n += 1;
        }
        pmm.speed(SIZES);
        pmm.bisect(n, SIZES, false);
        pmm
    }

    fn speed(&mut self, n: usize) -> f64 {
        *self.speeds.entry(n).or_insert_with(|| (self.measure)(n))
    }

    fn bisect(&mut self, low: usize, high: usize, is_confirming: bool) {
        let middle = low.midpoint(high);
        if middle == low {
            return;
        }
        let line = self.predict(middle);
        let [left, speed, right] = [low, middle, high].map(|n| self.speed(n));
        match (matches(speed, left), matches(speed, right)) {
            (true, true) => {}
            (true, false) => self.bisect(middle, high, false),
            (false, true) => self.bisect(low, middle, false),
            _ if is_confirming && matches(speed, line) => {}
            _ => {
                self.bisect(low, middle, matches(speed, line));
                self.bisect(middle, high, matches(speed, line));
            }
        }
    }

    pub fn points(&self) -> usize {
        self.speeds.len()
    }

    /// The speed, by linear interpolation.
    pub fn predict(&self, n: usize) -> f64 {
        let (&low, &left) = self.speeds.range(..=n).next_back().expect("1 is measured");
        let (&high, &right) = self.speeds.range(n..).next().expect("the end is measured");
        left + (right - left) * (n - low) as f64 / (high - low).max(1) as f64
    }
}

fn matches(a: f64, b: f64) -> bool {
    (a - b).abs() <= MATCH * a.max(b)
}
