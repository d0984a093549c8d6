//! Whether one version of a function refines another.

use crate::refute::{Counterexample, Effort, Paths};
use crate::{Error, Pair};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use vouch_driver::guarded;
use vouch_driver::{Mode, write_atomically};
use vouch_smt::{Answer, Cause, Failure, Outcome};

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
pub struct Validator(pub(crate) vouch_smt::Options);

impl Validator {
    /// Fails if the Z3 that was loaded is not the pinned one.
    pub fn new() -> Result<Validator, Error> {
        vouch_smt::check_solver().map_err(Error::Usage)?;
        Ok(Validator(vouch_smt::Options::default()))
    }

    /// Asks for a proof and, failing that, looks for an input that shows a difference. The solver's clock running out
    /// is an error, since no verdict may depend on the machine's load. A refutation comes with its paths.
    pub(crate) fn judge(&self, pair: &Pair) -> Result<(Verdict, Option<Paths>), Error> {
        let failure = match self.prove(pair, &|| pair.sample(Effort::QUICK).is_some()) {
            Ok(Outcome::Proved) => return Ok((Verdict::Proved, None)),
            Ok(Outcome::Unknown(Failure {
                cause: Cause::Clock,
                ..
            })) => {
                return Err(Error::OutOfTime(pair.name().into()));
            }
            Ok(Outcome::Unknown(failure)) => failure,
            Err(panic) => return Ok((Verdict::Unknown(panic.to_string()), None)),
        };
        if failure.cause == Cause::IllFormed {
            return Ok((
                Verdict::Unknown(pair.origin.locate(failure.loc, &failure)),
                None,
            ));
        }
        if let Some(reg) = crate::refute::lost_register(pair.old) {
            let name = reg.name();
            let reason = format!(
                "the old version reads {name} after it has been overwritten, so it is wrong already"
            );
            return Ok((Verdict::Unknown(reason), None));
        }
        let refute = || {
            let input = pair
                .plain_sample(Effort::THOROUGH)
                .or_else(|| pair.solve(&failure, &self.0))?;
            pair.counterexample(input, failure.loc)
        };
        Ok(
            match guarded("the search for an input", pair.name(), refute) {
                Ok(Some(Counterexample { story, paths })) => (Verdict::Refuted(story), Some(paths)),
                Ok(None) => (Verdict::Unknown(pair.explain(&failure)), None),
                Err(panic) => (
                    Verdict::Unknown(format!("{}\n{panic}", pair.explain(&failure))),
                    None,
                ),
            },
        )
    }

    /// The validator's word alone. An error is a panic.
    pub(crate) fn prove(
        &self,
        pair: &Pair,
        is_hopeless: &dyn Fn() -> bool,
    ) -> Result<Outcome, Error> {
        let &Pair {
            globals,
            old,
            new,
            witness,
            ..
        } = pair;
        guarded("the validator", pair.name(), || match witness {
            Some(witness) => {
                vouch_smt::prove_unless(globals, [old, new], witness, &self.0, is_hopeless)
            }
            None => vouch_smt::prove_rewrite(globals, old, new, &self.0),
        })
    }

    pub fn solver_report(&self) -> String {
        format!(
            "solver calls: {}; cache hits: {}",
            self.0.solver.calls(),
            self.0.solver.cache_hits()
        )
    }

    /// Writes each query that Z3 was asked as a script for any solver, and gives their number. A file is named after
    /// its query, so several runs can share a folder.
    pub fn write_queries(&self, folder: &Path) -> Result<usize, Error> {
        std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
        let mut queries = self.0.solver.queries();
        // A query may have been asked again with a larger budget, and then a definite answer stands.
        queries.sort_by_key(|(_, answer)| {
            !matches!(answer, Answer::Satisfiable | Answer::Unsatisfiable)
        });
        let mut written = HashSet::new();
        for (query, answer) in queries.iter().filter(|(query, _)| written.insert(query)) {
            let status = match answer {
                Answer::Satisfiable => "sat",
                Answer::Unsatisfiable => "unsat",
                Answer::OutOfBudget | Answer::OutOfTime => "unknown",
            };
            write_atomically(
                &script_path(folder, query),
                script(query, status).as_bytes(),
                Mode::Data,
            )?;
        }
        Ok(written.len())
    }
}

fn script(query: &str, status: &str) -> String {
    format!("(set-info :smt-lib-version 2.6)\n(set-info :status {status})\n{query}(check-sat)\n")
}

/// It is named after the query. A file of that name which someone has edited stays, and the script gets a number.
fn script_path(folder: &Path, query: &str) -> PathBuf {
    let stem = format!(
        "{:016x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(query)
    );
    let is_ours = |text: String| {
        ["sat", "unsat", "unknown"]
            .iter()
            .any(|status| text == script(query, status))
    };
    let is_free = |path: &PathBuf| match path.symlink_metadata() {
        Ok(metadata) => metadata.is_file() && std::fs::read_to_string(path).is_ok_and(is_ours),
        Err(_) => true,
    };
    let numbered = (2u64..).map(|number| format!("{stem}-{number}.smt2"));
    let names = std::iter::once(format!("{stem}.smt2")).chain(numbered);
    names
        .map(|name| folder.join(name))
        .find(is_free)
        .expect("the numbers do not end")
}
