//! Checks `budget`, the options of `main!()`, and `#[jouletrace::test]`.

use syn::ext::IdentExt;
use syn::{Error, FnArg, Ident, LitStr, Pat, Result, Signature};

use super::refuse;
use crate::parse::{Axis, Budget, Options, Test};

pub(super) fn function(options: &Options, sig: &Signature) -> Result<()> {
    options.budget.as_ref().map_or(Ok(()), budget)?;
    let harness = &options.harness;
    if harness.sweep.is_empty() {
        refuse(
            harness.key("search"),
            "`search` picks the points of a sweep; add `sweep(name = values)`",
        )?;
        if let Some(key) = harness.given.first().filter(|_| options.precise.is_none()) {
            let message = format!(
                "`{key}` is for functions that `main!()` runs; add `precise` or `sweep(name = values)`"
            );
            return Err(Error::new(key.span(), message));
        }
    }
    let first = harness
        .setup
        .iter()
        .filter_map(|it| it.path.segments.first());
    refuse(
        first
            .map(|it| &it.ident)
            .find(|it| *it == "Self")
            .map(Ident::span),
        "`main!()` runs only functions at module level, where `Self` means nothing; name the type",
    )?;
    harness
        .sweep
        .iter()
        .try_for_each(|axis| is_argument(axis, sig))
}

/// For what is not one function: `place` says what it is, and what to do instead.
pub(super) fn no_function(options: &Options, place: &str) -> Result<()> {
    options.budget.as_ref().map_or(Ok(()), budget)?;
    options.harness.given.first().map_or(Ok(()), |key| {
        let message = format!(
            "`{key}` is for `main!()`, which cannot run {place}; move it to a function at module level"
        );
        Err(Error::new(key.span(), message))
    })
}

fn budget(budget: &Budget) -> Result<()> {
    let (has_time, has_energy) = (budget.time_ms.is_some(), budget.energy_j.is_some());
    refuse(
        budget.span.filter(|_| !has_time && !has_energy),
        "this budget sets no limit; write `budget(time_ms = 10)`, `budget(energy_j = 2.5)` or both",
    )?;
    let stat = budget.stat.as_ref().filter(|stat| stat.value() != "mean");
    refuse(
        stat.filter(|_| !has_time).map(LitStr::span),
        "`stat` is for time, since energy is known only as a mean; add `time_ms` or remove `stat`",
    )?;
    refuse(
        budget
            .meter
            .as_ref()
            .filter(|_| !has_energy)
            .map(LitStr::span),
        "`meter` is for energy; add `energy_j` or remove `meter`",
    )
}

fn is_argument(axis: &Axis, sig: &Signature) -> Result<()> {
    if sig.inputs.iter().any(|input| axis.names(input)) {
        return Ok(());
    }
    let names = sig.inputs.iter().filter_map(name_of);
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    let advice = match &names[..] {
        [] => "add it to the signature".to_owned(),
        names => format!(
            "add it to the signature, or sweep one of {}",
            names.join(", ")
        ),
    };
    let (name, function) = (&axis.name, &sig.ident);
    let message = format!("`{name}` is not an argument of `{function}`; {advice}");
    Err(Error::new(name.span(), message))
}

fn name_of(input: &FnArg) -> Option<&Ident> {
    match input {
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(pattern) => Some(&pattern.ident),
            _ => None,
        },
        FnArg::Receiver(_) => None,
    }
}

impl Axis {
    pub(crate) fn names(&self, input: &FnArg) -> bool {
        name_of(input).is_some_and(|name| name.unraw() == self.name.unraw())
    }
}

pub(crate) fn test(test: &Test) -> Result<()> {
    let (attrs, sig) = (&test.function.attrs, &test.function.sig);
    if let Some(attr) = attrs
        .iter()
        .find(|attr| attr.path().is_ident("should_panic"))
    {
        let message = "a broken budget would pass for the panic that `#[should_panic]` expects; \
                       use `std::panic::catch_unwind` in the body, or a plain `#[test]`";
        return Err(Error::new_spanned(attr, message));
    }
    // Another attribute may yet make a test of it.
    if !test.is_last {
        return Ok(());
    }
    refuse(
        sig.asyncness.map(|word| word.span),
        "an async test needs a runtime; write `#[tokio::test]`, or its like, above `#[jouletrace::test]`",
    )?;
    if !sig.inputs.is_empty() {
        let message = "a test takes no arguments; to run a function on several values, \
                       give it `#[measure(sweep(…))]` in a target with `jouletrace::main!()`";
        return Err(Error::new_spanned(&sig.inputs, message));
    }
    Ok(())
}
