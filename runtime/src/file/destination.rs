//! Where a report or a model goes, and how it gets there whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::MAX_BYTES;
use super::capped::Capped;
use crate::error::Error;

/// The place of one file.
#[derive(Debug)]
pub struct Destination {
    /// As the user gave it.
    pub(crate) shown: PathBuf,
    /// Absolute, since the program may change its directory; and past any link, which must survive.
    path: PathBuf,
    /// A device or a pipe. It must not be replaced, and gets the final report only.
    pub is_stream: bool,
}

impl Destination {
    /// Fixes the place now, whatever becomes of the working directory.
    pub fn new(shown: &Path) -> Self {
        let absolute = std::path::absolute(shown).unwrap_or_else(|_| shown.to_owned());
        // These may lead to a plain file, into which the shell sends the program's own output.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
        let is_stream = is_descriptor.iter().any(|name| absolute.starts_with(name))
            || absolute
                .metadata()
                .is_ok_and(|meta| !meta.is_file() && !meta.is_dir());
        let path = if is_stream {
            absolute
        } else {
            past_links(absolute)
        };
        Self {
            shown: shown.to_owned(),
            path,
            is_stream,
        }
    }

    /// Tries what `write` will do, and leaves any earlier file as it is.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_stream {
            return Ok(());
        }
        self.temporary()
            .map(drop)
            .map_err(|cause| self.error(cause))
    }

    /// A reader sees the earlier file or the new one, never a part.
    pub fn write(&self, value: &impl Serialize) -> Result<(), Error> {
        let written = match self.is_stream {
            true => File::options()
                .append(true)
                .open(&self.path)
                .and_then(|file| write_json(&file, value)),
            false => self.temporary().and_then(|file| {
                write_json(file.as_file(), value)?;
                // A network disk reports that it is full only now.
                file.as_file().sync_data()?;
                file.persist(&self.path)
                    .map(drop)
                    .map_err(|failure| failure.error)
            }),
        };
        written.map_err(|cause| self.error(cause))
    }

    /// A hidden file next to this one, named after it.
    #[cfg(feature = "harness")]
    pub(crate) fn beside(&self, suffix: &str) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default();
        self.path
            .with_file_name([".".as_ref(), name, suffix.as_ref()].join(std::ffi::OsStr::new("")))
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let names_folder = self
            .shown
            .to_string_lossy()
            .ends_with(std::path::is_separator);
        let folder = self
            .path
            .parent()
            .filter(|_| !names_folder && !self.path.is_dir());
        let folder = folder.ok_or_else(|| {
            io::Error::new(ErrorKind::IsADirectory, "it names a folder, not a file")
        })?;
        if !folder.exists() {
            let message = format!("the folder {} does not exist", folder.display());
            return Err(io::Error::new(ErrorKind::NotFound, message));
        }
        // Made as any file is, where tempfile's own would be readable by its owner alone.
        tempfile::Builder::new()
            .prefix(".jouletrace-")
            .make_in(folder, |path| File::create_new(path))
    }

    fn error(&self, cause: io::Error) -> Error {
        Error::Write {
            path: self.shown.clone(),
            cause,
        }
    }
}

/// Where `path` leads, whether or not there is a file yet.
fn past_links(mut path: PathBuf) -> PathBuf {
    /// Linux gives up after as many.
    const MOST_LINKS: usize = 40;
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(target);
    }
    fs::canonicalize(&path).unwrap_or(path)
}

fn write_json(file: &File, value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Capped::new(file, MAX_BYTES));
    super::json::write(value, &mut out)?;
    out.flush()
}
