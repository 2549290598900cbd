//! Each mistake gives one error, on the guilty token, that says what to write.
//!
//! They have a package of their own because trybuild compiles all of its dependencies again.

#[test]
fn mistakes_give_the_errors_in_the_snapshots() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
