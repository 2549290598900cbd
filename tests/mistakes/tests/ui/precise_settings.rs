use jouletrace::measure;

#[measure(precise = 2000)]
fn case_0() {}

#[measure(precise(min = 1))]
fn case_1() {}

#[measure(precise(min_ms = 0))]
fn case_2() {}

#[measure(precise(min_ms = -1))]
fn case_3() {}

#[measure(precise(min_ms = 2s))]
fn case_4() {}

#[measure(precise(min_ms = 1.5))]
fn case_5() {}

#[measure(precise(min_ms = LONG))]
fn case_6() {}

#[measure(precise(max_ms = 500))]
fn case_7() {}

#[measure(precise(min_ms = 20, max_ms = 10))]
fn case_8() {}

#[measure(precise(max_power_diff = 0.0))]
fn case_9() {}

#[measure(precise(max_power_diff = 5))]
fn case_10() {}

#[measure(precise(method = "mean"))]
fn case_11() {}

#[measure(precise(idempotent = true))]
fn case_12() {}

// The functions still exist.
fn main() {
    case_0();
}
