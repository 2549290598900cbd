//! Attributes one meter's energy to the calls that were running. Reads no clock and no device.
//!
//! Each sample is one equation: reading = Σ a node's power × its share of the sample's window, seen
//! through the sensor's lag. A [`Ledger`] buffers samples and `occupancy`, and settles them an
//! `epoch` at a time:
//!
//! 1. `timeline` says who had the board when, and `columns` picks the unknown powers;
//! 2. `retime` steadies the samples' stamps, and `lag_search` finds the sensor's `lag`;
//! 3. `regression` gives the `solution` for the powers, under a power `cap` too, and its
//!    `uncertainty`;
//! 4. `booking` hands out the joules, to nodes and to long `calls`, and `interval` bounds them;
//! 5. `totals` adds the epochs up.
//!
//! Below the ledger, everything is in seconds, watts and joules.

mod attribution;
mod booking;
mod calls;
mod cap;
mod columns;
mod epoch;
mod interval;
mod lag;
mod lag_doubt;
mod lag_search;
mod lag_space;
mod lag_trial;
mod ledger;
mod levels;
pub(crate) mod matrix;
mod mixing;
mod occupancy;
mod reading;
mod regression;
mod retime;
mod solution;
mod timeline;
mod totals;
mod uncertainty;

#[cfg(test)]
mod tests;

pub(crate) use attribution::{Attribution, Doubt, Method, NodeEnergy};
pub(crate) use calls::LoggedCall;
pub use interval::SENSOR_ERROR;
pub(crate) use ledger::Ledger;
pub(crate) use levels::Hardware;
pub(crate) use occupancy::Claimant;
pub use totals::{MAX_FITTED, MAX_MEASURED};
