//! `#[jouletrace::test]`, budgets and `main!()`, in crates outside the workspace.
#![cfg(target_os = "linux")]

mod budgets;
mod collected;
mod manual;
mod measured;
mod nextest;
mod outside;
mod sweeps;
mod turns;

/// Fails unless `text` has all the `parts`, in order.
#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("`{part}` is missing or out of order in:\n{text}");
        };
        rest = after;
    }
}
