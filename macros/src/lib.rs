//! The attributes of jouletrace.
