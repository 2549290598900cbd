//! The order in which arguments, locals and temporaries drop.

use std::cell::RefCell;
use std::panic::catch_unwind;

use jouletrace::{measure, scope};

use crate::{Loud, block_on, cancel, pause};

#[measure]
fn plain(a: Loud, _: Loud, (_c, _): (Loud, Loud), _e: Loud, ref f: Loud) -> usize {
    let _local = Loud("local");
    a.len() + f.len() + Loud("tail").len()
}

#[allow(clippy::toplevel_ref_arg, reason = "lost when the pattern moves to a `let`")]
#[measure]
async fn pausing(a: Loud, _: Loud, (_c, _): (Loud, Loud), _e: Loud, ref f: Loud) -> usize {
    let _local = Loud("local");
    pause().await;
    f.len() + a.len() + Loud("tail").len()
}

#[measure]
async fn ready(a: Loud, _: Loud, (_c, _): (Loud, Loud), _e: Loud, ref f: Loud) -> usize {
    let _local = Loud("local");
    f.len() + a.len() + Loud("tail").len()
}

#[measure]
async fn moved_on_one_branch(a: Loud, b: Loud, take: bool) -> usize {
    pause().await;
    if take {
        drop(a);
    }
    b.len()
}

#[measure(label = format_args!("{}/{n}", a.len()))]
async fn labelled((a, mut n): (Loud, u8), _b: Loud) -> u8 {
    pause().await;
    n += a.0.as_bytes()[0];
    n
}

#[measure]
async fn tail_borrows_an_argument(cell: RefCell<u8>) -> u8 {
    pause().await;
    *cell.borrow()
}

#[measure]
fn panics(_a: Loud, _b: Loud) {
    let _local = Loud("local");
    panic!("as it should");
}

fn scoped(_a: Loud) -> usize {
    let _before = Loud("before");
    scope!("rest");
    let _after = Loud("after");
    Loud("tail").len()
}

#[derive(Clone)]
struct Pair {
    left: Loud,
    _right: Loud,
    count: u8,
}

impl Pair {
    fn new() -> Self {
        Self {
            left: Loud("left"),
            _right: Loud("right"),
            count: 0,
        }
    }

    #[measure]
    async fn uses_one_field(mut self, _a: Loud) -> u8 {
        self.count += 1;
        pause().await;
        self.count
    }

    #[measure]
    async fn moves_one_field(self, _a: Loud) -> Loud {
        pause().await;
        self.left
    }

    #[measure]
    fn consumes(self, _a: Loud) -> usize {
        self.left.len()
    }
}

macro_rules! loudly {
    ($f:ident) => {
        $f(
            Loud("a"),
            Loud("b"),
            (Loud("c"), Loud("d")),
            Loud("e"),
            Loud("f"),
        )
    };
}

pub fn run() {
    show!(loudly!(plain));
    show!(block_on(loudly!(pausing)));
    show!(block_on(loudly!(ready)));
    show!(cancel(loudly!(pausing)));
    show!(drop(loudly!(pausing)));
    show!(block_on(moved_on_one_branch(Loud("a"), Loud("b"), false)));
    show!(block_on(labelled((Loud("a"), 1), Loud("b"))));
    show!(block_on(tail_borrows_an_argument(RefCell::new(1))));
    show!(catch_unwind(|| panics(Loud("a"), Loud("b"))).is_err());
    show!(scoped(Loud("a")));
    show!(block_on(Pair::new().uses_one_field(Loud("a"))));
    show!(cancel(Pair::new().uses_one_field(Loud("a"))));
    show!(block_on(Pair::new().moves_one_field(Loud("a"))));
    show!(Pair::new().consumes(Loud("a")));
}
