//! What is known of whether one version of a function refines another.

use crate::Counterexample;
use vouch_ir::Loc;

/// The answer for one pair of versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The new version refines the old on every input.
    Proved,
    /// There is neither a proof nor a counterexample.
    Unknown(Unknown),
    /// The interpreter saw the versions differ.
    Refuted(Counterexample),
}

/// Why there is no proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The reason, for programs to act on.
    pub cause: Cause,
    /// The reason and its place, for people. It may have several lines.
    pub detail: String,
    /// The source of the step that failed. It has no line if there is no such step.
    pub loc: Loc,
}

/// The kinds of reason for which a verdict is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A step of the proof does not follow from what the validator knew there. The code is wrong,
    /// or the validator is too weak.
    Mismatch,
    /// The proof used up its budget of work.
    Budget,
    /// The code uses something that the validator does not model.
    Unmodelled,
    /// A version does not pass the IR's verifier.
    IllFormed,
    /// Z3 contradicted one of the validator's own rules, which is a bug in vouch.
    Contradicted,
    /// The validator panicked.
    Panic,
    /// The old version reads a register that a call has overwritten, so no input can be held
    /// against the new one.
    OldVersionWrong,
    /// The function can reach a definition that a pass removed.
    RemovedDefinition,
    /// Only one of two files defines the function, or a helper of it that cannot be inlined.
    OnlyInOneFile,
    /// Two files give the function different signatures, or define differently something that it
    /// uses.
    DifferentContext,
    /// The versions differ if two files' statics are paired in one way, and there are other ways.
    AmbiguousStatic,
    /// The proof assumes that a callee is proved, and it is not.
    UnprovedCallee,
}

impl Verdict {
    /// The verdict as reports spell it.
    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Unknown(_) => "unknown",
            Verdict::Refuted(_) => "refuted",
        }
    }

    /// The explanation for people, which a proof does not have.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Verdict::Proved => None,
            Verdict::Unknown(unknown) => Some(&unknown.detail),
            Verdict::Refuted(counterexample) => Some(&counterexample.description),
        }
    }

    pub(super) fn unknown(cause: Cause, detail: impl Into<String>) -> Verdict {
        Verdict::Unknown(Unknown {
            cause,
            detail: detail.into(),
            loc: Loc::default(),
        })
    }

    /// From the worst: refuted, a contradicted rule, any other unknown, proved. Between two of a kind, the text
    /// decides.
    pub(super) fn is_worse_than(&self, other: &Verdict) -> bool {
        let rank = |verdict: &Verdict| match verdict {
            Verdict::Proved => 0,
            Verdict::Unknown(unknown) => 1 + u8::from(unknown.cause == Cause::Contradicted),
            Verdict::Refuted(_) => 3,
        };
        (rank(self), self.detail()) > (rank(other), other.detail())
    }
}
