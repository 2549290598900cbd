//! Synchronous calls on one thread.

use std::fmt;
use std::panic::catch_unwind;

use jouletrace::{Profile, Unit, measure, scope};
use jouletrace_tests::Child;

use crate::{leaf, millis, node, outline, profile, sleep, warns};

#[measure]
fn nap(ms: u64) {
    sleep(ms);
}

#[test]
fn a_function_has_a_node_for_each_path() {
    #[measure]
    fn outer() {
        leaf();
        scope!("inner");
        leaf();
        leaf();
    }
    let report = profile(|| [outer, outer, leaf].iter().for_each(|call| call()));
    assert_eq!(
        outline(&report.roots),
        "leaf×1, outer×2(inner×2(leaf×4), leaf×2)"
    );
    assert_eq!(node(&report, "leaf").name, "recording::leaf");
    assert!(
        report
            .never_called
            .contains(&"recording::tree::nap".to_owned())
    );
    assert!(!report.never_called.contains(&"recording::leaf".to_owned()));
}

#[test]
fn self_time_is_what_the_callees_leave() {
    #[measure]
    fn outer() {
        sleep(10);
        [5, 30, 10].into_iter().for_each(nap);
    }
    let report = profile(outer);
    let ((total, own), (naps, _)) = (millis(node(&report, "outer")), millis(node(&report, "nap")));
    assert!(own >= 10.0 && naps >= 45.0 && (total - own - naps).abs() < 1e-6);

    let nap = node(&report, "nap");
    let mut logged: Vec<_> = nap
        .call_log
        .iter()
        .map(|call| call.duration_ns as f64 / 1e6)
        .collect();
    logged.sort_by(f64::total_cmp);
    let time = nap.time().unwrap();
    assert_eq!(
        [time.min, time.median, time.max].map(Option::unwrap),
        logged[..]
    );
    assert!((time.mean.unwrap() * 3.0 - naps).abs() < 1e-6);
}

#[test]
fn recursion_folds_into_the_outermost_call() {
    #[measure]
    fn even(n: u32) {
        if n > 0 { odd(n - 1) } else { nap(20) }
    }
    #[measure]
    fn odd(n: u32) {
        even(n - 1);
    }
    let report = profile(|| even(1000));
    assert_eq!(outline(&report.roots), "even×501(nap×1, odd×500)");
    let even = node(&report, "even");
    assert_eq!(even.time().unwrap().max, even.time().unwrap().value);
    assert_eq!((even.call_log.len(), even.call_log_omitted), (1, 500));
}

#[test]
fn a_panic_counts_for_the_calls_it_ends_and_no_others() {
    struct CleansUp;
    impl Drop for CleansUp {
        fn drop(&mut self) {
            leaf();
        }
    }
    #[measure]
    fn fails() {
        let _cleans_up = CleansUp;
        panic!("on purpose");
    }
    #[measure]
    fn catches() {
        assert!(catch_unwind(fails).is_err());
    }
    let report = profile(catches);
    assert_eq!(outline(&report.roots), "catches×1(fails×1(leaf×1))");
    assert_eq!(
        report.nodes().map(|node| node.panics).collect::<Vec<_>>(),
        [0, 1, 0]
    );
}

#[test]
fn each_label_has_its_node_and_its_display_is_not_recorded() {
    struct Size(u32);
    impl fmt::Display for Size {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            leaf();
            assert!(self.0 > 0);
            write!(f, "{}", self.0)
        }
    }
    #[measure(label = Size(n))]
    fn batch(n: u32) {}
    let report = profile(|| [8, 16, 8, 0].into_iter().for_each(batch));
    assert_eq!(
        outline(&report.roots),
        "batch[16]×1, batch[8]×2, batch[…]×1"
    );
    assert!(warns(&report, "label_cut"));
}

#[test]
fn a_functions_unit_wins_over_the_profiles() {
    #[measure(unit = "ns")]
    fn fine() {
        nap(2);
    }
    let run = Child::new().run(|| {
        let profile = Profile::builder().unit(Unit::Us).start().unwrap();
        fine();
        profile.finish().unwrap()
    });
    let report = run.value();
    let [fine, nap] = ["fine", "nap"].map(|name| node(&report, name).time().unwrap());
    assert_eq!([&fine.unit, &nap.unit], ["ns", "us"]);
    assert!(nap.value >= Some(2e3) && fine.value >= nap.value.map(|us| us * 1e3));
}

#[test]
fn with_no_meter_energy_is_null_with_a_remedy() {
    #[measure(energy)]
    fn work() {}
    let run = Child::new().env("JOULETRACE_METERS", "gpu0").run(|| {
        let _profile = Profile::start("profile.json");
        work();
    });
    let energy = &run.json()["roots"][0]["measurements"][1];
    assert_eq!(
        (&energy["name"], energy.get("value")),
        (&"energy".into(), Some(&().into()))
    );
    let reason = energy["reason"].as_str().unwrap();
    assert!(
        reason.contains("libnvidia-ml") && reason.contains("JOULETRACE_CPU_WATTS"),
        "{reason}"
    );
    assert!(run.stderr.contains("n/a"));
}

#[test]
fn with_every_meter_switched_off_the_reason_names_the_switch() {
    #[measure(energy)]
    fn work() {}
    let run = Child::new().env("JOULETRACE_METERS", "none").run(|| {
        let builder = Profile::builder().path("profile.json").cpu_watts(10.0);
        let _profile = builder.start().unwrap();
        work();
    });
    let reason = run.json()["roots"][0]["measurements"][1]["reason"].to_string();
    assert!(reason.contains("JOULETRACE_METERS"), "{reason}");
}
