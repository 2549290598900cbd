use jouletrace::{measure, scope};

#[measure(budget)]
fn no_limit() {}

#[measure(budget = 10)]
fn bare_number() {}

#[measure(budget(time = 10))]
fn misspelt() {}

#[measure(budget(time_ms = 2s))]
fn suffix() {}

#[measure(budget(energy_j = -1.5))]
fn negative() {}

#[measure(budget(time_ms = 1, stat = "p95"))]
fn unknown_stat() {}

#[measure(budget(energy_j = 1, stat = "max"))]
fn stat_of_energy() {}

#[measure(budget(time_ms = 1, meter = "gpu0"))]
fn meter_of_time() {}

#[measure(budget(energy_j = 1, meter = gpu0))]
fn unquoted_meter() {}

fn main() {
    scope!("part", budget());
}
