//! One real input: a value for every symbol, a byte at every place, and the right to do just what
//! the old version has done.

use crate::fixture::{HEAP, Placement};
use crate::operators::{self, Bits};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::rc::Rc;
use vouch_ir::Chunk;
use vouch_kernel::{Build, FloatOp, Goal, Kind, MEMORY, Node, Object, Term};
use vouch_rules::Builder;

/// No longer access is defined, and no more of a write is compared. Cases make shorter ones.
const LONGEST: u64 = 96;

/// The tag of a pointer, or its home; and an address.
type Place = (u64, u64);

#[derive(Clone, Copy, PartialEq)]
struct Byte {
    value: u64,
    tag: u64,
}

struct Access {
    writes: bool,
    epoch: u64,
    start: Place,
    length: u64,
}

pub struct Valuation {
    layout: Rc<[Placement]>,
    /// It chooses the bytes of memories, and the values of symbols that have been given none.
    salt: u64,
    symbols: FxHashMap<Term, u64>,
    accesses: Vec<Access>,
    precedents: Vec<(Kind, [u64; 3])>,
    /// By term.
    memo: Vec<Option<u64>>,
}

impl Valuation {
    pub fn new(layout: Rc<[Placement]>, salt: u64) -> Valuation {
        Valuation {
            layout,
            salt,
            symbols: FxHashMap::default(),
            accesses: Vec::new(),
            precedents: Vec::new(),
            memo: Vec::new(),
        }
    }

    /// Gives a fresh symbol its value.
    pub fn bind(&mut self, symbol: Term, value: u64) {
        self.symbols.insert(symbol, value);
    }

    /// Records that the old version makes this access or sets this precedent.
    pub fn permit(&mut self, terms: &Builder, condition: Term) {
        let node = terms.node(condition);
        match node.kind {
            Kind::Accessible { .. } => {
                let access = self.access(terms, node);
                self.accesses.push(access);
            }
            Kind::Promised(_) | Kind::FloatRun { .. } => {
                let precedent = self.precedent(terms, node);
                self.precedents.push(precedent);
            }
            _ => return,
        }
        self.memo.clear();
    }

    pub fn holds(&mut self, terms: &Builder, condition: Term) -> bool {
        self.of(terms, condition) == 1
    }

    /// The value of a bit-vector.
    pub fn of(&mut self, terms: &Builder, term: Term) -> u64 {
        if let Some(&Some(value)) = self.memo.get(term.index()) {
            return value;
        }
        let value = match terms.kind(term) {
            Kind::Symbol => {
                let bound = self.symbols.get(&term).copied();
                let value = bound.unwrap_or_else(|| self.noise(term));
                Bits::wrapping(terms.width(term), value.into()).value
            }
            Kind::Base => self.base(terms.object_of_base(term).expect("it is a base")),
            _ => self.of_node(terms, terms.node(term)),
        };
        if self.memo.len() <= term.index() {
            self.memo.resize(2 * terms.count(), None);
        }
        self.memo[term.index()] = Some(value);
        value
    }

    /// The value of an operator applied to terms.
    pub fn of_node(&mut self, terms: &Builder, node: Node) -> u64 {
        let [first, second, third] = node.padded_args();
        match node.kind {
            Kind::Const => node.value().expect("it is a constant"),
            Kind::Load => {
                let (tag, address) = self.place(terms, second);
                let bytes = (0..u64::from(node.width() / 8)).rev();
                bytes.fold(0, |high, offset| {
                    let at = self.at_home((tag, address.wrapping_add(offset)));
                    high << 8 | self.read(terms, first, at).value
                })
            }
            Kind::LoadTag => {
                let at = self.place(terms, second);
                self.read(terms, first, self.at_home(at)).tag
            }
            Kind::Cell => {
                let at = (self.of(terms, second), self.of(terms, third));
                let byte = self.read(terms, first, at);
                if node.width() == 8 {
                    byte.value
                } else {
                    byte.tag
                }
            }
            Kind::ObjectAt => {
                let address = self.of(terms, first);
                self.at_home((0, address)).0
            }
            Kind::Accessible { .. } => {
                let access = self.access(terms, node);
                self.is_permitted(terms, &access).into()
            }
            Kind::Promised(_) | Kind::FloatRun { .. } => {
                let precedent = self.precedent(terms, node);
                self.precedents.contains(&precedent).into()
            }
            kind => {
                let mut operands = [Bits::default(); 3];
                for (operand, &arg) in operands.iter_mut().zip(node.args()) {
                    operand.width = terms.width(arg);
                    operand.value = self.of(terms, arg);
                }
                operators::apply(kind, node.width(), operands)
            }
        }
    }

