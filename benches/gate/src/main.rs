//! How often `jouletrace diff` cries wolf, and how often it catches a slowdown.
//!
//! `gate JOULETRACE [JOBS]` takes the command's path, and how many comparisons run at once: more
//! than the machine has cores makes it a busy one. It exits with 1 if a target is missed.

mod workload;

use std::error::Error;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use serde_json::Value;

use self::workload::SLOWED;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const COMPARISONS: usize = 40;
const MOST_ALARMS: usize = 1;
const LEAST_CAUGHT: usize = 36;

/// One comparison, made with the command's defaults.
struct Trial {
    is_slowed: bool,
    failed: bool,
    result: Value,
}

impl Trial {
    fn run(jouletrace: &str, is_slowed: bool) -> Result<Self> {
        let program = env::current_exe()?;
        let program = program.to_str().ok_or("this program's path is not UTF-8")?;
        let work = |percent| shell_words::join([program, "--work", percent]);
        let output = Command::new(jouletrace)
            .args(["diff", "--format", "json", "--base", &work("100"), "--head"])
            .arg(work(if is_slowed { "120" } else { "100" }))
            .output()
            .map_err(|cause| format!("cannot run {jouletrace}: {cause}"))?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok(Self {
                is_slowed,
                failed: code == 1,
                result: serde_json::from_slice(&output.stdout)?,
            }),
            _ => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }

    /// Whether any figure that `picks` takes has this verdict.
    fn says(&self, verdict: &str, picks: impl Fn(&Value) -> bool) -> bool {
        let mut figures = self.result["figures"].as_array().into_iter().flatten();
        figures.any(|figure| figure["verdict"] == verdict && picks(figure))
    }
}

/// The two kinds alternate, so that both meet the same load.
fn trials(jouletrace: &str, jobs: usize) -> Result<Vec<Trial>> {
    let next = AtomicUsize::new(0);
    let job = || -> Result<Vec<Trial>> {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < 2 * COMPARISONS)
            .map(|index| Trial::run(jouletrace, index % 2 == 1).inspect(|_| eprint!(".")))
            .collect()
    };
    thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        let mut trials = Vec::new();
        for job in jobs {
            trials.extend(job.join().map_err(|_| "a job panicked")??);
        }
        Ok(trials)
    })
}

fn load_average() -> String {
    let text = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    text.split(' ')
        .next()
        .filter(|load| !load.is_empty())
        .unwrap_or("unknown")
        .to_owned()
}

fn count(what: &str, trials: &[Trial], holds: impl Fn(&Trial) -> bool) -> usize {
    let count = trials.iter().filter(|trial| holds(trial)).count();
    println!("  {what:44}{count:3} of {}", trials.len());
    count
}

fn heading(what: &str, trials: &[Trial]) {
    let rounds: f64 = trials
        .iter()
        .filter_map(|trial| trial.result["rounds"].as_f64())
        .sum();
    println!(
        "{what}: {:.1} rounds on average",
        rounds / trials.len() as f64
    );
}

fn measure(jouletrace: &str, jobs: usize) -> Result<bool> {
    let before = load_average();
    let trials = trials(jouletrace, jobs)?;
    let (slowed, same): (Vec<_>, Vec<_>) = trials.into_iter().partition(|trial| trial.is_slowed);
    println!(
        "\n{} build, {} cores, {jobs} at once, load average {before} before and {} after",
        if cfg!(debug_assertions) {
            "debug"
        } else {
            "release"
        },
        thread::available_parallelism()?,
        load_average()
    );

    heading("the binary against itself", &same);
    let alarms = count("false alarms", &same, |trial| trial.failed);
    count("false improvements", &same, |trial| {
        trial.says("improved", |_| true)
    });
    count("some figure inconclusive", &same, |trial| {
        trial.says("inconclusive", |_| true)
    });

    heading(&format!("`{SLOWED}` with 20% more work"), &slowed);
    let is_slowed = |figure: &Value| figure["name"] == SLOWED;
    let caught = count("caught", &slowed, |trial| {
        trial.failed && trial.says("regressed", is_slowed)
    });
    for stat in ["mean", "median"] {
        let picks = |figure: &Value| is_slowed(figure) && figure["stat"] == stat;
        count(&format!("caught by the {stat}"), &slowed, |trial| {
            trial.says("regressed", picks)
        });
    }
    count("called unchanged", &slowed, |trial| {
        trial.says("unchanged", is_slowed)
    });
    let is_untouched = |figure: &Value| !is_slowed(figure) && figure["name"] != "run";
    count("an untouched function blamed", &slowed, |trial| {
        trial.says("regressed", is_untouched)
    });

    println!("targets: at most {MOST_ALARMS} false alarm, at least {LEAST_CAUGHT} caught");
    Ok(alarms <= MOST_ALARMS && caught >= LEAST_CAUGHT)
}

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).collect();
    let passed = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--work", percent] => {
            workload::run(percent.parse()?);
            true
        }
        [jouletrace] => measure(jouletrace, 1)?,
        [jouletrace, jobs] => measure(jouletrace, jobs.parse::<std::num::NonZeroUsize>()?.get())?,
        _ => return Err("usage: gate JOULETRACE [JOBS]".into()),
    };
    Ok(if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
