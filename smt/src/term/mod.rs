//! Hash-consed terms over bit-vectors and memories.
//!
//! Every constructor simplifies, so that most values which a pass keeps equal come out as the same term and never reach
//! the solver. A rule here must hold in every context: nothing in this module knows a branch condition. A term is
//! always younger than its arguments, so its index orders it after them.

mod arith;
mod bits;
mod compare;
mod concrete;
mod float;
mod known;
mod logic;
mod memory;
mod objects;
mod rebuild;
#[cfg(test)]
mod tests;

pub use arith::Sum;
pub use concrete::{evaluate, mask, signed};
pub use float::{Aspect, FloatOp, Format};
pub use memory::Pointer;
pub use objects::{Object, Objects, SlotObject, TAG_BITS};

use known::Known;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::Promise;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The width of a memory. Conditions have width 1.
pub const MEMORY: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Const,
    Symbol,
    /// The address of an object.
    Base,
    Add,
    Mul,
    UMulHigh,
    SMulHigh,
    /// Division is total, as on RISC-V.
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// The amount has just enough bits to count below the width.
    Shl,
    LShr,
    AShr,
    /// The bits from this one up.
    Extract(u8),
    /// High, low.
    Concat,
    Sext,
    Eq,
    Ult,
    Slt,
    /// Signed overflow.
    AddOverflows,
    SubOverflows,
    MulOverflows,
    Ite,
    /// High, low: a concatenation that may be wider than 64 bits, and that is only ever taken apart.
    Pair,
    /// Uninterpreted, but for constants. Of an `f128` result, it is the high or the low half.
    Float {
        op: FloatOp,
        format: Format,
        high: bool,
    },
    /// Uninterpreted. Operand, operand, environment: one aspect of running a float operation there. An operation of one
    /// operand has it twice.
    FloatRun {
        op: FloatOp,
        format: Format,
        aspect: Aspect,
    },
    /// The memory whose every byte is zero.
    Zeros,
    /// Memory, pointer, pair of tag and value.
    Store,
    /// Memory, destination pointer, pair of origin and length. The origin is a pair of memory and pointer.
    Copy {
        keeps_tags: bool,
    },
    /// Memory, pointer, pair of byte and length.
    Fill,
    /// Memory, tag, other memory: that object's bytes come from the other memory.
    Replace,
    /// Memory, pointer.
    Load,
    /// Memory, pointer: the tag of the byte there.
    LoadTag,
    /// Uninterpreted. Memory, object, address: a byte, or its tag, of a memory that is not looked into.
    Cell,
    /// Uninterpreted: the object that an address lies in.
    ObjectAt,
    /// Uninterpreted. Epoch, tag: the epoch after a lifetime starts or ends.
    Mark {
        starts: bool,
    },
    /// Uninterpreted. Epoch, pointer, length: the access is defined.
    Accessible {
        writes: bool,
    },
    /// The address is a multiple of two to this power. It is left uninterpreted, so that no other reasoning rests on it.
    Aligned(u8),
    /// Uninterpreted. Address, subject, epoch: the source promises this.
    Promised(Promise),
}

impl Kind {
    /// Whether it only records that the old version did something, which the new one may then do too.
    pub fn is_precedent(self) -> bool {
        matches!(
            self,
            Kind::Aligned(_)
                | Kind::Promised(_)
                | Kind::FloatRun {
                    aspect: Aspect::Happens,
                    ..
                }
        )
    }

    fn arity(self) -> usize {
        use Kind::*;
        match self {
            Const | Symbol | Base | Zeros => 0,
            Extract(_) | Sext | ObjectAt | Aligned(_) => 1,
            Float { op, .. } => op.arity(),
            Ite
            | Store
            | Copy { .. }
            | Fill
            | Replace
            | Cell
            | Accessible { .. }
            | FloatRun { .. }
            | Promised(_) => 3,
            _ => 2,
        }
    }

    pub fn is_commutative(self) -> bool {
        use Kind::*;
        match self {
            Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | Eq | AddOverflows | MulOverflows => {
                true
            }
            Float { op, .. } => op.is_commutative(),
            _ => false,
        }
    }
}

/// A leaf keeps its payload in place of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    width: u8,
    args: [Term; 3],
}

impl std::hash::Hash for Node {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        state.write_u64(self.payload());
        state.write_u64(u64::from(self.args[2].0) << 8 | u64::from(self.width));
    }
}

impl Node {
    pub fn width(&self) -> u32 {
        self.width.into()
    }

    pub fn args(&self) -> &[Term] {
        &self.args[..self.kind.arity()]
    }

    fn payload(&self) -> u64 {
        u64::from(self.args[1].0) << 32 | u64::from(self.args[0].0)
    }
}

