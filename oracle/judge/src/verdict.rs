//! Whether one version of a function refines another.

use crate::Error;
use vouch_ir::{Function, Globals, Witness};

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

pub struct Validator;

impl Validator {
    pub fn new() -> Result<Validator, Error> {
        Ok(Validator)
    }

    pub(crate) fn judge(&self, _: &Globals, _: &Function, _: &Function, _: &Witness) -> Result<Verdict, Error> {
        Ok(Verdict::Unknown("there is no validator yet".into()))
    }
}
