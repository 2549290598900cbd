//! Keeps names and labels text, whatever they hold.

use jouletrace::__text::printable;

/// For a paragraph or a table's cell in GitHub's Markdown.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        if "\\`*_[]<>|&~$#!@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// For a cell of a CSV file, which a spreadsheet must not take for a formula.
pub(crate) fn spreadsheet(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}
