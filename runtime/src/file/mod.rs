//! The JSON files of reports and models: written whole, and read with care.

mod capped;
mod destination;
mod json;
mod read;

pub use destination::Destination;
pub(crate) use read::Format;

/// No larger file is read or written. The longest call log, with ten meters, takes about 4 GB.
const MAX_BYTES: u64 = 16 << 30;

fn too_large() -> String {
    format!("it is larger than {} GiB", MAX_BYTES >> 30)
}
