//! The main job: annotate functions, run the program, read the tree.
//!
//! `cargo run --release --example quickstart`

use std::hint::black_box;

use jouletrace::{Error, Profile, Stopwatch, measure};

/// A rough figure for one busy core, used only if the machine has no energy sensor.
const WATTS_PER_CORE: f64 = 10.0;

#[measure(energy)]
fn job() {
    for _ in 0..10 {
        let mut primes = sieve(5_000_000);
        shuffle(&mut primes);
        black_box(sort(primes));
    }
    let matrix: Vec<f32> = (0..256 * 256).map(|i| (i % 7) as f32).collect();
    black_box(matmul(&matrix, &matrix, 256));
}

#[measure(energy)]
fn sieve(limit: usize) -> Vec<u32> {
    let mut is_prime = vec![true; limit];
    for i in 2..=limit.isqrt() {
        if is_prime[i] {
            (i * i..limit)
                .step_by(i)
                .for_each(|multiple| is_prime[multiple] = false);
        }
    }
    let primes: Vec<_> = (2..limit)
        .filter(|&i| is_prime[i])
        .map(|i| i as u32)
        .collect();
    jouletrace::count("prime", primes.len());
    primes
}

#[measure(time)]
fn shuffle(values: &mut [u32]) {
    let mut state = 1_u64;
    for i in 1..values.len() {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        values.swap(i, (state >> 33) as usize % (i + 1));
    }
}

#[measure(energy)]
fn sort(mut values: Vec<u32>) -> Vec<u32> {
    values.sort_unstable();
    values
}

/// One call is too short for any sensor, so `precise` repeats the first one until the power is steady.
#[measure(
    energy,
    time,
    precise(min_ms = 2000, max_ms = 4000, max_power_diff = 0.05)
)]
fn matmul(a: &[f32], b: &[f32], n: usize) -> Vec<f32> {
    let mut product = vec![0.0; n * n];
    for (row, out) in a.chunks(n).zip(product.chunks_mut(n)) {
        for (factor, other) in row.iter().zip(b.chunks(n)) {
            out.iter_mut()
                .zip(other)
                .for_each(|(sum, value)| *sum += factor * value);
        }
    }
    black_box(product)
}

fn main() -> Result<(), Error> {
    let mut profile = Profile::builder().path("profile.json");
    if ["gpu0", "cpu"]
        .into_iter()
        .all(|meter| Stopwatch::start(meter).is_err())
    {
        eprintln!(
            "No energy sensor here, so energy is modelled at {WATTS_PER_CORE} W per busy core."
        );
        profile = profile.cpu_watts(WATTS_PER_CORE);
    }
    let _profile = profile.start()?;
    job();
    Ok(())
}
