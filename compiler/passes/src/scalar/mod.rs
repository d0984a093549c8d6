//! Passes on values and branches.
