//! How few points the adaptive search needs, and how well it predicts, beside PMM's method.
//!
//! Every figure is simulated: the curves are made up, and nothing is timed.
//! `cargo run --release -p search [CURVES]` draws that many curves of each family, and exits with 1
//! if the target is missed.

mod curve;
mod noise;
mod pmm;

use std::convert::Infallible;
use std::error::Error;
use std::process::ExitCode;

use fastrand::Rng;
use jouletrace::model::{Parameter, Search, Sweep};

use crate::curve::{Curve, Family, SIZES};
use crate::noise::Noise;
use crate::pmm::Pmm;

const CURVES: u64 = 200;
/// The search's constants were chosen on the curves of seed 0.
const SEED: u64 = 1000;

// The target: within 5% at 95% of the sizes, from at most 10% of them.
const TOLERANCE: f64 = 0.05;
const LEAST_RIGHT: f64 = 0.95;
const MOST_POINTS: usize = SIZES / 10;

/// The first two are held to the target. The last shows what noise does to each method.
const NOISES: [(Noise, &str, bool); 3] = [
    (
        Noise::PerRun(0.02),
        "2% noise on each of a point's 5 runs",
        true,
    ),
    (
        Noise::PerPoint(0.02),
        "2% noise on each point's figure",
        true,
    ),
    (
        Noise::PerPoint(0.06),
        "6% noise on each point's figure",
        false,
    ),
];

/// How one method did on one curve.
#[derive(Clone, Copy)]
struct Score {
    points: usize,
    /// The share of all sizes that it predicts within the tolerance of the truth.
    right: f64,
}

impl Score {
    fn of(curve: &Curve, points: usize, predict: impl Fn(usize) -> f64) -> Self {
        let is_right = |&n: &usize| (predict(n) / curve.time(n) - 1.0).abs() <= TOLERANCE;
        Self {
            points,
            right: (1..=SIZES).filter(is_right).count() as f64 / SIZES as f64,
        }
    }
}

/// Our score and PMM's. PMM is told the amount of work, as it models speed; we see only times.
fn contest(curve: &Curve, noise: Noise, random: &mut Rng) -> Result<[Score; 2], jouletrace::Error> {
    let seeds: Vec<_> = (0..=SIZES).map(|_| random.u64(..)).collect();
    let measure = |n: usize| noise.measure(curve.time(n), seeds[n]);
    let model = Sweep::new("curve")
        .parameter(Parameter::range("n", 1..=SIZES))
        .search(Search::Adaptive)
        .quiet(true)
        .run_with(|at| Ok::<_, Infallible>(measure(at.int("n") as usize)))?;
    let ours = |n| model.predict([("n", n)]).map_or(f64::NAN, |p| p.time_s);
    let pmm = Pmm::build(|n| curve.work(n) / measure(n).time.value_s);
    Ok([
        Score::of(curve, model.points.len(), ours),
        Score::of(curve, pmm.points(), |n| curve.work(n) / pmm.predict(n)),
    ])
}

struct Summary {
    mean_points: f64,
    most_points: usize,
    right: f64,
    /// The share of the curves that meet the target each by itself.
    on_target: f64,
}

fn summarise(scores: &[[Score; 2]], method: usize) -> Summary {
    let each = || scores.iter().map(|pair| pair[method]);
    let mean = |of: fn(Score) -> f64| each().map(of).sum::<f64>() / scores.len() as f64;
    Summary {
        mean_points: mean(|score| score.points as f64),
        most_points: each().map(|score| score.points).max().unwrap_or(0),
        right: mean(|score| score.right),
        on_target: mean(|score| {
            f64::from(score.points <= MOST_POINTS && score.right >= LEAST_RIGHT)
        }),
    }
}

fn print_row(name: &str, scores: &[[Score; 2]]) {
    print!("| {name:7}");
    for summary in [0, 1].map(|method| summarise(scores, method)) {
        let Summary {
            mean_points,
            most_points,
            right,
            on_target,
        } = summary;
        print!(
            "| {mean_points:5.1} ({most_points:3}) | {:5.1}% | {:5.1}% ",
            100.0 * right,
            100.0 * on_target
        );
    }
    println!("|");
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let curves = match std::env::args().nth(1) {
        Some(text) => text
            .parse::<std::num::NonZeroU64>()
            .map_err(|_| "usage: search [CURVES]")?
            .get(),
        None => CURVES,
    };
    let mut is_met = true;
    for (noise, title, is_judged) in NOISES {
        println!("\nSimulated, {curves} curves a family, {SIZES} sizes, {title}:\n");
        println!(
            "| curves | points (most) | within 5% | on target | PMM: points (most) | within 5% | on target |"
        );
        println!("| --- | --: | --: | --: | --: | --: | --: |");
        let mut all = Vec::new();
        for family in Family::ALL {
            let mut random = Rng::with_seed(SEED + family as u64);
            let scores =
                (0..curves).map(|_| contest(&Curve::draw(family, &mut random), noise, &mut random));
            let scores = scores.collect::<Result<Vec<_>, _>>()?;
            print_row(&format!("{family:?}").to_lowercase(), &scores);
            all.extend(scores);
        }
        print_row("all", &all);
        let [ours, pmm] = [0, 1].map(|method| summarise(&all, method));
        is_met &= !is_judged
            || ours.right >= LEAST_RIGHT
                && ours.most_points <= MOST_POINTS
                && ours.mean_points < pmm.mean_points;
    }
    println!("\nThe target is {}.", if is_met { "met" } else { "missed" });
    Ok(if is_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
