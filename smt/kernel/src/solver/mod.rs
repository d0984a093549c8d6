//! Z3, behind a cache.
//!
//! A query is SMT-LIB text whose names count up in order of appearance. So the text is its own cache key up to renaming,
//! and what another solver is given to cross-check is exactly what Z3 was asked.

mod integers;
mod resident;
mod smtlib;

pub use integers::is_arithmetic;
pub use smtlib::Query;

use crate::audit::{Formula, Patience, Screen};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use z3::{Config, Params, SatResult, StatisticsValue, ast::BV};

const SUPPORTED_VERSION: &str = env!("VOUCH_Z3_VERSION");

/// The backstop for work that Z3's resource count misses.
const CLOCK: Duration = Duration::from_secs(120);

/// The version of the loaded Z3, or why it cannot be used.
pub fn check_solver() -> Result<String, String> {
    let loaded = z3::full_version().trim_start_matches("Z3 ");
    if loaded.starts_with(SUPPORTED_VERSION) {
        Ok(loaded.to_owned())
    } else {
        Err(format!(
            "Z3 {loaded} was loaded, but only {SUPPORTED_VERSION} is supported: unset LD_LIBRARY_PATH, or install vouch again"
        ))
    }
}

/// What Z3 said of a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The formula cannot hold. Proofs rest on this answer alone.
    Unsatisfiable,
    /// The formula has a model.
    Satisfiable,
    /// Z3 did as much work as it was allowed.
    OutOfBudget,
    /// The query outlasted the clock.
    OutOfTime,
}

/// Z3's answer to a query, and what came with it.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The answer.
    pub answer: Answer,
    /// The values of the query's probes in a solution.
    pub probes: Option<Vec<u64>>,
    /// Z3's own count.
    pub work: u64,
}

/// Shared by all the proofs of a run.
#[derive(Debug, Default)]
pub struct Solver {
    answers: Mutex<FxHashMap<(Query, u32), Reply>>,
    lemmas: Mutex<FxHashMap<(Formula, Patience), Answer>>,
    calls: AtomicU64,
    cache_hits: AtomicU64,
}

impl Solver {
    /// How many queries Z3 has been given.
    pub fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }

    /// How many queries were answered from an earlier one.
    pub fn cache_hits(&self) -> u64 {
        self.cache_hits.load(Ordering::Relaxed)
    }

    /// How many different queries the rules and the search have put to Z3.
    pub fn questions(&self) -> usize {
        locked(&self.answers).len()
    }

    /// How many different questions the audit has put to Z3.
    pub fn lemma_questions(&self) -> usize {
        locked(&self.lemmas).len()
    }

    /// Every query of the rules and the search so far, with Z3's answer, in an order that does not depend on the threads.
    pub fn queries(&self) -> Vec<(String, Answer)> {
        let mut queries: Vec<_> = locked(&self.answers)
            .iter()
            .map(|((query, _), reply)| (query.text(), reply.answer))
            .collect();
        queries.sort_by(|a, b| a.0.cmp(&b.0));
        queries
    }

    /// The same for the audit: each question that confirmed a lemma or a step, and each that contradicted one.
    pub fn lemma_queries(&self) -> Vec<(String, Answer)> {
        let lemmas = locked(&self.lemmas);
        let decisive = lemmas.iter().filter(|&((_, patience), &answer)| {
            answer == Answer::Unsatisfiable
                || (answer == Answer::Satisfiable && *patience == Patience::Long)
        });
        let mut queries: Vec<_> = decisive
            .filter_map(|((formula, _), &answer)| {
                Some((formula.to_query(|_, _| false).ok()?.text(), answer))
            })
            .collect();
        queries.sort_by(|a, b| a.0.cmp(&b.0));
        queries
    }

    /// Asks Z3, which may do `budget` units of work.
    pub fn check(&self, query: Query, budget: u32) -> Reply {
        let key = (query, budget);
        if let Some(reply) = locked(&self.answers).get(&key) {
            self.cache_hits.fetch_add(1, Ordering::Relaxed);
            return reply.clone();
        }
        self.calls.fetch_add(1, Ordering::Relaxed);
        let reply = check_afresh(&key.0, budget);
        locked(&self.answers).insert(key, reply.clone());
        reply
    }

    pub(crate) fn check_lemma(
        &self,
        formula: Formula,
        patience: Patience,
        budget: u32,
        screen: Screen,
    ) -> Answer {
        let key = (formula, patience);
        if let Some(&answer) = locked(&self.lemmas).get(&key) {
            return answer;
        }
        let answer = match patience {
            Patience::Quick => key.0.to_query(screen).map(|query| resident::check(&query)),
            Patience::Short | Patience::Long => {
                let budget = if patience == Patience::Short {
                    budget / 10
                } else {
                    budget
                };
                key.0
                    .to_query(|_, _| false)
                    .map(|query| check_afresh(&query, budget).answer)
            }
        };
        let answer = answer.unwrap_or_else(|settled| settled);
        locked(&self.lemmas).insert(key, answer);
        answer
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder of the lock panics")
}

fn limits(budget: u32) -> Params {
    let mut params = Params::new();
    // To Z3, a limit of 0 is no limit.
    params.set_u32("rlimit", budget.max(1));
    params.set_u32("timeout", CLOCK.as_millis() as u32);
    // Z3 would catch Ctrl-C itself, and its cancelled query would pass for one that is out of budget.
    params.set_bool("ctrl_c", false);
    params
}

fn answer_of(solver: &z3::Solver) -> Answer {
    let started = Instant::now();
    match solver.check() {
        SatResult::Unsat => Answer::Unsatisfiable,
        SatResult::Sat => Answer::Satisfiable,
        SatResult::Unknown if started.elapsed() >= CLOCK => Answer::OutOfTime,
        SatResult::Unknown => Answer::OutOfBudget,
    }
}

impl Query {
    /// After a parse error Z3 drops the assertions, and would answer about nothing.
    fn assert_was_read(&self, solver: &z3::Solver) {
        let assertions = solver.get_assertions().len();
        assert_eq!(assertions, 1, "Z3 did not read this query:\n{}", self.body);
    }
}

/// Z3's count of its work is reproducible only in a fresh context.
fn check_afresh(query: &Query, budget: u32) -> Reply {
    z3::with_z3_config(&Config::new(), || {
        let solver = match query.integer_tactic() {
            Some(tactic) => tactic.solver(),
            None => z3::Solver::new_for_logic(query.logic).expect("Z3 knows the standard logics"),
        };
        solver.set_params(&limits(budget));
        solver.from_string(query.text());
        query.assert_was_read(&solver);
        let answer = answer_of(&solver);
        let work = match solver.get_statistics().value("rlimit count") {
            Some(StatisticsValue::UInt(count)) => count.into(),
            _ => budget.into(),
        };
        let probes = (answer == Answer::Satisfiable)
            .then(|| read_probes(&solver, &query.probe_widths))
            .flatten();
        Reply {
            answer,
            probes,
            work,
        }
    })
}

fn read_probes(solver: &z3::Solver, widths: &[u32]) -> Option<Vec<u64>> {
    let model = solver.get_model()?;
    let read = |(index, &width): (usize, &u32)| {
        model
            .eval(&BV::new_const(format!("p{index}"), width), true)?
            .as_u64()
    };
    widths.iter().enumerate().map(read).collect()
}
