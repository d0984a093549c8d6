//! `version`: gives a loop a second copy that loads its invariants once, for when its stores cannot reach them.
//!
//! Nothing tells the compiler that a store to `m->data[i]` leaves `m->width` alone. So before the loop, the new code
//! makes those loads, works out the addresses that each store will go through, and enters the copy only if they miss.
//! Otherwise the loop runs as it was. The witness pairs the copies, bounds the counter, and says that
//! memory still holds what was loaded.

mod guard;
mod region;
mod steady;
mod sweep;

use crate::analysis::alias::{Aliases, Overlap};
use crate::analysis::claim::{binary, compare, old, word};
use crate::analysis::induction::{InductionVariable, LoopView};
use crate::analysis::loop_memory::Traffic;
use crate::analysis::{FlowGraph, Loop, Test, UseDef};
use crate::ssa::copier::{Copier, Versions};
use crate::ssa::edit;
use guard::{Guard, Held};
use region::regions;
use steady::{Body, Steady};
use sweep::{Counter, Line, widened};
use vouch_ir::{
    BinaryOp, Block, Claim, Cond, Context, Expr, Function, Inst, Op, Operand, Side, Type, UnaryOp,
    Var, Witness,
};

const MOST_INSTRUCTIONS: usize = 120;
const MOST_STORES: usize = 8;
const MOST_CHECKS: usize = 6;

/// The copy must save this many instructions each round, and one more for each check.
const LEAST_SAVING: usize = 1;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function)
        || !function.insts().any(|inst| matches!(inst.op, Op::Store(_)))
    {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    let aliases = Aliases::new(function, cfg, context.globals);
    let use_def = UseDef::new(function);
    let plan = |of| {
        let view = LoopView {
            function,
            graph: &graph,
            use_def: &use_def,
            shape: graph.simple_loop(of)?,
        };
        Some((of, Plan::new(&body(view, &aliases)?)?))
    };
    let plans: Vec<(Loop, Plan)> = forest.loops().filter_map(plan).collect();
    if plans.is_empty() {
        return Witness::default();
    }
    let preheaders: Vec<Block> = plans
        .iter()
        .map(|plan| edit::ensure_preheader(function, cfg, forest, plan.0))
        .collect();
    let mut copier = Copier::default();
    let mut claims = Vec::new();
    for ((of, plan), preheader) in plans.iter().zip(preheaders) {
        let blocks = forest.blocks(*of);
        let Versions {
            copies,
            to_copy,
            to_original,
        } = copier.version_loop(function, blocks, preheader);

        let mut guard = Guard::new(function, preheader, to_original, &plan.steady);
        plan.tests().iter().for_each(|test| guard.require(test));
        let held = guard.finish(to_copy);
        copies
            .iter()
            .for_each(|&copy| held.replace_loads(function, copy));
        claims.extend(
            plan.invariants(function, &held)
                .into_iter()
                .map(|condition| Claim {
                    block: copies[0],
                    condition,
                }),
        );
        for (_, &block) in blocks
            .iter()
            .zip(&copies)
            .filter(|pair| cfg.predecessors(*pair.0).len() > 1)
        {
            claims.extend(
                plan.contents(function, &held)
                    .map(|condition| Claim { block, condition }),
            );
        }
    }
    Witness {
        claims,
        ..copier.finish(function, context)
    }
}

/// The loop, if it is small and simple enough to copy.
fn body<'a>(view: LoopView<'a>, aliases: &'a Aliases<'a>) -> Option<Body<'a>> {
    let function = view.function;
    let blocks = view.blocks();
    let insts = || {
        blocks
            .iter()
            .flat_map(|&block| &function.blocks[block].insts)
    };
    if view.graph.forest.has_inner_loops(view.shape.id) || insts().nth(MOST_INSTRUCTIONS).is_some()
    {
        return None;
    }
    let traffic = Traffic::new(function, aliases, blocks);
    let stores: Vec<_> = insts()
        .filter_map(|inst| Some((*inst, aliases.written(function, inst)?)))
        .collect();
    let is_plain = !traffic.has_events
        && !traffic.changes_lifetimes
        && (1..=MOST_STORES).contains(&stores.len())
        && stores
            .iter()
            .all(|(inst, _)| matches!(inst.op, Op::Store(_)));
    is_plain.then_some(Body {
        view,
        aliases,
        stores,
    })
}

/// A region that is stored to, and must miss one that is loaded.
struct Check {
    /// Of the last byte stored, from the first that is loaded.
    distance: Line,
    /// They meet if that is, unsigned, below this.
    least: i64,
}

