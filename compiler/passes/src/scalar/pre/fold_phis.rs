//! Turns a phi of operations into an operation on a phi, where that operation costs no instruction.
//!
//! ```text
//! q = phi (p1 + 8), (p2 + 8)    =>    q = (phi p1, p2) + 8
//! ```
//!
//! The second form needs no register for `q`, since its users can add the offset themselves. It is
//! used only if the phi of the arguments exists already. Copying a block makes such phis, for every
//! value that the block computes.

use crate::analysis::{DefUse, UseDef};
use crate::scalar::expression::claimed_value;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Claim, EntityRef, Function, Inst, Op, Operand, Side, Target, Type, UnaryOp, Var,
};

/// A search for the phi of some arguments looks at no more than this many.
const MAX_PHIS: usize = 32;

/// Returns the claims that say what each phi that has gone stood for.
pub fn run(
    function: &mut Function,
    cfg: &Cfg,
    target: &Target,
    max_predecessors: usize,
) -> Vec<Claim> {
    let mut use_def = UseDef::new(function);
    let mut def_use = None;
    let mut claims = Vec::new();
    let mut joins = Vec::new();
    let mut is_visited = vec![false; function.blocks.len()];
    for &block in cfg.reverse_postorder() {
        let sources = cfg.predecessors(block);
        if sources.len() <= max_predecessors
            && sources.iter().all(|source| is_visited[source.index()])
        {
            // What one of the new operations reads must stay above it.
            let mut is_read = FxHashSet::default();
            for index in 0..function.phis(block).len() {
                let phi = function.blocks[block].insts[index];
                let result = function.results(&phi)[0];
                let Some((op, args)) = common_operation(function, &use_def, target, block, &phi)
                else {
                    continue;
                };
                if is_read.contains(&Operand::Var(result))
                    || !is_free(
                        function,
                        def_use.get_or_insert_with(|| DefUse::new(function)),
                        op,
                        result,
                    )
                {
                    continue;
                }
                let meaning = claimed_value(Side::Old, op, function.vars[result].ty, result, &args);
                claims.push(Claim {
                    block,
                    condition: meaning,
                });
                let inst = function.pool.inst(op, &[result], &args, phi.loc);
                function.blocks[block].insts[index] = inst;
                use_def.record(function, block, inst);
                is_read.extend(args);
                joins.push(block);
            }
        }
        is_visited[block.index()] = true;
    }
    joins.dedup();
    for join in joins {
        function.blocks[join]
            .insts
            .sort_by_key(|inst| inst.op != Op::Phi);
    }
    claims
}

/// The operation that computes every input, if each of its arguments is the same on all edges, or
/// is what a phi takes.
fn common_operation(
    function: &Function,
    use_def: &UseDef,
    target: &Target,
    block: Block,
    phi: &Inst,
) -> Option<(Op, SmallVec<[Operand; 2]>)> {
    let (op, first) = use_def.operation(function, function.args(phi)[1])?;
    match (op, first) {
        (Op::PtrAdd, [_, offset])
            if offset
                .as_signed()
                .is_some_and(|offset| target.fits_immediate(offset)) => {}
        (Op::Compare(cond), _) if !cond.is_float() => {}
        (
            Op::Unary {
                op: UnaryOp::Sext, ..
            },
            &[narrow],
        ) if function.type_of(narrow) == Some(Type::I32) => {}
        _ => return None,
    }
    let arguments = |(from, value)| {
        Some((
            from,
            use_def
                .operation(function, value)
                .filter(|it| it.0 == op)?
                .1,
        ))
    };
    let ways: SmallVec<[(Block, &[Operand]); 4]> = function
        .pool
        .phi_inputs(phi)
        .map(arguments)
        .collect::<Option<_>>()?;
    let merged = |position: usize| {
        if ways.iter().all(|way| way.1[position] == first[position]) {
            return Some(first[position]);
        }
        let takes_them = |other: &&Inst| {
            ways.iter()
                .all(|way| function.phi_input(other, way.0) == way.1[position])
        };
        let phis = function.blocks[block]
            .insts
            .iter()
            .take(MAX_PHIS)
            .filter(|inst| inst.op == Op::Phi);
        phis.filter(|_| op != Op::PtrAdd || position == 0)
            .find(takes_them)
            .map(|other| function.results(other)[0].into())
    };
    Some((op, (0..first.len()).map(merged).collect::<Option<_>>()?))
}

/// Whether every user of the result can do the operation as part of its own instruction.
fn is_free(function: &Function, def_use: &DefUse, op: Op, result: Var) -> bool {
    def_use
        .uses(result)
        .iter()
        .all(|read| match (op, read.site.inst(function).op) {
            (Op::Unary { .. }, _) | (_, Op::Phi) => true,
            (Op::PtrAdd, Op::Load(_) | Op::Store(_) | Op::PtrAdd)
            | (Op::Compare(_), Op::Branch) => read.position == 0,
            _ => false,
        })
}
