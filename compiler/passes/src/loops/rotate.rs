//! `rotate`: loop rotation, or inversion. It copies the test at the top of a loop to the loop's
//! entry, which leaves the original at the bottom.
//!
//! ```text
//! while (c) body;    =>    if (c) do body; while (c);
//! ```
//!
//! An iteration then ends in one branch and no jump. The body is also known to run once the loop is
//! entered, so `licm` can hoist its loads. The test is the shortest run of blocks from the header
//! that can leave the loop and otherwise goes on to a single block.
//!
//! Every path runs the same instructions as before, and the witness pairs the copies with their
//! originals.

use crate::analysis::claim::{binary, old};
use crate::analysis::{FlowGraph, Loop, LoopForest, Range, Sign, Site, only};
use crate::ssa::copier::BlockCopier;
use crate::ssa::edit;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    BinaryOp, Block, Claim, Cond, Context, Expr, Function, Goal, Inst, Op, Operand, SecondaryMap,
    Type, UnaryOp, Var, Witness,
};

/// The most instructions that are copied for one loop.
const LARGEST_TEST: usize = 24;

/// Runs `rotate` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    let with_test = |id| Some((id, top_test(function, cfg, forest, id)?));
    let mut tests: Vec<(Loop, &[Block])> = forest.loops().filter_map(with_test).collect();
    if context.goal == Goal::Size {
        tests.retain(|&(id, test)| {
            test.len() == 1 && is_constant_on_entry(function, cfg, forest, id)
        });
    }
    if tests.is_empty() {
        return Witness::default();
    }
    let reads = reads_by_place(function, forest);
    let mut claims = Vec::new();
    for &(id, test) in &tests {
        let body = forest.blocks(id)[test.len()];
        match forest.headed_by(body) {
            // The body's first block becomes the header, and two loops with one header would be one
            // loop.
            Some(inner) => _ = edit::ensure_preheader(function, cfg, forest, inner),
            None => claims.extend(repeat_offsets(function, &reads, test[0], body)),
        }
    }
    let mut copier = BlockCopier::default();
    let mut guards = SecondaryMap::<Block, Option<(Loop, Block)>>::new();
    for (id, test) in tests {
        guards[test[0]] = Some((id, copier.copy_region(function, test)[0]));
    }
    for block in function.layout.clone() {
        edit::retarget(function, block, |target| match guards[target] {
            Some((id, guard)) if !forest.contains(id, copier.origin(block)) => guard,
            _ => target,
        });
    }
    Witness {
        claims,
        ..copier.finish(function, context)
    }
}

/// Whether a copy of the header would only compare constants, and so fold away.
fn is_constant_on_entry(function: &Function, cfg: &Cfg, forest: &LoopForest, id: Loop) -> bool {
    let header = forest.header(id);
    let Some(entry) = only(forest.entries(cfg, id)) else {
        return false;
    };
    let (phis, rest) = function.blocks[header]
        .insts
        .split_at(function.phis(header).len());
    let is_constant = |&operand: &Operand| {
        let phi = phis
            .iter()
            .find(|phi| operand == function.results(phi)[0].into());
        matches!(
            phi.map_or(operand, |phi| function.phi_input(phi, entry)),
            Operand::Const(..)
        )
    };
    match rest {
        [branch] => is_constant(&function.args(branch)[0]),
        [
            compare @ Inst {
                op: Op::Compare(_), ..
            },
            _,
        ] => function.args(compare).iter().all(is_constant),
        _ => false,
    }
}

/// Where a variable that a header defines is read.
#[derive(Clone, Copy, Default)]
struct Reads {
    header: Option<Loop>,
    in_header: bool,
    in_rest_of_loop: bool,
}

fn reads_by_place(function: &Function, forest: &LoopForest) -> SecondaryMap<Var, Reads> {
    let mut reads = SecondaryMap::<Var, Reads>::new();
    for id in forest.loops() {
        let results = function.blocks[forest.header(id)]
            .insts
            .iter()
            .flat_map(|inst| function.results(inst));
        for &var in results {
            reads[var].header = Some(id);
        }
    }
    let mut note = |block: Block, operand: Operand| {
        if let Operand::Var(var) = operand
            && let Some(id) = reads[var].header.filter(|&id| forest.contains(id, block))
        {
            if block == forest.header(id) {
                reads[var].in_header = true;
            } else {
                reads[var].in_rest_of_loop = true;
            }
        }
    };
    for (site, inst) in Site::all(function) {
        match inst.op {
            Op::Phi => {
                for (from, value) in function.pool.phi_inputs(inst) {
                    note(from, value);
                }
            }
            _ => {
                for &arg in function.args(inst) {
                    note(site.block, arg);
                }
            }
        }
    }
    reads
}

