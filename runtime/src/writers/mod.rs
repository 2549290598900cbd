//! Writes a report out: pure functions of the report.

pub(crate) mod budget;
mod details;
pub(crate) mod figure;
pub(crate) mod prometheus;
mod summary;
pub(crate) mod table;
mod tree;

/// What the `jouletrace` command shares with the runtime. It may change in any release.
pub mod text {
    pub use super::details::details;
    pub use super::figure::{
        digits, duration, in_seconds, in_unit, interval, method, printable, scaled, seconds,
        short_name, shortened, some_of, spread, whole,
    };
    pub use super::summary::{headline, notes};
    pub use super::table::{Line, paragraph, table};
    pub use super::tree::{View, tree};
}
