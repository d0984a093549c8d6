//! Whether one version of a function refines another.

use crate::{Error, Pair};
use vouch_driver::guarded;
use vouch_smt::{Cause, Failure, Outcome};

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Proved,
    /// Why there is no proof.
    Unknown(String),
    /// An input on which the interpreter saw the versions differ, and what each did.
    Refuted(String),
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Unknown(_) => "unknown",
            Verdict::Refuted(_) => "refuted",
        }
    }

    pub fn detail(&self) -> Option<&str> {
        match self {
            Verdict::Proved => None,
            Verdict::Unknown(detail) | Verdict::Refuted(detail) => Some(detail),
        }
    }
}

/// The validator, with the cache that all the proofs of a run share.
pub struct Validator(vouch_smt::Options);

impl Validator {
    /// Fails if the Z3 that was loaded is not the pinned one.
    pub fn new() -> Result<Validator, Error> {
        vouch_smt::check_solver().map_err(Error::Usage)?;
        Ok(Validator(vouch_smt::Options::default()))
    }

    /// Asks for a proof and, failing that, looks for an input that shows a difference. The solver's clock running out
    /// is an error, since no verdict may depend on the machine's load.
    pub(crate) fn judge(&self, pair: &Pair) -> Result<Verdict, Error> {
        let &Pair { globals, old, new, witness, origin } = pair;
        let name = &globals.symbols[old.symbol].name;
        let prove = || match witness {
            Some(witness) => vouch_smt::prove(globals, old, new, witness, &self.0),
            None => vouch_smt::prove_rewrite(globals, old, new, &self.0),
        };
        let failure = match guarded("the validator", name, prove) {
            Ok(Outcome::Proved) => return Ok(Verdict::Proved),
            Ok(Outcome::Unknown(Failure { cause: Cause::Clock, .. })) => return Err(Error::OutOfTime(name.clone())),
            Ok(Outcome::Unknown(failure)) => failure,
            Err(panic) => return Ok(Verdict::Unknown(panic.to_string())),
        };
        let reason = origin.locate(failure.loc, &failure);
        Ok(match guarded("the search for an input", name, || pair.refute(&failure, &self.0)) {
            Ok(Some(difference)) => Verdict::Refuted(difference),
            Ok(None) => Verdict::Unknown(reason),
            Err(panic) => Verdict::Unknown(format!("{reason}\n{panic}")),
        })
    }
}
