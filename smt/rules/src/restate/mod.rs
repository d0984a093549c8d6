//! Rewrites the new version's terms to look like the old one's, wherever they can be proved equal.
//!
//! Loads, stores and the right to make them are all matched by their terms, and two identical terms need no proof. So a
//! difference that is removed as soon as it arises keeps every later goal small.

mod addresses;
mod division;

use crate::RuleSet;
use addresses::Addresses;
use division::{Division, divisions};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, Function, Stage, Var};
use vouch_kernel::{Build, Cell, Effort, Kind, MEMORY, NEW, OLD, Point, Role, Term, binary};

/// What the old version has done since its last event.
#[derive(Default)]
pub struct Observations {
    /// What it last assigned to each cell.
    values: FxHashMap<Cell, Term>,
    /// For each memory, what a write made of it.
    writes: FxHashMap<Term, Term>,
    addresses: Addresses,
}

/// What is remembered for a whole proof.
#[derive(Default)]
pub struct Hints {
    /// The old version's divisions by constants, by their results.
    divisions: Option<FxHashMap<Var, Division>>,
    /// Pairs that looked as if they should be equal, but were not.
    mistaken: FxHashSet<[Term; 2]>,
}

impl Observations {
    pub fn clear(&mut self) {
        reset(&mut self.values);
        reset(&mut self.writes);
        if !self.addresses.is_empty() {
            self.addresses = Addresses::default();
        }
    }
}

/// Clearing a map takes time for all its capacity, so one that a long block has grown is replaced instead.
fn reset<K, V>(map: &mut FxHashMap<K, V>) {
    if map.capacity() > 256 {
        *map = FxHashMap::default()
    } else {
        map.clear()
    }
}

