//! Shows that the new version may make an access, from the accesses that the old version has survived.

use super::memories::tile;
use super::{Prover, Tier};
use vouch_kernel::{Build, Effort, Kind, Pointer, Survived, Term, Terms};

/// How many of the latest facts are searched for an access like the one in hand.
const FACTS_SEARCHED: usize = 512;

#[derive(Clone, Copy)]
struct Access {
    /// The condition that it is defined.
    condition: Term,
    writes: bool,
    epoch: Term,
    pointer: Pointer,
    length: Term,
}

impl Access {
    fn of(terms: &Terms, accessible: Term) -> Option<Access> {
        let node = terms.node(accessible);
        let (Kind::Accessible { writes }, &[epoch, pointer, length]) = (node.kind, node.args())
        else {
            return None;
        };
        Some(Access {
            condition: accessible,
            writes,
            epoch,
            pointer: terms.pointer(pointer),
            length,
        })
    }
}

impl Prover<'_> {
    /// Whether the old version survived this very condition, under guards of which one must hold.
    pub(crate) fn has_survived(
        &mut self,
        survived: &[Survived],
        condition: Term,
        effort: Effort,
    ) -> bool {
        let guards: Vec<Term> = survived
            .iter()
            .filter(|it| it.condition == condition)
            .map(|it| it.guard)
            .collect();
        self.rely_on(condition);
        guards.iter().any(|&guard| self.decide(guard) == Some(true)) || {
            let some_guard = self.terms.any(&guards);
            let is_worth_asking = effort > Effort::Rules && !guards.is_empty();
            self.decide(some_guard) == Some(true)
                || (is_worth_asking && self.holds(some_guard, effort))
        }
    }

    /// Whether the facts hold an access at this very address.
    pub(crate) fn has_accessed(&self, address: Term) -> bool {
        let latest = self.facts.iter().take(FACTS_SEARCHED);
        let mut accesses = latest.filter_map(|fact| Access::of(&self.terms, fact.0));
        accesses.any(|access| access.pointer.address == address)
    }

    /// The old version's accesses in the same epoch that would permit this one, each with its guard.
    fn accesses_like(&self, survived: &[Survived], wanted: Access) -> Vec<(Term, Access)> {
        let terms = &self.terms;
        let certain = self
            .facts
            .iter()
            .take(FACTS_SEARCHED)
            .filter(|fact| fact.1)
            .map(|fact| (Term::TRUE, fact.0));
        let as_access = |(guard, fact): (Term, Term)| {
            let access = Access::of(terms, fact)?;
            (access.epoch == wanted.epoch && (access.writes || !wanted.writes))
                .then_some((guard, access))
        };
        certain
            .chain(survived.iter().map(|it| (it.guard, it.condition)))
            .filter_map(as_access)
            .collect()
    }

    /// Whether the access is defined because of those that the old version makes, or because it reads a live object.
    pub(crate) fn is_covered(
        &mut self,
        survived: &[Survived],
        accessible: Term,
        effort: Effort,
    ) -> bool {
        let Some(wanted) = Access::of(&self.terms, accessible) else {
            return false;
        };
        let made = self.accesses_like(survived, wanted);
        self.is_tiled(wanted, &made)
            || self.reads_live_object(wanted, effort)
            || (effort > Effort::Rules && self.lies_within_one(wanted, &made))
            || (effort > Effort::Rules
                && self.tier == Tier::Thorough
                && self.each_byte_is_made(wanted, &made))
    }

    /// For accesses that adjoin only because of what the facts say.
    fn each_byte_is_made(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        const MOST_BYTES: u64 = 16;
        let Some(length @ 2..=MOST_BYTES) = self.terms.value(wanted.length) else {
            return false;
        };
        (0..length as i64).all(|offset| {
            let pointer = self.terms.advance(wanted.pointer, offset);
            let length = self.terms.constant(64, 1);
            self.lies_within_one(
                Access {
                    pointer,
                    length,
                    ..wanted
                },
                made,
            )
        })
    }

    fn reads_live_object(&mut self, wanted: Access, effort: Effort) -> bool {
        let terms = &mut self.terms;
        let object = terms
            .object_of_tag(wanted.pointer.tag)
            .filter(|&object| !wanted.writes && terms.objects().is_always_live(object));
        object.is_some_and(|object| {
            let terms = &mut self.terms;
            let base = terms.base(object);
            let size = terms.objects().size(object);
            let size = terms.constant(64, size);
            let is_inside =
                terms.lies_within((wanted.pointer.address, wanted.length), (base, size));
            self.holds(is_inside, effort.min(Effort::SmallQueries))
        })
    }

    /// Whether accesses at constant distances cover every byte.
    fn is_tiled(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        let Some(length) = self.terms.value(wanted.length) else {
            return false;
        };
        let mut spans = Vec::new();
        for &(guard, access) in made {
            let terms = &self.terms;
            let span = terms
                .distance(access.pointer.address, wanted.pointer.address)
                .zip(terms.value(access.length));
            if let Some(span) = span
                && (!self.terms.objects().stores_tags || access.pointer.tag == wanted.pointer.tag)
                && self.decide(guard) == Some(true)
            {
                if span.0 < length as i64 && span.0.saturating_add_unsigned(span.1) > 0 {
                    self.rely_on(access.condition);
                }
                spans.push(span);
            }
        }
        tile(spans, length)
    }

    fn lies_within_one(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        const MOST_ALTERNATIVES: usize = 24;
        /// A quick attempt tries only so many, whose addresses have the most in common with this one.
        const MOST_LIKELY: usize = 4;
        let mut made = made.to_vec();
        let gap = |access: &Access| {
            self.terms.linear(&[
                (access.pointer.address, 1),
                (wanted.pointer.address, u64::MAX),
            ])
        };
        made.sort_by_cached_key(|(_, access)| {
            let gap = gap(access);
            (gap.parts.len(), (gap.constant as i64).unsigned_abs())
        });
        let most = if self.is_quick() {
            MOST_LIKELY
        } else {
            MOST_ALTERNATIVES
        };
        let mut alternatives = Vec::new();
        for (guard, access) in made {
            let has_tags = self.terms.objects().stores_tags;
            let terms = &mut self.terms;
            let same_tag = if has_tags {
                terms.eq(access.pointer.tag, wanted.pointer.tag)
            } else {
                Term::TRUE
            };
            let is_inside = terms.lies_within(
                (wanted.pointer.address, wanted.length),
                (access.pointer.address, access.length),
            );
            let within = terms.all(&[guard, same_tag, is_inside]);
            if within != Term::FALSE && self.holds(within, Effort::SmallQueries) {
                self.rely_on(access.condition);
                return true;
            }
            alternatives.extend(Some((within, access.condition)).filter(|_| within != Term::FALSE));
            if alternatives.len() == most {
                break;
            }
        }
        let (alternatives, accesses): (Vec<Term>, Vec<Term>) = alternatives.into_iter().unzip();
        accesses.into_iter().for_each(|access| self.rely_on(access));
        let within_some = self.terms.any(&alternatives);
        self.holds(within_some, Effort::AllQueries)
    }
}
