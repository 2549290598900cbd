//! Sweeps and their models, through the public API.

mod adaptive;
mod file;
mod input;
#[cfg(target_os = "linux")]
mod measuring;
mod prediction;
mod searches;

use std::convert::Infallible;

use jouletrace::model::{Figures, Parameter, Search, Setting, Sweep};
use jouletrace::{Error, Model};

/// Over `n`, with no progress.
fn over<'a>(n: impl IntoIterator<Item = i64>, search: Search) -> Sweep<'a> {
    Sweep::new("f")
        .parameter(Parameter::range("n", n))
        .search(search)
        .quiet(true)
}

/// Runs a sweep in virtual time, on a function that gives each point's seconds.
fn try_on(sweep: &Sweep<'_>, time: impl Fn(&Setting<'_>) -> f64) -> Result<Model, Error> {
    sweep.run_with(|at| Ok::<_, Infallible>(Figures::from_time(time(at), None)))
}

#[track_caller]
fn on(sweep: Sweep<'_>, time: impl Fn(&Setting<'_>) -> f64) -> Model {
    try_on(&sweep, time).unwrap()
}

fn n(at: &Setting<'_>) -> f64 {
    at.int("n") as f64
}

/// A parameter's values, in the order in which they were measured.
fn measured(model: &Model, name: &str) -> Vec<i64> {
    model
        .points
        .iter()
        .map(|point| point.at[name].as_i64().unwrap())
        .collect()
}

#[track_caller]
fn assert_near(value: f64, truth: f64, tolerance: f64) {
    assert!(
        (value / truth - 1.0).abs() <= tolerance,
        "{value} is not within {tolerance} of {truth}"
    );
}

#[track_caller]
fn assert_names<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}
