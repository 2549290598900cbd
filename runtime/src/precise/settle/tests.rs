//! The stopping rule, in virtual time.
