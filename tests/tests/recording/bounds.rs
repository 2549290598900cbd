//! Past each limit, calls fold and totals stay right.

use jouletrace::report::Fold;
use jouletrace::{Profile, Report, count, measure, sample};
use jouletrace_tests::Child;

use crate::{leaf, millis, profile, warns};

#[measure(label = label)]
fn labelled(label: u32) {}

#[test]
fn labels_past_the_limit_share_a_node() {
    let report = profile(|| (0..5000).for_each(labelled));
    let rest = report.roots.last().unwrap();
    assert_eq!(
        (report.roots.len(), rest.calls, rest.folded),
        (4097, 904, Some(Fold::Labels))
    );
    assert!(warns(&report, "label_limit"));
}

#[test]
fn a_path_past_the_depth_limit_folds_and_its_file_still_opens() {
    macro_rules! nest {
        () => { leaf() };
        ($first:tt $($rest:tt)*) => {{
            jouletrace::scope!("a");
            jouletrace::scope!("b");
            jouletrace::scope!("c");
            jouletrace::scope!("d");
            jouletrace::scope!("e");
            nest!($($rest)*)
        }};
    }
    let run = Child::new().run(|| {
        let _profile = Profile::start("profile.json");
        nest!(0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9);
    });
    let report = Report::load(run.assert_success().path("profile.json")).unwrap();
    let nodes: Vec<_> = report.nodes().collect();
    assert_eq!(
        (nodes.len(), nodes[128].calls, nodes[128].folded),
        (129, 23, Some(Fold::Depth))
    );
    let selves: f64 = nodes.iter().map(|node| millis(node).1).sum();
    assert!((selves - millis(nodes[0]).0).abs() < 1e-6 && warns(&report, "depth_limit"));
}

#[test]
fn calls_past_the_node_limit_fold_and_are_all_counted() {
    #[measure(label = label)]
    fn branch(label: u32) {
        (0..999).for_each(labelled);
    }
    let run = Child::new().run(|| {
        let profile = Profile::builder().quiet(true).call_log(0).start().unwrap();
        (0..103).for_each(branch);
        let report = profile.finish().unwrap();
        let selves: f64 = report.nodes().map(|node| millis(node).1).sum();
        assert!(
            (selves - report.roots.iter().map(|node| millis(node).0).sum::<f64>()).abs() < 1e-3
        );
        assert!(warns(&report, "node_limit") && report.roots[100].folded == Some(Fold::Nodes));
        (
            report.nodes().count(),
            report.nodes().map(|node| node.calls).sum::<u64>(),
        )
    });
    assert_eq!(run.value(), (100_001, 103_000));
}

#[test]
fn the_call_log_stops_at_both_limits_and_the_totals_do_not() {
    let run = Child::new().run(|| {
        let profile = Profile::builder()
            .call_log(3)
            .call_log_total(5)
            .start()
            .unwrap();
        (0..30).for_each(|i| labelled(i / 10));
        profile.finish().unwrap()
    });
    let logs: Vec<_> = run
        .value()
        .roots
        .iter()
        .map(|node| (node.calls, node.call_log.len(), node.call_log_omitted))
        .collect();
    assert_eq!(logs, [(10, 3, 7), (10, 2, 8), (10, 0, 10)]);
}

#[test]
fn names_and_samples_past_their_limits_are_warned_of() {
    #[measure]
    fn work() {
        (0..300).for_each(|i| count(&i.to_string(), 1));
        (0..40_000).for_each(|i| sample("depth", i, ""));
    }
    let report = profile(work);
    assert_eq!(report.roots[0].measurements.len(), 1 + 256);
    assert_eq!(
        report
            .samples
            .iter()
            .filter(|sample| sample.name == "depth")
            .count(),
        10_000
    );
    assert!(warns(&report, "name_limit") && warns(&report, "samples_thinned"));
}
