//! Loads a server that is profiled and scraped each second, beside the same one with no profile.
//!
//! `cargo run --release -p jouletrace-soak -- [MINUTES]`. The two run at the same time, each on its
//! own simulated board, so that whatever else the machine does slows both alike.

mod model;
mod server;
mod side;

use std::error::Error;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use jouletrace_tests::Metrics;
use side::{Moment, Side};

/// Enough that a full batch is always waiting.
const CONNECTIONS: u64 = 3 * model::BATCH as u64;
const MOST_SLOWDOWN: f64 = 0.02;
/// From the second quarter to the last. Over 20 minutes, that is about two bytes a request.
const MOST_HEAP_GROWTH_MB: f64 = 0.5;
/// The allocator keeps what the largest snapshot on each thread needed.
const MOST_RESIDENT_GROWTH_MB: f64 = 4.0;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let minutes = match std::env::args().nth(1).as_deref() {
        Some("profiled") => return server::serve(true).map(|()| ExitCode::SUCCESS),
        Some("plain") => return server::serve(false).map(|()| ExitCode::SUCCESS),
        Some(text) => text.parse().ok().filter(|n| (1..=100_000).contains(n)),
        None => Some(20),
    };
    let minutes: u64 = minutes.ok_or("usage: jouletrace-soak [MINUTES], from 1 to 100000")?;
    println!("{minutes} min on two simulated A100s, {CONNECTIONS} connections each\n");
    let sides = [Side::start("profiled")?, Side::start("plain")?];
    let [profiled, plain] = soak(&sides, 60 * minutes);

    let mut all_met = true;
    let mut target = |is_met: bool, text: String| {
        println!("{} {text}", if is_met { "met:   " } else { "MISSED:" });
        all_met &= is_met;
    };
    print_quarters(&profiled, &plain);
    let ratio = per_second(&profiled) / per_second(&plain);
    target(
        ratio >= 1.0 - MOST_SLOWDOWN,
        format!("throughput is {ratio:.4} of that with no profile"),
    );
    let heap = growth_mb(&profiled, heap_of);
    target(
        heap <= MOST_HEAP_GROWTH_MB,
        format!("the heap grew by {heap:.2} MB from the second quarter to the last"),
    );
    let resident = growth_mb(&profiled, resident_of) - growth_mb(&plain, resident_of);
    target(
        resident <= MOST_RESIDENT_GROWTH_MB,
        format!("resident memory grew by {resident:.2} MB more than with no profile"),
    );

    let [side, other] = sides;
    let answered = [&side.requests, &side.tokens].map(|sum| sum.load(Relaxed) as f64);
    other.end()?;
    let (report, true_joules) = side.end()?.ok_or("the server wrote no report")?;
    let metrics = Metrics::of(&report);
    let sum = |metric, label| metrics.sum(metric, &[label]).unwrap_or(0.0);
    let counted = [
        sum("calls_total", ("function", "generate")),
        sum("count_total", ("unit", "token")),
    ];
    target(
        counted == answered,
        format!("requests and tokens: {counted:?} counted, {answered:?} answered"),
    );
    let joules = sum("self_energy_joules_total", ("meter", "gpu0"));
    println!("\nno counter fell; they sum to {joules:.0} J, of a true {true_joules:.0} J");
    let mut scrapes: Vec<_> = profiled.iter().map(|moment| moment.scrape).collect();
    scrapes.sort();
    let (median, most) = (scrapes[scrapes.len() / 2], scrapes[scrapes.len() - 1]);
    println!("a scrape took {median:.1?} at the median, and {most:.1?} at most");
    let cores = |moments: &[Moment]| per_second(moments) * cpu_per_request_us(moments) / 1e6;
    let extra = 100.0 * (cores(&profiled) - cores(&plain));
    println!("the profile, its checkpoints and the scrapes took {extra:.1}% of one core");
    Ok(ExitCode::from(u8::from(!all_met)))
}

fn soak(sides: &[Side; 2], seconds: u64) -> [Vec<Moment>; 2] {
    let stop = &AtomicBool::new(false);
    thread::scope(|threads| {
        for connection in 0..CONNECTIONS {
            for side in sides {
                threads.spawn(move || side.load(connection, stop));
            }
        }
        let from = Instant::now();
        let watch = |side| threads.spawn(move || Side::watch(side, from, seconds));
        let moments = sides.each_ref().map(watch).map(|watcher| watcher.join());
        stop.store(true, Relaxed);
        moments.map(|moments| moments.expect("a scrape failed"))
    })
}

fn print_quarters(profiled: &[Moment], plain: &[Moment]) {
    println!("with a profile / with none; memory is the median between scrapes");
    println!("quarter       requests/s   CPU µs/request        heap MB    resident MB");
    let rows = (0..4).map(|n| ((n + 1).to_string(), quarter(profiled, n), quarter(plain, n)));
    for (name, profiled, plain) in rows.chain([("all".to_owned(), profiled, plain)]) {
        let both = |figure: &dyn Fn(&[Moment]) -> f64, digits| {
            format!("{:.digits$} / {:.digits$}", figure(profiled), figure(plain))
        };
        println!(
            "{name:7} {:>16} {:>16} {:>14} {:>14}",
            both(&per_second, 1),
            both(&cpu_per_request_us, 0),
            both(&|moments| median_mb(moments, heap_of), 2),
            both(&|moments| median_mb(moments, resident_of), 1),
        );
    }
    println!();
}

fn quarter(moments: &[Moment], n: usize) -> &[Moment] {
    let length = moments.len() / 4;
    &moments[n * length..=(n + 1) * length]
}

fn per_second(moments: &[Moment]) -> f64 {
    let (first, last) = (moments[0], moments[moments.len() - 1]);
    (last.requests - first.requests) as f64 / (last.at - first.at).as_secs_f64()
}

fn cpu_per_request_us(moments: &[Moment]) -> f64 {
    let (first, last) = (moments[0], moments[moments.len() - 1]);
    1e6 * (last.usage.cpu_s - first.usage.cpu_s) / (last.requests - first.requests) as f64
}

fn heap_of(moment: &Moment) -> usize {
    moment.usage.heap
}

fn resident_of(moment: &Moment) -> usize {
    moment.usage.resident
}

/// Not the most, since a look may fall in the middle of a checkpoint or of an epoch's fit.
fn median_mb(moments: &[Moment], bytes: fn(&Moment) -> usize) -> f64 {
    let mut all: Vec<_> = moments.iter().map(bytes).collect();
    all.sort_unstable();
    all[all.len() / 2] as f64 / 1e6
}

fn growth_mb(moments: &[Moment], bytes: fn(&Moment) -> usize) -> f64 {
    median_mb(quarter(moments, 3), bytes) - median_mb(quarter(moments, 1), bytes)
}
