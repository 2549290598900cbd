use jouletrace::{measure, scope};

#[measure(sweep(size = 1..9))]
fn no_such_argument(_n: usize, _tile: usize) {}

#[measure(sweep(n = 1..9))]
fn no_arguments() {}

#[measure(sweep(_n = 1..9, _n = [1]))]
fn twice(_n: usize) {}

#[measure(sweep)]
fn bare_sweep() {}

#[measure(sweep(_n in 1..9))]
fn as_in_a_loop(_n: usize) {}

#[measure(precise, search(method = "grid"))]
fn nothing_to_search() {}

#[measure(sweep(_n = 1..9), search(method = "binary"))]
fn unknown_method(_n: usize) {}

#[measure(sweep(_n = 1..9), search(max_points = 0))]
fn no_points(_n: usize) {}

#[measure(sweep(_n = 1..9), search(filter = |n| n > 2))]
fn closure(_n: usize) {}

#[measure(priority = 3)]
fn never_collected() {}

#[measure(precise, priority = "high")]
fn wordy_priority() {}

#[measure(precise, when = "night")]
fn unknown_condition() {}

#[measure(precise, setup = "make")]
fn quoted_setup(_n: usize) {}

#[measure(precise, ignore = true)]
fn ignore_as_flag() {}

struct Engine;

#[measure(precise, ignore)]
impl Engine {
    #[measure(precise, setup = Self::make)]
    fn own_setup(_n: usize) {}
}

fn main() {
    scope!("part", when = "idle");
}
