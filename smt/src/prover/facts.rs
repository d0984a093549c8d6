//! Sets of conditions known to hold, as paths from the root of one tree: a set is a number, and extending one is cheap.
//!
//! One set is current. Moving to another undoes and redoes only the facts where the two differ.

use super::intervals::{innermost, subject};
use crate::term::{Kind, Term, Terms};
use rustc_hash::FxHashMap;
use vouch_ir::Block;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FactSet(u32);

#[derive(Clone, Copy)]
struct Entry {
    parent: FactSet,
    depth: u32,
    /// Never a negation.
    condition: Term,
    holds: bool,
    /// The term that the condition confines to intervals, if it has that form.
    subject: Option<Term>,
    form: Form,
    origin: Origin,
}

/// The place in the code where a fact was learnt. It means the same in every round of a proof, as terms do not.
pub type Origin = (Block, usize);

#[derive(Clone, Copy)]
enum Form {
    Other,
    /// See [`Kind::is_precedent`]. It says nothing of values, so most reasoning passes it over.
    Precedent,
    /// It compares two values, which are offsets or extensions of these.
    Relation([Term; 2]),
    /// It says that a load has this value.
    Definition(Term, Term),
}

pub struct Facts {
    /// Of the facts that are added next.
    pub origin: Origin,
    entries: Vec<Entry>,
    /// The entries of the current set, from the root.
    path: Vec<FactSet>,
    /// For each term, whether the current set says that it is false, and that it is true.
    verdicts: Vec<[bool; 2]>,
    by_subject: FxHashMap<Term, Vec<(Term, bool)>>,
    by_operand: FxHashMap<Term, Vec<(Term, bool)>>,
    relations: Vec<(Term, bool)>,
    definitions: FxHashMap<Term, Term>,
}

impl Facts {
    pub fn new() -> Facts {
        let origin = (Block::from_u32(0), 0);
        let root = Entry {
            parent: FactSet(0),
            depth: 0,
            condition: Term::TRUE,
            holds: true,
            subject: None,
            form: Form::Other,
            origin,
        };
        Facts {
            origin,
            entries: vec![root],
            path: vec![FactSet(0)],
            verdicts: Vec::new(),
            by_subject: FxHashMap::default(),
            by_operand: FxHashMap::default(),
            relations: Vec::new(),
            definitions: FxHashMap::default(),
        }
    }

    fn entry(&self, set: FactSet) -> Entry {
        self.entries[set.0 as usize]
    }

    pub fn current(&self) -> FactSet {
        self.path[self.path.len() - 1]
    }

    pub fn size(&self, set: FactSet) -> usize {
        self.entry(set).depth as usize
    }

    pub fn includes(&self, set: FactSet) -> bool {
        self.path.get(self.size(set)) == Some(&set)
    }

    /// The newest fact of a set, and the set without it.
    pub fn split_newest(&self, set: FactSet) -> Option<((Term, bool), FactSet)> {
        let entry = self.entry(set);
        (entry.depth > 0).then_some(((entry.condition, entry.holds), entry.parent))
    }

    /// The oldest `size` facts of the set.
    fn oldest(&self, mut set: FactSet, size: usize) -> FactSet {
        while self.size(set) > size {
            set = self.entry(set).parent;
        }
        set
    }

    /// Where the first fact of the set that the other lacks was learnt.
    pub fn first_unshared(&self, set: FactSet, other: FactSet) -> Origin {
        self.entry(self.oldest(set, self.size(self.common(set, other)) + 1))
            .origin
    }

    /// The facts of the set that are older than any from these places.
    pub fn before_any_of(&self, set: FactSet, origins: &[Origin]) -> FactSet {
        let sets = std::iter::successors(Some(set), |&set| Some(self.entry(set).parent))
            .take(self.size(set));
        let cut = sets
            .take_while(|_| !origins.is_empty())
            .filter(|&set| origins.contains(&self.entry(set).origin))
            .last();
        cut.map_or(set, |cut| self.entry(cut).parent)
    }

    /// The facts that both sets began with.
    pub fn common(&self, a: FactSet, b: FactSet) -> FactSet {
        let size = self.size(a).min(self.size(b));
        let mut a = self.oldest(a, size);
        let mut b = self.oldest(b, size);
        while a != b {
            a = self.entry(a).parent;
            b = self.entry(b).parent;
        }
        a
    }

    pub fn switch_to(&mut self, set: FactSet) {
        let mut missing = smallvec::SmallVec::<[FactSet; 16]>::new();
        let mut shared = set;
        while !self.includes(shared) {
            missing.push(shared);
            shared = self.entry(shared).parent;
        }
        while self.current() != shared {
            self.leave();
        }
        missing.into_iter().rev().for_each(|next| self.enter(next));
    }

