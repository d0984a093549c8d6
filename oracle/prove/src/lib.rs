//! Gives a [`Verdict`] on each run of a pass, or on each function of a rewritten file: proved,
//! refuted or unknown.
//!
//! A [`Prover`] proves a module's way through a pipeline, and [`Prover::prove_against`] proves
//! one module against another. Both give a [`Report`].
//!
//! The crate has three parts, and only the first can make a wrong "proved":
//!
//! | Modules | Job | A bug there could |
//! |---|---|---|
//! | `trusted` | Asks the validator for the right proofs, and sums them up | Call wrong code proved |
//! | `refute` | After a proof fails, looks for an input on which the versions differ, and describes it | Confuse "refuted" with "unknown" |
//! | The others | The choice of batches, counts, SMT-LIB scripts, the source's names, and the [`Listener`] | Cost time, or spoil a message |

#![deny(missing_docs)]

mod batching;
mod coverage;
mod error;
mod first_refutation;
mod listener;
mod needs;
mod outline;
mod refute;
mod scripts;
mod source_names;
mod trusted;

pub use coverage::{Coverage, LemmaCounts, PassCounts};
pub use error::Error;
pub use listener::{JudgedRemoval, JudgedRun, Listener};
pub use refute::{Counterexample, Paths};
pub use source_names::SourceNames;
pub use trusted::against::REWRITE;
pub use trusted::passes::{Prover, old_version};
pub use trusted::report::{FunctionReport, PassResult, Remedy, Report};
pub use trusted::validator::{AuditTotals, Pair, Validator};
pub use trusted::verdict::{Cause, Unknown, Verdict};
pub use vouch_search::{LoopInvariant, Outline};
