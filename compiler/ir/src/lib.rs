//! One IR from the front end to machine instructions: three-address code in basic blocks, with phis.
//!
//! This crate says what programs look like and, in its comments, what they mean. It computes nothing about values:
//! the passes, the interpreter and the validator each do their own arithmetic, so that no mistake is shared.

pub mod cfg;
pub mod dot;
pub mod text;
pub mod verify;

mod asm;
mod codegen;
mod context;
mod declared;
mod function;
mod module;
mod op;
mod operand;
mod register;
mod rv;
mod signature;
mod witness;

pub use asm::*;
pub use codegen::*;
pub use context::*;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
pub use declared::*;
pub use function::*;
pub use module::*;
pub use op::*;
pub use operand::*;
pub use register::*;
pub use rv::*;
pub use signature::*;
pub use witness::*;
