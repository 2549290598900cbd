//! Reads tokens into plain descriptions. Bodies are never parsed: that keeps the macro quick, and
//! leaves a half-typed body for the compiler alone to report.

mod argument;
mod item;
mod options;
mod precise;
mod settings;

pub(crate) use argument::Passing;
pub(crate) use item::{Function, ImplBlock, Item, Shape};
pub(crate) use options::{Arguments, Options, Scope};
pub(crate) use precise::Precise;
