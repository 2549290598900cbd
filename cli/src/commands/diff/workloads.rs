//! Tells repeats of one program from different programs, such as the tests of a harness.
//!
//! One function may do little in one test and much in another, so their reports must not be pooled.

use std::collections::{BTreeMap, BTreeSet};

use super::run::{Run, Side, Sides};

type Roots<'a> = BTreeSet<&'a str>;

/// The runs of each workload, by a name that is none where there is nothing to tell apart.
pub(super) fn split(runs: &Sides<Vec<Run>>) -> BTreeMap<Option<String>, Sides<Vec<&Run>>> {
    // One program a side is compared even if its roots were renamed.
    let is_mixed = Side::BOTH
        .iter()
        .any(|&side| programs(runs.get(side)).len() > 1);
    let programs = programs(runs.base.iter().chain(&runs.head));
    let mut workloads = BTreeMap::<_, Sides<Vec<_>>>::new();
    for side in Side::BOTH {
        for run in runs.get(side).iter().filter(|run| !run.roots.is_empty()) {
            let program = programs.iter().find(|roots| is_mixed && shares(roots, run));
            let root = program
                .and_then(|roots| roots.first())
                .map(|root| root.to_string());
            let rank = run.rank.map(|rank| format!("rank {rank}"));
            let name = root
                .into_iter()
                .chain(rank)
                .reduce(|root, rank| format!("{root}, {rank}"));
            workloads.entry(name).or_default().get_mut(side).push(run);
        }
    }
    workloads
}

/// Runs that share a root function are of one program.
fn programs<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Roots<'a>> {
    let mut programs: Vec<Roots> = Vec::new();
    for run in runs.into_iter().filter(|run| !run.roots.is_empty()) {
        let joined = programs
            .extract_if(.., |roots| shares(roots, run))
            .flatten();
        let roots = joined.chain(run.roots.iter().map(String::as_str)).collect();
        programs.push(roots);
    }
    programs
}

fn shares(roots: &Roots, run: &Run) -> bool {
    run.roots.iter().any(|root| roots.contains(root.as_str()))
}
