//! Lays logged calls out so that those on one track nest, as trace viewers demand.
//!
//! Async calls that began on one thread overlap freely, so a thread may need several tracks.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::convert::Infallible;

use jouletrace::Report;
use jouletrace::report::{LoggedCall, Node, Origin};

use crate::nodes::walk;

pub(crate) struct Placed<'a> {
    pub(crate) node: &'a Node,
    pub(crate) call: &'a LoggedCall,
    /// Which of its thread's tracks, from 0.
    pub(crate) lane: usize,
    /// The node's place in the tree's order, in which callers come first.
    pub(crate) index: usize,
}

/// Every logged call, by process, thread and start, callers first.
pub(crate) fn place(report: &Report) -> Vec<Placed<'_>> {
    let (mut calls, mut parents, mut path) = (Vec::new(), Vec::new(), Vec::new());
    let Ok(()) = walk(report, |callers, node| {
        let index = parents.len();
        path.truncate(callers.len());
        parents.push(path.last().copied());
        path.push(index);
        calls.extend(node.call_log.iter().map(|call| Placed {
            node,
            call,
            lane: 0,
            index,
        }));
        Ok::<_, Infallible>(())
    });
    calls.sort_by_key(|&Placed { call, index, .. }| {
        (
            call.process,
            call.thread,
            call.start_ns,
            Reverse(call.duration_ns),
            index,
        )
    });
    for thread in calls
        .chunk_by_mut(|a, b| (a.call.process, a.call.thread) == (b.call.process, b.call.thread))
    {
        let mut lanes = Lanes::default();
        for placed in thread {
            placed.lane = lanes.add(placed, &parents);
        }
    }
    calls
}

/// The name of the process that a merged report's call or sample came from.
pub(crate) fn origin(report: &Report, process: Option<u32>) -> Option<Origin> {
    Some((&report.processes.get(process? as usize)?.process).into())
}

/// An open call: its node, its end and its lane.
type Open = (usize, u64, usize);

#[derive(Default)]
struct Lanes {
    /// The open calls of each lane, outermost first.
    stacks: Vec<Vec<Open>>,
    /// The innermost open call of each lane.
    innermost: BTreeSet<Open>,
    free: BTreeSet<usize>,
    /// The end and the lane of every open call.
    ends: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Lanes {
    /// Puts a call inside an open call of one of its callers, or else on a free lane.
    fn add(&mut self, placed: &Placed, parents: &[Option<usize>]) -> usize {
        let start = placed.call.start_ns;
        let end = start.saturating_add(placed.call.duration_ns);
        self.close_until(start);
        let mut callers = std::iter::successors(parents[placed.index], |&node| parents[node]);
        let around = callers.find_map(|node| {
            self.innermost
                .range((node, end, 0)..(node + 1, 0, 0))
                .next()
                .copied()
        });
        let lane = match around {
            Some(open @ (_, _, lane)) => {
                self.innermost.remove(&open);
                lane
            }
            None => self.free.pop_first().unwrap_or_else(|| {
                self.stacks.push(Vec::new());
                self.stacks.len() - 1
            }),
        };
        let open = (placed.index, end, lane);
        self.stacks[lane].push(open);
        self.innermost.insert(open);
        self.ends.push(Reverse((end, lane)));
        lane
    }

    fn close_until(&mut self, now: u64) {
        while let Some(&Reverse((end, lane))) = self.ends.peek()
            && end <= now
        {
            self.ends.pop();
            if let Some(closed) = self.stacks[lane].pop() {
                self.innermost.remove(&closed);
            }
            match self.stacks[lane].last() {
                Some(&outer) => self.innermost.insert(outer),
                None => self.free.insert(lane),
            };
        }
    }
}
