//! Breadth-first bisection of every range at once.

use super::Order;
use crate::model::space::{Cell, Space};
use crate::sort;

/// The corners, then the grid of each depth up to `deepest`. A grid includes those before it.
pub(super) fn order<'a>(space: &'a Space<'a>, deepest: u32) -> Order<'a> {
    Box::new((0..=deepest).flat_map(|depth| grid(space, depth)))
}

/// The points that halving each range `depth` times gives, for each combination of the lists.
pub(super) fn grid<'a>(space: &'a Space<'a>, depth: u32) -> impl Iterator<Item = Cell> + 'a {
    (space.combinations()).flat_map(move |cell| within(space, cell, space.lists, depth))
}

/// That grid, in the slice of `cell` in which `axis` and the later axes vary.
fn within<'a>(space: &'a Space<'a>, cell: Cell, axis: usize, depth: u32) -> Order<'a> {
    if axis == space.axes.len() {
        return Box::new(std::iter::once(cell));
    }
    let marks = marks(space, cell, axis, depth);
    Box::new(
        marks
            .into_iter()
            .flat_map(move |cell| within(space, cell, axis + 1, depth)),
    )
}

/// In that slice, an allowed point for each coordinate that halving `axis` gives.
pub(super) fn marks(space: &Space<'_>, cell: Cell, axis: usize, depth: u32) -> Vec<Cell> {
    let mut marks = Vec::from_iter(space.ends(space.slice(cell, axis)).into_iter().flatten());
    marks.dedup_by_key(|cell| space.axes[axis].coordinate(*cell));
    for _ in 0..depth {
        let middles = marks
            .windows(2)
            .filter_map(|pair| space.middle(axis, pair[0], pair[1]));
        marks.extend(middles.collect::<Vec<_>>());
        sort::rising(&mut marks);
    }
    marks
}
