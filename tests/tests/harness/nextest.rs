//! The same crates under a real `cargo nextest`.

use jouletrace_tests::sim::Board;
use jouletrace_tests::{Child, Run};

use crate::assert_says;
use crate::collected::unmetered;
use crate::measured::{calls, only};
use crate::outside::FIXTURE;

/// nextest runs tests in their package's folder, so the paths are absolute.
fn nextest(child: Child, binary: &str, arguments: &str) -> (Run<()>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut cargo = FIXTURE
        .0
        .cargo(&["nextest", "run", "--no-fail-fast", "--test", binary]);
    let child = child.env("JOULETRACE_DIR", folder.path());
    let child = child.env("JOULETRACE_LOCK", folder.path().join("lock"));
    let run = child.run_program(cargo.args(arguments.split_whitespace()));
    std::os::unix::fs::symlink(folder.path().join(binary), run.path(binary)).unwrap();
    (run, folder)
}

#[test]
#[ignore = "needs cargo-nextest"]
fn tests_get_their_profiles_and_take_turns() {
    let (run, _folder) = nextest(Child::new(), "measured", "-j4 passing turns");
    assert_says(&run.assert_success().stderr, &["10 tests run: 10 passed"]);
    assert_eq!(calls(&run, "passing::threads"), only("first", 2));
    assert_eq!(calls(&run, "passing::below_tokio"), only("first", 1));

    let (run, _folder) = nextest(Child::new(), "measured", "--run-ignored only");
    assert_eq!(
        calls(run.assert_success(), "passing::ignored"),
        only("first", 1)
    );
}

#[test]
#[ignore = "needs cargo-nextest"]
fn failures_and_broken_budgets_say_why() {
    let (run, _folder) = nextest(
        Child::on(Board::a100()),
        "measured",
        "failing budgets::broken",
    );
    for part in [
        "1 passed, 5 failed",
        "before the panic",
        "arithmetic",
        "no luck",
        "SIGKILL",
        "on gpu0 is broken",
    ] {
        assert_says(&run.stderr, &[part]);
    }
    assert_eq!(calls(&run, "failing::exits"), only("first", 1));
}

#[test]
#[ignore = "needs cargo-nextest"]
fn entries_are_listed_run_and_skipped() {
    let (run, _folder) = nextest(
        unmetered(),
        "collected",
        "run:: skipped:: sweeps::mixed failing::panics",
    );
    assert_says(
        &run.stderr,
        &["out of cheese", "5 tests run: 4 passed, 1 failed"],
    );
    assert!(run.path("collected/sweeps::mixed.model.json").exists());

    let (run, _folder) = nextest(unmetered(), "empty", "");
    assert_says(&run.stderr, &["nothing to run"]);
    assert_ne!(run.code, Some(0));
}
