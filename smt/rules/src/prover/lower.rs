//! Turns terms into a small formula for the solver.
//!
//! Terms outside a chosen cone become fresh symbols, which only makes the formula easier to satisfy, and loads become
//! choices among the writes that they may see.

use crate::Builder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_kernel::{Build, Kind, MEMORY, Object, Pointer, Term, lies_in_its_object, unfold};

/// Each copy doubles the places that a byte may have come from, so loads past this many are left as unknowns.
const MOST_UNFOLDINGS: usize = 1200;

/// The bytes of a constant object up to this size are spelt out for a load at an unknown offset.
const LARGEST_TABLE: u64 = 1024;

/// The lowering of some terms, which share their unknowns.
pub struct Lowering<'t, 'a> {
    terms: &'t mut Builder<'a>,
    is_in_cone: &'t dyn Fn(Term) -> bool,
    /// Whether to ignore objects, as a search for real inputs may.
    pub is_flat: bool,
    unfoldings: usize,
    lowered: FxHashMap<Term, Term>,
    expanded: FxHashMap<Term, Term>,
}

impl<'t, 'a> Lowering<'t, 'a> {
    /// It looks only into the terms that are in the cone.
    pub fn new(terms: &'t mut Builder<'a>, is_in_cone: &'t dyn Fn(Term) -> bool) -> Self {
        Lowering {
            terms,
            is_in_cone,
            is_flat: false,
            unfoldings: 0,
            lowered: FxHashMap::default(),
            expanded: FxHashMap::default(),
        }
    }

    /// The term with unknowns for what lies outside the cone, and with no load.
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
            let mut unfolded = unfold(self.terms, term, self.is_flat);
            if self.terms.kind(unfolded) == Kind::Cell {
                unfolded = self.look_up(node.kind, self.terms.pointer(node.args()[1]), unfolded);
            }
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
                let is_at_home = lies_in_its_object(self.terms, same);
                self.terms.and(same, is_at_home)
            } else {
                self.terms.without_odd_factor(same).unwrap_or(same)
            }
        };
        self.expanded.insert(term, expanded);
        expanded
    }

    /// The byte of a small constant object, or else `unknown`.
    fn look_up(&mut self, kind: Kind, from: Pointer, unknown: Term) -> Term {
        let objects = self.terms.objects();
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
        (0..self.terms.objects().size(object) as i64).fold(unknown, |otherwise, offset| {
            let entry = self.terms.advance(start, offset);
            let is_here = self.terms.eq(from.address, entry.address);
            let byte = if kind == Kind::Load {
                self.terms.load(any_memory, entry, 1)
            } else {
                self.terms.load_tag(any_memory, entry)
            };
            self.terms.ite(is_here, byte, otherwise)
        })
    }
}

/// These cost the solver nothing, so they are never cut off.
pub fn is_wiring(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Pair | Kind::Concat | Kind::Sext | Kind::Extract(_)
    )
}
