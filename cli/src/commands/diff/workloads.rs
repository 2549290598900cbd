//! Tells repeats of one program from different programs, such as the tests of a harness.
//!
//! One function may do little in one test and much in another, so their reports must not be pooled.

use std::collections::{BTreeMap, BTreeSet};

use super::run::Run;
use super::sides::{Side, Sides};

type Marks<'a> = BTreeSet<&'a str>;

/// The runs of each workload, by a name that is none where there is nothing to tell apart.
pub(super) fn split(runs: &Sides<Vec<Run>>) -> BTreeMap<Option<String>, Sides<Vec<&Run>>> {
    // One program a side is compared even if its functions were renamed.
    let is_mixed = Side::BOTH
        .iter()
        .any(|&side| programs(runs.get(side)).len() > 1);
    let programs = programs(runs.base.iter().chain(&runs.head));
    let mut workloads = BTreeMap::<_, Sides<Vec<_>>>::new();
    for side in Side::BOTH {
        for run in runs.get(side).iter().filter(|run| !run.marks.is_empty()) {
            let program = programs.iter().find(|marks| is_mixed && shares(marks, run));
            let mark = program
                .and_then(|marks| marks.first())
                .map(|mark| mark.to_string());
            let rank = run.rank.map(|rank| format!("rank {rank}"));
            let name = mark
                .into_iter()
                .chain(rank)
                .reduce(|mark, rank| format!("{mark}, {rank}"));
            workloads.entry(name).or_default().get_mut(side).push(run);
        }
    }
    workloads
}

/// Runs that share a mark are of one program.
fn programs<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Marks<'a>> {
    let mut programs: Vec<Marks> = Vec::new();
    for run in runs.into_iter().filter(|run| !run.marks.is_empty()) {
        let joined = programs
            .extract_if(.., |marks| shares(marks, run))
            .flatten();
        let marks = joined.chain(run.marks.iter().map(String::as_str)).collect();
        programs.push(marks);
    }
    programs
}

fn shares(marks: &Marks, run: &Run) -> bool {
    run.marks.iter().any(|mark| marks.contains(mark.as_str()))
}
