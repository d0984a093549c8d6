//! The addresses that the old version has used since its last event. The new version's are rewritten to look like them,
//! since loads, stores and the right to make them are all matched by their terms.

use crate::Prover;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_kernel::{FactSet, Term};

#[derive(Default)]
pub struct Addresses {
    /// Each without its constant offset.
    bases: Vec<Term>,
    is_base: FxHashSet<Term>,
    /// For the simple form of a base, less its constant, the base and that constant.
    by_simple_form: FxHashMap<Term, (Term, u64)>,
    /// The facts that those forms rest on, and how many bases they cover.
    indexed: (FactSet, usize),
}

impl Addresses {
    pub fn note(&mut self, base: Term) {
        if self.is_base.insert(base) {
            self.bases.push(base);
        }
    }

    pub fn contains(&self, base: Term) -> bool {
        self.is_base.contains(&base)
    }

    pub fn is_empty(&self) -> bool {
        self.bases.is_empty()
    }

    /// A term that equals `address` under the current facts.
    pub fn rewrite(&mut self, prover: &mut Prover, address: Term) -> Term {
        if self.indexed.0 != prover.facts.current() {
            self.by_simple_form = FxHashMap::default();
            self.indexed = (prover.facts.current(), 0);
        }
        for &base in &self.bases[std::mem::replace(&mut self.indexed.1, self.bases.len())..] {
            let simple = prover.simplify(base);
            if let (Some(form), constant) = prover.terms.split_offset(simple) {
                self.by_simple_form.entry(form).or_insert((base, constant));
            }
        }
        let simple = prover.simplify(address);
        let (form, constant) = prover.terms.split_offset(simple);
        let known = form.and_then(|form| self.by_simple_form.get(&form));
        let Some(&(base, own)) = known else {
            return address;
        };
        // An access that has moved down past a branch is one that the old version made in an earlier step.
        // Were it made plain, it would name its object where that one did not.
        let is_plain = prover.terms.object_of_base(base).is_some();
        if is_plain && prover.has_accessed(address) {
            return address;
        }
        prover.terms.offset(base, constant.wrapping_sub(own) as i64)
    }
}
