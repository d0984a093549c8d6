//! What tells one bug from another.
//!
//! Two bugs must never pass for one, since the second would then be lost until the first is fixed.
//! A few findings for one bug do less harm. So failures are one bug only on evidence:
//!
//! - They have one *cause*, which an experiment has singled out: a planted fault, a substitution of
//!   one instruction for another, or the line of a panic. That is known with no reduction.
//! - Or else they are blamed on the same part of the compiler, and the reduced program of the later
//!   one has every *trait* of the earlier one's. Reduction leaves only what a failure needs, so the
//!   traits are what it takes to meet the bug: operations, types, and what a pass made of them.
//!
//! A program that is not reduced has many traits by chance. If it has all of a bug's, it is only
//! *presumed* to show that bug. If it has not, it surely shows another.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The marks of a bug on one failing program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// What is blamed, with the gist of its complaint if it made one.
    pub culprit: String,
    /// Each is enough alone to make the program fail. A reduced program has at most one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// What the program asks of the culprit. A cause may make them needless.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub traits: BTreeSet<String>,
}

impl Signature {
    /// It matches no failure, since each has a culprit.
    pub const NONE: &Signature = &Signature {
        culprit: String::new(),
        causes: Vec::new(),
        traits: BTreeSet::new(),
    };

    /// Whether it says which bug a failure shows even before that is reduced.
    pub fn is_conclusive(&self) -> bool {
        !self.causes.is_empty()
    }

    /// Whether a failure that is reduced or conclusive shows the bug whose reduced program has this signature.
    pub fn matches(&self, other: &Signature) -> bool {
        match self.causes.first() {
            Some(cause) => self.culprit == other.culprit && other.causes.contains(cause),
            None => !other.is_conclusive() && self.may_match(other),
        }
    }

    /// Whether a failure that is neither may be presumed to.
    pub fn may_match(&self, other: &Signature) -> bool {
        let is_alike = match self.traits.is_empty() {
            true => other.traits.is_empty(),
            false => self.traits.is_subset(&other.traits),
        };
        self.culprit == other.culprit && is_alike
    }

    /// The same, for one of its causes alone.
    pub fn of_cause(&self, cause: &str) -> Signature {
        Signature {
            causes: vec![cause.into()],
            ..self.clone()
        }
    }

    /// Its cause, or else its traits, for people.
    pub fn summary(&self) -> String {
        let traits = self.traits.iter().filter(|_| !self.is_conclusive());
        let marks = self.causes.iter().chain(traits);
        Vec::from_iter(marks.map(String::as_str)).join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_traits(traits: &[&str]) -> Signature {
        Signature {
            culprit: "dse".into(),
            traits: traits.iter().map(|&it| it.into()).collect(),
            ..Signature::default()
        }
    }

    #[test]
    fn a_bug_takes_in_only_what_has_all_its_marks() {
        let bug = with_traits(&["store", "call"]);
        assert!(bug.matches(&with_traits(&["store", "call", "load"])));
        assert!(!bug.matches(&with_traits(&["store", "load"])));
        assert!(!bug.matches(&Signature {
            culprit: "dce".into(),
            ..bug.clone()
        }));
        assert!(!bug.matches(&bug.of_cause("a panic")));
        assert!(!with_traits(&[]).matches(&bug));
    }
}
