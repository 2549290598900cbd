//! How the command ends.

use std::process::{ExitCode, ExitStatus};

use crate::output;
use crate::program::{self, Interrupted};

const ERROR: u8 = 2;

/// The end of a subcommand that did its work. One that could not returns an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// A regression or a broken budget.
    Failure,
    /// Ends as this program did.
    Like(ExitStatus),
}

/// Called last, since it may raise a signal, after which nothing is dropped.
pub(crate) fn exit(result: anyhow::Result<Outcome>) -> ExitCode {
    match result {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Failure) => ExitCode::FAILURE,
        Ok(Outcome::Like(status)) => program::end_like(status),
        Err(error) => match error.downcast_ref() {
            Some(&Interrupted(signal)) => program::end_by(signal),
            None => {
                output::error(format_args!("{error:#}"));
                ExitCode::from(ERROR)
            }
        },
    }
}
