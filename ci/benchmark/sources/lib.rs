//! Empty: cargo takes no package that has no target.
