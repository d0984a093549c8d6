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
use crate::analysis::forest::{Forest, Loop};
use crate::analysis::loop_memory::Traffic;
use crate::analysis::{Test, UseDef};
use crate::ssa::copier::Copier;
use crate::ssa::edit;
use guard::{Guard, Held};
use region::regions;
use steady::{Body, Steady};
use sweep::{Counter, Line, binary, compare, old, widened, word};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::*;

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
    let cfg = Cfg::new(function);
    let forest = Forest::new(&cfg, &Dominators::new(&cfg));
    if forest.is_empty() {
        return Witness::default();
    }
    let aliases = Aliases::new(function, &cfg, context.globals);
    let use_def = UseDef::new(function);
    let plan = |of| {
        Some((
            of,
            Plan::new(
                &body(function, &cfg, &forest, of, &aliases, &use_def)?,
                &cfg,
            )?,
        ))
    };
    let plans: Vec<(Loop, Plan)> = forest.loops().filter_map(plan).collect();
    if plans.is_empty() {
        return Witness::default();
    }
    let preheaders: Vec<Block> = plans
        .iter()
        .map(|plan| forest.ensure_preheader(function, &cfg, plan.0))
        .collect();
    let mut copier = Copier::default();
    let mut claims = Vec::new();
    for ((of, plan), preheader) in plans.iter().zip(preheaders) {
        let blocks = forest.blocks(*of);
        let copies = copier.copy_region(function, blocks);
        let to_copy = copier.split_off_terminator(function, preheader);
        let to_original = copier.split_off_terminator(function, to_copy);
        edit::end_with_jump(function, to_copy, copies[0]);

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

fn body<'a>(
    function: &'a Function,
    cfg: &Cfg,
    forest: &'a Forest,
    of: Loop,
    aliases: &'a Aliases<'a>,
    use_def: &'a UseDef,
) -> Option<Body<'a>> {
    let blocks = Some(forest.blocks(of)).filter(|_| !forest.has_inner_loops(of))?;
    let insts = || {
        blocks
            .iter()
            .flat_map(|&block| &function.blocks[block].insts)
    };
    if cfg.predecessors(blocks[0]).len() != 2 || insts().nth(MOST_INSTRUCTIONS).is_some() {
        return None;
    }
    let traffic = Traffic::new(function, aliases, blocks);
    let stores: Vec<_> = insts()
        .filter_map(|inst| Some((*inst, aliases.written(function, inst)?)))
        .collect();
    let is_plain = !traffic.has_events
        && !traffic.changes_lifetimes
        && (1..=MOST_STORES).contains(&stores.len());
    let entry = forest.entries(cfg, of).next()?;
    let latch = forest.latches(cfg, of).next()?;
    let is_fit = is_plain
        && stores
            .iter()
            .all(|store| matches!(store.0.op, Op::Store(_)));
    is_fit.then_some(Body {
        function,
        aliases,
        use_def,
        blocks,
        entry,
        latch,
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
    fn new(body: &Body, cfg: &Cfg) -> Option<Plan> {
        let function = body.function;
        let steady = Steady::new(body, cfg);
        let counter = Counter::new(body, &steady)?;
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
        let Counter {
            start,
            cond,
            limit,
            ty,
            ..
        } = self.counter;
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
                .map(|&(_, first, load)| compare(Cond::Eq, old(first), old(load.into()))),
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
        let Counter {
            phi,
            start,
            cond,
            limit,
            ..
        } = self.counter;
        let same_bits = |&(phi, first, _): &(Var, Operand, Var)| {
            let bits =
                |operand| Expr::Unary(UnaryOp::Bitcast, function.vars[phi].ty, old(operand).into());
            compare(Cond::Eq, bits(phi.into()), bits(first))
        };
        let mut invariants: Vec<Expr> = self.steady.phis.iter().map(same_bits).collect();
        invariants.push(compare(self.counter.order(), old(start), old(phi.into())));
        invariants.push(compare(cond, old(phi.into()), held.name(&old(limit))));
        invariants
    }

    fn contents(&self, function: &Function, held: &Held) -> impl Iterator<Item = Expr> {
        self.loads.iter().map(move |&(result, pointer)| {
            let loaded = Expr::Load(
                Side::Old,
                function.vars[result].ty,
                held.name(&old(pointer)).into(),
            );
            compare(Cond::Eq, held.name(&old(result.into())), loaded)
        })
    }
}