struct Plan {
    steady: Steady,
    /// Each steady load's result and pointer.
    loads: Vec<(Var, Operand)>,
    counter: Counter,
    checks: Vec<Check>,
}

impl Plan {
    fn new(body: &Body) -> Option<Plan> {
        let function = body.view.function;
        let steady = Steady::new(body);
        let counter = Counter::find(body, &steady)?;
        let located = |inst: &Inst| {
            Some((
                function.args(inst).first().copied()?,
                body.aliases.read(function, inst)?,
            ))
        };
        let read = regions(steady.insts.iter().filter_map(located));
        let written = regions(
            body.stores
                .iter()
                .map(|(store, location)| (function.args(store)[0], *location)),
        );
        let mut checks = Vec::new();
        for (read, written) in read
            .iter()
            .flat_map(|read| written.iter().map(move |written| (read, written)))
        {
            if body.aliases.overlap(&read.first, &written.first) != Overlap::None {
                let Line { first, stride } = counter.sweep(body, &steady, written.pointer)?;
                let from_pointer = binary(
                    BinaryOp::Sub,
                    first,
                    widened(read.pointer, Type::Ptr, UnaryOp::PtrToInt),
                );
                let first = binary(
                    BinaryOp::Add,
                    from_pointer,
                    word(written.end - 1 - read.start),
                );
                checks.push(Check {
                    distance: Line { first, stride },
                    least: read.length() + written.length() - 1,
                });
            }
        }
        let saving = steady
            .insts
            .iter()
            .filter(|inst| steady.doubtful.contains(&function.results(inst)[0]))
            .count();
        let is_load = |inst: &&Inst| matches!(inst.op, Op::Load(_));
        let loads = steady
            .insts
            .iter()
            .filter(is_load)
            .map(|it| (function.results(it)[0], function.args(it)[0]))
            .collect();
        let pays =
            (1..=MOST_CHECKS).contains(&checks.len()) && saving >= LEAST_SAVING + checks.len();
        pays.then_some(Plan {
            steady,
            loads,
            counter,
            checks,
        })
    }

    /// What must hold on the way into the copy, in the terms of the first round.
    fn tests(&self) -> Vec<Expr> {
        let Counter { cond, limit, .. } = self.counter;
        let InductionVariable { start, ty, .. } = self.counter.variable;
        let mut tests = vec![
            Test {
                cond,
                left: start,
                right: limit,
            }
            .claim(),
        ];
        if ty == Type::I64 {
            let excess = binary(BinaryOp::LShr, self.counter.most_rise(), word(32));
            tests.push(compare(Cond::Eq, excess, word(0)));
        }
        tests.extend(
            self.steady
                .phis
                .iter()
                .map(|&(_, first, load)| compare(Cond::Eq, old(first), old(load))),
        );
        // If the distance wrapped on the way, it ends below the span.
        tests.extend(self.checks.iter().map(|Check { distance, least }| {
            let span = binary(
                BinaryOp::Mul,
                self.counter.most_rise(),
                word(distance.stride),
            );
            let last = binary(BinaryOp::Add, distance.first.clone(), span.clone());
            compare(Cond::Ule, binary(BinaryOp::Add, span, word(*least)), last)
        }));
        tests
    }

    /// What holds at the start of every round of the copy.
    fn invariants(&self, function: &Function, held: &Held) -> Vec<Expr> {
        let Counter { cond, limit, .. } = self.counter;
        let InductionVariable { phi, start, .. } = self.counter.variable;
        let same_bits = |&(phi, first, _): &(Var, Operand, Var)| {
            let bits = |operand: Operand| {
                Expr::Unary(UnaryOp::Bitcast, function.vars[phi].ty, old(operand).into())
            };
            compare(Cond::Eq, bits(phi.into()), bits(first))
        };
        let mut invariants: Vec<Expr> = self.steady.phis.iter().map(same_bits).collect();
        invariants.push(compare(self.counter.order(), old(start), old(phi)));
        invariants.push(compare(cond, old(phi), held.name(&old(limit))));
        invariants
    }

    fn contents(&self, function: &Function, held: &Held) -> impl Iterator<Item = Expr> {
        self.loads.iter().map(move |&(result, pointer)| {
            let loaded = Expr::Load(
                Side::Old,
                function.vars[result].ty,
                held.name(&old(pointer)).into(),
            );
            compare(Cond::Eq, held.name(&old(result)), loaded)
        })
    }
}
