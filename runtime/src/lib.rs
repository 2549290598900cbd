//! Time and GPU energy per function.

mod clock;
mod energy;
mod error;
mod number;
mod platform;
pub mod report;
mod sensor;
mod unit;

pub use error::Error;
pub use report::Report;
pub use sensor::cuda::GraphCapture;
pub use unit::Unit;
