//! The JSON files of reports and models: written whole, and read with care.

mod destination;
mod json;
mod read;

pub(crate) use destination::Destination;
pub(crate) use read::Format;
