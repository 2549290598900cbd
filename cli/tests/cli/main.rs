//! Runs the `jouletrace` command as a user does.
#![cfg(unix)]

mod bench;
mod diff;
mod diff_commands;
mod help;
mod sample;