    fn enter(&mut self, set: FactSet) {
        let Entry {
            condition,
            holds,
            subject,
            form,
            ..
        } = self.entry(set);
        if self.verdicts.len() <= condition.index() {
            self.verdicts.resize(2 * condition.index() + 1, [false; 2]);
        }
        self.verdicts[condition.index()][usize::from(holds)] = true;
        if let Some(subject) = subject {
            self.by_subject
                .entry(subject)
                .or_default()
                .push((condition, holds));
        }
        match form {
            Form::Other | Form::Precedent => {}
            Form::Relation(operands) => {
                operands.into_iter().for_each(|it| {
                    self.by_operand
                        .entry(it)
                        .or_default()
                        .push((condition, holds))
                });
                self.relations.push((condition, holds));
            }
            Form::Definition(load, value) => _ = self.definitions.insert(load, value),
        }
        self.path.push(set);
    }

    fn leave(&mut self) {
        let Entry {
            condition,
            holds,
            subject,
            form,
            ..
        } = self.entry(self.current());
        self.verdicts[condition.index()][usize::from(holds)] = false;
        if let Some(facts) = subject.and_then(|subject| self.by_subject.get_mut(&subject)) {
            facts.pop();
        }
        match form {
            Form::Other | Form::Precedent => {}
            Form::Relation(operands) => {
                operands
                    .into_iter()
                    .for_each(|it| _ = self.by_operand.entry(it).or_default().pop());
                self.relations.pop();
            }
            Form::Definition(load, _) => _ = self.definitions.remove(&load),
        }
        self.path.pop();
    }

    /// Adds to the current set that `condition` has this truth value.
    pub fn assume(&mut self, terms: &Terms, condition: Term, holds: bool) {
        if let Some(inner) = terms.negated(condition) {
            return self.assume(terms, inner, !holds);
        }
        if condition == terms.truth(holds) || self.says(condition, holds) {
            return;
        }
        let node = terms.node(condition);
        let subject = subject(terms, condition);
        let form = match (node.kind, node.args(), subject) {
            (Kind::Eq | Kind::Ult | Kind::Slt, &[a, b], None) => {
                Form::Relation([a, b].map(|it| innermost(terms, it)))
            }
            (kind, ..) if kind.is_precedent() => Form::Precedent,
            _ => Form::Other,
        };
        self.add(condition, holds, subject, form);
        if let Some(parts) = terms.matches::<2>(condition, if holds { Kind::And } else { Kind::Or })
        {
            parts
                .into_iter()
                .for_each(|part| self.assume(terms, part, holds));
        }
    }

    fn add(&mut self, condition: Term, holds: bool, subject: Option<Term>, form: Form) {
        self.entries.push(Entry {
            parent: self.current(),
            depth: self.path.len() as u32,
            condition,
            holds,
            subject,
            form,
            origin: self.origin,
        });
        self.enter(FactSet(self.entries.len() as u32 - 1));
    }

    /// Adds that a load equals `value`, which is to be used in its place.
    pub fn define(&mut self, terms: &mut Terms, load: Term, value: Term) {
        let condition = terms.verbatim(Kind::Eq, 1, &[load, value]);
        if self.definitions.contains_key(&load) || self.says(condition, true) {
            return self.assume(terms, condition, true);
        }
        self.add(condition, true, None, Form::Definition(load, value));
    }

    pub fn has_definitions(&self) -> bool {
        !self.definitions.is_empty()
    }

    pub fn definition(&self, load: Term) -> Option<Term> {
        self.definitions.get(&load).copied()
    }

    /// The current comparisons of two values that are not constants, oldest first.
    pub fn relations(&self) -> &[(Term, bool)] {
        &self.relations
    }

    /// Those in which one side is an offset or an extension of `operand`.
    pub fn relations_of(&self, operand: Term) -> &[(Term, bool)] {
        self.by_operand.get(&operand).map_or(&[], Vec::as_slice)
    }

    pub fn says(&self, condition: Term, holds: bool) -> bool {
        self.verdicts
            .get(condition.index())
            .is_some_and(|verdict| verdict[usize::from(holds)])
    }

    /// The current facts that may confine `subject`, oldest first.
    pub fn about(&self, subject: Term) -> &[(Term, bool)] {
        self.by_subject.get(&subject).map_or(&[], Vec::as_slice)
    }

    /// The current facts other than precedents, newest first.
    pub fn iter(&self) -> impl Iterator<Item = (Term, bool)> + use<'_> {
        self.newest_first()
            .filter(|entry| !matches!(entry.form, Form::Precedent))
            .map(|it| (it.condition, it.holds))
    }

    /// Newest first.
    pub fn precedents(&self) -> impl Iterator<Item = Term> + use<'_> {
        self.newest_first()
            .filter(|entry| matches!(entry.form, Form::Precedent) && entry.holds)
            .map(|it| it.condition)
    }

    fn newest_first(&self) -> impl Iterator<Item = Entry> + use<'_> {
        self.path[1..].iter().rev().map(|&set| self.entry(set))
    }
}
