//! Code that earns warnings from rustc and clippy.

#![crate_type = "lib"]
#![warn(missing_docs)]

use std::future::ready;

use jouletrace::measure;

// With `precise` and no argument, these two would be entries that `main!()` may call.
#[measure]
fn never_used(_: u8) {}

#[measure]
async fn never_awaited(_: u8) {
    ready(()).await;
}

/// Is plain.
#[measure]
pub fn plain(
    unused: u8,
    mut never_changed: u8,
    (part, _): (u8, u8),
    BadName: u8,
) -> u8 {
    let local = 1;
    "1".parse::<u8>();
    const LATE: u8 = 1;
    return never_changed + BadName + LATE;
}

/// Is async.
#[measure]
pub async fn awaits(
    unused: u8,
    mut never_changed: u8,
    (part, _): (u8, u8),
    _read: u8,
) -> u8 {
    let local = 1;
    ready(());
    ready(()).await;
    const LATE: u8 = 1;
    never_changed + _read + LATE
}

/// Has no need to be async.
#[measure(time)]
pub async fn never_awaits() -> u8 {
    1
}

#[measure]
pub fn undocumented() {
    panic!();
    println!("unreachable");
}

/// Mentions some_name without backticks, and has no section on errors.
#[measure(time)]
pub fn wraps(items: &Vec<u8>, text: String) -> Result<usize, ()> {
    Ok(items.len() + text.len())
}

/// Has no section on safety.
#[measure]
pub unsafe fn needless_unsafe() {
    unsafe { println!() }
}

/// A type.
pub struct Thing;

#[measure(time)]
impl Thing {
    fn never_used(&self) {}

    /// Ignores its receiver.
    pub fn unused_self(&self) -> u8 {
        let result = 1;
        result
    }

    /// Is deprecated.
    #[deprecated]
    pub fn old() {}

    /// Calls what is deprecated.
    pub fn calls_old() {
        Self::old()
    }
}
