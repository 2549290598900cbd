//! Aligned columns and wrapped paragraphs for a terminal.

use std::fmt;

const WRAP_AT: usize = 100;

/// One line of a table.
#[derive(Debug)]
pub enum Line {
    /// One cell to a column.
    Cells(Vec<String>),
    /// Runs across the columns.
    Text(String),
}

/// `is_text` tells the columns that are aligned to the left. Columns with only a heading are left out.
pub fn table(headings: &[(&str, bool)], lines: &[Line]) -> String {
    let mut text = String::new();
    write_table(&mut text, headings, lines).expect("a string takes any text");
    text.split_off(1)
}

/// As [`table`], starting a line.
pub(crate) fn write_table(
    f: &mut impl fmt::Write,
    headings: &[(&str, bool)],
    lines: &[Line],
) -> fmt::Result {
    let mut widths = vec![0; headings.len()];
    for line in lines {
        if let Line::Cells(cells) = line {
            widths
                .iter_mut()
                .zip(cells)
                .for_each(|(width, cell)| *width = shown_width(cell).max(*width));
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
                    let unseen = cell.chars().count() - shown_width(cell);
                    let width = name.len().max(*width) + unseen;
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

/// Leaves out the escape sequences that colour a cell.
fn shown_width(cell: &str) -> usize {
    let mut parts = cell.split('\x1b');
    let first = parts.next().into_iter();
    let rest = parts.map(|part| part.split_once('m').map_or(part, |(_, text)| text));
    first.chain(rest).map(|text| text.chars().count()).sum()
}

/// Starts a line, and indents those that it runs on to.
pub(crate) fn write_paragraph(f: &mut impl fmt::Write, text: &str) -> fmt::Result {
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