pub struct Terms<'a> {
    pub objects: Objects<'a>,
    nodes: Vec<Node>,
    known: Vec<Known>,
    index: FxHashMap<Node, Term>,
    /// Narrowing goes down through whole expressions, so it is remembered.
    narrowed: FxHashMap<(Term, u8), Term>,
    /// What constant objects are read from, whatever has been written since.
    unchanging: Term,
    /// Whether a float operation on constants has no value if it raises invalid, divide-by-zero or overflow. Then only
    /// running it again gives an equal term, so no folding can lose the flag.
    pub keeps_exceptions: bool,
}

impl<'a> Terms<'a> {
    pub fn new(objects: Objects<'a>, expected_size: usize) -> Terms<'a> {
        let mut terms = Terms {
            objects,
            nodes: Vec::with_capacity(expected_size),
            known: Vec::with_capacity(expected_size),
            index: FxHashMap::with_capacity_and_hasher(expected_size, Default::default()),
            narrowed: FxHashMap::default(),
            unchanging: Term::FALSE,
            keeps_exceptions: false,
        };
        let truths = (terms.constant(1, 0), terms.constant(1, 1));
        assert_eq!(truths, (Term::FALSE, Term::TRUE));
        terms.unchanging = terms.fresh(MEMORY);
        terms
    }

    /// The index of the next new term: nothing older can mention a symbol made from now on.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    #[cfg(test)]
    pub fn all_terms(&self) -> impl Iterator<Item = Term> + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.index()]
    }

    pub fn kind(&self, term: Term) -> Kind {
        self.nodes[term.index()].kind
    }

    pub fn width(&self, term: Term) -> u32 {
        self.nodes[term.index()].width()
    }

    /// The arguments of `term`, if it is of this kind.
    pub fn matches<const N: usize>(&self, term: Term, kind: Kind) -> Option<[Term; N]> {
        let node = &self.nodes[term.index()];
        (node.kind == kind).then(|| std::array::from_fn(|index| node.args[index]))
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        let node = &self.nodes[term.index()];
        (node.kind == Kind::Const).then(|| node.payload())
    }

    pub fn constant(&mut self, width: u32, value: u64) -> Term {
        self.leaf(Kind::Const, width, value & mask(width))
    }

    pub fn truth(&self, holds: bool) -> Term {
        if holds { Term::TRUE } else { Term::FALSE }
    }

    /// A symbol that no existing term mentions. Symbols are never bound again.
    pub fn fresh(&mut self, width: u32) -> Term {
        let unique = Term(self.nodes.len() as u32);
        self.push(Node {
            kind: Kind::Symbol,
            width: width as u8,
            args: [unique, Term(0), Term(0)],
        })
    }

    fn leaf(&mut self, kind: Kind, width: u32, payload: u64) -> Term {
        self.verbatim(
            kind,
            width,
            &[Term(payload as u32), Term((payload >> 32) as u32)],
        )
    }

    /// The term exactly as written.
    pub fn verbatim(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let mut node = Node {
            kind,
            width: width as u8,
            args: [Term(0); 3],
        };
        node.args[..args.len()].copy_from_slice(args);
        if let Some(&term) = self.index.get(&node) {
            return term;
        }
        let term = self.push(node);
        self.index.insert(node, term);
        term
    }

    fn push(&mut self, node: Node) -> Term {
        self.known.push(self.analyse(&node));
        self.nodes.push(node);
        Term(self.nodes.len() as u32 - 1)
    }

    /// The term as written, or its value if the arguments or the known bits settle that.
    fn make(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        if args.iter().all(|&arg| self.kind(arg) == Kind::Const) {
            let values: [u64; 3] = std::array::from_fn(|index| {
                args.get(index).map_or(0, |&arg| self.node(arg).payload())
            });
            if let Some(value) = evaluate(kind, width, self.width(args[0]), values) {
                return self.constant(width, value);
            }
        }
        let term = self.verbatim(kind, width, args);
        match self.known[term.index()].value(width) {
            Some(value) => self.constant(width, value),
            None => term,
        }
    }

    /// A constant goes second, and otherwise the older term goes first.
    fn ordered(&self, a: Term, b: Term) -> [Term; 2] {
        let key = |term: Term| (self.kind(term) == Kind::Const, term);
        if key(a) <= key(b) { [a, b] } else { [b, a] }
    }

    /// `roots` and all that they are built from, each after its arguments.
    pub fn subterms(&self, roots: &[Term]) -> Vec<Term> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, is_finished)) = stack.pop() {
            if is_finished {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                stack.extend(self.node(term).args().iter().rev().map(|&arg| (arg, false)));
            }
        }
        order
    }

    pub fn pair(&mut self, high: Term, low: Term) -> Term {
        self.verbatim(Kind::Pair, self.width(high) + self.width(low), &[high, low])
    }

    pub fn unpair(&self, pair: Term) -> [Term; 2] {
        self.matches(pair, Kind::Pair)
            .expect("only `pair` builds what is used as a pair")
    }
}
