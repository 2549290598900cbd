//! Time and GPU energy per function.

mod call;
mod clock;
mod energy;
mod entry;
mod error;
mod figures;
mod file;
#[cfg(feature = "harness")]
mod harness;
#[cfg(feature = "harness")]
pub mod model;
mod number;
mod parent;
mod platform;
mod precise;
mod profile;
mod record;
mod registry;
mod repeats;
pub mod report;
mod result_type;
mod runs;
mod sensor;
mod site;
mod stopwatch;
mod thinned;
mod unit;
mod writers;

pub use error::Error;
pub use figures::{count, record, sample};
#[cfg(feature = "harness")]
#[doc(inline)]
pub use jouletrace_macros::test;
#[cfg(not(jouletrace_off))]
#[doc(inline)]
pub use jouletrace_macros::{measure, scope};
#[cfg(jouletrace_off)]
#[doc(inline)]
pub use jouletrace_macros::{measure_off as measure, scope_off as scope};
#[cfg(feature = "harness")]
pub use model::Model;
pub use parent::Parent;
pub use precise::{Conditions, DurationStats, Estimate, MeteredEnergy, Method, Precise, RunError};
pub use profile::{Handle, Profile, ProfileBuilder};
pub use report::Report;
pub use sensor::cuda::GraphCapture;
pub use sensor::{Reading, Sensor};
pub use stopwatch::{Lap, PowerReading, Stopwatch};
pub use unit::Unit;
#[doc(hidden)]
pub use writers::text as __text;

/// What the `jouletrace` command needs besides text. It may change in any release.
#[doc(hidden)]
pub mod __cli {
    pub use crate::file::Destination;
    pub use crate::sensor::survey::{Finding, Readings, survey};
}

/// What the macros' output calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__before_main as before_main;
    pub use crate::call::{Call, Scope, enter, recording};
    pub use crate::entry::*;
    #[cfg(feature = "harness")]
    pub use crate::harness::{main, test};
    pub use crate::registry::Registered;
    pub use crate::result_type::ResultType;
    pub use crate::runs::Runs;
    pub use crate::site::{Limits, Site};
}
