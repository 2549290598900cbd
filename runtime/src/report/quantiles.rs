//! What a report means by its quantiles.

/// Of durations that are sorted, and not empty.
pub fn median_and_p99(sorted: &[u64]) -> (f64, f64) {
    let n = sorted.len();
    let median = (sorted[(n - 1) / 2] as f64).midpoint(sorted[n / 2] as f64);
    (median, sorted[(n * 99).div_ceil(100) - 1] as f64)
}
