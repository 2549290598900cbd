//! `Stopwatch` and `Precise` share the meters of a running profile.

use std::io;

use jouletrace::{Precise, Profile, Reading, Sensor, Stopwatch};
use jouletrace_tests::Child;
use jouletrace_tests::sim::{Board, gpu};

use crate::{assert_near, on, sleep_ms};

struct Plug;

impl Sensor for Plug {
    fn id(&self) -> &str {
        "plug"
    }

    fn read(&mut self) -> io::Result<Reading> {
        Ok(Reading::Watts(40.0))
    }
}

#[test]
fn they_see_the_profiles_own_sensor_and_only_its_choice_of_meters() {
    Child::on(Board::a100())
        .run(|| {
            let profile = Profile::builder()
                .meters(["plug"])
                .sensor(Plug)
                .start()
                .unwrap();
            let stopwatch = Stopwatch::start("plug").unwrap();
            let estimate = Precise::new()
                .min_ms(100)
                .max_ms(300)
                .run(|| sleep_ms(2))
                .unwrap();
            assert_eq!(estimate.energy.len(), 1);
            assert_near(estimate.mean_power_w().unwrap(), 40.0, 1e-9);
            assert_near(stopwatch.stop().energy.mean_power_w.unwrap(), 40.0, 1e-9);

            let report = profile.finish().unwrap();
            assert!(report.meter("plug").unwrap().total_j.unwrap() > 40.0 * 0.3);
            assert!(Stopwatch::start("plug").is_err());
        })
        .assert_success();
}

#[test]
fn stopwatches_add_no_reads_of_a_geforce_counter() {
    let run = on(Board::rtx4090()).run(|| {
        let start = gpu(0).now();
        let profile = Profile::builder().start().unwrap();
        let laps = || (0..8).for_each(|_| drop(Stopwatch::start("gpu0").unwrap().stop()));
        laps();
        drop(profile);
        laps();
        (
            gpu(0).observe(|state| state.counter_reads),
            gpu(0).now() - start,
        )
    });
    let (reads, seconds) = run.value();
    assert!(
        reads as f64 <= 1.0 + seconds / 1.9,
        "{reads} reads in {seconds} s"
    );
}
