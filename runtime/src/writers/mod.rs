//! Writes a report out: pure functions of the report.

mod budget;
mod figure;
mod json;
mod table;
mod tree;

pub(crate) use json::json;

/// What the `jouletrace` command shares with the runtime. It may change in any release.
pub mod text {
    pub use super::figure::{
        digits, interval, method, printable, scaled, seconds, shortened, whole,
    };
    pub use super::table::{Line, table};
}
