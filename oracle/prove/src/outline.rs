//! How a pair was proved, for people.

use crate::Pair;
use vouch_driver::catch_panic;
use vouch_kernel::{Options, Refinement};
use vouch_search::Outline;

impl Pair<'_> {
    /// The invariants and the steps of its proof, if it has one. The proof is found again, with a
    /// solver of its own, so that no count of a validator's work changes.
    pub fn outline(&self) -> Option<Outline> {
        let options = Options::default();
        let refinement = Refinement::new(self.globals, [self.old, self.new], &options).ok()?;
        let find = || vouch_search::outline(&refinement, self.witness);
        catch_panic("the validator", self.name(), find).ok()?.ok()
    }
}
