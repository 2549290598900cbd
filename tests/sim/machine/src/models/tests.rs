//! Holds the simulated H100 to the recording of a real one.

use crate::board::Window;
use crate::{Board, BoardState, Event};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/h100/mix_30ms");
/// The steady powers of the two loads that stay under the limit, which the simulator never passes.
const COPY_W: f64 = 502.0;
const SPIN_W: f64 = 125.4;

fn rows(file: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(format!("{FOLDER}/{file}")).unwrap();
    let cells = |line: &str| line.split(',').map(str::to_owned).collect();
    text.lines().skip(1).map(cells).collect()
}

fn seconds(ms: &str) -> f64 {
    ms.parse::<f64>().unwrap() / 1e3
}

fn series(file: &str) -> Vec<(f64, f64)> {
    let point = |row: &Vec<String>| (seconds(&row[0]), row[1].parse().unwrap());
    rows(file).iter().map(point).collect()
}

/// When each new value appeared.
fn changes(file: &str) -> Vec<(f64, f64)> {
    let polls = series(file);
    let changes = polls.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    let change = |pair: &[(f64, f64)]| (pair[0].0.midpoint(pair[1].0), pair[1].1);
    changes.map(change).collect()
}

fn mean_spacing(points: &[(f64, f64)]) -> f64 {
    (points[points.len() - 1].0 - points[0].0) / (points.len() - 1) as f64
}

/// The root mean square by which a sensor of this lag misses these readings, under the same calls.
fn miss_w(readings: &[(f64, f64)], window: Window, delay: f64) -> f64 {
    let mut state = BoardState::new(Board::h100(), 1);
    let mut usable = Vec::new();
    let calls = rows("calls.csv");
    for run in calls
        .split(|call| call[0] == "matmul")
        .filter(|run| !run.is_empty())
    {
        for call in run {
            let watts = if call[0] == "copy" { COPY_W } else { SPIN_W };
            state.apply(seconds(&call[1]), Event::Level(watts));
        }
        // By then the sensors have forgotten the matmul.
        usable.push(seconds(&run[0][1]) + 0.12..seconds(&run[run.len() - 1][2]));
    }
    let squares: Vec<_> = readings
        .iter()
        .filter(|(at, _)| usable.iter().any(|stretch| stretch.contains(at)))
        .map(|(at, watts)| (state.timeline.seen(window, at - delay) - watts).powi(2))
        .collect();
    assert!(squares.len() > 20);
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

#[test]
fn the_simulated_h100_refreshes_each_source_as_often_as_the_real_one() {
    let board = Board::h100();
    let ring = board.ring.unwrap();
    for (real, simulated) in [
        // Reading the counter all the time, as this mix did, makes the ring skip more.
        (
            series("../mix_3ms/ring.csv"),
            ring.period / (1.0 - ring.gaps),
        ),
        (changes("counter.csv"), board.counter.unwrap().period),
        (changes("nvml.csv"), board.polled.unwrap().period),
    ] {
        let real = mean_spacing(&real);
        assert!(
            (simulated / real - 1.0).abs() < 0.03,
            "{simulated} s for {real} s"
        );
    }
}

#[test]
fn the_simulated_h100s_ring_reads_what_the_real_one_did() {
    let (ring, real) = (Board::h100().ring.unwrap(), series("ring.csv"));
    let miss = miss_w(&real, ring.window, ring.delay);
    assert!(miss < 0.03 * (COPY_W - SPIN_W), "{miss} W");
    for shift in [-0.003, 0.003] {
        assert!(miss < miss_w(&real, ring.window, ring.delay + shift));
    }
    assert!(miss < miss_w(&real, Window::Mean(0.025), ring.delay));
}

#[test]
fn the_simulated_h100s_instant_power_is_as_late_as_the_real_one() {
    let (polled, real) = (Board::h100().polled.unwrap(), changes("nvml.csv"));
    let miss = miss_w(&real, polled.window, polled.delay);
    assert!(miss < 0.1 * (COPY_W - SPIN_W), "{miss} W");
    for shift in [-0.010, 0.010] {
        assert!(miss < miss_w(&real, polled.window, polled.delay + shift));
    }
}
