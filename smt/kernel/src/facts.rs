//! Sets of conditions known to hold, as paths from the root of one tree: a set is a number, and extending one is cheap.

use crate::term::{Kind, Term, Terms};
use vouch_ir::Block;

/// A node of a [`FactTree`]. It stands for its own fact and those of all its ancestors. The default is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FactSet(u32);

impl FactSet {
    /// Its position in the tree. A set comes after its ancestors.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The instruction at which a fact was learnt. It means the same in every round of a proof, as terms do not.
pub type Origin = (Block, usize);

/// A condition and its truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    /// Never a negation.
    pub condition: Term,
    /// Whether it is true.
    pub holds: bool,
    /// A hint that the condition is `load == value`, and that the value had best be used in the load's place.
    pub is_definition: bool,
}

impl Fact {
    /// That `condition` has this truth value.
    pub fn new(terms: &Terms, condition: Term, holds: bool) -> Fact {
        match terms.negated(condition) {
            Some(inner) => Fact::new(terms, inner, !holds),
            None => Fact {
                condition,
                holds,
                is_definition: false,
            },
        }
    }

    /// The two facts that it is the conjunction of.
    pub fn parts(self, terms: &Terms) -> Option<[Fact; 2]> {
        let parts = terms.matches(
            self.condition,
            if self.holds { Kind::And } else { Kind::Or },
        )?;
        Some(parts.map(|part| Fact::new(terms, part, self.holds)))
    }
}

#[derive(Clone, Copy)]
struct Entry {
    fact: Fact,
    origin: Origin,
    parent: FactSet,
    /// An ancestor, so spaced that any other is reached in logarithmic time (Myers, "An applicative random-access stack",
    /// 1983).
    jump: FactSet,
    size: u32,
    /// The youngest condition of the set.
    youngest: Term,
}

/// All the sets of one proof. It only grows, and no set ever changes.
pub struct FactTree {
    entries: Vec<Entry>,
}

impl Default for FactTree {
    fn default() -> FactTree {
        let fact = Fact {
            condition: Term::TRUE,
            holds: true,
            is_definition: false,
        };
        let root = Entry {
            fact,
            origin: (Block::from_u32(0), 0),
            parent: FactSet(0),
            jump: FactSet(0),
            size: 0,
            youngest: Term::TRUE,
        };
        FactTree {
            entries: vec![root],
        }
    }
}

impl FactTree {
    fn entry(&self, set: FactSet) -> &Entry {
        &self.entries[set.index()]
    }

    /// The set with one more fact.
    pub fn extend(&mut self, parent: FactSet, fact: Fact, origin: Origin) -> FactSet {
        let first = self.entry(parent);
        let second = self.entry(first.jump);
        let are_even = first.size - second.size == second.size - self.entry(second.jump).size;
        let jump = if are_even { second.jump } else { parent };
        self.entries.push(Entry {
            fact,
            origin,
            parent,
            jump,
            size: first.size + 1,
            youngest: first.youngest.max(fact.condition),
        });
        FactSet(self.entries.len() as u32 - 1)
    }

    /// The fact that was added last.
    pub fn newest(&self, set: FactSet) -> Fact {
        self.entry(set).fact
    }

    /// Where that fact was learnt.
    pub fn origin(&self, set: FactSet) -> Origin {
        self.entry(set).origin
    }

    /// The set without that fact.
    pub fn parent(&self, set: FactSet) -> FactSet {
        self.entry(set).parent
    }

    /// How many facts it has.
    pub fn size(&self, set: FactSet) -> usize {
        self.entry(set).size as usize
    }

    /// No fact of the set mentions a symbol younger than this.
    pub(crate) fn youngest(&self, set: FactSet) -> Term {
        self.entry(set).youngest
    }

    /// The set and its ancestors but for the empty one, which is one for each fact, newest first.
    pub fn ancestry(&self, set: FactSet) -> impl Iterator<Item = FactSet> + use<'_> {
        std::iter::successors(Some(set), |&set| Some(self.parent(set))).take(self.size(set))
    }

    /// The oldest `size` facts of the set.
    pub fn oldest(&self, mut set: FactSet, size: usize) -> FactSet {
        while self.size(set) > size {
            let entry = self.entry(set);
            set = if self.size(entry.jump) >= size {
                entry.jump
            } else {
                entry.parent
            };
        }
        set
    }

    /// Whether `part` is the set or one of its ancestors.
    pub fn includes(&self, set: FactSet, part: FactSet) -> bool {
        self.oldest(set, self.size(part)) == part
    }

    /// The facts that both sets began with.
    pub fn common(&self, a: FactSet, b: FactSet) -> FactSet {
        let size = self.size(a).min(self.size(b));
        let mut sets = [a, b].map(|set| self.oldest(set, size));
        while sets[0] != sets[1] {
            let jumps = sets.map(|set| self.entry(set).jump);
            sets = if jumps[0] == jumps[1] {
                sets.map(|set| self.parent(set))
            } else {
                jumps
            };
        }
        sets[0]
    }
}
