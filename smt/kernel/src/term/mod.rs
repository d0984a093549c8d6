//! Hash-consed terms over bit-vectors and memories: the language in which states, facts and lemmas are written.
//!
//! The store only grows, and it simplifies nothing. A term is always younger than its arguments, so its index orders it
//! after them. [`Kind`] says what each operator means. The SMT-LIB writer makes that exact for bit-vectors, and
//! [`unfold`] for memories.

mod build;
mod concrete;
mod float;
mod memory;
mod objects;

pub use build::{Build, Verbatim};
pub use concrete::{evaluate, mask, signed};
pub use float::{Aspect, FloatOp, Format};
pub use memory::{Pointer, home, lies_in_its_object, unfold};
pub use objects::{Object, Objects, SlotObject, TAG_BITS};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use vouch_ir::Promise;

/// A term of one [`Terms`]. Older terms compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    /// The constant 0 of width 1.
    pub const FALSE: Term = Term(0);
    /// The constant 1 of width 1.
    pub const TRUE: Term = Term(1);
    /// A symbol for the memory that constant objects are read from, whatever has been written since.
    pub const CONSTANTS: Term = Term(2);

    pub(crate) fn at(index: usize) -> Term {
        Term(index as u32)
    }

    /// Its position in the store.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The width of a memory. Conditions have width 1.
pub const MEMORY: u32 = 0;

/// An operator. Arithmetic wraps, and its operands have the width of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the plain operators are those of SMT-LIB")]
pub enum Kind {
    Const,
    Symbol,
    /// The address of an object.
    Base,
    Add,
    Sub,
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
    /// The width is a power of two, and the amount, of any width, is taken modulo it.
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

    /// Whether its two operands may be swapped.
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

/// An operator and its arguments. A leaf keeps its payload in place of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// The operator.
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
    /// The operator applied to the arguments, with a result of this width.
    #[inline]
    pub fn new(kind: Kind, width: u32, args: &[Term]) -> Node {
        Node {
            kind,
            width: width as u8,
            args: [0, 1, 2].map(|at| args.get(at).copied().unwrap_or(Term::FALSE)),
        }
    }

    /// The width of the result in bits, or [`MEMORY`].
    pub fn width(&self) -> u32 {
        self.width.into()
    }

    /// None for a leaf.
    pub fn args(&self) -> &[Term] {
        &self.args[..self.kind.arity()]
    }

    /// The arguments, and after them terms that mean nothing.
    pub fn padded_args(&self) -> [Term; 3] {
        self.args
    }

    /// The bits of a constant.
    pub fn value(&self) -> Option<u64> {
        (self.kind == Kind::Const).then(|| self.payload())
    }

    fn payload(&self) -> u64 {
        u64::from(self.args[1].0) << 32 | u64::from(self.args[0].0)
    }
}

/// The store of terms. Equal nodes are one term, and no term ever changes.
pub struct Terms {
    nodes: Vec<Node>,
    /// Finds a term by its node. It holds no copy of the node, so that it stays in the cache.
    index: HashTable<Term>,
}

impl Terms {
    /// A store with the three terms that [`Term`] names, and room for `capacity`.
    pub fn with_capacity(capacity: usize) -> Terms {
        let mut terms = Terms {
            nodes: Vec::with_capacity(capacity),
            index: HashTable::with_capacity(capacity),
        };
        let named = [
            terms.constant(1, 0),
            terms.constant(1, 1),
            terms.fresh(MEMORY),
        ];
        assert_eq!(named, [Term::FALSE, Term::TRUE, Term::CONSTANTS]);
        terms
    }

    /// The index of the next new term: nothing older can mention a symbol made from now on.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The terms from this index on, oldest first.
    pub fn since(&self, first: usize) -> impl Iterator<Item = Term> + use<> {
        (first as u32..self.nodes.len() as u32).map(Term)
    }

