//! What `main!()` calls: the command line of a test binary, from libtest-mimic.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Mutex;

use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};

use super::child::Child;
use super::files::{self, Files};
use super::parent::{self, Output};
use super::registry::{self, Collected};
use super::results::{Results, Row};
use super::verdict::FAILED;
use super::work;
use crate::platform::{lock, say};

/// Of the entries that have run. A trial cannot borrow, and `main` runs once.
static ROWS: Mutex<Vec<Row>> = Mutex::new(Vec::new());

/// Runs the collected functions of the binary whose `main` is in `module`.
pub fn main(module: &'static str) -> ExitCode {
    let binary = module.split("::").next().unwrap_or(module);
    let mut arguments = Arguments::from_args();
    let entries = match registry::collect(binary) {
        Ok(entries) => entries,
        Err(cause) => {
            say(format_args!("error: {cause}"));
            return FAILED.into();
        }
    };
    for entry in &entries {
        if let Some(child) = Child::claim(&format!("{binary}::{}", entry.name)) {
            let files = Files::of(binary, &entry.name);
            child.run(|| work::perform(entry, &files, arguments.nocapture));
        }
    }

    // `cargo bench` would skip tests, and nextest cannot read libtest-mimic's list of benchmarks.
    arguments.bench = false;
    arguments.test_threads = Some(1);
    let trials = entries.into_iter();
    let trials = trials.map(|entry| trial(binary, entry, &arguments));
    let conclusion = libtest_mimic::run(&arguments, trials.collect());

    let results = Results {
        rows: std::mem::take(&mut lock(&ROWS)),
        folder: files::folder(binary),
    };
    let _ = match arguments.format {
        _ if results.rows.is_empty() => Ok(()),
        Some(FormatSetting::Json) => writeln!(io::stderr(), "{results}"),
        _ => writeln!(io::stdout(), "{results}"),
    };
    conclusion.exit_code()
}

fn trial(binary: &'static str, entry: Collected, arguments: &Arguments) -> Trial {
    let runs_ignored = arguments.ignored || arguments.include_ignored;
    // The flag has no room for a reason, so it is set only where it selects.
    let is_flagged = entry.ignored().is_some() && (arguments.list || runs_ignored);
    let skipped = entry
        .ignored()
        .filter(|_| !runs_ignored || entry.function.is_err());
    let shows_tree = arguments.nocapture || arguments.show_output;
    let run = move |entry: Collected| {
        if let Some(reason) = skipped {
            lock(&ROWS).push(Row::ignored(&entry, reason));
            return Ok(Completion::ignored_with(reason));
        }
        let (path, files) = (
            format!("{binary}::{}", entry.name),
            Files::of(binary, &entry.name),
        );
        let flags: &[_] = if shows_tree { &["--nocapture"] } else { &[] };
        let findings = parent::supervise(&path, &files, flags, Output::Shared);
        lock(&ROWS).push(Row::of(&entry, &findings, &files));
        match findings.failures.is_empty() {
            true => Ok(Completion::Completed),
            false => Err(Failed::from(findings.failures.join("\n"))),
        }
    };
    Trial::ignorable_test(entry.name.clone(), move || run(entry)).with_ignored_flag(is_flagged)
}
