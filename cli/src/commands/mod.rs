//! The subcommands. Each module has its `Args` and a `run`.

mod completions;

use clap::Subcommand;

use crate::outcome::Outcome;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Completions(args) => completions::run(&args),
        }
    }
}
