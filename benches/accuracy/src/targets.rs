//! Three functions in random order for 10 s, through the real library and through its peers.

use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::thread;

use fastrand::Rng;
use jouletrace_tests::sim::{Board, Machine};
use serde_json::json;

use crate::workloads::{Figure, Schedule, Workload};
use crate::{Outcome, child, verdict};

const RUN_MICROS: u64 = 10_000_000;
const SEEDS: Range<u64> = 0..3;
/// In microseconds.
const LENGTHS: [Range<u64>; 5] = [
    500..2_000,
    2_000..10_000,
    10_000..30_000,
    30_000..150_000,
    300_000..700_000,
];
/// The most that the worst function may be off in any seed, in percent, for each length.
const WITH_RING: [Option<f64>; 5] = [None, Some(2.5), None, Some(1.5), Some(1.5)];
const WITHOUT_RING: [Option<f64>; 5] = [None, None, None, Some(5.0), Some(5.0)];
const MIN_HELD: f64 = 0.9;

struct Row {
    name: &'static str,
    /// An argument of `peers.py`; `None` for jouletrace.
    peer: Option<&'static str>,
    board: Board,
    plotted: bool,
}

fn rows() -> Vec<Row> {
    let ours = |name, board, plotted| Row {
        name,
        peer: None,
        board,
        plotted,
    };
    let peer = |name, peer| Row {
        name,
        peer: Some(peer),
        board: Board::a100(),
        plotted: true,
    };
    vec![
        peer("Zeus", "zeus"),
        peer("MeterPU's method", "meterpu"),
        peer("KTT's method (reruns each function alone)", "ktt"),
        ours("jouletrace", Board::a100(), true),
        ours(
            "jouletrace, counter only",
            Board::a100().counter_only(),
            true,
        ),
        ours(
            "jouletrace, polled power only",
            Board::a100().polled_only(),
            true,
        ),
        ours("jouletrace, RTX 3090", Board::rtx3090(), false),
        ours(
            "jouletrace, RTX 4090, polled power only",
            Board::rtx4090().polled_only(),
            false,
        ),
        ours(
            "jouletrace, K20, polled power only",
            Board::k20().polled_only(),
            false,
        ),
    ]
}

pub(crate) fn run(plot: Option<&Path>) -> Outcome {
    println!(
        "Simulated; an A100 unless named. The worst function's error in %, median / worst of {} seeds.\n",
        SEEDS.count()
    );
    let titles = LENGTHS.map(|us| format!("{}–{} ms", us.start as f64 / 1e3, us.end / 1_000));
    println!("| | {} | intervals that hold | |", titles.join(" | "));
    println!("|{}", " --- |".repeat(LENGTHS.len() + 3));
    let (mut all_met, mut lines) = (true, Vec::new());
    for row in rows() {
        let cells = row.measure()?;
        let errors: Vec<_> = cells.iter().map(|runs| sorted_errors(runs)).collect();
        let medians: Vec<_> = errors
            .iter()
            .map(|errors| errors[errors.len() / 2])
            .collect();
        let worst: Vec<_> = errors
            .iter()
            .map(|errors| errors[errors.len() - 1])
            .collect();
        print!("| {} ", row.name);
        medians
            .iter()
            .zip(&worst)
            .for_each(|(median, worst)| print!("| {median:.1} / {worst:.1} "));
        if row.peer.is_some() {
            println!("| none given | |");
        } else {
            let figures = || cells.iter().flatten().flatten();
            let holds = |f: &&Figure| {
                f.interval
                    .is_some_and(|(low, high)| (low..=high).contains(&f.true_j))
            };
            let (held, count) = (figures().filter(holds).count(), figures().count());
            let limits = if row.board.ring.is_some() {
                WITH_RING
            } else {
                WITHOUT_RING
            };
            let close = worst
                .iter()
                .zip(limits)
                .all(|(&e, limit)| limit.is_none_or(|most| e <= most));
            let met = close && held as f64 >= MIN_HELD * count as f64;
            println!("| {held} of {count} | {} |", verdict(met));
            all_met &= met;
        }
        if row.plotted {
            lines.push(json!({ "name": row.name, "ours": row.peer.is_none(), "errors": medians }));
        }
    }
    if let Some(plot) = plot {
        let lengths = LENGTHS.map(|us| (us.start + us.end) as f64 / 2e3);
        let data = json!({ "lengths_ms": lengths, "titles": titles, "lines": lines });
        if !child::python("plot.py")
            .arg(data.to_string())
            .arg(plot)
            .status()?
            .success()
        {
            return Err("plot.py failed".into());
        }
    }
    Ok(all_met)
}

/// One run's figure for each function.
type Run = Vec<Figure>;

impl Row {
    /// The runs of each length. Lengths run side by side, since the workloads only sleep.
    fn measure(&self) -> Result<Vec<Vec<Run>>, Box<dyn Error + Send + Sync>> {
        thread::scope(|scope| {
            let seeds = |length| SEEDS.map(|seed| self.run(&length, seed)).collect();
            let threads = LENGTHS.map(|length| scope.spawn(move || seeds(length)));
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a run panicked"))
                .collect()
        })
    }

    fn run(&self, length: &Range<u64>, seed: u64) -> Result<Run, Box<dyn Error + Send + Sync>> {
        let machine = Machine {
            seed,
            ..Machine::new([self.board.clone()])
        };
        let schedule = self.schedule(length, seed);
        match self.peer {
            None => child::ours(machine, &Workload::Accuracy(schedule)),
            Some(peer) => {
                let schedule = serde_json::to_string(&schedule)?;
                child::run(machine, child::python("peers.py").arg(peer).arg(schedule))
            }
        }
    }

    fn schedule(&self, length: &Range<u64>, seed: u64) -> Schedule {
        /// 380, 220 and 120 W on an A100.
        const OF_LIMIT: [f64; 3] = [0.95, 0.55, 0.3];
        let mut rng = Rng::with_seed(seed);
        let (mut calls, mut micros) = (Vec::new(), 0);
        while micros < RUN_MICROS {
            let call = (rng.usize(..3), rng.u64(length.clone()));
            micros += call.1;
            calls.push(call);
        }
        let Board {
            idle_w, limit_w, ..
        } = self.board;
        Schedule {
            watts: OF_LIMIT.map(|part| (part * limit_w).max(1.3 * idle_w)),
            calls,
        }
    }
}

/// Each run's worst error, in percent.
fn sorted_errors(runs: &[Run]) -> Vec<f64> {
    let error = |figure: &Figure| 100.0 * (figure.joules / figure.true_j - 1.0).abs();
    let mut errors: Vec<_> = runs
        .iter()
        .map(|run| run.iter().map(error).fold(0.0, f64::max))
        .collect();
    errors.sort_by(f64::total_cmp);
    errors
}
