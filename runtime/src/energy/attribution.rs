//! What the estimator hands to the report.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::clock::Nanos;

/// One meter's energy, split up. Every node's `self_j`, `outside_j` and `repeats_j` sum to `total_j`.
#[derive(Clone, Debug)]
pub(crate) struct Attribution {
    pub(crate) total_j: f64,
    pub(crate) outside_j: f64,
    pub(crate) repeats_j: f64,
    pub(crate) idle_w: Option<f64>,
    /// Time that no sample covers. Its energy is an estimate, which the intervals allow for.
    pub(crate) unsampled: Nanos,
    /// By node. `None` for the root, where neither the node nor a callee had the meter, and for
    /// those in `unseen`.
    pub(crate) nodes: Vec<Option<NodeEnergy>>,
    /// The nodes that ran only during an outage of the meter. No figure or total has their energy.
    pub(crate) unseen: FxHashSet<usize>,
    /// Joules of each long logged call, callees included, by its id.
    pub(crate) calls: FxHashMap<u32, f64>,
}

/// A node's energy. All but `self_j` include its callees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeEnergy {
    pub(crate) value_j: f64,
    pub(crate) self_j: f64,
    pub(crate) low_j: f64,
    pub(crate) high_j: f64,
    pub(crate) above_idle_j: Option<f64>,
    pub(crate) method: Method,
    /// The fraction of its time during which another call had the meter too.
    pub(crate) shared: f64,
    /// Its share of the meter's time.
    pub(crate) metered_s: f64,
    /// The main reason for [`Method::TimeShare`]; `None` with any other method.
    pub(crate) doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Measured,
    Fitted,
    TimeShare,
    Modelled,
}

/// Why an interval is wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Every sample sees the same mix of this node and others.
    Lockstep,
    /// The node ran too little for this sensor.
    Rare,
    /// It mostly ran beside other nodes.
    Overlap,
    /// It ran while the meter gave no samples.
    Unsampled,
}

impl Doubt {
    /// In the order of the discriminants, which index arrays.
    pub(super) const ALL: [Self; 4] = [Self::Lockstep, Self::Rare, Self::Overlap, Self::Unsampled];

    /// The estimator sees only time, and cannot tell a few long calls from a cycle of short ones.
    pub(crate) fn given(self, calls: u64) -> Self {
        const FEWEST_IN_A_CYCLE: u64 = 8;
        match self {
            Self::Lockstep if calls < FEWEST_IN_A_CYCLE => Self::Rare,
            doubt => doubt,
        }
    }
}
