//! The estimator, in virtual time.

mod rig;

use rig::cases::LONG;

#[test]
fn long_calls_are_within_one_percent() {
    assert!(LONG.score(0..2).worst_error < 1.0);
}