    pub fn satisfies(&mut self, terms: &Builder, goal: Goal) -> bool {
        match goal {
            Goal::Holds(condition) => self.holds(terms, condition),
            Goal::Fails(condition) | Goal::PathIsDead(condition) => !self.holds(terms, condition),
            Goal::Implies(premise, conclusion) => {
                !self.holds(terms, premise) || self.holds(terms, conclusion)
            }
            Goal::Equal(a, b) if terms.width(a) == MEMORY => {
                self.agree(terms, [a, b], |_, old, new| old == new)
            }
            Goal::Equal(a, b) => self.of(terms, a) == self.of(terms, b),
            Goal::StandsFor {
                old,
                new,
                ignores_slots,
            } => self.agree(terms, [old, new], |home, old, new| {
                let is_slot = home % 2 == 1;
                let is_same = old.value == new.value && (new.tag == 0 || new.tag == old.tag);
                is_same || (ignores_slots && is_slot)
            }),
            Goal::Contradiction => false,
        }
    }

    fn noise(&self, key: impl Hash) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.salt, key))
    }

    fn placement(&self, object: Object) -> &Placement {
        let placement = self.layout.iter().find(|it| it.object == object);
        placement.expect("every object has a place")
    }

    fn base(&self, object: Object) -> u64 {
        self.placement(object).base
    }

    fn object_at(&self, address: u64) -> Option<&Placement> {
        let contains = |it: &&Placement| address.wrapping_sub(it.base) < it.size;
        self.layout.iter().find(contains)
    }

    fn place(&mut self, terms: &Builder, pointer: Term) -> Place {
        let pointer = terms.pointer(pointer);
        (self.of(terms, pointer.tag), self.of(terms, pointer.address))
    }

    /// The same place, with the object that an access there goes to.
    fn at_home(&self, (tag, address): Place) -> Place {
        match tag {
            0 => (self.object_at(address).map_or(HEAP, |it| it.tag), address),
            _ => (tag, address),
        }
    }

    fn read(&mut self, terms: &Builder, memory: Term, at: Place) -> Byte {
        let is_constant =
            |it: &&Placement| it.tag == at.0 && terms.objects().is_constant(it.object);
        let mut byte = match self.layout.iter().find(is_constant) {
            Some(placement) => self.constant_byte(terms, placement, at),
            None => self.written_byte(terms, memory, at),
        };
        if !terms.objects().stores_tags {
            byte.tag = 0;
        }
        byte
    }

    fn constant_byte(&self, terms: &Builder, placement: &Placement, at: Place) -> Byte {
        let offset = at.1.wrapping_sub(placement.base);
        if offset >= placement.size {
            return self.initial_byte(Term::CONSTANTS, at);
        }
        match terms.objects().constant_chunk(placement.object, offset) {
            Some((within, Chunk::Bytes(bytes))) => Byte {
                value: bytes[within as usize].into(),
                tag: 0,
            },
            Some((within, &Chunk::Address(symbol, addend))) => {
                let target = self.placement(Object::Global(symbol));
                Byte {
                    value: target.base.wrapping_add_signed(addend) >> (8 * within) & 0xff,
                    tag: target.tag,
                }
            }
            None => Byte { value: 0, tag: 0 },
        }
    }

    fn initial_byte(&self, memory: Term, at: Place) -> Byte {
        let noise = self.noise((memory, at));
        Byte {
            value: noise & 0xff,
            tag: noise >> 8 & 6,
        }
    }

    fn written_byte(&mut self, terms: &Builder, memory: Term, at: Place) -> Byte {
        let node = terms.node(memory);
        let [first, second, third] = node.padded_args();
        match node.kind {
            Kind::Symbol => return self.initial_byte(memory, at),
            Kind::Zeros => return Byte { value: 0, tag: 0 },
            Kind::Ite => {
                let arm = if self.holds(terms, first) {
                    second
                } else {
                    third
                };
                return self.written_byte(terms, arm, at);
            }
            Kind::Replace => {
                let is_replaced = self.of(terms, second) == at.0;
                return self.written_byte(terms, if is_replaced { third } else { first }, at);
            }
            _ => {}
        }
        let ((tag, start), length) = self.extent(terms, node);
        let offset = at.1.wrapping_sub(start);
        if offset >= length || self.at_home((tag, at.1)) != at {
            return self.written_byte(terms, first, at);
        }
        let [source, stored] = terms.unpair(third);
        match node.kind {
            Kind::Store => Byte {
                value: self.of(terms, stored) >> (8 * offset) & 0xff,
                tag: self.of(terms, source),
            },
            Kind::Copy { keeps_tags } => {
                let [origin, from] = terms.unpair(source);
                let (tag, address) = self.place(terms, from);
                let from = self.at_home((tag, address.wrapping_add(offset)));
                let byte = self.read(terms, origin, from);
                let tag = if keeps_tags { byte.tag } else { 0 };
                Byte { tag, ..byte }
            }
            _ => Byte {
                value: self.of(terms, source),
                tag: 0,
            },
        }
    }

    /// Where a store, a copy or a fill starts, and its length.
    fn extent(&mut self, terms: &Builder, write: Node) -> (Place, u64) {
        let [_, to, contents] = write.padded_args();
        let [_, last] = terms.unpair(contents);
        let length = match write.kind {
            Kind::Store => (terms.width(last) / 8).into(),
            _ => self.of(terms, last),
        };
        (self.place(terms, to), length)
    }

    /// Compares two memories wherever either was written, and at some places where neither was.
    fn agree(
        &mut self,
        terms: &Builder,
        [old, new]: [Term; 2],
        is_alike: impl Fn(u64, Byte, Byte) -> bool,
    ) -> bool {
        const UNWRITTEN: u64 = 0x5000_0000;
        let mut places = vec![(HEAP, UNWRITTEN)];
        for term in terms.subterms(&[old, new]) {
            let node = terms.node(term);
            match node.kind {
                Kind::Replace => places.push((self.of(terms, node.args()[1]), UNWRITTEN)),
                Kind::Store | Kind::Copy { .. } | Kind::Fill => {
                    let ((tag, start), length) = self.extent(terms, node);
                    let place = |offset| self.at_home((tag, start.wrapping_add(offset)));
                    places.extend((0..length.min(LONGEST)).map(place));
                }
                _ => {}
            }
        }
        places.sort_unstable();
        places.dedup();
        places
            .into_iter()
            .all(|at| is_alike(at.0, self.read(terms, old, at), self.read(terms, new, at)))
    }

    fn access(&mut self, terms: &Builder, node: Node) -> Access {
        let [epoch, pointer, length] = node.padded_args();
        Access {
            writes: node.kind == Kind::Accessible { writes: true },
            epoch: self.of(terms, epoch),
            start: self.place(terms, pointer),
            length: self.of(terms, length),
        }
    }

    /// Each byte must lie in the pointer's object, and be one that the old version accesses or
    /// that can always be read.
    fn is_permitted(&self, terms: &Builder, wanted: &Access) -> bool {
        let objects = terms.objects();
        let tag = wanted.start.0;
        let is_named = |other: u64| other == tag || !objects.stores_tags;
        let is_permitted = |offset: u64| {
            let address = wanted.start.1.wrapping_add(offset);
            let covers = |made: &Access| {
                made.epoch == wanted.epoch
                    && (made.writes || !wanted.writes)
                    && is_named(made.start.0)
                    && address.wrapping_sub(made.start.1) < made.length
            };
            let is_readable = self
                .object_at(address)
                .is_some_and(|it| is_named(it.tag) && objects.is_always_live(it.object));
            self.at_home((tag, address)) == self.at_home((0, address))
                && (self.accesses.iter().any(covers) || (is_readable && !wanted.writes))
        };
        wanted.length <= LONGEST && (0..wanted.length).all(is_permitted)
    }

    fn precedent(&mut self, terms: &Builder, node: Node) -> (Kind, [u64; 3]) {
        let mut values = node.padded_args().map(|arg| self.of(terms, arg));
        if let Kind::FloatRun {
            op: FloatOp::Add | FloatOp::Mul,
            ..
        } = node.kind
        {
            values[..2].sort_unstable();
        }
        (node.kind, values)
    }
}
