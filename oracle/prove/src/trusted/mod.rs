//! All of this crate on which "proved" rests.
//!
//! The validator proves that one version of one function *refines* another: wherever the old
//! version is defined, the new one does the same. The modules here decide which pairs it must be
//! given, and what follows for a whole module.
//!
//! | Module | Shows |
//! |---|---|
//! | [`validator`] | One pair, from the validator's word alone |
//! | [`passes`] | A module through a pipeline, one run of a pass at a time |
//! | [`batch`] | The same in fewer proofs, where only the output matters |
//! | [`encoding`] | That the object file is what the other passes left |
//! | [`against`] | One module against another |
//! | [`verdict`], [`report`] | How verdicts add up |
//!
//! No other module makes a [`Verdict`](verdict::Verdict). These call `refute` only for a
//! counterexample or the text of an unknown, and tell a [`Listener`](crate::Listener) what they
//! have already decided.

pub mod against;
pub mod batch;
pub mod encoding;
pub mod passes;
pub mod report;
pub mod validator;
pub mod verdict;
