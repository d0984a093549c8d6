//! Solvers that stay alive on each thread, for the many tiny questions of an audit.
//!
//! A question costs about a tenth of a millisecond here, against several milliseconds in a fresh
//! context. How much work one takes depends on those before it, so running out of budget here means
//! nothing: the caller asks again afresh.

use super::{Answer, Query, answer_of, limits};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use z3::{Params, Solver, Tactic};

/// About ten milliseconds of Z3's work.
const BUDGET: u32 = 100_000;

thread_local! {
    /// By the logic that they are for.
    static SOLVERS: RefCell<FxHashMap<&'static str, Solver>> = RefCell::default();
}

/// Most lemmas are true by Z3's own rewriting, once its equations are solved and its products are
/// multiplied out or read as shifts.
fn bit_vector_tactic() -> Tactic {
    let simplify = |options: &[&str]| {
        let mut params = Params::new();
        for &option in options {
            params.set_bool(option, true);
        }
        Tactic::new("simplify").with(&params)
    };
    simplify(&["som", "bv_sort_ac"])
        .and_then(&Tactic::new("propagate-values"))
        .and_then(&Tactic::new("solve-eqs"))
        .and_then(&simplify(&["som"]))
        .and_then(&simplify(&["mul2concat", "bv_extract_prop"]))
        .and_then(&Tactic::new("smt"))
}

pub fn check(query: &Query) -> Answer {
    // It is taken out, so that a panic leaves no assertion behind.
    let solver = SOLVERS.with_borrow_mut(|solvers| solvers.remove(query.logic));
    let solver = solver.unwrap_or_else(|| {
        let solver = query
            .integer_tactic()
            .unwrap_or_else(bit_vector_tactic)
            .solver();
        solver.set_params(&limits(BUDGET));
        solver
    });
    // The solver's scope holds the assertion, and the parser's holds the declarations.
    solver.push();
    solver.from_string(format!("(push 1)\n{}", query.body));
    query.assert_was_read(&solver);
    let answer = answer_of(&solver);
    solver.from_string("(pop 1)");
    solver.pop(1);
    SOLVERS.with_borrow_mut(|solvers| solvers.insert(query.logic, solver));
    answer
}
