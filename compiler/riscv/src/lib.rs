//! The RV64GC back end.
