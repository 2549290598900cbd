//! The libraries that cargo has built, for tests that run a compiler themselves.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

/// The file of each library that `cargo test --workspace` builds, by crate name.
pub fn built_libraries() -> BTreeMap<String, String> {
    let mut cargo = Command::new(env!("CARGO"));
    // Any narrower selection has other build settings, and would compile the dependencies again.
    cargo.args(["test", "--workspace", "--no-run"]);
    let output = cargo.arg("--message-format=json").output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let library = |line: &str| {
        let message: Value = serde_json::from_str(line).unwrap();
        let name = message["target"]["name"].as_str()?.to_owned();
        let file = message["filenames"][0].as_str()?.to_owned();
        message["executable"].as_null()?;
        Some((name, file))
    };
    let messages = String::from_utf8(output.stdout).unwrap();
    messages.lines().filter_map(library).collect()
}
