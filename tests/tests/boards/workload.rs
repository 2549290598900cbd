//! Three measured functions of different power, which load every board of the machine alike.

use std::thread;
use std::time::Duration;

use jouletrace::measure;
use jouletrace_tests::sim::{Simulator, Stretch, gpu};

use crate::outcome::Truth;

pub(crate) const FUNCTIONS: [&str; 3] = ["hot", "warm", "cool"];

#[measure(energy, name = "hot")]
pub(crate) fn hot(truth: &Truth, duration: Duration) {
    truth.note("hot", load_all(0.94, duration));
}

#[measure(energy, name = "warm")]
pub(crate) fn warm(truth: &Truth, duration: Duration) {
    truth.note("warm", load_all(0.47, duration));
}

#[measure(energy, name = "cool")]
pub(crate) fn cool(truth: &Truth, duration: Duration) {
    truth.note("cool", load_all(0.18, duration));
}

pub(crate) fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub(crate) fn sleep_ms(milliseconds: u64) {
    thread::sleep(ms(milliseconds));
}

/// Calls the three in random order, each as often as the others, for at least `seconds`.
pub(crate) fn mix(truth: &Truth, call_ms: std::ops::Range<u64>, seconds: f64) {
    let mut random = fastrand::Rng::with_seed(7);
    let end = gpu(0).now() + seconds;
    let mut round = [hot, warm, cool];
    while gpu(0).now() < end {
        random.shuffle(&mut round);
        for function in round {
            function(
                truth,
                Duration::from_micros(random.u64(call_ms.start * 1000..call_ms.end * 1000)),
            );
        }
    }
}

/// `share` is of the way from idle to the limit: the three draw 380, 220 and 121 W on an A100.
fn load_all(share: f64, duration: Duration) -> Stretch {
    let simulator = Simulator::current();
    let start = simulator.now();
    let boards = simulator.machine().boards.iter().enumerate();
    let loads: Vec<_> = boards
        .map(|(index, board)| {
            gpu(index).load(board.idle_w + share * (board.limit_w - board.idle_w))
        })
        .collect();
    thread::sleep(duration);
    drop(loads);
    Stretch {
        start,
        end: simulator.now(),
    }
}
