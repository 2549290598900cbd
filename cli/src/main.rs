//! The `jouletrace` command: reads, exports and compares profiles.

mod commands;
mod escape;
mod filter;
mod input;
mod lanes;
mod nodes;
mod outcome;
mod output;
mod pool;
mod profiled;
mod program;
mod progress;
mod sums;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  jouletrace run -o profile.json -- ./app     profile a program
  jouletrace report profile.json              read the result
  jouletrace doctor                           see which meters work here
  jouletrace help report                      options and examples of one command

Exit status: 0 for success, 1 for a regression or a broken budget, 2 for an error.";

/// Time and energy per function: read, export and compare profiles.
#[derive(Debug, Parser)]
#[command(name = "jouletrace", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    outcome::exit(Cli::parse().command.run())
}
