//! A proof in progress, with the standard rules.

use vouch_kernel::Proof;
use vouch_rules::{Builder, Prover, RuleSet};

pub type Session<'a> = Proof<'a, RuleSet<'a>>;

/// The search's own use of the rules, to make its choices. No proof rests on what it learns this way.
pub trait Reasoning<'a> {
    fn prover(&mut self) -> &mut Prover<'a>;

    fn terms(&mut self) -> &mut Builder<'a> {
        &mut self.prover().terms
    }
}

impl<'a> Reasoning<'a> for Session<'a> {
    fn prover(&mut self) -> &mut Prover<'a> {
        &mut self.rules_mut().prover
    }
}
