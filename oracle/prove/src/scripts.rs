//! Shows the solver's work: how much there was, and each query as a script that another solver can
//! check.

use crate::Validator;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use vouch_driver::{Error, FileMode, write_atomically};
use vouch_kernel::Answer;

impl Validator {
    /// One line on how often Z3 was called, and how often the cache answered instead.
    pub fn solver_report(&self) -> String {
        let solver = &self.options().solver;
        format!(
            "solver calls: {}; cache hits: {}",
            solver.calls(),
            solver.cache_hits()
        )
    }

    /// How many different queries Z3 has been given in the search for proofs.
    pub fn queries(&self) -> usize {
        self.options().solver.questions()
    }

    /// How many different ones the audit has given it. Many lemmas share one.
    pub fn audit_queries(&self) -> usize {
        self.options().solver.lemma_questions()
    }

    /// Writes each query and each lemma that Z3 was asked as an SMT-LIB script, and returns their number. A file
    /// is named after its query, so several runs can share a folder.
    pub fn write_queries(&self, folder: &Path) -> Result<usize, Error> {
        std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
        let solver = &self.options().solver;
        let of_steps = write_scripts(folder, "", solver.queries())?;
        Ok(of_steps + write_scripts(folder, "lemma-", solver.lemma_queries())?)
    }
}

fn write_scripts(
    folder: &Path,
    prefix: &str,
    mut queries: Vec<(String, Answer)>,
) -> Result<usize, Error> {
    // A query may have been asked again with a larger budget, and then a definite answer
    // stands.
    queries
        .sort_by_key(|(_, answer)| !matches!(answer, Answer::Satisfiable | Answer::Unsatisfiable));
    let mut written = HashSet::new();
    for (query, answer) in queries.iter().filter(|(query, _)| written.insert(query)) {
        let status = match answer {
            Answer::Satisfiable => "sat",
            Answer::Unsatisfiable => "unsat",
            Answer::OutOfBudget | Answer::OutOfTime => "unknown",
        };
        let path = script_path(folder, prefix, query);
        write_atomically(&path, script(query, status).as_bytes(), FileMode::Data)?;
    }
    Ok(written.len())
}

fn script(query: &str, status: &str) -> String {
    format!("(set-info :smt-lib-version 2.6)\n(set-info :status {status})\n{query}(check-sat)\n")
}

/// It is named after the query. A file of that name which someone has edited stays, and the script
/// gets a number.
fn script_path(folder: &Path, prefix: &str, query: &str) -> PathBuf {
    let stem = format!(
        "{prefix}{:016x}",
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
