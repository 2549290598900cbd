//! The crate in the manual, taken from its page and run as the page says.

use std::path::Path;

use jouletrace::report::Verdict;
use jouletrace::{Model, Report};
use jouletrace_tests::sim::Board;
use jouletrace_tests::{Child, Run};

use crate::assert_says;
use crate::outside::{DEPENDENCY, Outside};

/// The code blocks whose first line is a comment with a file's name.
fn files() -> Vec<(&'static str, &'static str)> {
    let blocks = include_str!("../../../docs/harness.md")
        .split("```")
        .skip(1)
        .step_by(2);
    let file = |block: &'static str| {
        let text = block.split_once('\n')?.1;
        let first = text.lines().next()?;
        Some((
            first.strip_prefix("// ").or(first.strip_prefix("# "))?,
            text,
        ))
    };
    blocks.filter_map(file).collect()
}

fn cargo(outside: &Outside, arguments: &[&str]) -> Run<()> {
    let child = Child::on(Board::a100()).env("JOULETRACE_LOCK", outside.folder.join("turn"));
    child.run_program(&mut outside.cargo(arguments))
}

fn verdicts(outside: &Outside, test: &str) -> Vec<Verdict> {
    let path = outside
        .folder
        .join(format!("target/jouletrace/energy/{test}.json"));
    let report = Report::load(path).unwrap();
    assert_eq!((report.nodes().count(), report.roots[0].calls), (1, 1));
    report.budgets().map(|(_, budget)| budget.verdict).collect()
}

#[test]
fn the_manuals_crate_gets_profiles_fails_its_budget_and_saves_a_model() {
    let outside = Outside::new("harness-manual", &files());
    let run = cargo(&outside, &["test"]);
    assert_says(
        &(run.stdout + &run.stderr),
        &[
            "renderer::render (src/lib.rs:",
            "is broken",
            "1 passed; 1 failed",
        ],
    );
    assert_eq!(verdicts(&outside, "one_frame"), [Verdict::Ok]);
    assert_eq!(verdicts(&outside, "a_hundred_frames"), [Verdict::Broken]);

    cargo(&outside, &["bench"]).assert_success();
    let models = outside.folder.join("target/jouletrace/models");
    assert!(
        Report::load(models.join("renderer::sort.json"))
            .unwrap()
            .roots[0]
            .calls
            >= 25
    );
    let model = Model::load(models.join("renderer::sort.model.json")).unwrap();
    assert_eq!(model.points.len(), 5);
    let prediction = model.predict([("n", 20_500)]).unwrap();
    assert!(prediction.time_s > 0.0 && prediction.energy_j["gpu0"] > 0.0);
}

#[test]
#[ignore = "builds jouletrace again"]
fn with_the_real_dependency_and_no_debug_assertions_a_time_budget_breaks() {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime");
    // Other crates keep their assertions, so that their earlier builds serve.
    let dependency = format!(
        "jouletrace = {{ path = {runtime:?} }}\n[profile.dev]\ndebug-assertions = false\n\
         package.'*'.debug-assertions = true\npackage.jouletrace.debug-assertions = false"
    );
    let edit = |text: &str| {
        text.replace(DEPENDENCY, &dependency)
            .replace("energy_j = 20", "time_ms = 999")
    };
    let edited: Vec<_> = files()
        .into_iter()
        .map(|(name, text)| (name, edit(text)))
        .collect();
    let edited: Vec<_> = edited
        .iter()
        .map(|(name, text)| (*name, text.as_str()))
        .collect();
    let outside = Outside::new("harness-release", &edited).unassisted();
    let arguments = ["test", "--test", "energy", "a_hundred_frames"];
    assert!(
        outside
            .cargo(&arguments)
            .arg("--no-run")
            .status()
            .unwrap()
            .success()
    );
    let run = cargo(&outside, &arguments);
    assert_says(
        &run.stdout,
        &[
            "time budget of 999 ms per call is broken: mean ",
            "calls took",
            "1 failed",
        ],
    );
}
