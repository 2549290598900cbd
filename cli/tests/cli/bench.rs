//! A folder and a machine to run the command on.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{self, Command, Output, Stdio};
use std::{env, fs, thread};

use jouletrace_tests::install_drivers;
use jouletrace_tests::sim::Machine;
use serde_json::Value;
use tempfile::TempDir;

/// Among the test binary's arguments, it means that a test's program is to run.
const AS_PROGRAM: &str = "as-program:";

/// An empty working folder, on a machine with no GPU or a simulated one.
pub(crate) struct Bench {
    folder: TempDir,
    drivers: Vec<(std::ffi::OsString, std::ffi::OsString)>,
}

/// What the command printed, and how it ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self::with(None)
    }

    pub(crate) fn on(machine: impl Into<Machine>) -> Self {
        Self::with(Some(machine.into()))
    }

    fn with(machine: Option<Machine>) -> Self {
        let folder = TempDir::with_prefix("jouletrace-cli-").unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        let drivers = install_drivers(&folder.path().join("drivers"), machine);
        Self { folder, drivers }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn write_json(&self, name: &str, json: &Value) -> &Self {
        self.write(name, json.to_string())
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `jouletrace` with these arguments, in the folder, with none of the caller's settings.
    pub(crate) fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.other(env!("CARGO_BIN_EXE_jouletrace"), args)
    }

    /// Any program, likewise.
    pub(crate) fn other(
        &self,
        program: &str,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Command {
        let kept = ["PATH", "HOME", "LLVM_PROFILE_FILE"];
        let mut command = Command::new(program);
        command
            .args(args)
            .env_clear()
            .envs(
                kept.iter()
                    .filter_map(|name| Some((name, env::var_os(name)?))),
            )
            .envs(self.drivers.clone())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
        Ran::of(&mut self.command(args))
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command.output().unwrap();
        Self {
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the text is on stdout.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in\n{}",
            self.stdout
        );
        self
    }

    /// Asserts that the text is on stderr.
    #[track_caller]
    pub(crate) fn remarks(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in\n{}",
            self.stderr
        );
        self
    }
}

/// The words of a command that runs `body` as a program, with the words added after them.
///
/// That program is the test binary, running this test up to here: so call this first. `name` tells a
/// test's programs apart. Added words must not begin with `-`.
pub(crate) fn program(name: &str, body: impl FnOnce(Vec<String>)) -> Vec<String> {
    let marker = format!("{AS_PROGRAM}{name}");
    if env::args().any(|arg| arg == marker) {
        body(
            env::args()
                .skip_while(|arg| *arg != marker)
                .skip(1)
                .collect(),
        );
        process::exit(0);
    }
    let (binary, test) = (env::current_exe().unwrap(), thread::current());
    let flags = ["--exact", "--nocapture", "--include-ignored", "--quiet"];
    [binary.to_str().unwrap(), test.name().unwrap()]
        .into_iter()
        .chain(flags)
        .chain([marker.as_str()])
        .map(str::to_owned)
        .collect()
}
