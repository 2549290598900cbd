//! A report as it appears on a terminal.

use jouletrace::__text::{headline, notes, paragraph, printable};
use jouletrace::Report;

use crate::output::{BAD, DOUBTFUL, STRONG, paint};

/// Longer than nearly every Rust path, yet one long label cannot push the figures out of sight.
pub(crate) const LONGEST_NAME: usize = 100;

/// What stands around a report's table. It is of the whole report, whatever the table leaves out.
pub(crate) struct Frame {
    above: String,
    below: Vec<String>,
}

impl Frame {
    pub(crate) fn of(report: &Report) -> Self {
        let mut command = printable(&report.process.command.join(" "));
        if let Some((end, _)) = command.char_indices().nth(LONGEST_NAME) {
            command.replace_range(end.., "…");
        }
        let mut below = notes(report, usize::MAX);
        if !report.complete {
            below.push(format!("warning[incomplete]: {INCOMPLETE}"));
        }
        Self {
            above: format!("{}: {}", paint(STRONG, command), headline(report)),
            below,
        }
    }

    pub(crate) fn note(&mut self, note: String) {
        self.below.push(note);
    }

    /// The table's first line holds its headings.
    pub(crate) fn around(self, table: &str) -> String {
        let mut parts = vec![self.above];
        parts.extend(
            table
                .split_once('\n')
                .map(|(headings, rows)| format!("{}\n{rows}", paint(STRONG, headings))),
        );
        let notes: Vec<_> = self
            .below
            .iter()
            .map(|note| painted(&paragraph(note)))
            .collect();
        parts.extend((!notes.is_empty()).then(|| notes.join("\n")));
        parts.join("\n\n")
    }
}

/// Said of a report whose `complete` is false.
pub(crate) const INCOMPLETE: &str =
    "the report is a checkpoint of a program that was still running; what came later is missing";

fn painted(note: &str) -> String {
    match note.split_once("]: ") {
        Some((kind @ "budget[broken", rest)) => {
            format!("{} {rest}", paint(BAD, format!("{kind}]:")))
        }
        Some((kind, rest)) if kind.starts_with("warning[") || kind.starts_with("budget[") => {
            format!("{} {rest}", paint(DOUBTFUL, format!("{kind}]:")))
        }
        _ => note.to_owned(),
    }
}