    /// Its operator and arguments.
    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.index()]
    }

    /// Its operator.
    pub fn kind(&self, term: Term) -> Kind {
        self.nodes[term.index()].kind
    }

    /// Its width in bits, or [`MEMORY`].
    pub fn width(&self, term: Term) -> u32 {
        self.nodes[term.index()].width()
    }

    /// The arguments of `term`, if it is of this kind.
    pub fn matches<const N: usize>(&self, term: Term, kind: Kind) -> Option<[Term; N]> {
        let node = &self.nodes[term.index()];
        (node.kind == kind).then(|| std::array::from_fn(|index| node.args[index]))
    }

    /// Its bits, if it is a constant.
    pub fn value(&self, term: Term) -> Option<u64> {
        self.nodes[term.index()].value()
    }

    /// The low `width` bits of `value`.
    pub fn constant(&mut self, width: u32, value: u64) -> Term {
        self.leaf(Kind::Const, width, value & mask(width))
    }

    /// A constant as wide as `like`.
    pub fn constant_like(&mut self, like: Term, value: u64) -> Term {
        self.constant(self.width(like), value)
    }

    /// [`Term::TRUE`] or [`Term::FALSE`].
    pub fn truth(&self, holds: bool) -> Term {
        if holds { Term::TRUE } else { Term::FALSE }
    }

    /// A symbol that no existing term mentions.
    pub fn fresh(&mut self, width: u32) -> Term {
        let unique = Term(self.nodes.len() as u32);
        self.nodes.push(Node::new(Kind::Symbol, width, &[unique]));
        unique
    }

    fn leaf(&mut self, kind: Kind, width: u32, payload: u64) -> Term {
        self.verbatim(
            kind,
            width,
            &[Term(payload as u32), Term((payload >> 32) as u32)],
        )
    }

    /// The term exactly as written.
    #[inline]
    pub fn verbatim(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        self.intern(Node::new(kind, width, args))
    }

    fn intern(&mut self, node: Node) -> Term {
        let Terms { nodes, index } = self;
        let hash = FxBuildHasher.hash_one(node);
        if let Some(&term) = index.find(hash, |term| nodes[term.index()] == node) {
            return term;
        }
        let term = Term(nodes.len() as u32);
        nodes.push(node);
        index.insert_unique(hash, term, |term| {
            FxBuildHasher.hash_one(nodes[term.index()])
        });
        term
    }

    /// `roots` and all that they are built from, each after its arguments.
    pub fn subterms(&self, roots: &[Term]) -> Vec<Term> {
        self.subterms_above(roots, |_| false)
    }

    /// As [`Terms::subterms`], but it does not look into the terms that are opaque.
    pub fn subterms_above(&self, roots: &[Term], is_opaque: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, is_finished)) = stack.pop() {
            if is_finished {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                if !is_opaque(term) {
                    stack.extend(self.node(term).args().iter().rev().map(|&arg| (arg, false)));
                }
            }
        }
        order
    }

    /// See [`Kind::Pair`].
    pub fn pair(&mut self, high: Term, low: Term) -> Term {
        self.verbatim(Kind::Pair, self.width(high) + self.width(low), &[high, low])
    }

    /// The high and the low part of a pair.
    pub fn unpair(&self, pair: Term) -> [Term; 2] {
        self.matches(pair, Kind::Pair)
            .expect("only `pair` builds what is used as a pair")
    }

    /// The condition that `condition` is the negation of.
    pub fn negated(&self, condition: Term) -> Option<Term> {
        self.matches(condition, Kind::Xor)
            .filter(|&[_, last]| last == Term::TRUE)
            .map(|[inner, _]| inner)
    }

    /// The term as something, unless it is a constant, plus a constant.
    pub fn split_offset(&self, term: Term) -> (Option<Term>, u64) {
        if let Some(value) = self.value(term) {
            return (None, value);
        }
        let split = self
            .matches(term, Kind::Add)
            .and_then(|[rest, last]| Some((Some(rest), self.value(last)?)));
        split.unwrap_or((Some(term), 0))
    }

    /// `a - b`, if they are one term plus two constants.
    pub fn distance(&self, a: Term, b: Term) -> Option<i64> {
        let (base_a, offset_a) = self.split_offset(a);
        let (base_b, offset_b) = self.split_offset(b);
        (base_a == base_b).then(|| signed(self.width(a), offset_a.wrapping_sub(offset_b)))
    }

    /// Whether `part` is a subterm of `term`.
    pub fn mentions(&self, term: Term, part: Term) -> bool {
        self.subterms_above(&[term], |next| next <= part)
            .contains(&part)
    }
}
