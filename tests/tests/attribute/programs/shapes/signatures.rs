//! Plain functions.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::panic::{Location, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering};

use jouletrace::measure;

#[measure]
fn empty() {}

#[rustfmt::skip]
#[measure]
fn one_line(n: u8) -> u8 { n + 1 }

#[measure]
fn impl_trait(items: impl Iterator<Item = impl Display> + Clone) -> Option<impl Debug> {
    Some(items.map(|item| item.to_string()).collect::<Vec<_>>())
}

#[measure(time)]
fn never() -> ! {
    panic!("as it should")
}

#[measure]
unsafe fn read(pointer: *const u8) -> u8 {
    unsafe { *pointer }
}

#[unsafe(no_mangle)]
#[measure]
pub extern "C" fn exported(n: i32) -> i32 {
    -n
}

#[measure]
fn generic<'a, T, const N: usize>(items: &'a [T; N], _other: &str) -> &'a T
where
    T: Ord + 'a,
{
    items.iter().max().unwrap()
}

#[measure]
fn unsized_argument<T: Debug + ?Sized>(value: &T) -> String {
    format!("{value:?}")
}

#[derive(Clone, Copy)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone)]
struct Unit;

#[measure]
fn patterns(
    Point { x, y: mut down }: Point,
    &(a, _): &(i32, i32),
    [first, .., last]: [i32; 3],
    whole @ (b, _): (i32, i32),
    (Ok(c) | Err(c)): Result<i32, i32>,
    Unit: Unit,
    mut total: i32,
) -> i32 {
    down += x;
    total += a + first + last + whole.1 + b + c;
    total + down
}

#[measure]
fn mutable_references(&mut (ref mut a, b): &mut (u8, u8), mut out: &mut [u8]) {
    *a = b;
    out = &mut out[1..];
    out[0] = b;
}

#[measure]
fn attributes_on_arguments(
    #[cfg(any())] absent: String,
    #[cfg(any())] (also, _): (String, u8),
    #[cfg(all())] present: String,
    #[allow(unused_variables)] allowed: u8,
    #[expect(unused_variables)] expected: u8,
) -> String {
    present
}

#[measure]
fn shared_borrow(text: &str) -> &str {
    text.trim()
}

#[measure(time)]
fn mutable_borrow(items: &mut [u8]) -> &mut u8 {
    &mut items[0]
}

#[measure]
fn borrow_beside_a_mutable<'a>(text: &'a str, length: &mut usize) -> &'a str {
    *length = text.len();
    text
}

#[measure]
fn closure(step: u8) -> impl Fn(u8) -> u8 {
    move |n| n + step
}

#[measure(time)]
fn higher_ranked_closure() -> impl Fn(&str) -> &str {
    |text| text.trim()
}

#[measure]
fn boxed_closure_beside_a_mutable(_: &mut u8) -> Box<dyn Fn(&str) -> &str> {
    Box::new(|text| text.trim())
}

#[measure]
fn coerces(early: bool) -> Box<dyn Debug> {
    if early {
        return Box::new(1);
    }
    Box::new("late")
}

#[measure]
fn question_mark(text: &str) -> Result<u8, Box<dyn Error>> {
    Ok(text.parse()?)
}

#[measure]
fn inner_attributes(unused: u8) -> u8 {
    //! Documented from within.
    #![allow(unused_variables)]
    7
}

#[measure]
fn items_first() -> bool {
    static CALLS: AtomicU8 = AtomicU8::new(0);
    #[measure(time)]
    fn nested() -> u8 {
        CALLS.swap(1, Ordering::Relaxed)
    }
    nested();
    nested() == 1
}

#[measure]
fn loops(limit: u8) -> u8 {
    let mut n = 0;
    'outer: loop {
        n += 1;
        if n < limit {
            continue;
        }
        break 'outer n;
    }
}

#[track_caller]
#[measure(time)]
fn caller() -> u32 {
    Location::caller().line()
}

#[inline(always)]
#[measure]
fn r#match(r#type: u8, _r: u8) -> u8 {
    r#type
}

#[measure]
fn recursive(n: u32) -> u32 {
    if n == 0 { 1 } else { n * recursive(n - 1) }
}

pub fn run() {
    show!(empty());
    show!(one_line(1));
    show!(impl_trait(1..3));
    show!(catch_unwind(|| never()).is_err());
    show!(unsafe { read(&5) });
    show!(exported(2));
    show!((generic(&[1, 3], ""), generic(&["a"], "")));
    show!(unsized_argument("text"));
    show!(patterns(
        Point { x: 1, y: 2 },
        &(3, 4),
        [5, 6, 7],
        (8, 9),
        Ok(10),
        Unit,
        11
    ));
    let (mut pair, mut out) = ((1, 2), [0, 0]);
    show!((mutable_references(&mut pair, &mut out), pair, out));
    show!(attributes_on_arguments("here".into(), 0, 0));
    show!(shared_borrow(" a "));
    show!(mutable_borrow(&mut [4]));
    show!(borrow_beside_a_mutable("a", &mut 0));
    show!(closure(1)(2));
    show!(higher_ranked_closure()(" a "));
    show!(boxed_closure_beside_a_mutable(&mut 0)(" a "));
    show!((coerces(true), coerces(false)));
    show!((question_mark("1"), question_mark("x")));
    show!(inner_attributes(0));
    show!(items_first());
    show!(loops(3));
    show!(caller());
    show!(r#match(1, 2));
    show!(recursive(5));
}