/// Makes the body compute again each value that the header derives from a phi by an offset or a
/// sign extension. Otherwise that value would get a phi of its own after rotation, and neither
/// would be recognised as an induction variable.
fn repeat_offsets(
    function: &mut Function,
    reads: &SecondaryMap<Var, Reads>,
    header: Block,
    body: Block,
) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut repeats = Vec::new();
    let phis: FxHashSet<Var> = function
        .phis(header)
        .iter()
        .map(|phi| function.results(phi)[0])
        .collect();
    for inst in &function.blocks[header].insts {
        let (&[result], args @ &[Operand::Var(phi), ..]) =
            (function.results(inst), function.args(inst))
        else {
            continue;
        };
        let pays = reads[phi].in_rest_of_loop || !reads[result].in_header;
        let value = match (inst.op, &args[1..]) {
            _ if !phis.contains(&phi) || !reads[result].in_rest_of_loop => continue,
            (
                Op::Unary {
                    op: op @ UnaryOp::Sext,
                    ..
                },
                _,
            ) if function.vars[phi].ty == Type::I32 => Expr::Unary(op, Type::I64, old(phi).into()),
            (Op::PtrAdd, &[offset @ Operand::Const(..)]) if pays => {
                Expr::PtrAdd(old(phi).into(), old(offset).into())
            }
            (
                Op::Binary {
                    op: op @ BinaryOp::Add,
                    strict,
                },
                &[offset @ Operand::Const(ty, _)],
            ) if pays => {
                let amount = offset.as_signed().filter(|_| strict);
                claims.extend(amount.map(|amount| Claim {
                    block: body,
                    condition: cannot_overflow(phi, ty, amount),
                }));
                binary(op, old(phi), old(offset))
            }
            _ => continue,
        };
        claims.push(Claim {
            block: body,
            condition: Expr::Compare(Cond::Eq, old(result).into(), value.into()),
        });
        repeats.push((*inst, result, args.to_vec()));
    }
    let after_phis = function.phis(body).len();
    let repeats = repeats
        .into_iter()
        .map(|(inst, result, args)| function.pool.inst(inst.op, &[result], &args, inst.loc));
    function.blocks[body]
        .insts
        .splice(after_phis..after_phis, repeats);
    claims
}

/// The claim that `var + amount` does not overflow, as a signed sum.
fn cannot_overflow(var: Var, ty: Type, amount: i64) -> Expr {
    let furthest = old(Operand::int(
        ty,
        (Range::full(ty).furthest(Sign::Signed, amount) - i128::from(amount)) as i64,
    ));
    let (left, right) = if amount > 0 {
        (old(var), furthest)
    } else {
        (furthest, old(var))
    };
    Expr::Compare(Cond::Sle, left.into(), right.into())
}

/// The blocks of the loop's test, unless it is tested at the bottom already or they are too large.
fn top_test<'a>(
    function: &Function,
    cfg: &Cfg,
    forest: &'a LoopForest,
    id: Loop,
) -> Option<&'a [Block]> {
    if forest
        .latches(cfg, id)
        .all(|latch| forest.is_exiting(cfg, id, latch))
    {
        return None;
    }
    let blocks = forest.blocks(id);
    let mut ahead: SmallVec<[Block; 4]> = smallvec![blocks[0]];
    let mut size = 0;
    let mut can_leave = false;
    for (count, &block) in blocks.iter().enumerate() {
        let length = function.blocks[block].insts.len() - function.phis(block).len();
        if can_leave && ahead[..] == [block] {
            let is_only_a_jump = count + 1 == blocks.len() && length == 1;
            return (!is_only_a_jump).then(|| &blocks[..count]);
        }
        size += length + cfg.successors(block).len().saturating_sub(2);
        if size > LARGEST_TEST
            || forest.innermost(block) != Some(id)
            || !BlockCopier::can_copy(function, block)
        {
            return None;
        }
        ahead.retain(|&mut other| other != block);
        for &target in cfg.successors(block) {
            if !forest.contains(id, target) {
                can_leave = true;
            } else if !ahead.contains(&target) {
                ahead.push(target);
            }
        }
    }
    None
}
