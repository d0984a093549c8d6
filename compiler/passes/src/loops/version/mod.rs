//! `version`: loop versioning with run-time alias checks. It gives a loop a second copy that loads
//! its invariants once, for when its stores cannot reach them.
//!
//! ```text
//! do m->data[i] = m->width; while (++i < n);
//!
//! w = m->width;
//! if (&m->width is outside m->data[i..n]) do m->data[i] = w; while (++i < n);
//! else the loop as it was
//! ```
//!
//! Nothing tells the compiler that the store leaves `m->width` alone. So a guard before the loop
//! makes those loads, works out the range of addresses that each store will go through, and enters
//! the copy only if they are disjoint. See Nicolau, "Run-Time Disambiguation: Coping with
//! Statically Unpredictable Dependencies" (1989).
//!
//! The witness pairs the copies, bounds the induction variable, and claims that memory still holds
//! what was loaded.

mod bounds;
mod groups;
mod guard;
mod invariants;

use crate::analysis::alias::{Aliases, Overlap};
use crate::analysis::claim::{binary, compare, old, word};
use crate::analysis::induction::{InductionVariable, LoopView};
use crate::analysis::loop_memory::LoopAccesses;
use crate::analysis::{Comparison, FlowGraph, Loop, UseDef};
use crate::ssa::copier::{BlockCopier, Versions};
use crate::ssa::edit;
use bounds::{LoopBound, Progression, widened};
use groups::groups;
use guard::{Guard, HoistedValues};
use invariants::{AssumedInvariants, CandidateLoop, ReloadedPhi};
use vouch_ir::{
    BinaryOp, Block, Claim, Cond, Context, Expr, Function, Inst, Op, Operand, Side, Type, UnaryOp,
    Var, Witness,
};

const MAX_INSTRUCTIONS: usize = 120;
const MAX_STORES: usize = 8;
const MAX_CHECKS: usize = 6;

/// The copy must save this many instructions each iteration, and one more for each check.
const MIN_SAVING: usize = 1;

/// Runs `version` on a function in generic SSA form, and leaves any other alone.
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
    let versioning = |id| {
        let view = LoopView {
            function,
            graph: &graph,
            use_def: &use_def,
            shape: graph.simple_loop(id)?,
        };
        Some((id, Versioning::new(&body(view, &aliases)?)?))
    };
    let versionings: Vec<(Loop, Versioning)> = forest.loops().filter_map(versioning).collect();
    if versionings.is_empty() {
        return Witness::default();
    }
    let preheaders: Vec<Block> = versionings
        .iter()
        .map(|versioning| edit::ensure_preheader(function, cfg, forest, versioning.0))
        .collect();
    let mut copier = BlockCopier::default();
    let mut claims = Vec::new();
    for ((id, versioning), preheader) in versionings.iter().zip(preheaders) {
        let blocks = forest.blocks(*id);
        let Versions {
            copies,
            to_copy,
            to_original,
        } = copier.version_loop(function, blocks, preheader);

        let mut guard = Guard::new(function, preheader, to_original, &versioning.assumed);
        for test in &versioning.tests() {
            guard.require(test);
        }
        let hoisted = guard.finish(to_copy);
        for &copy in &copies {
            hoisted.replace_loads(function, copy);
        }
        claims.extend(
            versioning
                .invariants(function, &hoisted)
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
                versioning
                    .contents(function, &hoisted)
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
fn body<'a>(view: LoopView<'a>, aliases: &'a Aliases<'a>) -> Option<CandidateLoop<'a>> {
    let function = view.function;
    let blocks = view.blocks();
    let insts = || {
        blocks
            .iter()
            .flat_map(|&block| &function.blocks[block].insts)
    };
    if view.graph.forest.has_inner_loops(view.shape.id) || insts().nth(MAX_INSTRUCTIONS).is_some() {
        return None;
    }
    let accesses = LoopAccesses::new(function, aliases, blocks);
    let stores: Vec<_> = insts()
        .filter_map(|inst| Some((*inst, aliases.written(function, inst)?)))
        .collect();
    let is_plain = !accesses.has_events
        && !accesses.changes_lifetimes
        && (1..=MAX_STORES).contains(&stores.len())
        && stores
            .iter()
            .all(|(inst, _)| matches!(inst.op, Op::Store(_)));
    is_plain.then_some(CandidateLoop {
        view,
        aliases,
        stores,
    })
}

