//! Crates outside the workspace, built by a real cargo.
//!
//! They are handed the libraries that are already built, so that no dependency compiles again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use jouletrace_tests::{Child, Run, built_libraries};
use serde_json::Value;

/// As the manual writes it.
pub(crate) const DEPENDENCY: &str = "jouletrace = \"0.1\"";

static LIBRARIES: LazyLock<BTreeMap<String, String>> = LazyLock::new(built_libraries);

pub(crate) struct Outside {
    pub(crate) folder: PathBuf,
    target: PathBuf,
    flags: Vec<String>,
    /// Against another process of these tests.
    _lock: File,
}

impl Outside {
    pub(crate) fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _lock = File::create(folder.with_extension("lock")).unwrap();
        _lock.lock().unwrap();
        let _ = fs::remove_dir_all(folder.join("target/jouletrace"));
        // Cargo does not know of the libraries, but rebuilds what is written anew.
        for (file, text) in files {
            let path = folder.join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match *file {
                "Cargo.toml" => fs::write(path, text.replace(DEPENDENCY, "") + "\n[workspace]\n"),
                _ => fs::write(path, text),
            }
            .unwrap();
        }
        let libraries =
            ["jouletrace", "tokio"].map(|name| format!("--extern={name}={}", LIBRARIES[name]));
        let deps = Path::new(&LIBRARIES["tokio"]).parent().unwrap();
        let mut flags = vec![format!("-Ldependency={}", deps.display())];
        flags.extend(libraries);
        Self {
            target: folder.join("target"),
            folder,
            flags,
            _lock,
        }
    }

    /// Builds with the real dependency instead, in the folder where `.ci/package` leaves most of it.
    pub(crate) fn unassisted(self) -> Self {
        let locked = concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock");
        fs::copy(locked, self.folder.join("Cargo.lock")).unwrap();
        Self {
            target: Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("outside"),
            flags: Vec::new(),
            ..self
        }
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments)
            .arg("--manifest-path")
            .arg(self.folder.join("Cargo.toml"));
        cargo.env("CARGO_TARGET_DIR", &self.target);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"));
        cargo
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }
}

pub(crate) static FIXTURE: LazyLock<(Outside, BTreeMap<String, PathBuf>)> = LazyLock::new(|| {
    let files = [
        ("Cargo.toml", include_str!("fixture/Cargo.toml.in")),
        ("measured.rs", include_str!("fixture/measured.rs")),
        ("collected.rs", include_str!("fixture/collected.rs")),
        ("empty.rs", include_str!("fixture/empty.rs")),
    ];
    let fixture = Outside::new("harness-fixture", &files);
    let mut cargo = fixture.cargo(&[
        "test",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]);
    let output = cargo.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let program = |line: &str| {
        let message: Value = serde_json::from_str(line).unwrap();
        let name = message["target"]["name"].as_str()?.to_owned();
        Some((name, message["executable"].as_str()?.into()))
    };
    let programs = String::from_utf8(output.stdout).unwrap();
    (fixture, programs.lines().filter_map(program).collect())
});

/// One of the fixture's test binaries, with arguments that are separated by spaces.
pub(crate) fn program(name: &str, arguments: &str) -> Command {
    let mut program = Command::new(&FIXTURE.1[name]);
    program.args(arguments.split_whitespace());
    program.env_remove("RUST_TEST_NOCAPTURE");
    program
}

/// Keeps the profiles and the lock in the child's own folder.
pub(crate) fn apart(child: Child) -> Child {
    child
        .env("JOULETRACE_DIR", ".")
        .env("JOULETRACE_LOCK", "lock")
}

pub(crate) fn run(child: Child, name: &str, arguments: &str) -> Run<()> {
    apart(child).run_program(&mut program(name, arguments))
}
