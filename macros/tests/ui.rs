//! Each mistake gives one error, on the guilty token, that says what to write.
//!
//! These tests live here because trybuild compiles all of its package's dependencies again.

#[test]
fn mistakes_give_the_errors_in_the_snapshots() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
