//! Runs one collected function, in the child: once, or at each point of its sweep.

use std::cell::Cell;
use std::fs;

use super::child;
use super::exchange::{FRESH, Outcome};
use super::files::Files;
use super::registry::Collected;
use super::runs::{Once, precisely};
use crate::entry::{Axis, Candidate, Plan, Work};
use crate::model::{Parameter, Setting, Sweep, Value, When};
use crate::{Error, Profile, Report, profile};

pub(super) fn perform(entry: &Collected, files: &Files, shows_tree: bool) -> Outcome {
    let function = entry.function?;
    let (plan, profile) = (&function.plan, Profile::builder().quiet(!shows_tree));
    let when = plan.when.map_or(Ok(When::Now), str::parse).map_err(text)?;
    if plan.sweeps {
        let measured = Cell::new(0);
        // The sweep does the repeating.
        let mut outcome = child::record(files, profile.precise(false), || {
            prepared(function, |work| {
                sweep(entry, plan, when, work, files, &measured)
            })
        });
        if measured.get() == 0 {
            let remark = keep_earlier_profile(files);
            outcome = outcome.map(|_| vec![remark]);
        }
        return outcome;
    }
    when.wait().map_err(text)?;
    child::record(files, profile, || {
        prepared(function, |work| {
            (work.measure)(&[], &mut Once { is_due: true }).map(|()| Vec::new())
        })
    })
}

/// Or else a broken budget would pass on the second try.
fn keep_earlier_profile(files: &Files) -> String {
    let is_whole = Report::load(&files.earlier).is_ok_and(|report| report.complete);
    let profile = match is_whole && fs::rename(&files.earlier, &files.profile).is_ok() {
        true => "the profile and budgets are the earlier run's",
        false => "any budget is unchecked",
    };
    format!("no point was left, so nothing was measured, and {profile}; {FRESH}=1 measures it anew")
}

fn text(error: Error) -> String {
    error.to_string()
}

fn prepared(function: &Candidate, run: impl Fn(&Work<'_>) -> Outcome) -> Outcome {
    let mut outcome = Ok(Vec::new());
    // One too many, so that an endless range is refused rather than cut short.
    (function.prepare)(Parameter::MAX_VALUES + 1, &mut |work| outcome = run(work));
    outcome
}

fn sweep(
    entry: &Collected,
    plan: &Plan,
    when: When,
    work: &Work<'_>,
    files: &Files,
    measured: &Cell<usize>,
) -> Outcome {
    let indices =
        |at: &Setting| -> Vec<_> { work.axes.iter().map(|axis| at.index(axis.name())).collect() };
    let mut sweep = Sweep::new(&entry.name)
        .path(&files.model)
        .fresh(profile::switch(FRESH).map_err(text)? == Some(true))
        .when(when)
        .filter(|at| (work.filter)(&indices(at)));
    sweep.is_supervised = true;
    for axis in work.axes {
        sweep = sweep.parameter(parameter(*axis));
    }
    if let Some(search) = plan.search {
        sweep = sweep.search(search.parse().map_err(text)?);
    }
    if let Some(points) = plan.max_points {
        sweep = sweep.max_points(points.try_into().unwrap_or(usize::MAX));
    }
    if let Some(samples) = plan.min_samples {
        sweep = sweep.min_samples(samples);
    }
    if let Some(ms) = plan.min_ms {
        sweep = sweep.min_ms(ms);
    }

    let point = |at: &Setting| {
        measured.set(measured.get() + 1);
        indices(at)
    };
    let repeats = profile::switch("JOULETRACE_PRECISE").map_err(text)? != Some(false);
    let model = match plan.precise.as_ref().filter(|_| repeats) {
        Some(precise) => sweep.run_with(|at| precisely(precise, plan, work, &point(at))),
        None => sweep.try_run(|at, runs| (work.measure)(&point(at), runs)),
    };
    let (measured, all) = (measured.get(), model.map_err(text)?.points.len());
    Ok(Vec::from_iter((measured < all).then(|| {
        format!("it was resumed, so the profile and budgets cover only the last {measured} of its {all} points")
    })))
}

fn parameter(axis: &dyn Axis) -> Parameter {
    let values = axis
        .written()
        .iter()
        .map(|it| Value::from_debug(it))
        .collect();
    Parameter::from_iterable(axis.name(), values, axis.is_iterator())
}