impl RuleSet<'_> {
    pub(crate) fn note(&mut self, term: Term, role: Role) {
        match role {
            Role::Value(cell) if self.follows_names() => _ = self.old.values.insert(cell, term),
            Role::Address => self
                .prover
                .terms
                .split_offset(term)
                .0
                .into_iter()
                .for_each(|base| self.old.addresses.note(base)),
            Role::Write(before) => _ = self.old.writes.insert(before, term),
            Role::Exact(exact) => self.prover.note_exact(term, exact),
            _ => {}
        }
    }

    /// Whether a new value is compared with its old namesake. Outside SSA form a name may hold several values, but most
    /// hold one, so the later attempts try them too.
    fn follows_names(&self) -> bool {
        let has_variables = |function: &&Function| function.stage <= Stage::Selected;
        self.model.names_are_hints()
            || (!self.prover.is_quick() && self.model.functions.iter().all(has_variables))
    }

    /// Whether there is anything to restate the term as. Asking first spares the work of indexing the facts.
    pub(crate) fn may_restate(&self, term: Term, role: Role) -> bool {
        let differs = |cell: Cell| self.old.values.get(&cell).is_some_and(|&old| old != term);
        match role {
            Role::Value(cell) => differs(cell),
            Role::Computed { result, .. } => differs(Cell::of(result)),
            Role::Address => self.prover.terms.split_offset(term).0.is_some_and(|base| {
                !self.old.addresses.is_empty() && !self.old.addresses.contains(base)
            }),
            Role::Write(before) => self.old.writes.get(&before) != Some(&term),
            Role::Namesake(old) => old != term,
            Role::Loaded | Role::PhiInput => true,
            Role::Exact(_) => false,
        }
    }

    pub(crate) fn restated(&mut self, term: Term, role: Role) -> Term {
        let (rule, restated) = match role {
            Role::Value(cell) => {
                return self.reconcile(self.old.values[&cell], term, Effort::Rules);
            }
            Role::Namesake(old) => return self.reconcile(old, term, Effort::SmallQueries),
            Role::Address => (
                "addresses",
                Some(self.old.addresses.rewrite(&mut self.prover, term)),
            ),
            Role::Write(_) => ("memories", self.as_old_writes(term)),
            Role::Loaded => ("choices and definitions", Some(self.prover.value_of(term))),
            Role::Computed {
                at: Point::Inside(block, index),
                result,
                value_of,
            } => (
                "division",
                self.as_division((block, index), result, value_of),
            ),
            Role::PhiInput => (
                "ranges",
                Some(self.prover.simplify(term))
                    .filter(|&simple| self.prover.terms.value(simple).is_some()),
            ),
            Role::Computed { .. } | Role::Exact(_) => return term,
        };
        self.prover.rule = rule;
        restated.unwrap_or(term)
    }

    /// The result of the new version's instruction as a division, if the old version's namesake is one and this ends a run
    /// of instructions that does the same.
    fn as_division(
        &mut self,
        (block, last): (Block, usize),
        result: Var,
        value_of: &dyn Fn(Var) -> Option<Term>,
    ) -> Option<Term> {
        const LONGEST_RUN: usize = 14;
        let function = self.model.functions[NEW];
        let division = *self
            .hints
            .divisions
            .get_or_insert_with(|| divisions(self.model.functions[OLD]))
            .get(&result)?;
        let is_typed_alike = |var: Var| {
            function
                .vars
                .get(var)
                .is_some_and(|data| data.ty == division.ty)
        };
        let dividend = value_of(division.dividend)
            .filter(|_| is_typed_alike(division.dividend) && is_typed_alike(result))?;
        let latest = &function.blocks[block].insts[last.saturating_sub(LONGEST_RUN)..=last];
        let run = latest
            .rsplit(|inst| function.results(inst).contains(&division.dividend))
            .next()?;
        let terms = &mut self.prover.terms;
        let divisor = terms.constant(division.ty.bits(), division.divisor);
        division
            .is_done_by(function, run)
            .then(|| binary(terms, division.op, division.ty, dividend, divisor))
    }

    /// The value of `new`, written in terms of `old` as far as they are proved to agree. Keeping the two versions' terms
    /// identical like this keeps every later query small. `for_extension` is spent on the bits above a narrower `old`.
    fn reconcile(&mut self, old: Term, new: Term, for_extension: Effort) -> Term {
        let width = self.prover.terms.width(old);
        let full_width = self.prover.terms.width(new);
        if old == new || width > full_width || (width == MEMORY) != (full_width == MEMORY) {
            return new;
        }
        if width == full_width {
            return if self.follow_hint(old, new, Effort::SmallQueries) {
                old
            } else {
                new
            };
        }
        let low = self.prover.terms.truncate(new, width);
        if !self.follow_hint(old, low, Effort::SmallQueries) {
            return new;
        }
        let [signed, unsigned] =
            [true, false].map(|is_signed| self.prover.terms.extend(old, full_width, is_signed));
        if new == signed || self.prover.terms.significant_bits(new) <= width {
            return signed;
        }
        if self.prover.terms.active_bits(new) <= width {
            return unsigned;
        }
        let high = self.prover.terms.extract(new, width, full_width - width);
        if self.prover.terms.value(high).is_some() {
            return self.prover.terms.concat(high, old);
        }
        let is_open = for_extension > Effort::Rules;
        let proved = [signed, unsigned]
            .into_iter()
            .find(|&wide| is_open && self.follow_hint(wide, new, for_extension));
        proved.unwrap_or_else(|| {
            if low == old {
                new
            } else {
                self.prover.terms.concat(high, old)
            }
        })
    }

    fn follow_hint(&mut self, old: Term, new: Term, effort: Effort) -> bool {
        let effort = if old != new && self.hints.mistaken.contains(&[old, new]) {
            Effort::Rules
        } else {
            effort
        };
        let are_equal = self.prover.equal(old, new, effort);
        if !are_equal {
            self.hints.mistaken.insert([old, new]);
        }
        are_equal
    }

    /// A memory of the old version, if the latest stores of the new one cut the same bytes up in another way.
    fn as_old_writes(&mut self, stored: Term) -> Option<Term> {
        const MOST_STORES: usize = 64;
        let terms = &self.prover.terms;
        let (_, place, _) = terms.latest_write(stored)?;
        // The memory before a write that is a constant away from the latest, and its length.
        let undo = |memory: Term| {
            let (earlier, to, length) = terms.latest_write(memory)?;
            terms
                .distance(to.address, place.address)
                .and(Some(earlier).zip(length))
        };
        let mut common = stored;
        let mut new_bytes = 0;
        for new_count in 1..=MOST_STORES {
            let (earlier, length) = undo(common)?;
            common = earlier;
            new_bytes += u128::from(length);
            let mut written = common;
            let mut old_bytes = 0;
            let mut old_count = 0;
            while old_bytes < new_bytes
                && let Some(&later) = self.old.writes.get(&written)
            {
                old_bytes += u128::from(undo(later)?.1);
                old_count += 1;
                written = later;
            }
            if old_count > 0 {
                let is_recut = old_bytes == new_bytes
                    && (old_count != new_count || terms.kind(written) != Kind::Store);
                return (is_recut && self.prover.agree_since(common, [written, stored]))
                    .then_some(written);
            }
        }
        None
    }
}
