//! Passes that reshape loops.
