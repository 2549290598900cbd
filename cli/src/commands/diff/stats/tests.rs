use super::*;

const BASE: [f64; 10] = [0.01, -0.03, 0.02, 0.9, 0.0, -0.01, 0.04, 0.03, -0.02, 0.05];
const HEAD: [f64; 10] = [0.2, 0.15, 0.22, 0.19, 0.31, 0.12, 1.4, 0.18, 0.25, 0.21];

fn margin(base: &[f64], head: &[f64], paired: bool, risk: f64) -> Option<f64> {
    change(base, head, paired, risk).1
}

/// The ends are SciPy's, at 99.9%: `ttest_ind(equal_var=False, trim=0.1)`, the same untrimmed, and `ttest_rel`.
#[test]
fn intervals_agree_with_scipy() {
    for (runs, paired, low, high) in [
        (10, false, 0.081_602, 0.315_898),
        (3, false, -0.057_243, 0.437_243),
        (3, true, 0.007_563, 0.372_437),
    ] {
        let (base, head) = (&BASE[..runs], &HEAD[..runs]);
        let margin = margin(base, head, paired, 0.001).unwrap();
        let ours = Interval::around(centre(head) - centre(base), margin, Bias::default());
        let error = (ours.low - low).abs().max((ours.high - high).abs());
        assert!(error < 1e-3 * margin, "{ours:?} against {low} to {high}");
    }
}

#[test]
fn two_runs_give_no_interval() {
    assert_eq!(margin(&BASE[..2], &HEAD, false, 0.05), None);
}

#[test]
fn identical_runs_still_leave_a_margin() {
    for paired in [false, true] {
        let margin = margin(&[1.0; 4], &[1.0; 4], paired, 0.05).unwrap();
        assert!(0.0 < margin && margin < 0.01, "{margin}");
    }
}

#[test]
fn what_a_round_shares_cancels() {
    let base: Vec<_> = (0..12).map(|round| 0.1 * f64::from(round)).collect();
    let head: Vec<_> = base.iter().map(|value| value + 0.18).collect();
    assert!(margin(&base, &head, true, 0.01).unwrap() < 0.01);
    assert!(margin(&base, &head, false, 0.01).unwrap() > 0.18);
}

#[test]
fn rounds_that_straddle_a_switch_of_speed_are_trimmed() {
    let speed = |run: u32| if (run / 13) % 2 == 1 { 0.6 } else { 0.0 };
    let base: Vec<_> = (0..48).map(|round| speed(2 * round)).collect();
    let head: Vec<_> = (0..48).map(|round| speed(2 * round + 1) + 0.18).collect();
    let (change, margin) = change(&base, &head, true, 0.001);
    assert!(
        (change - 0.18).abs() < 1e-9 && margin.unwrap() < 0.01,
        "{change} ± {margin:?}"
    );
}

#[test]
fn a_verdict_needs_the_whole_interval_on_its_side() {
    for (low, high, verdict) in [
        (0.06, 0.3, Verdict::Regressed),
        (-0.3, -0.06, Verdict::Improved),
        (0.01, 0.04, Verdict::Unchanged),
        (0.04, 0.3, Verdict::Inconclusive),
        (-0.06, 0.0, Verdict::Inconclusive),
        (f64::NAN, f64::NAN, Verdict::Inconclusive),
    ] {
        assert_eq!(
            Interval { low, high }.verdict(0.05),
            verdict,
            "{low} to {high}"
        );
    }
}
