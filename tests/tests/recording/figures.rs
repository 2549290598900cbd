//! `count`, `record` and `sample`.

use jouletrace::report::{Measurement, Number};
use jouletrace::{Unit, count, measure, record, sample};

use crate::{profile, sleep, warns};

#[test]
fn counts_of_any_integer_type_add_up_exactly_across_threads() {
    #[measure]
    fn work() {
        count("token", 1_u8);
        count("token", (1_usize << 53) + 1);
        count("token", -1_i128);
        sleep(1);
    }
    let report =
        profile(|| std::thread::scope(|threads| (0..3).for_each(|_| drop(threads.spawn(work)))));
    let (node, tokens) = (&report.roots[0], 3 * ((1_u64 << 53) + 1));
    let count = node.count("token").unwrap();
    assert_eq!(count.value, Number::Unsigned(tokens));
    assert!(
        (count.per_s.unwrap() * node.time().unwrap().seconds().unwrap() / tokens as f64 - 1.0)
            .abs()
            < 1e-9
    );
}

#[test]
fn two_units_on_one_energy_node_are_each_charged_the_whole_with_a_warning() {
    #[measure(energy, name = "both")]
    fn both() {
        count("token", 40);
        count("request", 2);
        sleep(50);
    }
    #[measure(energy, name = "one")]
    fn one() {
        count("token", 1);
        record("queued", 1, Unit::Us);
    }
    #[measure(name = "timed")]
    fn timed() {
        count("token", 1);
        count("request", 1);
    }
    let run = jouletrace_tests::Child::new().run(|| {
        let profile = jouletrace::Profile::builder().cpu_watts(10.0);
        let profile = profile.start().unwrap();
        [both, one, timed].iter().for_each(|work| work());
        profile.finish().unwrap()
    });
    let report = run.value();
    let both = crate::node(&report, "both");
    let joules = both.energy("cpu-model").unwrap().value.unwrap();
    for (unit, n) in [("token", 40.0), ("request", 2.0)] {
        let per_unit = both.count(unit).unwrap().energy_j_per_unit["cpu-model"];
        assert!((per_unit * n - joules).abs() < 1e-9);
    }
    let warning = report.warnings.iter().find(|w| w.code == "several_units");
    let message = &warning.unwrap().message;
    assert!(message.contains(" in both (token, request)."), "{message}");
}

#[test]
fn records_keep_their_name_unit_and_range() {
    #[measure]
    fn work() {
        [2.0, 6.5, 0.5, f64::NAN]
            .into_iter()
            .for_each(|us| record("queued", us, Unit::Us));
        record("time", 3, "tick");
    }
    let report = profile(work);
    let [
        Measurement::Time(_),
        Measurement::Recorded(queued),
        Measurement::Recorded(clash),
    ] = &report.roots[0].measurements[..]
    else {
        panic!("{report:?}");
    };
    assert_eq!(
        (&*queued.name, &*queued.unit, queued.value),
        ("queued", "us", Some(Number::Float(9.0)))
    );
    assert_eq!(
        (queued.records, queued.min, queued.mean, queued.max),
        (Some(3), Some(0.5), Some(3.0), Some(6.5))
    );
    assert_eq!(clash.name, "time (recorded)");
    assert!(warns(&report, "not_finite"));
}

#[test]
fn samples_keep_64_bits() {
    let report = profile(|| {
        sample("id", u64::MAX, "");
        sample("id", i64::MIN, "");
    });
    let values: Vec<_> = report
        .samples
        .iter()
        .filter(|sample| sample.name == "id")
        .map(|sample| sample.value)
        .collect();
    assert_eq!(
        values,
        [Number::Unsigned(u64::MAX), Number::Negative(i64::MIN)]
    );
}

#[test]
fn a_count_outside_any_call_is_not_lost_in_silence() {
    assert!(warns(&profile(|| count("token", 1)), "outside_any_call"));
}
