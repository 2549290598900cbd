//! What the attribute costs a build, and that `--cfg jouletrace_off` leaves no trace in the code.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::usage::{VERDICTS, median, usage, verdict};

const OURS: &str = concat!(
    "jouletrace = { path = '",
    env!("CARGO_MANIFEST_DIR"),
    "/../../runtime' }"
);
const HOTPATH: &str = "hotpath = { version = '0.30', features = ['hotpath'] }";

/// Naming the crate lets the compiler reuse its generic instances, so both sides must.
const SHAPES: &str = "
use PROFILER as _;
pub struct Model(pub Vec<u64>);
impl Model {
    ATTRIBUTE pub fn step(&mut self, n: usize) -> Option<u64> { self.0.push(*self.0.get(n)?); self.0.iter().copied().max() }
}
ATTRIBUTE pub async fn task(text: String, other: std::future::Ready<usize>) -> usize { other.await + text.len() }
pub fn boxed(text: String) -> Box<dyn Future<Output = usize>> { Box::new(task(text, std::future::ready(1))) }
";

fn write_crate(folder: &Path, dependency: &str, attribute: &str, functions: usize) {
    let function =
        |i| format!("ATTRIBUTE pub fn f{i}(x: u64) -> u64 {{ x.wrapping_mul({i}) ^ (x >> 3) }}\n");
    let code: String = (0..functions)
        .map(function)
        .chain([SHAPES.to_owned()])
        .collect();
    let code = code.replace("PROFILER", dependency.split(' ').next().unwrap());
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(
        folder.join("src/lib.rs"),
        code.replace("ATTRIBUTE", attribute),
    )
    .unwrap();
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[dependencies]\n{dependency}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
}

/// Gives wall and CPU seconds.
fn cargo(folder: &Path, arguments: &[&str], flags: &str) -> [f64; 2] {
    let (start, before) = (Instant::now(), usage(libc::RUSAGE_CHILDREN).cpu_s);
    let mut command = Command::new("cargo");
    command
        .arg("-q")
        .args(arguments)
        .current_dir(folder)
        .env("RUSTFLAGS", flags)
        .env_remove("CARGO_TARGET_DIR");
    assert!(command.status().unwrap().success());
    [
        start.elapsed().as_secs_f64(),
        usage(libc::RUSAGE_CHILDREN).cpu_s - before,
    ]
}

pub fn run() {
    let root = tempfile::tempdir().unwrap();
    let (ours, theirs) = (root.path().join("ours"), root.path().join("theirs"));
    println!("| debug build | wall s | CPU s |\n| --- | --- | --- |");
    let clean = [("jouletrace", &ours, OURS), ("hotpath", &theirs, HOTPATH)].map(
        |(name, folder, dependency)| {
            write_crate(folder, dependency, &format!("#[{name}::measure]"), 10);
            cargo(folder, &["fetch"], "");
            let [wall, cpu] = cargo(folder, &["build"], "");
            println!("| clean, 10 functions, {name} | {wall:.1} | {cpu:.1} |");
            wall
        },
    );
    let thousand = [
        ("bare", ""),
        ("annotated", "#[jouletrace::measure(energy)]"),
    ]
    .map(|(name, attribute)| {
        let build = |_| {
            write_crate(&ours, OURS, attribute, 1000);
            cargo(&ours, &["clean", "-p", "user"], "");
            cargo(&ours, &["build"], "")
        };
        let builds: Vec<_> = (0..3).map(build).collect();
        let [wall, cpu] =
            [0, 1].map(|column| median(builds.iter().map(|build| build[column]).collect()));
        println!("| the user's crate alone, 1,000 functions, {name} | {wall:.1} | {cpu:.1} |");
        wall
    });
    let [bare, off] = ["", "#[jouletrace::measure(energy, label = 1, sync)]"]
        .map(|attribute| assembly(&ours, attribute));

    println!("{VERDICTS}");
    verdict("clean build ÷ hotpath's", clean[0] / clean[1], 1.0);
    verdict(
        "seconds added by 1,000 attributes",
        thousand[1] - thousand[0],
        2.0,
    );
    let differing =
        bare.iter().zip(&off).filter(|(a, b)| a != b).count() + bare.len().abs_diff(off.len());
    verdict(
        &format!(
            "of {} instructions, those that differ under jouletrace_off",
            bare.len()
        ),
        differing as f64,
        0.0,
    );
}

/// The optimised instructions of the user's crate.
fn assembly(folder: &Path, attribute: &str) -> Vec<String> {
    write_crate(folder, OURS, attribute, 10);
    let output = folder.join("user.s");
    let emit = format!("--emit=asm={}", output.display());
    let arguments = [
        "rustc",
        "--",
        "-Copt-level=3",
        "-Cdebuginfo=0",
        "-Ccodegen-units=1",
        &emit,
    ];
    cargo(folder, &arguments, "--cfg jouletrace_off");
    let text = fs::read_to_string(output).unwrap();
    let instructions = text
        .lines()
        .filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    // The label of a panic's location is a hash of its column, which the attribute's text shifts.
    instructions
        .map(|line| line.split(".Lanon").next().unwrap_or(line).to_owned())
        .collect()
}
