//! What RV64GC and its ABI allow, and what things cost there.

pub mod limits;

pub(crate) mod constant;
pub(crate) mod symbol;
