//! Turns terms into a small formula for the solver.
//!
//! Terms outside a chosen cone become fresh symbols, which only makes the formula easier to satisfy, and loads become
//! choices among the writes that they may see.

use crate::term::{Kind, MEMORY, Object, Pointer, TAG_BITS, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Each copy doubles the places that a byte may have come from, so loads past this many are left as unknowns.
const MOST_UNFOLDINGS: usize = 1200;

/// The bytes of a constant object up to this size are spelt out for a load at an unknown offset.
const LARGEST_TABLE: u64 = 1024;

pub struct Lowering<'t, 'a> {
    terms: &'t mut Terms<'a>,
    is_in_cone: &'t dyn Fn(Term) -> bool,
    /// Whether to ignore objects, as a search for real inputs may.
    pub is_flat: bool,
    unfoldings: usize,
    lowered: FxHashMap<Term, Term>,
    expanded: FxHashMap<Term, Term>,
}

impl<'t, 'a> Lowering<'t, 'a> {
    pub fn new(terms: &'t mut Terms<'a>, is_in_cone: &'t dyn Fn(Term) -> bool) -> Self {
        Lowering {
            terms,
            is_in_cone,
            is_flat: false,
            unfoldings: 0,
            lowered: FxHashMap::default(),
            expanded: FxHashMap::default(),
        }
    }

    pub fn lower(&mut self, term: Term) -> Term {
        let visible = self.crop(term);
        self.expand(visible)
    }

    fn crop(&mut self, term: Term) -> Term {
        let node = self.terms.node(term);
        if node.args().is_empty() {
            return term;
        }
        if let Some(&lowered) = self.lowered.get(&term) {
            return lowered;
        }
        let lowered = if is_wiring(node.kind) || (self.is_in_cone)(term) {
            let args: SmallVec<[Term; 3]> = node.args().iter().map(|&arg| self.crop(arg)).collect();
            if args[..] == *node.args() {
                term
            } else {
                self.terms.apply(node.kind, node.width(), &args)
            }
        } else {
            self.terms.stand_in(term)
        };
        self.lowered.insert(term, lowered);
        lowered
    }

    /// The same value with no load in it.
    fn expand(&mut self, term: Term) -> Term {
        let node = self.terms.node(term);
        if node.args().is_empty() {
            return term;
        }
        if let Some(&expanded) = self.expanded.get(&term) {
            return expanded;
        }
        let is_load = matches!(node.kind, Kind::Load | Kind::LoadTag);
        self.unfoldings += usize::from(is_load);
        let expanded = if is_load && self.unfoldings > MOST_UNFOLDINGS {
            self.terms.fresh(node.width())
        } else if is_load {
            let unfolded = self.unfold(
                node.kind,
                node.args()[0],
                self.terms.pointer(node.args()[1]),
                node.width(),
            );
            self.expand(unfolded)
        } else {
            let args: SmallVec<[Term; 3]> =
                node.args().iter().map(|&arg| self.expand(arg)).collect();
            let same = if args[..] == *node.args() {
                term
            } else {
                self.terms.apply(node.kind, node.width(), &args)
            };
            if matches!(node.kind, Kind::Accessible { .. }) && !self.is_flat {
                self.with_home(same)
            } else {
                same
            }
        };
        self.expanded.insert(term, expanded);
        expanded
    }

    /// A defined access lies in the object that its pointer names.
    fn with_home(&mut self, accessible: Term) -> Term {
        let node = self.terms.node(accessible);
        let pointer = self.terms.pointer(node.args()[1]);
        let length = self
            .terms
            .value(node.args()[2])
            .filter(|&length| length <= 8)
            .unwrap_or(0);
        (0..length as i64).fold(accessible, |all, offset| {
            let byte = self.terms.advance(pointer, offset);
            let named = self.home(byte);
            let actual = self
                .terms
                .verbatim(Kind::ObjectAt, TAG_BITS, &[byte.address]);
            let agree = self.terms.eq(named, actual);
            self.terms.and(all, agree)
        })
    }

    fn home(&mut self, pointer: Pointer) -> Term {
        if self.is_flat {
            return self.terms.any_object();
        }
        let is_tagged = self.terms.is_non_zero(pointer.tag);
        let found = self
            .terms
            .verbatim(Kind::ObjectAt, TAG_BITS, &[pointer.address]);
        self.terms.ite(is_tagged, pointer.tag, found)
    }

    fn read(&mut self, kind: Kind, memory: Term, from: Pointer) -> Term {
        if kind == Kind::Load {
            self.terms.load(memory, from, 1)
        } else {
            self.terms.load_tag(memory, from)
        }
    }

    /// A load in terms of narrower loads, or of loads from earlier memories.
    fn unfold(&mut self, kind: Kind, memory: Term, from: Pointer, width: u32) -> Term {
        if kind == Kind::Load && width > 8 {
            let rest = self.terms.advance(from, 1);
            let high = self.terms.load(memory, rest, width / 8 - 1);
            let low = self.terms.load(memory, from, 1);
            return self.terms.verbatim(Kind::Concat, width, &[high, low]);
        }
        let node = self.terms.node(memory);
        let home = self.home(from);
        let &[first, second, third] = node.args() else {
            let unknown = self
                .terms
                .verbatim(Kind::Cell, width, &[memory, home, from.address]);
            return self.look_up(kind, from, unknown);
        };
        let (hits, written, earlier) = match node.kind {
            Kind::Ite => (first, self.read(kind, second, from), third),
            Kind::Replace if self.is_flat => return self.read(kind, first, from),
            Kind::Replace => (
                self.terms.eq(home, second),
                self.read(kind, third, from),
                first,
            ),
            _ => {
                let (hits, written) = self.read_from_write(kind, memory, from);
                (hits, written, first)
            }
        };
        let unwritten = self.read(kind, earlier, from);
        self.terms.ite(hits, written, unwritten)
    }

    /// The byte of a small constant object, or else `unknown`.
    fn look_up(&mut self, kind: Kind, from: Pointer, unknown: Term) -> Term {
        let objects = &self.terms.objects;
        let is_table = |object: &Object| {
            objects.is_constant(*object) && objects.size(*object) <= LARGEST_TABLE
        };
        let Some(object) = self.terms.object_of_tag(from.tag).filter(is_table) else {
            return unknown;
        };
        let start = Pointer {
            address: self.terms.base(object),
            ..from
        };
        let any_memory = self.terms.zeros(MEMORY);
        (0..self.terms.objects.size(object) as i64).fold(unknown, |otherwise, offset| {
            let entry = self.terms.advance(start, offset);
            let is_here = self.terms.eq(from.address, entry.address);
            let byte = self.read(kind, any_memory, entry);
            self.terms.ite(is_here, byte, otherwise)
        })
    }

    /// Whether the latest write covers the byte, and what it wrote there if so.
    fn read_from_write(&mut self, kind: Kind, memory: Term, from: Pointer) -> (Term, Term) {
        let node = self.terms.node(memory);
        let to = self.terms.pointer(node.args()[1]);
        let [first, second] = self.terms.unpair(node.args()[2]);
        let offset = self.terms.sub(from.address, to.address);
        let stored_bytes = u64::from(self.terms.width(second) / 8);
        let length = if node.kind == Kind::Store {
            self.terms.constant(64, stored_bytes)
        } else {
            second
        };
        let written = match (node.kind, kind) {
            (Kind::Copy { keeps_tags: true }, _) | (Kind::Copy { .. }, Kind::Load) => {
                let (source, start) = self.terms.copy_origin(first);
                let address = self.terms.add(start.address, offset);
                self.read(kind, source, Pointer { address, ..start })
            }
            (Kind::Store, Kind::Load) => {
                let wide = self.terms.extend(second, 64, false);
                let bits = self.terms.shift_by(Kind::Shl, offset, 3);
                let moved = self.terms.shift(Kind::LShr, wide, bits);
                self.terms.truncate(moved, 8)
            }
            (Kind::Copy { .. } | Kind::Fill, Kind::LoadTag) => self.terms.any_object(),
            _ => first,
        };
        let read_home = self.home(from);
        let write_home = self.home(Pointer {
            tag: to.tag,
            ..from
        });
        let in_range = self.terms.less(Kind::Ult, offset, length);
        let in_object = self.terms.eq(read_home, write_home);
        (self.terms.and(in_range, in_object), written)
    }
}

/// These cost the solver nothing, so they are never cut off.
pub fn is_wiring(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Pair | Kind::Concat | Kind::Sext | Kind::Extract(_)
    )
}
