//! Limits per call, and whether they held.

use serde::{Deserialize, Serialize};

use super::{JobProcess, Meter, MeterStatus, Node, Origin, Report};
use crate::error::Error;

/// One limit of a function's `budget` option, with its verdict.
///
/// `Display` gives one sentence with the verdict, the limit, the figure and its interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Budget {
    /// What is limited: `time` or `energy`.
    pub name: String,
    /// Which figure: `mean`, `median`, `min`, `max` or `p99` of the calls, or `precise`.
    pub stat: String,
    /// The most that one call may use.
    pub limit: f64,
    /// `ms` or `J`, for every figure here.
    pub unit: String,
    /// Whether the limit held.
    pub verdict: Verdict,
    /// The meter that the budget names, or else the one that came nearest to breaking it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meter: Option<String>,
    /// The figure, per call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// For energy the low end of the 95% interval, which decides; for time the shortest call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// For energy the high end of that interval; for time the longest call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
    /// Why the budget is unchecked, and a remedy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// In a merged report, the process whose verdict and figures these are: the one that did worst.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// Whether a limit held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The figure is not shown to be over the limit.
    Ok,
    /// It is over the limit.
    Broken,
    /// There is no figure to judge by.
    Unchecked,
}

impl Report {
    /// Every budget in the tree, with its node.
    pub fn budgets(&self) -> impl Iterator<Item = (&Node, &Budget)> {
        self.nodes()
            .flat_map(|node| node.budget.iter().map(move |budget| (node, budget)))
    }

    /// Checks that a meter gave readings, as `JOULETRACE_REQUIRE_METER` does in tests. In a merged
    /// report, a name that the processes use, such as `gpu0`, must have worked in each of them.
    ///
    /// # Errors
    ///
    /// If it gave none, with the cause and a remedy.
    pub fn require_meter(&self, id: &str) -> Result<(), Error> {
        let has_it = |member: &&JobProcess| member.meters.contains_key(id);
        let lacking = self.processes.iter().find(|member| !has_it(member));
        let reason = match self.meter(id) {
            _ if self.processes.iter().any(|member| has_it(&member)) => match lacking {
                Some(member) => format!("it gave no reading in {}", Origin::from(&member.process)),
                None => return Ok(()),
            },
            Some(meter) if meter.status != MeterStatus::Unavailable => return Ok(()),
            Some(meter) => meter
                .reason
                .as_deref()
                .unwrap_or("it gave no reading")
                .to_owned(),
            None => no_such_meter(&self.meters),
        };
        Err(Error::Meter {
            id: id.to_owned(),
            reason,
        })
    }
}

/// Why a meter that is not among `meters` has no figure.
pub(crate) fn no_such_meter(meters: &[Meter]) -> String {
    /// A job may have thousands.
    const MOST_NAMED: usize = 20;
    let mut ids: Vec<_> = meters
        .iter()
        .take(MOST_NAMED)
        .map(|meter| &*meter.id)
        .collect();
    ids.extend((meters.len() > MOST_NAMED).then_some("…"));
    format!(
        "it is not among the profile's meters ({}); check its name, CUDA_VISIBLE_DEVICES and JOULETRACE_METERS",
        ids.join(", ")
    )
}
