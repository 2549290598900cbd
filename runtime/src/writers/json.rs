//! The report's file: JSON with one measurement, call or sample to a line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::report::Report;

pub(crate) fn json(report: &Report, mut out: impl Write) -> io::Result<()> {
    report.serialize(&mut serde_json::Serializer::with_formatter(
        &mut out,
        ItemPerLine { depth: 0 },
    ))?;
    out.write_all(b"\n")
}

/// Breaks lines only in arrays: easy to read and to grep, at a third of the size of pretty printing.
struct ItemPerLine {
    depth: usize,
}

impl Formatter for ItemPerLine {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        const BREAK: &[u8] = b",\n                                ";
        out.write_all(&BREAK[usize::from(first)..BREAK.len().min(2 + 2 * self.depth)])
    }
}
