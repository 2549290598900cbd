//! Writes a report out: pure functions of the report.

mod budget;
mod figure;
mod json;
mod table;
mod tree;

pub(crate) use json::json;
