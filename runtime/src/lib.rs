//! Time and GPU energy per function.

mod clock;
mod energy;
mod sensor;
