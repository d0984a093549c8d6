//! `vrp`: value-range propagation. It removes the comparisons, branches, cases, masks and
//! extensions that the ranges of values make needless, and picks the cheaper of a signed and an
//! unsigned operation on a value that is never negative.
//!
//! This is abstract interpretation with widening and one step of narrowing (Cousot and Cousot,
//! "Abstract Interpretation", 1977). Each walk of the dominator tree assumes a range for what the
//! back edges bring to each phi. The assumptions are widened until a walk confirms them all, which
//! makes them loop invariants, and only the rewrites of such a walk are made.
//!
//! The witness claims the ranges of just those phis that a rewrite relied on.

mod edges;
mod evidence;
mod rewrite;
mod walk;

use crate::analysis::{Comparison, Range, Site};
use crate::ssa::edit::{self, Replacements};
use rewrite::Rewrite;
use vouch_ir::{Claim, Cond, Context, Expr, Function, Operand, Var, Witness};
use walk::{PhiRange, Walker, Widening};

/// After this many walks nothing is assumed of any loop, which keeps the pass linear.
const MAX_WALKS: u32 = 5;

/// Runs `vrp` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let mut walker = Walker::new(function);
    for walks in 1.. {
        walker.walk();
        if walker.is_fixed_point() {
            break;
        }
        walker.widen(match walks {
            1 => Widening::Gentle,
            MAX_WALKS.. => Widening::Total,
            _ => Widening::Standard,
        });
    }
    let mut outcome = walker.outcome();
    if walker.narrow() {
        walker.walk();
        if walker.is_fixed_point() {
            outcome = walker.outcome();
        }
    }
    apply(function, outcome.rewrites);
    let claims = outcome
        .relied_on
        .into_iter()
        .flat_map(|PhiRange { block, phi, range }| {
            bounds(phi, range).map(move |condition| Claim { block, condition })
        });
    Witness {
        claims: claims.collect(),
        ..Witness::default()
    }
}

fn apply(function: &mut Function, rewrites: Vec<(Site, Rewrite)>) {
    if rewrites.is_empty() {
        return;
    }
    let mut replacements = Replacements::new(function);
    let mut has_lost_edges = false;
    for (site, rewrite) in rewrites {
        let inst = &mut function.blocks[site.block].insts[site.index as usize];
        match rewrite {
            Rewrite::Value(value) => replacements.replace(function.pool.results(inst)[0], value),
            Rewrite::Operation(op, args) => {
                has_lost_edges |= op.is_terminator();
                inst.op = op;
                function.pool.set_args(inst, &args);
            }
        }
    }
    replacements.apply(function);
    if has_lost_edges {
        edit::prune(function);
    }
}

/// Comparisons that together say that the variable is in the range. They refer to the old one, as
/// the new may be gone.
fn bounds(var: Var, range: Range) -> impl Iterator<Item = Expr> {
    let ty = range.ty();
    let full = Range::full(range.ty());
    let at_most = |cond, left, right| Comparison { cond, left, right }.claim();
    let (low, high) = range.signed();
    let unsigned_limits = Range::wrapping(ty, low, high).unsigned();
    let orders = [
        (Cond::Sle, range.signed(), full.signed()),
        (Cond::Ule, range.unsigned(), unsigned_limits),
    ];
    orders
        .into_iter()
        .flat_map(move |(cond, (low, high), (least, most))| {
            let lower =
                (low > least).then(|| at_most(cond, Operand::int(ty, low as i64), var.into()));
            lower.into_iter().chain(
                (high < most).then(|| at_most(cond, var.into(), Operand::int(ty, high as i64))),
            )
        })
}
