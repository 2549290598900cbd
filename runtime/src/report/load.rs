//! Reads a report back from its file.

use std::path::Path;

use super::{FORMAT, Report, VERSION};
use crate::error::Error;
use crate::file::Format;

impl Report {
    /// Reads a report's file. Unknown keys are ignored.
    ///
    /// Unlike a plain `serde_json::from_str`, this opens trees of every depth that a profile writes.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] names the cause if the file is missing, empty, cut short, not a report,
    /// over 4 GiB, or of a newer format version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let format = Format {
            name: FORMAT,
            version: VERSION,
            noun: "report",
        };
        format.load(path.as_ref())
    }
}
