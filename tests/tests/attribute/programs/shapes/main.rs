//! Calls functions of every shape and prints all that can be seen of them.
//!
//! `#[measure(time)]` marks the functions that cannot be `precise`.

/// Prints an expression, whatever it prints, and its value, on one line.
macro_rules! show {
    ($call:expr) => {{
        print!("{}: ", stringify!($call));
        println!("= {:?}", $call);
    }};
}

mod drops;
mod futures;
mod hygiene;
mod methods;
mod signatures;
mod traits;

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

fn main() {
    let _profile = jouletrace::Profile::start("profile.json");
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        print!("panic on line {} ", panic.location().unwrap().line());
    }));
    drops::run();
    futures::run();
    hygiene::run();
    methods::run();
    signatures::run();
    traits::run();
}

/// Prints its name when it is dropped.
#[derive(Clone, Debug)]
struct Loud(&'static str);

impl Loud {
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Loud {
    fn drop(&mut self) {
        print!("{} ", self.0);
    }
}

/// Is pending once.
async fn pause() {
    let mut paused = false;
    let poll = |_: &mut Context| match std::mem::replace(&mut paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    };
    poll_fn(poll).await;
}

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            return output;
        }
    }
}

/// Polls once, then drops the future.
fn cancel(future: impl Future) -> bool {
    pin!(future)
        .poll(&mut Context::from_waker(Waker::noop()))
        .is_ready()
}

fn send<T: Send>(value: T) -> T {
    value
}
