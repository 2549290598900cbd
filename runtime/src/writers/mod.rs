//! Writes a report out: pure functions of the report.

mod budget;
pub(crate) mod figure;
pub(crate) mod table;
mod tree;

/// What the `jouletrace` command shares with the runtime. It may change in any release.
pub mod text {
    pub use super::figure::{
        digits, interval, method, printable, scaled, seconds, shortened, whole,
    };
    pub use super::table::{Line, table};
}
