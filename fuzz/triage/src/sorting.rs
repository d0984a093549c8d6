//! Which known bug a failure belongs to, and when it is worth reducing to find out. Triage and
//! campaigns both go by this.

use vouch_finding::Signature;

/// What the signature of a failure says before it is reduced. The numbers are positions among the known bugs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sorting {
    /// It shows this bug, and no other that could be singled out.
    Member(usize),
    /// It may well show this one.
    Presumed(usize),
    /// It shows a bug that is not known, which has this cause if one was singled out.
    Unexplained(Option<String>),
}

impl Sorting {
    /// For a failure with this signature, given those of the known bugs.
    pub fn of(failure: &Signature, known: &[&Signature]) -> Sorting {
        if !failure.is_conclusive() {
            let presumed = most_specific(known, |bug| bug.may_match(failure));
            return presumed.map_or(Sorting::Unexplained(None), Sorting::Presumed);
        }
        let is_new =
            |cause: &&String| Sorting::of_reduced(&failure.of_cause(cause), known).is_none();
        match (
            failure.causes.iter().find(is_new),
            Sorting::of_reduced(failure, known),
        ) {
            (None, Some(bug)) => Sorting::Member(bug),
            (cause, _) => Sorting::Unexplained(cause.cloned()),
        }
    }

    /// The bug that a reduced failure shows, if it is known.
    pub fn of_reduced(failure: &Signature, known: &[&Signature]) -> Option<usize> {
        most_specific(known, |bug| bug.matches(failure))
    }
}

fn most_specific(known: &[&Signature], fits: impl Fn(&Signature) -> bool) -> Option<usize> {
    let fitting = (0..known.len()).filter(|&at| fits(known[at]));
    fitting.min_by_key(|&at| std::cmp::Reverse(known[at].traits.len()))
}

/// Failures that are presumed to be known are reduced all the same, for as long as that turns up new bugs.
#[derive(Default)]
pub struct Patience {
    /// How many reductions in a row have ended at a known bug.
    misses: u32,
}

impl Patience {
    const MOST_MISSES: u32 = 8;

    /// Takes in the result of a reduction.
    pub fn note(&mut self, is_new: bool) {
        self.misses = if is_new { 0 } else { self.misses + 1 };
    }

    /// Whether to reduce another.
    pub fn lasts(&self) -> bool {
        self.misses < Patience::MOST_MISSES
    }
}
