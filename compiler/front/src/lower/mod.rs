//! The typed tree to generic IR.
//!
//! The code is deliberately plain, since nothing proves it. Every local is a slot, reached by loads
//! and stores whose constant offsets are folded into the operand, and it is left to `promote` to
//! make SSA form. Only what the unit exports, and what that reaches through code that can run, goes
//! into the module.

mod arithmetic;
mod asm;
mod atomic;
mod bit_field;
mod builder;
mod call;
mod condition;
mod convert;
mod debug;
mod describe;
mod expr;
mod flow;
mod fortify;
mod initializer;
mod library;
mod lifetime;
mod link;
mod local;
mod memory;
mod promise;
mod sizes;
mod slots;
mod stmt;
mod tidy;
mod wide;

pub use link::lower;

use crate::tree::{
    CleanupScopeId, ExprId, FunctionBody, LabelId, LocalId, Program, ScopeId, SymbolAttributes,
};
use crate::types::abi::Passing;
use crate::types::{Ty, Types};
use crate::warning::Topics;
use crate::{Names, Options, SourceMap, Span};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use vouch_ir::{Block, Function, Loc, Operand, SigRef, Signature, Slot, Type, Var};

/// A translation unit that has passed the type checker: all that lowering reads.
#[derive(Clone, Copy)]
pub struct CheckedUnit<'a> {
    pub program: &'a Program,
    pub names: &'a Names,
    pub sources: &'a SourceMap,
    pub options: &'a Options,
    /// The warnings to look for.
    pub topics: Topics,
}

impl CheckedUnit<'_> {
    /// The source location that the IR gives to code from this span.
    fn loc(&self, span: Span) -> Loc {
        if self.options.physical_locations {
            self.sources.physical_loc(span)
        } else {
            self.sources.loc(span)
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Void,
    Scalar(Operand),
    /// The low and high halves of an `__int128`, or the parts of a complex number.
    Pair(Operand, Operand),
    /// A struct, union or array, where it lies.
    Memory(Address),
}

impl Value {
    fn scalar(self) -> Operand {
        match self {
            Value::Scalar(operand) => operand,
            _ => unreachable!("the type checker gives a scalar here, not {self:?}"),
        }
    }

    fn pair(self) -> (Operand, Operand) {
        match self {
            Value::Pair(first, second) => (first, second),
            _ => unreachable!("the type checker gives a pair here, not {self:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Address {
    base: Operand,
    offset: i64,
    align: u64,
    volatile: bool,
}

impl Address {
    fn new(base: Operand, align: u64) -> Address {
        Address {
            base,
            offset: 0,
            align,
            volatile: false,
        }
    }

    fn plus(self, offset: u64) -> Address {
        let align = 1 << (self.align | offset).trailing_zeros();
        Address {
            offset: self.offset.wrapping_add(offset as i64),
            align,
            ..self
        }
    }
}

/// How values of a C type are held: which kind of [`Value`] they are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repr {
    Void,
    Scalar(Type),
    Pair(Type),
    Memory,
}

/// The `switch` on a label's number that computed gotos jump to.
#[derive(Clone, Copy)]
struct Dispatcher {
    block: Block,
    target: Var,
}

/// The state of lowering one function.
struct Lowerer<'a> {
    unit: CheckedUnit<'a>,
    program: &'a Program,
    types: &'a Types,
    body: &'a FunctionBody,
    attributes: &'a SymbolAttributes,
    /// The runtime routines that the module calls. Their provisional symbols follow those of the
    /// globals.
    routines: &'a mut Vec<&'static str>,
    function: Function,
    /// The block being filled. There is none after a terminator.
    current: Option<Block>,
    span: Span,
    /// The last span that was looked up, and its location. Most instructions share the one
    /// before's.
    located_span: Span,
    last_loc: Loc,
    signatures: FxHashMap<Arc<Signature>, SigRef>,
    locals: FxHashMap<LocalId, Address>,
    /// Where the stack stood before each variable-length array was made.
    stack_marks: FxHashMap<LocalId, Operand>,
    labels: FxHashMap<LabelId, Block>,
    /// The value of each [`Bound`](crate::tree::ExprKind::Bound) that is in scope.
    bound: FxHashMap<ExprId, Value>,
    result: Passing,
    /// Where a result that is passed by reference goes.
    result_address: Option<Address>,
    /// The barriers round the labels whose addresses are taken.
    label_barriers: BTreeSet<CleanupScopeId>,
    /// One for each of those that has computed gotos.
    dispatchers: BTreeMap<CleanupScopeId, Dispatcher>,
    lifetimes: lifetime::Lifetimes<'a>,
    size_notes: sizes::Notes,
    flow: flow::FlowNotes,
    /// Whose variables the present code sees.
    scope: ScopeId,
    points: debug::Points,
    /// The locals that lie elsewhere, each with the slot that has its address for a debugger.
    indirect_locals: Vec<(LocalId, Slot)>,
}

impl Lowerer<'_> {
    fn ty(&self, expr: ExprId) -> Ty {
        self.program.exprs[expr].ty
    }

    fn repr(&self, ty: Ty) -> Repr {
        if let Some(scalar) = self.types.ir_type(ty) {
            Repr::Scalar(scalar)
        } else if ty.is_void() {
            Repr::Void
        } else if self.types.is_integer(ty) {
            Repr::Pair(Type::I64)
        } else {
            self.types
                .complex_part(ty)
                .and_then(|part| self.types.ir_type(part))
                .map_or(Repr::Memory, Repr::Pair)
        }
    }
}
