//! What a pass tells the validator about its work.
//!
//! A witness is a hint and is never trusted: a wrong one can cost a proof, but cannot produce one.
//! The validator pairs blocks, variables and slots that have the same index, and finds equal values
//! and constants for itself, so most passes return the empty witness.
//!
//! Letting the optimiser suggest the simulation relation follows Namjoshi and Zuck, "Witnessing
//! Program Transformations", 2013.

use crate::{BinaryOp, Block, Cond, Operand, Slot, Type, UnaryOp};

/// Hints for proving that the function after a pass refines the function before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// More pairs of an old and a new block, many to many: the copies of an unrolled loop, say.
    pub pairs: Vec<(Block, Block)>,
    /// Candidate invariants. The validator keeps those that it can prove.
    pub claims: Vec<Claim>,
    /// The calls that were inlined, which the validator inlines in the old version too. Each is a
    /// block and an index in it, after those before it have been inlined. Inlining one adds, in
    /// this order, a block for what followed the call and the callee's blocks in their layout; and
    /// its variables and slots as they first appear, parameters first.
    pub entered: Vec<(Block, usize)>,
    /// Groups of slots that are never live together, and that the old version should keep in one
    /// place: the first of each, made as large and as well aligned as any. Their lifetime markers
    /// go.
    pub overlays: Vec<Vec<Slot>>,
    /// The new version has the canary that the old one [lacks](crate::Function::lacks_canary), so
    /// the validator gives the old one its own.
    pub adds_canary: bool,
}

/// A candidate invariant: something that may hold whenever the new version has just run the phis of
/// `block`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// A block of the new version, usually a loop header or a join.
    pub block: Block,
    /// The claim is that this is not zero. An equality with a variable on its left is the most
    /// useful form, since it defines that variable.
    pub condition: Expr,
}

/// One of the two versions of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before the pass.
    Old,
    /// After the pass.
    New,
}

/// An expression in a [`Claim`], over the state of both versions. The operations are those of the
/// IR, never strict. Pointers take part in integer operations by their address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// The operand's present value in that version.
    Operand(Side, Operand),
    /// As [`crate::Op::Unary`], with the type of the result.
    Unary(UnaryOp, Type, Box<Expr>),
    /// As [`crate::Op::Binary`].
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// As [`crate::Op::Compare`].
    Compare(Cond, Box<Expr>, Box<Expr>),
    /// As [`crate::Op::PtrAdd`], of a pointer and an offset.
    PtrAdd(Box<Expr>, Box<Expr>),
    /// The value of this type that the version's memory holds at the address.
    Load(Side, Type, Box<Expr>),
    /// A store, of an address and a value, that the new version has put off: its memory equals the
    /// old version's once this store and the block's other deferred ones are done. It may only be a
    /// whole condition.
    Deferred(Box<Expr>, Box<Expr>),
}
