//! Time and GPU energy per function.

mod clock;
mod energy;
mod error;
mod number;
mod platform;
mod precise;
pub mod report;
mod sensor;
mod stopwatch;
mod unit;

pub use error::Error;
pub use precise::{Conditions, DurationStats, Estimate, MeteredEnergy, Method, Precise, RunError};
pub use report::Report;
pub use sensor::cuda::GraphCapture;
pub use sensor::{Reading, Sensor};
pub use stopwatch::{Lap, PowerReading, Stopwatch};
pub use unit::Unit;
