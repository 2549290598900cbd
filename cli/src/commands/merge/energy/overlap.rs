//! Goes through a meter's time, and sees in how much company each node had it.

use super::claims::Edge;
use super::trace::Trace;

/// Integrals of the meter's power while processes are in a node, once for each of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Company {
    /// What they booked between them.
    pub(super) booked_j: f64,
    /// With each moment split evenly between all processes that claim it.
    pub(super) split_j: f64,
    /// Each moment once.
    pub(super) any_j: f64,
    /// Each moment once, if no process claims it for anything else.
    pub(super) sole_j: f64,
    /// The part of `booked_j` at moments that several processes claim.
    pub(super) contested_j: f64,
    /// As `booked_j` and `split_j`, while in no callee.
    pub(super) own_booked_j: f64,
    pub(super) own_split_j: f64,
    /// As `booked_j`, `split_j` and `contested_j`, of time alone.
    pub(super) booked_s: f64,
    pub(super) split_s: f64,
    pub(super) contested_s: f64,
    /// As `split_s`, with each share squared.
    pub(super) squared_s: f64,
    /// In how many stretches of unchanging company.
    pub(super) stretches: f64,
}

/// `parents` has each node's caller; node 0 encloses all. The edges name nodes by their place there.
pub(super) fn company(mut edges: Vec<Edge>, parents: &[usize], trace: &mut Trace) -> Vec<Company> {
    edges.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut all = vec![Company::default(); parents.len()];
    // By node, the processes that are in it, and those that are in its callees.
    let (mut inside, mut deeper) = (vec![0; parents.len()], vec![0; parents.len()]);
    let mut entered: Vec<usize> = Vec::new();
    let (mut integral, mut before, mut before_j) = (trace.integral(), 0.0, 0.0);
    for edge in edges {
        if edge.at > before {
            let now_j = integral(edge.at);
            let (seconds, joules) = (edge.at - before, now_j - before_j);
            (before, before_j) = (edge.at, now_j);
            for &node in &entered {
                let (here, own) = (inside[node], (inside[node] - deeper[node]).max(0));
                all[node].add(
                    seconds,
                    joules,
                    [own, here, inside[0].max(here)].map(f64::from),
                );
            }
        }
        let node = edge.node as usize;
        inside[node] += edge.step;
        if node != 0 {
            deeper[parents[node]] += edge.step;
        }
        match (inside[node], edge.step) {
            (1, 1) => entered.push(node),
            (0, -1) => entered.retain(|&other| other != node),
            _ => {}
        }
    }
    all
}

impl Company {
    /// The counts are of the processes in the node itself, in it or a callee, and in any node.
    fn add(&mut self, seconds: f64, joules: f64, [own, here, all]: [f64; 3]) {
        let share = 1.0 / all;
        self.booked_j += joules * here;
        self.split_j += joules * here * share;
        self.any_j += joules;
        self.own_booked_j += joules * own;
        self.own_split_j += joules * own * share;
        self.booked_s += seconds * here;
        self.split_s += seconds * here * share;
        self.squared_s += seconds * here * share * share;
        self.stretches += 1.0;
        if here == all {
            self.sole_j += joules;
        }
        if all > 1.0 {
            self.contested_j += joules * here;
            self.contested_s += seconds * here;
        }
    }
}
