//! Hands each thread's claims on energy to the solver, summed per slice.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex};

use super::cells::Word;
use super::paths::PlaceId;
use crate::clock::{Nanos, SLICE};
use crate::platform::lock;

/// One entry per active place per slice: 160 places between drains that are 50 ms apart.
const CAPACITY: u64 = 8192;
const PLACE_BITS: u32 = 24;
/// A step's level and area share a word, so that one store adds both and no reader sees half.
const AREA_BITS: u32 = 40;

/// The net change, within one slice, in how many of a place's calls claim energy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) slice: u64,
    pub(crate) place: PlaceId,
    pub(crate) level: i64,
    /// The call-nanoseconds that the change adds to its own slice.
    pub(crate) area: i64,
}

impl Step {
    pub(crate) fn at(at: Nanos, place: PlaceId, level: i64) -> Self {
        Self {
            slice: at / SLICE,
            place,
            level,
            area: level * (SLICE - at % SLICE) as i64,
        }
    }

    fn unpack(key: u64, sum: u64) -> Self {
        let level = (sum as i64 + (1 << (AREA_BITS - 1))) >> AREA_BITS;
        let (slice, place) = (key >> PLACE_BITS, (key % (1 << PLACE_BITS)) as PlaceId);
        Self {
            slice,
            place,
            level,
            area: sum as i64 - (level << AREA_BITS),
        }
    }
}

#[derive(Debug, Default)]
struct Entry {
    key: Word,
    sum: Word,
}

/// A queue from one thread. The entries of its latest slice are visible while they still change,
/// since that thread may now block for minutes inside a call.
#[derive(Debug)]
pub(super) struct Ring {
    entries: Box<[Entry; CAPACITY as usize]>,
    head: AtomicU64,
    tail: AtomicU64,
    reader: Mutex<Reader>,
}

#[derive(Debug, Default)]
struct Reader {
    /// What has been handed on of each entry from the tail up.
    seen: Vec<u64>,
    steps: Vec<Step>,
}

impl Ring {
    pub(super) fn new() -> Arc<Self> {
        let entries: Box<[Entry]> = (0..CAPACITY).map(|_| Entry::default()).collect();
        let entries = entries.try_into().expect("the length is the capacity");
        Arc::new(Self {
            entries,
            head: 0.into(),
            tail: 0.into(),
            reader: Mutex::default(),
        })
    }

    #[inline(always)]
    fn entry(&self, index: u64) -> &Entry {
        &self.entries[(index % CAPACITY) as usize]
    }

    pub(super) fn drain(&self, into: &mut Vec<Step>) {
        let mut reader = lock(&self.reader);
        self.read(&mut reader, false);
        into.append(&mut reader.steps);
    }

    /// Frees the entries that can change no more: all of them if the writer itself is reading.
    fn read(&self, reader: &mut Reader, all_final: bool) {
        let (tail, head) = (self.tail.load(Relaxed), self.head.load(Acquire));
        let latest = self.entry(head.wrapping_sub(1)).key.get() >> PLACE_BITS;
        reader.seen.resize((head - tail) as usize, 0);
        let mut done = 0;
        for (index, seen) in (tail..).zip(&mut reader.seen) {
            let (key, sum) = (self.entry(index).key.get(), self.entry(index).sum.get());
            if sum != *seen {
                reader
                    .steps
                    .push(Step::unpack(key, sum.wrapping_sub(*seen)));
                *seen = sum;
            }
            done += usize::from(all_final || key >> PLACE_BITS != latest);
        }
        reader.seen.drain(..done);
        self.tail.store(tail + done as u64, Release);
    }
}

/// The writing end of a [`Ring`].
#[derive(Debug)]
pub(super) struct Writer {
    ring: Arc<Ring>,
    slice_end: Nanos,
    /// Cursors above this belong to the current slice.
    slice_head: u64,
}

/// One past the index of a place's latest entry.
#[derive(Debug, Default)]
pub(super) struct Cursor(u64);

impl Writer {
    pub(super) fn new(ring: Arc<Ring>) -> Self {
        Self {
            ring,
            slice_end: 0,
            slice_head: 0,
        }
    }

    #[inline(always)]
    pub(super) fn step(&mut self, place: PlaceId, cursor: &mut Cursor, by: i64, at: Nanos) {
        if !self.is_open(cursor, at) {
            self.open(place, cursor, at);
        }
        self.step_open(cursor, by, at);
    }

    /// Whether the place has an entry for the slice of `at`.
    #[inline(always)]
    pub(super) fn is_open(&self, cursor: &Cursor, at: Nanos) -> bool {
        at < self.slice_end && cursor.0 > self.slice_head
    }

    #[inline(always)]
    pub(super) fn step_open(&self, cursor: &Cursor, by: i64, at: Nanos) {
        let rest = (self.slice_end - at) as i64;
        let sum = &self.ring.entry(cursor.0 - 1).sum;
        sum.add(by * ((1 << AREA_BITS) + rest));
    }

    #[cold]
    fn open(&mut self, place: PlaceId, cursor: &mut Cursor, at: Nanos) {
        let ring = &*self.ring;
        let head = ring.head.load(Relaxed);
        if at >= self.slice_end {
            self.slice_end = (at / SLICE + 1) * SLICE;
            self.slice_head = head;
        }
        if head - ring.tail.load(Acquire) == CAPACITY {
            // Waiting would change the program and dropping would lose energy, so do the reader's work.
            ring.read(&mut lock(&ring.reader), true);
            self.slice_head = head;
        }
        let entry = ring.entry(head);
        entry
            .key
            .set((self.slice_end / SLICE - 1) << PLACE_BITS | u64::from(place));
        entry.sum.set(0);
        ring.head.store(head + 1, Release);
        cursor.0 = head + 1;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn sums(steps: &[Step]) -> BTreeMap<(u64, PlaceId), (i64, i64)> {
        let mut sums = BTreeMap::new();
        for step in steps {
            let sum: &mut (i64, i64) = sums.entry((step.slice, step.place)).or_default();
            *sum = (sum.0 + step.level, sum.1 + step.area);
        }
        sums.retain(|_, sum| *sum != (0, 0));
        sums
    }

    #[test]
    fn no_step_is_lost_however_seldom_the_ring_is_drained() {
        for drain_every in [1, 7, 30_000] {
            let mut rng = fastrand::Rng::with_seed(drain_every);
            let ring = Ring::new();
            let mut writer = Writer::new(ring.clone());
            let mut cursors: Vec<_> = (0..40).map(|_| Cursor::default()).collect();
            let (mut at, mut written, mut read) = (0, Vec::new(), Vec::new());
            for i in 1..=50_000 {
                at += rng.u64(..SLICE / 20);
                let (place, by) = (rng.u32(..40), if rng.bool() { 1 } else { -1 });
                writer.step(place, &mut cursors[place as usize], by, at);
                written.push(Step::at(at, place, by));
                if i % drain_every == 0 {
                    ring.drain(&mut read);
                }
            }
            ring.drain(&mut read);
            assert_eq!(sums(&read), sums(&written));
        }
    }
}