/// A group of stores that must miss a group of loads.
struct OverlapCheck {
    /// The address of the last byte that is stored, less that of the first byte that is loaded.
    distance: Progression,
    /// The groups overlap exactly when the distance, unsigned, is below this.
    least: i64,
}

struct Versioning {
    assumed: AssumedInvariants,
    /// The result and the pointer of each load that the guard makes.
    loads: Vec<(Var, Operand)>,
    bound: LoopBound,
    checks: Vec<OverlapCheck>,
}

impl Versioning {
    fn new(body: &CandidateLoop) -> Option<Versioning> {
        let function = body.view.function;
        let assumed = AssumedInvariants::new(body);
        let bound = LoopBound::find(body, &assumed)?;
        let located = |inst: &Inst| {
            Some((
                function.args(inst).first().copied()?,
                body.aliases.read(function, inst)?,
            ))
        };
        let read = groups(assumed.insts.iter().filter_map(located));
        let written = groups(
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
                let Progression { first, stride } =
                    bound.addresses(body, &assumed, written.pointer)?;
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
                checks.push(OverlapCheck {
                    distance: Progression { first, stride },
                    least: read.length() + written.length() - 1,
                });
            }
        }
        let saving = assumed
            .insts
            .iter()
            .filter(|inst| assumed.conditional.contains(&function.results(inst)[0]))
            .count();
        let is_load = |inst: &&Inst| matches!(inst.op, Op::Load(_));
        let loads = assumed
            .insts
            .iter()
            .filter(is_load)
            .map(|it| (function.results(it)[0], function.args(it)[0]))
            .collect();
        let pays = (1..=MAX_CHECKS).contains(&checks.len()) && saving >= MIN_SAVING + checks.len();
        pays.then_some(Versioning {
            assumed,
            loads,
            bound,
            checks,
        })
    }

    /// What must hold on the way into the copy, in the terms of the first iteration.
    fn tests(&self) -> Vec<Expr> {
        let LoopBound { cond, limit, .. } = self.bound;
        let InductionVariable { start, ty, .. } = self.bound.variable;
        let mut tests = vec![
            Comparison {
                cond,
                left: start,
                right: limit,
            }
            .claim(),
        ];
        if ty == Type::I64 {
            let excess = binary(BinaryOp::LShr, self.bound.max_distance(), word(32));
            tests.push(compare(Cond::Eq, excess, word(0)));
        }
        tests.extend(
            self.assumed
                .phis
                .iter()
                .map(|phi| compare(Cond::Eq, old(phi.first), old(phi.load))),
        );
        // If the distance wrapped on the way, it ends below the span.
        tests.extend(self.checks.iter().map(|OverlapCheck { distance, least }| {
            let span = binary(
                BinaryOp::Mul,
                self.bound.max_distance(),
                word(distance.stride),
            );
            let last = binary(BinaryOp::Add, distance.first.clone(), span.clone());
            compare(Cond::Ule, binary(BinaryOp::Add, span, word(*least)), last)
        }));
        tests
    }

    /// What holds at the start of every iteration of the copy.
    fn invariants(&self, function: &Function, hoisted: &HoistedValues) -> Vec<Expr> {
        let LoopBound { cond, limit, .. } = self.bound;
        let InductionVariable { phi, start, .. } = self.bound.variable;
        let same_bits = |&ReloadedPhi { phi, first, .. }: &ReloadedPhi| {
            let bits = |operand: Operand| {
                Expr::Unary(UnaryOp::Bitcast, function.vars[phi].ty, old(operand).into())
            };
            compare(Cond::Eq, bits(phi.into()), bits(first))
        };
        let mut invariants: Vec<Expr> = self.assumed.phis.iter().map(same_bits).collect();
        invariants.push(compare(self.bound.order(), old(start), old(phi)));
        invariants.push(compare(cond, old(phi), hoisted.name(&old(limit))));
        invariants
    }

    /// The claims that memory holds what the guard loaded.
    fn contents(&self, function: &Function, hoisted: &HoistedValues) -> impl Iterator<Item = Expr> {
        self.loads.iter().map(move |&(result, pointer)| {
            let loaded = Expr::Load(
                Side::Old,
                function.vars[result].ty,
                hoisted.name(&old(pointer)).into(),
            );
            compare(Cond::Eq, hoisted.name(&old(result)), loaded)
        })
    }
}
