//! The first normal form: rewrites that hold in every context.
//!
//! Every constructor simplifies, so that most values which a pass keeps equal come out as the same term and never reach
//! the prover. Nothing in this module knows a branch condition.

mod arith;
mod bits;
mod compare;
mod explain;
mod known;
mod logic;
mod memory;
mod objects;
#[cfg(test)]
mod tests;

pub(crate) use arith::Sum;
pub use explain::Rewrite;

use explain::Trace;
use known::Known;
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut};
use vouch_kernel::{Build, Kind, Node, Objects, Term, Terms, Verbatim, evaluate};

/// A store of terms, and the rules that keep new ones in normal form.
pub struct Builder<'a> {
    terms: Terms,
    objects: &'a Objects<'a>,
    /// By term. It catches up with those that others have put straight into the store.
    known: Vec<Known>,
    /// Narrowing goes down through whole expressions, so it is remembered.
    narrowed: FxHashMap<(Term, u8), Term>,
    /// While a rewrite is being explained, those that it has made directly.
    trace: Option<Trace>,
    /// The floats and the constant data that have been worked out.
    evaluations: Vec<Rewrite>,
}

impl<'a> Builder<'a> {
    /// An empty store, with room for `capacity` terms.
    pub fn new(objects: &'a Objects<'a>, capacity: usize) -> Builder<'a> {
        Builder {
            terms: Terms::with_capacity(capacity),
            objects,
            known: Vec::with_capacity(capacity),
            narrowed: FxHashMap::default(),
            trace: None,
            evaluations: Vec::new(),
        }
    }

    /// Adds to the same store with no rule.
    pub(crate) fn as_written(&mut self) -> Verbatim<'_> {
        Verbatim {
            terms: &mut self.terms,
            objects: self.objects,
        }
    }

    /// The term as written, or its value if the arguments or the known bits settle that.
    fn make(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        if args.iter().all(|&arg| self.kind(arg) == Kind::Const) {
            let values: [u64; 3] = std::array::from_fn(|index| {
                args.get(index)
                    .and_then(|&arg| self.value(arg))
                    .unwrap_or(0)
            });
            if let Some(value) = evaluate(kind, width, self.width(args[0]), values) {
                return self.constant(width, value);
            }
        }
        let term = self.verbatim(kind, width, args);
        self.analyse_new_terms();
        match self.known(term).value(width) {
            Some(value) => self.constant(width, value),
            None => term,
        }
    }

    /// A constant goes second, and otherwise the older term goes first.
    fn ordered(&self, a: Term, b: Term) -> [Term; 2] {
        let key = |term: Term| (self.kind(term) == Kind::Const, term);
        if key(a) <= key(b) { [a, b] } else { [b, a] }
    }

    /// A floating-point operation is worked out on constants, and otherwise only has its operands put in order.
    fn float_operation(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let node = Node::new(kind, width, args);
        if let Some(value) = self.float_value(node, self.objects) {
            let value = self.constant(width, value);
            return self.note_evaluation(node, value);
        }
        let mut operands = node.padded_args();
        if let Kind::Float { op, .. } | Kind::FloatRun { op, .. } = kind
            && op.is_commutative()
        {
            [operands[0], operands[1]] = self.ordered(operands[0], operands[1]);
        }
        self.verbatim(kind, width, &operands[..args.len()])
    }
}

impl Build for Builder<'_> {
    fn objects(&self) -> &Objects<'_> {
        self.objects
    }

    fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        self.analyse_new_terms();
        let first = args[0];
        let last = args[args.len() - 1];
        match kind {
            Kind::Add => self.add(first, last),
            Kind::Sub => self.sub(first, last),
            Kind::Mul => self.mul(first, last),
            Kind::UMulHigh | Kind::SMulHigh => self.mul_high(kind, first, last),
            Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem => self.divide(kind, first, last),
            Kind::And | Kind::Or | Kind::Xor => self.bitwise(kind, first, last),
            Kind::Shl | Kind::LShr | Kind::AShr => self.shift(kind, first, last),
            Kind::Extract(low) => self.extract(first, low.into(), width),
            Kind::Concat => self.concat(first, last),
            Kind::Sext => self.extend(first, width, true),
            Kind::Eq => self.eq(first, last),
            Kind::Ult | Kind::Slt => self.less(kind, first, last),
            Kind::AddOverflows | Kind::SubOverflows | Kind::MulOverflows => {
                self.overflows(kind, first, last)
            }
            Kind::Ite => self.ite(first, args[1], last),
            Kind::Float { .. } | Kind::FloatRun { .. } => self.float_operation(kind, width, args),
            Kind::Aligned(power) => self.aligned(first, power),
            Kind::Load => self.load(first, self.pointer(last), width / 8),
            Kind::LoadTag => self.load_tag(first, self.pointer(last)),
            _ => self.verbatim(kind, width, args),
        }
    }
}

impl Deref for Builder<'_> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.terms
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Terms {
        &mut self.terms
    }
}
