use jouletrace::measure;

#[measure(enrgy)]
fn case_0() {}

#[measure(fast)]
fn case_1() {}

#[measure("name")]
fn case_2() {}

#[measure(time energy)]
fn case_3() {}

#[measure(energy, energy(polled))]
fn case_4() {}

#[measure(time = true)]
fn case_5() {}

#[measure(energy = true)]
fn case_6() {}

#[measure(energy(gpu))]
fn case_7() {}

#[measure(energy(gpu = ))]
fn case_8() {}

#[measure(energy(board = 0))]
fn case_9() {}

#[measure(energy(polled))]
fn case_10() {}

#[measure(sync = "wait")]
fn case_11() {}

#[measure(sync = wait())]
fn case_12() {}

#[measure(gpu_time(0))]
fn case_13() {}

#[measure(gpu_time(steam = 0))]
fn case_14() {}

#[measure(name = step)]
fn case_15() {}

#[measure(name = "")]
fn case_16() {}

#[measure(label)]
fn case_17() {}

#[measure(unit = "s")]
fn case_18() {}

#[measure(unit = ms)]
fn case_19() {}

#[measure(crate = "jouletrace")]
fn case_20() {}

// The functions still exist.
fn main() {
    case_0();
}
