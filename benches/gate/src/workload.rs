//! The program that is compared: real work on the CPU, the same in every run.

use std::collections::BTreeMap;
use std::hint::black_box;

use jouletrace::measure;

/// The function that is made slower. It is about a quarter of the program.
pub const SLOWED: &str = "sort";

const BATCHES: usize = 20;
const ROW: usize = 40;

/// A debug build is much slower, and gets less work.
const ROWS: usize = if cfg!(debug_assertions) { 20 } else { 300 };

/// `sort` gets `percent` of its usual rows.
#[measure(name = "run")]
pub fn run(percent: usize) {
    let mut state = 1_u64;
    let mut next = move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        state >> 40
    };
    // Enough for either version, so that only `sort` differs between them.
    let rows: Vec<Vec<u64>> = (0..2 * ROWS)
        .map(|_| (0..ROW).map(|_| next()).collect())
        .collect();
    for _ in 0..BATCHES {
        sort(black_box(&rows[..ROWS * percent / 100]));
        index(black_box(&rows[..ROWS]));
        print_and_parse(black_box(&rows[..ROWS]));
    }
}

#[measure(name = "sort")]
fn sort(rows: &[Vec<u64>]) {
    for row in rows {
        let mut row = row.clone();
        row.sort();
        black_box(row);
    }
}

#[measure(name = "index")]
fn index(rows: &[Vec<u64>]) {
    let mut counts = BTreeMap::<u64, u32>::new();
    for value in rows.iter().flatten() {
        *counts.entry(value % 512).or_default() += 1;
    }
    black_box(counts);
}

#[measure(name = "print_and_parse")]
fn print_and_parse(rows: &[Vec<u64>]) {
    for value in rows.iter().flatten() {
        black_box(value.to_string().parse::<u64>().ok());
    }
}
