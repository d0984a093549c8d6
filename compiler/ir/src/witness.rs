//! What a pass tells the validator about its work.
//!
//! A witness is a hint and is never trusted: a wrong one can cost a proof, but cannot produce one. Blocks, variables
//! and slots pair with their namesakes, and the validator finds equal values and constants for itself, so most passes
//! say nothing.

use crate::{BinaryOp, Block, Cond, Operand, Slot, Type, UnaryOp};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// More pairs of an old and a new block, many to many: the copies of an unrolled loop, say.
    pub pairs: Vec<(Block, Block)>,
    pub claims: Vec<Claim>,
    /// The calls that the old version should step into, in turn: each a block and an index, once those before it have
    /// been entered. Entering one adds, in this order, a block for what followed the call and the callee's blocks in
    /// their layout; and its variables and slots as they first appear, parameters first.
    pub entered: Vec<(Block, usize)>,
    /// Groups of slots that are never live together, and that the old version should keep in one place: the first of
    /// each, made as large and as well aligned as any. Their lifetime markers go.
    pub overlays: Vec<Vec<Slot>>,
}

/// Something that may hold whenever the new version has just run the phis of `block`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub block: Block,
    /// It is not zero. An equality with a variable on its left is the most useful form: it defines that variable.
    pub condition: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Old,
    New,
}

/// The operations are those of the IR, never strict. Pointers take part in integer operations by their address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Operand(Side, Operand),
    Unary(UnaryOp, Type, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Compare(Cond, Box<Expr>, Box<Expr>),
    PtrAdd(Box<Expr>, Box<Expr>),
    Load(Side, Type, Box<Expr>),
    /// Only as a whole condition, of an address and a value: the old version's memory is the new one's once this store
    /// is done, and those of the block's other such claims.
    Deferred(Box<Expr>, Box<Expr>),
}
