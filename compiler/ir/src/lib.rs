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

pub use asm::{AsmPiece, Constraint, InlineAsm};
pub use codegen::{Codegen, FloatEnvironment};
pub use context::{Context, Goal, IsaExtensions, Target};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
pub use declared::{
    CallEffect, Declared, Forbidden, Member, Passed, Prototype, Shape, SourceType, TypeRef,
};
pub use function::{
    BlockData, Frame, Function, Home, Inlining, Inst, Name, NameRef, Pool, SlotData, Stage, VarData,
};
pub use module::{
    Bodies, Chunk, Data, Definition, Global, Globals, Hook, Linkage, Module, TlsModel, Visibility,
};
pub use op::{Access, AsmRef, AtomicOp, BinaryOp, Cond, Op, Promise, SigRef, StackOp, UnaryOp};
pub use operand::{Block, Loc, Operand, Slot, Symbol, Type, Var};
pub use register::{Reg, RegSet};
pub use rv::{
    AtomicTemporaries, Helper, IMMEDIATE_RANGE, ImmediateForm, Opcode, RegisterClasses, RvCond,
    RvLoad, RvOp, RvStore,
};
pub use signature::{AbiAssigner, AbiLocation, AbiValue, Extension, Signature};
pub use witness::{Claim, Expr, Side, Witness};
