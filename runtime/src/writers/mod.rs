//! Writes a report out: pure functions of the report.

mod figure;
mod json;
mod table;
mod tree;

pub(crate) use json::json;
