//! Planted faults that test the checkers.
