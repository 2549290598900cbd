//! Sweeps of real runs, in processes of their own, on simulated boards.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

use jouletrace::model::{Figures, Objective, Search, When};
use jouletrace::report::EnergyMethod;
use jouletrace::{Model, Precise, Profile, measure};
use jouletrace_tests::sim::{Board, Machine, gpu};
use jouletrace_tests::{Child, Cuda};

use crate::{assert_near, measured, n, on, over, try_on};

const MS: Duration = Duration::from_millis(1);

fn on_board(machine: impl Into<Machine>) -> Child {
    Child::on(machine).env("JOULETRACE_METERS", "gpu0")
}

#[test]
fn energy_per_run_is_the_boards_and_its_interval_holds_the_truth() {
    let run = on_board(Board::a100()).run(|| {
        let mut truth = [Vec::new(), Vec::new()];
        let model = over([150, 350], Search::Grid).min_ms(900).run(|at| {
            let stretch = gpu(0).run(n(at), 100 * MS);
            truth[at.index("n")].push(gpu(0).energy(stretch));
        });
        let mean_after_warm_up =
            |all: Vec<f64>| all[1..].iter().sum::<f64>() / (all.len() - 1) as f64;
        (model.unwrap(), truth.map(mean_after_warm_up))
    });
    let (model, truth): (Model, [f64; 2]) = run.value();
    for (point, truth) in model.points.iter().zip(truth) {
        let energy = &point.figures.as_ref().unwrap().energy[0];
        assert_near(energy.value_j, truth, 0.15);
        assert!(
            (energy.low_j.unwrap()..=energy.high_j.unwrap()).contains(&truth),
            "{truth} {energy:?}"
        );
    }
    assert_eq!(model.best(Objective::Energy).unwrap().at["n"], 150.into());
}

#[test]
fn a_run_lasts_until_its_queued_kernel_ends() {
    let run = on_board(Board::a100()).run(|| {
        let cuda = Cuda::open(0).unwrap();
        let sweep = over([40], Search::Grid).min_samples(2).min_ms(0);
        sweep
            .run(|_| cuda.launch(0, 300.0, 40 * MS).unwrap())
            .unwrap()
    });
    assert!(run.value().predict([("n", 40)]).unwrap().time_s >= 0.039);
}

#[test]
fn runs_too_short_for_the_sensor_are_flagged_and_their_setup_is_not_timed() {
    let run = on_board(Board::a100()).run(|| {
        let model = over([1], Search::Grid)
            .min_samples(3)
            .min_ms(0)
            .try_run(|_, runs| {
                sleep(300 * MS);
                runs.time(|| ());
                Ok::<(), String>(())
            });
        model.unwrap()
    });
    let model = run.value();
    let figures = model.points[0].figures.as_ref().unwrap();
    assert_eq!(
        (figures.samples, figures.energy[0].method),
        (3, EnergyMethod::TimeShare)
    );
    assert!(figures.time.value_s < 0.3);
    assert!(
        model
            .warnings
            .iter()
            .any(|warning| warning.code == "time_share"
                && warning.message.contains("raise `min_ms`")),
        "{model}"
    );
}

#[test]
fn with_no_meter_there_is_time_progress_and_the_reason_for_no_energy() {
    let child = Child::new().env("JOULETRACE_METERS", "gpu0");
    let run = child.run(|| {
        over(1..=3, Search::Grid)
            .quiet(false)
            .min_ms(0)
            .run(|_| sleep(MS))
            .unwrap()
    });
    let model = run.value();
    let prediction = model.predict([("n", 2)]).unwrap();
    assert!(prediction.time_s >= 0.001 && prediction.energy_j.is_empty());
    assert!(
        model.warnings[0].code == "no_meter"
            && model.warnings[0].message.starts_with("no energy from gpu0"),
        "{model}"
    );
    assert!(
        run.stderr.contains("f: point 2 of 3, about "),
        "{}",
        run.stderr
    );
}

#[test]
fn a_killed_sweep_resumes_and_gives_up_on_a_point_that_kills_it_each_time() {
    let sweep = |path: &Path| {
        on(over(1..=4, Search::Grid).path(path), |at| {
            println!("measuring {at}");
            if at.int("n") == 3 {
                std::process::Command::new("sh")
                    .args(["-c", "kill -KILL $PPID"])
                    .status()
                    .unwrap();
            }
            1.0
        })
    };
    let first = Child::new().run(|| sweep("f.json".as_ref()));
    assert_eq!(first.signal, Some(libc::SIGKILL));
    let path = first.path("f.json");
    for _ in 0..2 {
        assert_eq!(
            Child::new().run(|| sweep(&path)).signal,
            Some(libc::SIGKILL)
        );
    }
    let last = Child::new().run(|| sweep(&path));
    assert_eq!(last.stdout.matches("measuring").count(), 1);
    assert_eq!(measured(&last.value(), "n"), [1, 2, 3, 4]);
    assert!(
        last.value().points[2]
            .error
            .as_ref()
            .unwrap()
            .contains("ended 3 times")
    );
}

#[test]
fn a_precise_function_runs_once_in_a_run_and_not_for_all_its_repeats() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    #[measure(precise(min_ms = 50))]
    fn repeatable() {
        RUNS.fetch_add(1, Relaxed);
    }
    let run = Child::new().env("JOULETRACE_METERS", "none").run(|| {
        let _profile = Profile::start("profile.json");
        let once = over([1], Search::Grid).min_samples(1).min_ms(0);
        once.run(|_| repeatable()).unwrap();
        RUNS.load(Relaxed)
    });
    assert_eq!(run.value(), 1);
}

#[test]
fn an_estimate_whose_power_never_settled_leaves_a_warning() {
    let run = on_board(Board::a100()).run(|| {
        let precise = Precise::new().min_ms(300).max_ms(300).meter("gpu0");
        let mut watts = 60.0;
        let model = over([1], Search::Grid).run_with(|_| {
            let estimate = precise.run(|| {
                watts += 20.0;
                gpu(0).run(watts, 20 * MS)
            });
            estimate.map(|estimate| Figures::from(&estimate))
        });
        model.unwrap()
    });
    let warnings = run.value().warnings;
    assert!(
        warnings.iter().any(|it| it.code == "not_converged"),
        "{warnings:?}"
    );
}

#[test]
fn another_board_is_refused() {
    let sweep = |path: &Path| {
        try_on(&over(1..=2, Search::Grid).path(path), n)
            .err()
            .map(|e| e.to_string())
    };
    let first = on_board(Board::a100()).run(|| sweep("f.json".as_ref()));
    let path = first.path("f.json");
    assert_eq!(on_board(Board::a100()).run(|| sweep(&path)).value(), None);
    let message = on_board(Board::v100())
        .run(|| sweep(&path))
        .value()
        .unwrap();
    assert!(
        message.contains("metered hardware changed") && message.contains("V100"),
        "{message}"
    );
}

#[test]
fn a_malformed_wait_limit_is_named() {
    let child = Child::new().env("JOULETRACE_WAIT_S", "soon");
    let run = child.run(|| {
        let sweep = over(1..=2, Search::Grid).when(When::Idle);
        sweep.run(|_| ()).unwrap_err().to_string()
    });
    assert!(run.value().starts_with("JOULETRACE_WAIT_S is `soon`"));
}
