//! Stretches against a known truth.
