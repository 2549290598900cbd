//! Figures that several subcommands draw from a report's nodes.

use anyhow::Context;
use jouletrace::report::{Energy, EnergyMethod, Measurement, Node, Timing};
use jouletrace::{Report, Unit};

/// A time unit on the command line.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum TimeUnit {
    Ns,
    #[value(alias = "µs")]
    Us,
    Ms,
    S,
}

impl TimeUnit {
    pub(crate) fn unit(self) -> Unit {
        match self {
            Self::Ns => Unit::Ns,
            Self::Us => Unit::Us,
            Self::Ms => Unit::Ms,
            Self::S => Unit::S,
        }
    }
}

/// Calls `visit` with every node and its callers, outermost first; callers come before callees.
pub(crate) fn walk<'a, E>(
    report: &'a Report,
    mut visit: impl FnMut(&[&'a Node], &'a Node) -> Result<(), E>,
) -> Result<(), E> {
    let mut callers = Vec::new();
    let mut pending: Vec<_> = report.roots.iter().rev().map(|root| (0, root)).collect();
    while let Some((depth, node)) = pending.pop() {
        callers.truncate(depth);
        visit(&callers, node)?;
        callers.push(node);
        pending.extend(node.children.iter().rev().map(|child| (depth + 1, child)));
    }
    Ok(())
}

pub(crate) fn energies(measurements: &[Measurement]) -> impl Iterator<Item = &Energy> {
    measurements
        .iter()
        .filter_map(|measurement| match measurement {
            Measurement::Energy(energy) => Some(energy),
            _ => None,
        })
}

pub(crate) fn time(measurements: &[Measurement]) -> Option<&Timing> {
    measurements
        .iter()
        .find_map(|measurement| match measurement {
            Measurement::Time(time) => Some(time),
            _ => None,
        })
}

/// How many calls the statistics are over: `calls` also counts recursive ones.
pub(crate) fn outermost_calls(node: &Node) -> f64 {
    node.time()
        .map_or(node.calls as f64, |time| calls_behind(time, node.calls))
}

/// How many of a node's `calls` one of its times is over.
pub(crate) fn calls_behind(time: &Timing, calls: u64) -> f64 {
    let ratio = time.value.zip(time.mean.filter(|&mean| mean > 0.0));
    ratio.map_or(calls as f64, |(value, mean)| {
        (value / mean).round().max(1.0).min(calls as f64)
    })
}

/// A figure is unknown if either part's is. The ends of the intervals are added, which is right
/// even if the errors go together.
pub(crate) fn add_energy(sum: &mut Option<Energy>, part: &Energy) {
    let Some(sum) = sum else {
        *sum = Some(part.clone());
        return;
    };
    let plus = |sum: &mut Option<f64>, part: Option<f64>| *sum = sum.zip(part).map(|(a, b)| a + b);
    plus(&mut sum.value, part.value);
    plus(&mut sum.self_value, part.self_value);
    plus(&mut sum.low, part.low);
    plus(&mut sum.high, part.high);
    plus(&mut sum.above_idle, part.above_idle);
    plus(&mut sum.metered_s, part.metered_s);
    let weight = part.value.zip(sum.value).map(|(part, all)| part / all);
    let weight = weight
        .filter(|weight| weight.is_finite())
        .unwrap_or_default();
    sum.shared = sum
        .shared
        .zip(part.shared)
        .map(|(a, b)| a + (b - a) * weight);
    sum.method = weaker(sum.method, part.method);
    sum.reason = sum.reason.take().or_else(|| part.reason.clone());
}

pub(crate) fn weaker(a: Option<EnergyMethod>, b: Option<EnergyMethod>) -> Option<EnergyMethod> {
    std::cmp::max_by_key(a, b, |method| match method {
        Some(EnergyMethod::Measured) => 0,
        Some(EnergyMethod::Fitted) => 1,
        Some(EnergyMethod::TimeShare) => 2,
        Some(_) => 3,
        None => 4,
    })
}

/// Works out a node's counts per second and joules per unit again, after its sums have changed.
pub(crate) fn rate_counts(node: &mut Node) {
    let seconds = [node.gpu_time(), node.time()]
        .into_iter()
        .flatten()
        .find_map(Timing::seconds);
    for index in 0..node.measurements.len() {
        let Measurement::Count(count) = &node.measurements[index] else {
            continue;
        };
        let units = count.value.as_f64();
        let per_unit = |energy: &Energy| Some((energy.meter.clone()?, energy.value? / units));
        let joules = energies(&node.measurements)
            .filter(|_| units > 0.0)
            .filter_map(per_unit)
            .collect();
        if let Measurement::Count(count) = &mut node.measurements[index] {
            count.per_s = seconds
                .filter(|&seconds| seconds > 0.0)
                .map(|seconds| units / seconds);
            count.energy_j_per_unit = joules;
        }
    }
}

/// The meter that was asked for, which must have worked, or else the first that did.
pub(crate) fn meter<'a>(report: &'a Report, asked: Option<&'a str>) -> anyhow::Result<&'a str> {
    if let Some(id) = asked {
        if report.meter(id).is_none_or(|meter| meter.total_j.is_none()) {
            report.require_meter(id)?;
        }
        return Ok(id);
    }
    let working = report.meters.iter().find(|meter| meter.total_j.is_some());
    let meter = working.context("it has no energy, as no meter worked; see `jouletrace doctor`")?;
    Ok(&meter.id)
}
