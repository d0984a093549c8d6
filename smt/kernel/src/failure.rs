//! What a proof that gives up says about why.

use std::fmt;
use vouch_ir::{Block, Loc};

/// Why no proof was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The step does not follow from what is known there.
    Mismatch,
    /// The work that a proof may take ran out.
    Budget,
    /// A query outlasted the clock. This depends on the machine, so it is an error and not a verdict.
    Clock,
    /// The function uses something whose meaning the validator does not have.
    Unmodelled,
    /// A version does not pass the IR's verifier.
    IllFormed,
    /// Z3 contradicted a conclusion of the rules. That is a bug in vouch.
    Contradicted,
}

impl Cause {
    /// Whether it is an error, which no other attempt at the proof may hide.
    pub fn is_final(self) -> bool {
        matches!(self, Cause::Clock | Cause::Contradicted)
    }

    /// The words before the step, in a failure's message.
    pub fn preamble(self) -> &'static str {
        match self {
            Cause::Mismatch => "could not show that",
            Cause::Budget => "the budget ran out before it was shown that",
            Cause::Clock => "the solver outlasted its clock:",
            Cause::Unmodelled => "not modelled:",
            Cause::IllFormed => "ill-formed IR:",
            Cause::Contradicted => "a bug in vouch: Z3 contradicts",
        }
    }
}

/// The step at which a proof gave up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Why it gave up.
    pub cause: Cause,
    /// What could not be shown.
    pub step: String,
    /// The source of the new version's instruction at that step, if it has one.
    pub loc: Loc,
    /// The old and the new block that the step started from.
    pub blocks: Option<(Block, Block)>,
}

impl Failure {
    /// A query has outlasted the clock.
    pub fn of_clock() -> Failure {
        Failure::new(
            Cause::Clock,
            "no verdict is given, since it would depend on the machine",
        )
    }

    /// A failure that has no place yet.
    pub fn new(cause: Cause, step: impl Into<String>) -> Failure {
        Failure {
            cause,
            step: step.into(),
            loc: Loc::default(),
            blocks: None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.cause.preamble(), self.step)
    }
}
