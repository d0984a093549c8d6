//! An index of one set of facts, the current one. Moving to another undoes and redoes only the facts where the two differ.

use super::Reason;
use super::intervals::{innermost, subject};
use crate::Builder;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use vouch_kernel::{Fact, FactSet, FactTree, Kind, Term};

/// A fact, and what has been seen of its form.
#[derive(Clone, Copy)]
struct Entry {
    set: FactSet,
    fact: Fact,
    /// The term that the condition confines to intervals, if it has that form.
    subject: Option<Term>,
    form: Form,
}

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

/// The tree of all facts, and the index of the current set.
#[derive(Default)]
pub struct Facts {
    /// All the sets.
    pub tree: FactTree,
    /// The facts of the current set, oldest first.
    path: Vec<Entry>,
    /// For each term, the entries that say that it is false and that it is true. The empty set stands for none.
    verdicts: Vec<[FactSet; 2]>,
    by_subject: FxHashMap<Term, Vec<(Term, bool)>>,
    by_operand: FxHashMap<Term, Vec<(Term, bool)>>,
    relations: Vec<(Term, bool)>,
    /// For a load, its value and the condition that says so.
    definitions: FxHashMap<Term, (Term, Term)>,
    /// The facts and steps that have been used, while an answer is being explained.
    pub(super) used: Option<RefCell<Vec<Reason>>>,
}

impl Facts {
    /// The set that is indexed.
    pub fn current(&self) -> FactSet {
        self.path
            .last()
            .map_or(FactSet::default(), |entry| entry.set)
    }

    /// Whether the current set is this one, or has grown from it.
    pub fn includes(&self, set: FactSet) -> bool {
        self.tree
            .size(set)
            .checked_sub(1)
            .is_none_or(|last| self.path.get(last).is_some_and(|entry| entry.set == set))
    }

    /// Makes this set the current one.
    pub fn switch_to(&mut self, terms: &Builder, set: FactSet) {
        if self.current() == set {
            return;
        }
        let mut missing = smallvec::SmallVec::<[FactSet; 16]>::new();
        let mut shared = set;
        while !self.includes(shared) {
            missing.push(shared);
            shared = self.tree.parent(shared);
        }
        while self.current() != shared {
            self.leave();
        }
        missing
            .into_iter()
            .rev()
            .for_each(|next| self.enter(terms, next));
    }

    fn classify(&self, terms: &Builder, set: FactSet) -> Entry {
        let fact = self.tree.newest(set);
        let node = terms.node(fact.condition);
        if let (true, &[load, value]) = (fact.is_definition, node.args())
            && !self.definitions.contains_key(&load)
        {
            return Entry {
                set,
                fact,
                subject: None,
                form: Form::Definition(load, value),
            };
        }
        let subject = subject(terms, fact.condition);
        let form = match (node.kind, node.args(), subject) {
            (Kind::Eq | Kind::Ult | Kind::Slt, &[a, b], None) => {
                Form::Relation([a, b].map(|it| innermost(terms, it)))
            }
            (kind, ..) if kind.is_precedent() => Form::Precedent,
            _ => Form::Other,
        };
        Entry {
            set,
            fact,
            subject,
            form,
        }
    }

    fn enter(&mut self, terms: &Builder, set: FactSet) {
        let entry = self.classify(terms, set);
        let Fact {
            condition, holds, ..
        } = entry.fact;
        if self.verdicts.len() <= condition.index() {
            self.verdicts
                .resize(2 * condition.index() + 1, [FactSet::default(); 2]);
        }
        self.verdicts[condition.index()][usize::from(holds)] = set;
        if let Some(subject) = entry.subject {
            self.by_subject
                .entry(subject)
                .or_default()
                .push((condition, holds));
        }
        match entry.form {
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
            Form::Definition(load, value) => _ = self.definitions.insert(load, (value, condition)),
        }
        self.path.push(entry);
    }

    fn leave(&mut self) {
        let Some(Entry {
            fact,
            subject,
            form,
            ..
        }) = self.path.pop()
        else {
            return;
        };
        self.verdicts[fact.condition.index()][usize::from(fact.holds)] = FactSet::default();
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
    }

    /// Adds a fact to the current set, for the length of one argument.
    pub fn suppose(&mut self, terms: &Builder, fact: Fact) {
        if fact.condition == terms.truth(fact.holds) || self.says(fact.condition, fact.holds) {
            return;
        }
        let parent = self.current();
        let set = self.tree.extend(parent, fact, self.tree.origin(parent));
        self.enter(terms, set);
        for part in fact.parts(terms).into_iter().flatten() {
            self.suppose(terms, part);
        }
    }

    /// The current facts other than precedents, newest first.
    pub fn iter(&self) -> impl Iterator<Item = (Term, bool)> + use<'_> {
        let entries = self
            .path
            .iter()
            .rev()
            .filter(|entry| !matches!(entry.form, Form::Precedent));
        entries.map(|entry| (entry.fact.condition, entry.fact.holds))
    }

    /// The precedents among the current facts, newest first.
    pub fn precedents(&self) -> impl Iterator<Item = Term> + use<'_> {
        let entries = self
            .path
            .iter()
            .rev()
            .filter(|entry| matches!(entry.form, Form::Precedent) && entry.fact.holds);
        entries.map(|entry| entry.fact.condition)
    }

    pub(crate) fn has_definitions(&self) -> bool {
        !self.definitions.is_empty()
    }

    pub(crate) fn definition(&self, load: Term) -> Option<Term> {
        let &(value, condition) = self.definitions.get(&load)?;
        self.note_use((condition, true));
        Some(value)
    }

    /// The current comparisons of two values that are not constants, oldest first.
    pub(crate) fn relations(&self) -> &[(Term, bool)] {
        &self.relations
    }

    /// Those in which one side is an offset or an extension of `operand`.
    pub(crate) fn relations_of(&self, operand: Term) -> &[(Term, bool)] {
        self.by_operand.get(&operand).map_or(&[], Vec::as_slice)
    }

    /// The entry of the current set that has this fact.
    pub fn find(&self, condition: Term, holds: bool) -> Option<FactSet> {
        let entries = self.verdicts.get(condition.index())?;
        Some(entries[usize::from(holds)]).filter(|&set| set != FactSet::default())
    }

    pub(crate) fn says(&self, condition: Term, holds: bool) -> bool {
        self.note_use((condition, holds));
        self.find(condition, holds).is_some()
    }

    /// Notes that an answer may rest on this fact.
    pub(crate) fn note_use(&self, (condition, holds): (Term, bool)) {
        if let Some(used) = &self.used {
            used.borrow_mut()
                .extend(self.find(condition, holds).map(Reason::Fact));
        }
    }

    pub(super) fn note_reason(&self, reason: Reason) {
        if let Some(used) = &self.used {
            used.borrow_mut().push(reason);
        }
    }

    /// The current facts that may confine `subject`, oldest first.
    pub(crate) fn about(&self, subject: Term) -> &[(Term, bool)] {
        self.by_subject.get(&subject).map_or(&[], Vec::as_slice)
    }
}
