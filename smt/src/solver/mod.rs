//! Z3, behind a cache.
//!
//! A query is SMT-LIB text whose names count up in order of appearance. So the text is its own cache key up to renaming,
//! and what another solver is given to cross-check is exactly what Z3 was asked.

mod integers;
mod sample;
mod smtlib;

pub use sample::satisfied_by_sample;
pub use smtlib::Query;

use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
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

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub answer: Answer,
    /// The values of the query's probes in a solution.
    pub probes: Option<Vec<u64>>,
    /// Z3's own count.
    pub work: u64,
}

/// Shared by all the proofs of a run.
#[derive(Debug, Default)]
pub struct Solver {
    answers: Mutex<FxHashMap<(String, u32), Reply>>,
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

    /// Every query so far with Z3's answer, in an order that does not depend on the threads.
    pub fn queries(&self) -> Vec<(String, Answer)> {
        let answers = self.answers.lock().expect("no holder of the lock panics");
        let mut queries: Vec<_> = answers
            .iter()
            .map(|((text, _), reply)| (text.clone(), reply.answer))
            .collect();
        queries.sort_by(|a, b| a.0.cmp(&b.0));
        queries
    }

    pub(crate) fn check(&self, query: Query, budget: u32) -> Reply {
        let key = (query.text, budget);
        if let Some(reply) = self
            .answers
            .lock()
            .expect("no holder of the lock panics")
            .get(&key)
        {
            self.cache_hits.fetch_add(1, Ordering::Relaxed);
            return reply.clone();
        }
        let reply = self.run(&key.0, query.logic, budget, &query.probe_widths);
        self.answers
            .lock()
            .expect("no holder of the lock panics")
            .insert(key, reply.clone());
        reply
    }

    fn run(&self, text: &str, logic: &str, budget: u32, probe_widths: &[u32]) -> Reply {
        self.calls.fetch_add(1, Ordering::Relaxed);
        // The resource count is deterministic only in a fresh context.
        z3::with_z3_config(&Config::new(), || {
            let solver = z3::Solver::new_for_logic(logic).expect("Z3 knows the standard logics");
            let mut params = Params::new();
            params.set_u32("rlimit", budget);
            params.set_u32("timeout", CLOCK.as_millis() as u32);
            // Z3 would catch Ctrl-C itself, and its cancelled query would pass for one that is out of budget.
            params.set_bool("ctrl_c", false);
            solver.set_params(&params);
            solver.from_string(text);
            assert_eq!(
                solver.get_assertions().len(),
                1,
                "Z3 did not read this query:\n{text}"
            );
            let started = Instant::now();
            let answer = match solver.check() {
                SatResult::Unsat => Answer::Unsatisfiable,
                SatResult::Sat => Answer::Satisfiable,
                SatResult::Unknown if started.elapsed() >= CLOCK => Answer::OutOfTime,
                SatResult::Unknown => Answer::OutOfBudget,
            };
            let work = match solver.get_statistics().value("rlimit count") {
                Some(StatisticsValue::UInt(count)) => count.into(),
                _ => budget.into(),
            };
            Reply {
                answer,
                probes: (answer == Answer::Satisfiable)
                    .then(|| read_probes(&solver, probe_widths))
                    .flatten(),
                work,
            }
        })
    }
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
