//! Aligned columns and wrapped paragraphs for a terminal.

use std::fmt;

const WRAP_AT: usize = 100;

pub(super) enum Line {
    Cells(Vec<String>),
    /// Runs across the columns.
    Text(String),
}

/// `is_text` tells the columns that are aligned to the left. Columns with only a heading are left out.
pub(super) fn write_table(
    f: &mut fmt::Formatter<'_>,
    headings: &[(&str, bool)],
    lines: &[Line],
) -> fmt::Result {
    let mut widths = vec![0; headings.len()];
    for line in lines {
        if let Line::Cells(cells) = line {
            widths
                .iter_mut()
                .zip(cells)
                .for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
    }
    let heading = Line::Cells(
        headings
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .collect(),
    );
    for line in [&heading].into_iter().chain(lines) {
        let text = match line {
            Line::Text(text) => text.clone(),
            Line::Cells(cells) => {
                let columns = cells
                    .iter()
                    .zip(&widths)
                    .zip(headings)
                    .filter(|((_, width), _)| **width > 0);
                let pad = |((cell, width), (name, is_text)): ((&String, &usize), &(&str, bool))| {
                    let width = name.len().max(*width);
                    if *is_text {
                        format!("{cell:width$}")
                    } else {
                        format!("{cell:>width$}")
                    }
                };
                columns.map(pad).collect::<Vec<_>>().join("  ")
            }
        };
        write!(f, "\n{}", text.trim_end())?;
    }
    Ok(())
}

/// Starts a line, and indents those that it runs on to.
pub(super) fn write_paragraph(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let mut column = 0;
    for word in text.split(' ') {
        let length = word.chars().count();
        let (space, start) = match column {
            0 => ("\n", 0),
            _ if column + 1 + length > WRAP_AT => ("\n  ", 2),
            _ => (" ", column + 1),
        };
        write!(f, "{space}{word}")?;
        column = start + length;
    }
    Ok(())
}
