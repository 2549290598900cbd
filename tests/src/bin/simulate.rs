//! Runs a program on a simulated machine: `simulate a100,v100 PROGRAM [ARGUMENT]…`.

use std::env;
use std::process::{Command, ExitCode};

use jouletrace_tests::install_drivers;
use jouletrace_tests::sim::{Board, Machine};

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("simulate: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, String> {
    let mut arguments = env::args_os().skip(1);
    let (Some(boards), Some(program)) = (arguments.next(), arguments.next()) else {
        return Err("usage: simulate BOARD[,BOARD]… PROGRAM [ARGUMENT]…".into());
    };
    let boards = boards.to_string_lossy();
    let machine = Machine::new(
        boards
            .split(',')
            .map(preset)
            .collect::<Result<Vec<_>, _>>()?,
    );
    let folder = tempfile::tempdir().map_err(|error| format!("no temporary folder: {error}"))?;
    eprintln!("simulate: every GPU figure below is simulated ({boards})");
    let status = Command::new(&program)
        .args(arguments)
        .envs(install_drivers(folder.path(), Some(machine)))
        .status()
        .map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    Ok(status
        .code()
        .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn preset(name: &str) -> Result<Board, String> {
    let (names, mut boards): (Vec<_>, Vec<_>) = Board::presets().into_iter().unzip();
    match names.iter().position(|&known| known == name) {
        Some(index) => Ok(boards.swap_remove(index)),
        None => Err(format!("no board `{name}`; there are {}", names.join(", "))),
    }
}
