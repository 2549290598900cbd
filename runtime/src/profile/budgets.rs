//! Holds a node's figures against its `budget`.

use crate::report::{
    Budget, Energy, Fold, Measurement, Meter, MeterStatus, Node, Timing, Verdict, no_such_meter,
};
use crate::site::Limits;
use crate::unit::Unit;

const NO_CALL_ENDED: &str = "no call had ended; let one end before the profile does";

/// What verdicts depend on besides the node.
pub(super) struct Judge<'a> {
    pub(super) meters: &'a [Meter],
    pub(super) debug_build: bool,
}

impl Judge<'_> {
    /// `ended` counts outermost calls, as the statistics do.
    pub(super) fn budgets(&self, limits: &Limits, node: &Node, ended: u64) -> Vec<Budget> {
        let time = limits
            .time_ms
            .map(|limit| self.time(limit, limits.stat, node));
        let energy = limits
            .energy_j
            .map(|limit| self.energy(limit, limits.meter, node, ended));
        let budgets = time.into_iter().chain(energy);
        if matches!(node.folded, Some(Fold::Nodes | Fold::Depth)) {
            let reason = "the tree was full, so these calls share a node with other functions; measure fewer paths";
            return budgets.map(|budget| unchecked(budget, reason)).collect();
        }
        budgets.collect()
    }

    fn time(&self, limit: f64, stat: Option<&str>, node: &Node) -> Budget {
        let precise = node.precise.iter().flat_map(|figure| &figure.measurements);
        let precise = precise
            .filter_map(Measurement::as_time)
            .find(|time| stat.is_none() && time.value.is_some());
        let stat = precise.map_or(stat.unwrap_or("mean"), |_| "precise");
        let time = precise.or(node.time());
        let in_ms = |pick: fn(&Timing) -> Option<f64>| {
            time.and_then(|time| Some(pick(time)? * time.unit_nanos()? / 1e6))
        };
        let budget = Budget {
            value: in_ms(match stat {
                "precise" => |time| time.value,
                "min" => |time| time.min,
                "median" => |time| time.median,
                "p99" => |time| time.p99,
                "max" => |time| time.max,
                _ => |time| time.mean,
            }),
            low: in_ms(|time| time.min),
            high: in_ms(|time| time.max),
            ..blank("time", stat, limit, Unit::Ms)
        };
        match budget.value {
            None => {
                let reason = time.and_then(|time| time.reason.as_deref());
                unchecked(budget, reason.unwrap_or(NO_CALL_ENDED))
            }
            Some(_) if self.debug_build => unchecked(
                budget,
                "a debug build's times say little of a release's; use `--release`",
            ),
            Some(value) => decided(budget, value),
        }
    }

    fn energy(&self, limit: f64, meter: Option<&str>, node: &Node, ended: u64) -> Budget {
        let on_meter = |energy: &&Energy| meter.is_none() || energy.meter.as_deref() == meter;
        let of_calls: Vec<_> = node.energies().filter(on_meter).collect();
        // The repeats read every meter, but `energy(gpu = …)` claims only one.
        let is_claimed = |run: &&Energy| of_calls.iter().any(|energy| energy.meter == run.meter);
        let of_runs = node.precise.iter().flat_map(|figure| &figure.measurements);
        let of_runs = of_runs
            .filter_map(Measurement::as_energy)
            .filter(is_claimed);
        let of_runs: Vec<_> = of_runs.filter(|energy| energy.value.is_some()).collect();
        // Counting running calls as whole ones cannot make `low` too high.
        let (stat, energies, calls) = match of_runs.is_empty() {
            true => ("mean", of_calls, ended + node.in_flight),
            false => ("precise", of_runs, 1),
        };
        let budget = Budget {
            meter: meter.map(str::to_owned),
            ..blank("energy", stat, limit, Unit::Joules)
        };
        let rank = |energy: &Energy| [energy.low, energy.value].map(|j| j.unwrap_or(-1.0));
        let worst = energies.into_iter().reduce(|worst, energy| {
            if rank(energy) > rank(worst) {
                energy
            } else {
                worst
            }
        });
        let Some(energy) = worst else {
            return unchecked(budget, &self.why_no_figure(meter));
        };
        let per_call = |joules: Option<f64>| Some(joules.filter(|_| calls > 0)? / calls as f64);
        let budget = Budget {
            meter: energy.meter.clone(),
            value: per_call(energy.value),
            low: per_call(energy.low),
            high: per_call(energy.high),
            ..budget
        };
        match (budget.value, budget.low) {
            (_, Some(low)) if low > limit || ended > 0 || stat == "precise" => decided(budget, low),
            (Some(_), None) => unchecked(
                budget,
                "the figure is modelled and has no interval; run where a real meter works",
            ),
            _ => unchecked(budget, energy.reason.as_deref().unwrap_or(NO_CALL_ENDED)),
        }
    }

    fn why_no_figure(&self, id: Option<&str>) -> String {
        let meter = self.meters.iter().find(|meter| Some(&*meter.id) == id);
        match (id, meter) {
            (Some(_), None) => no_such_meter(self.meters),
            (_, Some(meter)) if meter.status == MeterStatus::Unavailable => {
                meter.reason.clone().unwrap_or_default()
            }
            _ => "the function took no energy from that meter; check `energy(gpu = …)`".to_owned(),
        }
    }
}

fn blank(name: &str, stat: &str, limit: f64, unit: Unit) -> Budget {
    Budget {
        name: name.to_owned(),
        stat: stat.to_owned(),
        limit,
        unit: unit.to_string(),
        verdict: Verdict::Unchecked,
        meter: None,
        value: None,
        low: None,
        high: None,
        reason: None,
        origin: None,
    }
}

fn decided(budget: Budget, figure: f64) -> Budget {
    let verdict = if figure > budget.limit {
        Verdict::Broken
    } else {
        Verdict::Ok
    };
    Budget { verdict, ..budget }
}

fn unchecked(budget: Budget, reason: &str) -> Budget {
    Budget {
        verdict: Verdict::Unchecked,
        reason: Some(reason.to_owned()),
        ..budget
    }
}

#[cfg(test)]
mod tests;
