//! Runs the `jouletrace` command as a user does.
#![cfg(unix)]

mod bench;
mod help;
mod sample;
