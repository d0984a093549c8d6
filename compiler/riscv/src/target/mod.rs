//! What RV64GC and its ABI allow, and what things cost there.
//!
//! The opcodes themselves are in [`vouch_ir::RvOp`], and what the target-independent passes may
//! know is in [`vouch_ir::Target`].

pub mod limits;

pub(crate) mod constant;
pub(crate) mod registers;
pub(crate) mod symbol;

pub use registers::asm_fits;
