//! Prometheus counters, while snapshots solve the open epoch again and again.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use jouletrace::{Profile, Report, measure};
use jouletrace_tests::sim::{Board, Fault, gpu};
use jouletrace_tests::{Child, Metrics};

use crate::outcome::{TrueCalls, Truth, assert_adds_up, assert_near, node};
use crate::workload::{FUNCTIONS, cool, hot, mix, ms, sleep_ms};

/// The final report and the truth, of a workload during which no counter fell.
fn scraped(board: Board, workload: impl FnOnce(&Truth)) -> (Report, TrueCalls) {
    let run = Child::on(board).run(|| {
        let (truth, ended) = (Truth::default(), AtomicBool::new(false));
        let profile = Profile::builder().start().unwrap();
        let handle = profile.handle();
        let mut metrics = thread::scope(|threads| {
            let scraper = threads.spawn(|| {
                let mut metrics = Metrics::default();
                while !ended.load(Relaxed) {
                    let snapshot = handle.snapshot();
                    assert_adds_up(&snapshot);
                    metrics.rise_to(Metrics::of(&snapshot));
                    sleep_ms(60);
                }
                metrics
            });
            workload(&truth);
            ended.store(true, Relaxed);
            scraper.join().unwrap()
        });
        let report = profile.finish().unwrap();
        metrics.rise_to(Metrics::of(&report));
        (report, truth.calls_on(0))
    });
    let (report, truth) = run.value();
    assert_adds_up(&report);
    (report, truth)
}

fn counter(report: &Report, function: &str) -> Option<f64> {
    let labels = [("function", function), ("meter", "gpu0")];
    Metrics::of(report).sum("energy_joules_total", &labels)
}

fn true_joules(truth: &TrueCalls, function: &str) -> f64 {
    truth[function].iter().map(|call| call.0).sum()
}

#[test]
fn counters_end_at_the_truth_and_their_self_parts_at_the_meters_total() {
    let (report, truth) = scraped(Board::a100(), |truth| mix(truth, 30..150, 5.0));
    for function in FUNCTIONS {
        let (joules, truth) = (counter(&report, function), true_joules(&truth, function));
        assert_near(joules.unwrap(), truth, 0.05, function);
    }
    let parts = Metrics::of(&report).sum("self_energy_joules_total", &[("meter", "gpu0")]);
    let total = report.meter("gpu0").unwrap().total_j;
    assert_near(parts.unwrap(), total.unwrap(), 0.02, "the sum");
}

#[test]
fn a_first_guess_at_a_function_that_runs_once_is_not_kept() {
    let (report, truth) = scraped(Board::a100(), |truth| {
        sleep_ms(300);
        hot(truth, ms(2000));
        cool(truth, ms(200));
        sleep_ms(1000);
    });
    // The guess is the mean power so far, which is nearly three times its own.
    let joules = counter(&report, "cool").unwrap();
    assert_near(joules, true_joules(&truth, "cool"), 0.2, "cool");
}

#[test]
fn a_counter_keeps_up_with_a_call_in_flight() {
    #[measure(energy, name = "serve")]
    fn serve(profile: &Profile) -> (Report, f64) {
        let stretch = gpu(0).run(300.0, ms(3000));
        (profile.handle().snapshot(), gpu(0).energy(stretch))
    }
    let run = Child::on(Board::a100()).run(|| serve(&Profile::builder().start().unwrap()));
    let (snapshot, true_joules) = run.value();
    assert_near(
        counter(&snapshot, "serve").unwrap(),
        true_joules,
        0.1,
        "serve",
    );
}

#[test]
fn a_lost_meter_lowers_no_counter_and_gives_none_for_what_ran_later() {
    let (report, _) = scraped(Board::a100(), |truth| {
        hot(truth, ms(1000));
        sleep_ms(300);
        gpu(0).inject(Fault::Lost);
        sleep_ms(2000);
        cool(truth, ms(500));
    });
    assert_eq!(node(&report, "cool").energy("gpu0").unwrap().value, None);
    assert_eq!(counter(&report, "cool"), None);
    let partial = [("meter", "gpu0"), ("status", "partial")];
    assert_eq!(Metrics::of(&report).sum("meter_info", &partial), Some(1.0));
}
