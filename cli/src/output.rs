//! Results go to stdout or a file, remarks to stderr. Styles reach only a terminal.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::Context;
use clap::builder::styling::{AnsiColor, Style};
use jouletrace::__text::printable;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

const BUFFER_BYTES: usize = 1 << 16;

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Prints text for people, and a newline. It may be painted.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    to_stdout(anstream::stdout().lock(), |out| writeln!(out, "{text}"))
}

/// A path for the report's own writer, which knows stdout by another name than `-`.
pub(crate) fn or_stdout(path: &Path) -> &Path {
    if path == Path::new("-") {
        Path::new("/dev/stdout")
    } else {
        path
    }
}

/// Writes bytes as they are, to a file or, for none and `-`, to stdout.
pub(crate) fn write(
    path: Option<&Path>,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    match path.filter(|path| *path != Path::new("-")) {
        Some(path) => File::create(path)
            .and_then(|file| buffered(file, body))
            .with_context(|| format!("cannot write {}", path.display())),
        None => to_stdout(io::stdout().lock(), body),
    }
}

fn to_stdout(
    stdout: impl Write,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    buffered(stdout, body).context("cannot write to stdout")
}

/// A reader that has seen enough is no error, and must not change a verdict's exit status.
fn buffered(
    out: impl Write,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    match body(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Prints text that may be painted, and a newline, on stderr.
pub(crate) fn remark(text: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

pub(crate) fn warn(message: impl Display) {
    labelled(DOUBTFUL, "warning:", message);
}

pub(crate) fn error(message: impl Display) {
    labelled(BAD, "error:", message);
}

/// A message may quote a file or a program.
fn labelled(style: Style, label: &str, message: impl Display) {
    let lines: Vec<_> = message.to_string().lines().map(printable).collect();
    remark(format_args!(
        "{} {}",
        paint(style, label),
        lines.join("\n  ")
    ));
}
