// The runtime is built without `harness` here, so it does not re-export the attribute.
use jouletrace_macros as macros;

#[macros::test]
#[should_panic]
fn expects_a_panic() {}

#[macros::test(crate = macros)]
async fn has_no_runtime() {}

#[macros::test(crate = macros)]
fn has_arguments(_n: usize) {}

#[macros::test(energy)]
fn has_options() {}

#[macros::test]
mod not_a_function {}

fn main() {}
