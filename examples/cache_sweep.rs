//! Finds the processor's caches: an adaptive sweep of a random walk through more and more memory.
//!
//! `cargo run --release --example cache_sweep`. Stop it at any time; it resumes.

use jouletrace::model::{Parameter, Search, Sweep};

/// The loads of one run.
const STEPS: usize = 100_000;
const KIB: usize = 1024;

/// One cache line, which holds the index of the next.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(usize);

/// One cycle through all lines in random order (Sattolo's shuffle), which defeats the prefetcher.
fn cycle(kib: usize) -> Vec<Line> {
    let mut lines: Vec<_> = (0..kib * KIB / size_of::<Line>()).map(Line).collect();
    for i in 1..lines.len() {
        lines.swap(i, fastrand::usize(..i));
    }
    lines
}

fn walk(lines: &[Line], start: usize, steps: usize) -> usize {
    (0..steps).fold(start, |at, _| lines[at].0)
}

fn main() -> Result<(), jouletrace::Error> {
    // 8 KiB to 128 MiB, at 8 sizes to each doubling.
    let sizes = (0..=112).map(|i| (8 + i % 8) << (i / 8));
    let model = Sweep::new("walk")
        .parameter(Parameter::range("kib", sizes))
        .search(Search::Adaptive)
        .tolerance(0.1)
        .min_ms(100)
        .path("walk.model.json")
        .try_run(|at, runs| {
            let lines = cycle(usize::try_from(at.int("kib"))?);
            let mut here = 0;
            while runs.wants_more() {
                here = runs.time(|| walk(&lines, here, STEPS));
            }
            Ok::<(), std::num::TryFromIntError>(())
        })?;

    println!("{}", model.summary());
    for kib in (3..=17).map(|power| 1 << power) {
        let nanos = model.predict([("kib", kib)])?.time_s * 1e9 / STEPS as f64;
        let bar = "#".repeat((8.0 * nanos.log2()).max(1.0) as usize);
        println!("{kib:>7} KiB {nanos:6.1} ns a load  {bar}");
    }
    Ok(())
}
