//! Turns steps, which arrive in any order, into how much of each slice each place took.

use std::collections::BTreeMap;

use crate::clock::SLICE;
use crate::record::{PlaceId, Step};

#[derive(Clone, Debug, Default)]
pub(super) struct Slices {
    /// The first slice not yet handed out.
    next: u64,
    waiting: BTreeMap<u64, Vec<Step>>,
    waiting_steps: usize,
    /// By place.
    levels: Vec<Level>,
    /// The places whose level is not zero, or that step in the slice at hand.
    active: Vec<PlaceId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Level {
    calls: i64,
    /// Call-nanoseconds in the slice at hand.
    area: i64,
    is_active: bool,
}

impl Slices {
    pub(super) fn starting_at(slice: u64) -> Self {
        Self {
            next: slice,
            ..Self::default()
        }
    }

    pub(super) fn next(&self) -> u64 {
        self.next
    }

    pub(super) fn waiting_steps(&self) -> usize {
        self.waiting_steps
    }

    /// A step that comes after its slice was handed out takes effect from the next one.
    pub(super) fn add(&mut self, steps: &[Step]) {
        self.waiting_steps += steps.len();
        for steps in steps.chunk_by(|a, b| a.slice == b.slice) {
            let slice = steps[0].slice;
            let waiting = self.waiting.entry(slice.max(self.next)).or_default();
            match slice < self.next {
                true => waiting.extend(
                    steps
                        .iter()
                        .map(|step| Step::at(self.next * SLICE, step.place, step.level)),
                ),
                false => waiting.extend_from_slice(steps),
            }
        }
    }

    /// The next slice in which anything happens, if any does.
    pub(super) fn next_busy(&self) -> Option<u64> {
        let first_step = self.waiting.first_key_value().map(|(&slice, _)| slice);
        if self.active.is_empty() {
            first_step
        } else {
            Some(self.next)
        }
    }

    /// Fills `shares` with each place's mean number of calls in a slice no later than the next busy one.
    pub(super) fn take(&mut self, slice: u64, shares: &mut Vec<(PlaceId, f64)>) {
        for step in self.waiting.remove(&slice).unwrap_or_default() {
            self.waiting_steps -= 1;
            if self.levels.len() <= step.place as usize {
                self.levels
                    .resize(step.place as usize + 1, Level::default());
            }
            let level = &mut self.levels[step.place as usize];
            level.calls += step.level;
            level.area += step.area;
            if !std::mem::replace(&mut level.is_active, true) {
                self.active.push(step.place);
            }
        }
        shares.clear();
        self.active.retain(|&place| {
            let level = &mut self.levels[place as usize];
            if level.area != 0 {
                shares.push((place, level.area as f64 / SLICE as f64));
            }
            level.area = level.calls * SLICE as i64;
            level.is_active = level.calls != 0;
            level.is_active
        });
        self.skip_to(slice + 1);
    }

    /// Passes over slices that are not busy.
    pub(super) fn skip_to(&mut self, slice: u64) {
        self.next = self.next.max(slice);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(slices: &mut Slices, until: u64) -> Vec<(u64, Vec<(PlaceId, f64)>)> {
        let mut all = Vec::new();
        while let Some(slice) = slices.next_busy().filter(|&slice| slice < until) {
            let mut shares = Vec::new();
            slices.take(slice, &mut shares);
            all.push((slice, shares));
        }
        slices.skip_to(until);
        all
    }

    #[test]
    fn a_call_fills_the_slices_between_its_steps_whichever_comes_first() {
        let mut slices = Slices::default();
        slices.add(&[
            Step::at(7 * SLICE + SLICE / 4, 3, -1),
            Step::at(5 * SLICE + SLICE / 2, 3, 1),
        ]);
        let expected = [
            (5, vec![(3, 0.5)]),
            (6, vec![(3, 1.0)]),
            (7, vec![(3, 0.25)]),
        ];
        assert_eq!(drain(&mut slices, 100), expected);
    }

    #[test]
    fn a_late_end_still_ends_the_call() {
        let mut slices = Slices::default();
        slices.add(&[Step::at(0, 2, 1)]);
        assert_eq!(drain(&mut slices, 3).len(), 3);
        slices.add(&[Step::at(SLICE, 2, -1)]);
        assert_eq!(drain(&mut slices, 100), [(3, vec![])]);
    }
}
