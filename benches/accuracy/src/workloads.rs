//! What the children run: measured functions that sleep while the simulated board draws power.

use std::error::Error;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use jouletrace::{Profile, measure};
use jouletrace_tests::sim::{Stretch, gpu};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Outcome;

type Answer = Result<Value, Box<dyn Error + Send + Sync>>;

/// Calls of three functions, which the peers run too.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub(crate) watts: [f64; 3],
    /// A function and a length in microseconds.
    pub(crate) calls: Vec<(usize, u64)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Workload {
    /// Answers with a [`Figure`] per function.
    Accuracy(Schedule),
    /// Calls 200 nodes at random. Answers with the other threads' part of a core.
    Busy { seconds: u64 },
    /// Answers with the seconds that dropping the profile took.
    Drop { run_ms: u64 },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Figure {
    pub(crate) true_j: f64,
    pub(crate) joules: f64,
    pub(crate) interval: Option<(f64, f64)>,
}

pub(crate) fn run(workload: &str) -> Outcome {
    let folder = tempfile::tempdir()?;
    let workload = serde_json::from_str(workload)?;
    let profile = Profile::start(folder.path().join("profile.json"));
    let answer = match workload {
        Workload::Accuracy(schedule) => accuracy(profile, &schedule)?,
        Workload::Busy { seconds } => busy(profile, Duration::from_secs(seconds))?,
        Workload::Drop { run_ms } => {
            function(0, 300.0, Duration::from_millis(run_ms));
            let start = Instant::now();
            drop(profile);
            json!(start.elapsed().as_secs_f64())
        }
    };
    println!("{answer}");
    Ok(true)
}

#[measure(energy, label = index)]
fn function(index: usize, watts: f64, length: Duration) -> Stretch {
    gpu(0).run(watts, length)
}

#[measure(energy, label = index)]
fn group(index: usize, body: impl FnOnce()) {
    body();
}

fn accuracy(profile: Profile, schedule: &Schedule) -> Answer {
    let mut stretches = [const { Vec::new() }; 3];
    for &(index, micros) in &schedule.calls {
        let length = Duration::from_micros(micros);
        stretches[index].push(function(index, schedule.watts[index], length));
    }
    let report = serde_json::to_value(profile.finish()?)?;
    let figure = |(index, stretches): (usize, &Vec<Stretch>)| {
        let node = find(&report["roots"], "label", &index.to_string())?;
        let energy = find(&node["measurements"], "name", "energy")?;
        Some(Figure {
            true_j: stretches
                .iter()
                .map(|&stretch| gpu(0).energy(stretch))
                .sum(),
            joules: energy["value"].as_f64()?,
            interval: energy["low"].as_f64().zip(energy["high"].as_f64()),
        })
    };
    let figures: Option<Vec<_>> = stretches.iter().enumerate().map(figure).collect();
    Ok(json!(figures.ok_or(format!(
        "a function has no energy: {}",
        report["meters"]
    ))?))
}

fn find<'a>(list: &'a Value, key: &str, value: &str) -> Option<&'a Value> {
    list.as_array()?.iter().find(|entry| entry[key] == value)
}

fn busy(profile: Profile, length: Duration) -> Answer {
    const GROUPS: usize = 10;
    const FUNCTIONS: usize = 20;
    let mut rng = fastrand::Rng::with_seed(1);
    let (start, process, own) = (Instant::now(), ProcessTime::now(), ThreadTime::now());
    while start.elapsed() < length {
        let (outer, inner) = (rng.usize(..GROUPS), rng.usize(..FUNCTIONS));
        let watts = (120 + outer * FUNCTIONS + inner) as f64;
        let length = Duration::from_micros(rng.u64(1_000..5_000));
        group(outer, || _ = function(inner, watts, length));
    }
    let others = process.elapsed().saturating_sub(own.elapsed());
    let part = others.as_secs_f64() / start.elapsed().as_secs_f64();
    profile.finish()?;
    Ok(json!(part))
}
