//! What a finished child left behind.

use std::fs;
use std::marker::PhantomData;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) const WORK: &str = "work";
pub(crate) const STDOUT: &str = "stdout";
pub(crate) const STDERR: &str = "stderr";
pub(crate) const ENTERED: &str = "entered";
pub(crate) const VALUE: &str = "value.json";
const STATUS: &str = "status.json";

/// A finished child whose body returns a `T`.
#[derive(Debug)]
#[must_use = "a failed child goes unnoticed unless its run is looked at"]
pub struct Run<T> {
    /// The exit code, or `None` if a signal ended it.
    pub code: Option<i32>,
    /// The signal that ended it.
    pub signal: Option<i32>,
    /// All that it printed, after the test harness's own first lines.
    pub stdout: String,
    /// All that it printed on stderr.
    pub stderr: String,
    folder: PathBuf,
    value: PhantomData<T>,
}

pub(crate) fn save_status(folder: &Path, status: ExitStatus) {
    let signal = status.signal();
    fs::write(
        folder.join(STATUS),
        serde_json::to_vec(&(status.code(), signal)).unwrap(),
    )
    .unwrap();
}

impl<T: DeserializeOwned> Run<T> {
    pub(crate) fn load(folder: &Path) -> Self {
        let text =
            |name| String::from_utf8_lossy(&fs::read(folder.join(name)).unwrap()).into_owned();
        let (code, signal) = serde_json::from_str(&text(STATUS)).unwrap();
        Self {
            code,
            signal,
            stdout: text(STDOUT),
            stderr: text(STDERR),
            folder: folder.to_owned(),
            value: PhantomData,
        }
    }

    /// Panics, showing the child's stderr, unless it exited with 0.
    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        let Self {
            code,
            signal,
            stderr,
            ..
        } = self;
        assert!(
            *code == Some(0),
            "the child ended with code {code:?}, signal {signal:?}:\n{stderr}"
        );
        self
    }

    /// What the body returned. Panics unless the child succeeded.
    #[track_caller]
    pub fn value(&self) -> T {
        self.assert_success().parse(&self.folder.join(VALUE))
    }

    /// A path in the folder that the child started in.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(WORK).join(name)
    }

    /// A JSON file that the child wrote, however it ended, as a `Value` or a `Report`.
    #[track_caller]
    pub fn read<D: DeserializeOwned>(&self, name: impl AsRef<Path>) -> D {
        self.parse(&self.path(name))
    }

    /// The child's `profile.json`, however it ended.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.read("profile.json")
    }

    #[track_caller]
    fn parse<D: DeserializeOwned>(&self, path: &Path) -> D {
        let parsed = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        match parsed {
            Ok(data) => data,
            Err(error) => panic!(
                "{}: {error}\nthe child's stderr:\n{}",
                path.display(),
                self.stderr
            ),
        }
    }
}
