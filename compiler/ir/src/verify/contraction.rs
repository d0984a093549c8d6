//! Gives an expanded function its meaning, by putting one instruction in the place of each
//! [sequence](super::sequences) in it.
//!
//! Every [`Part`](crate::Part) must lie in a sequence, and every other instruction must be one that
//! the machine has. The result is not yet verified: that is what checks the operands.

use super::sequences::{self, Found};
use super::{Check, Violation, require, tables};
use crate::{
    Block, Function, Globals, Helper, IMMEDIATE_RANGE, Inst, Op, Operand, StackOp, Stage, Type,
};

pub fn contract(function: &Function, globals: &Globals) -> Result<Function, Violation> {
    tables::check(function, globals).map_err(|rule| Violation { rule, inst: None })?;
    let mut framed = function.clone();
    framed.stage = Stage::Framed;
    let mut owes_probe = function.needs_frame_probe();
    for (index, &block) in function.layout.iter().enumerate() {
        let insts = &function.blocks[block].insts;
        if let Some(at) = insts.iter().position(|inst| !function.pool.holds(inst)) {
            let rule = "the operands lie outside the pool";
            return Err(Violation::at(block, at)(rule.into()));
        }
        let next = function.layout.get(index + 1).copied();
        let mut kept = std::mem::take(&mut framed.blocks[block].insts);
        kept.clear();
        // Where the instructions begin that are in no sequence so far.
        let mut free = 0;
        let mut at = 0;
        while let Some(inst) = insts.get(at) {
            if !matches!(inst.op, Op::Part(_)) {
                check_is_real(function, globals, inst, next).map_err(Violation::at(block, at))?;
                kept.push(*inst);
                at += 1;
                continue;
            }
            let Found {
                before,
                length,
                op,
                results,
                args,
            } = sequences::find(function, globals, &insts[free..], at - free).ok_or_else(|| {
                Violation::at(block, at)(
                    "it is in no sequence that is right for its operands".into(),
                )
            })?;
            kept.truncate(kept.len() - before);
            if op == sequences::FRAME_PROBE && index == 0 && at == before {
                owes_probe = false;
            } else {
                kept.push(framed.pool.inst(op, &results, &args, inst.loc));
            }
            at += length - before;
            free = at;
        }
        framed.blocks[block].insts = kept;
    }
    require(
        !owes_probe,
        "a function that probes the stack does so first for a large frame",
    )
    .map_err(|rule| Violation { rule, inst: None })?;
    Ok(framed)
}

/// Whether one `addi` or one `lui` makes it.
pub fn is_single(value: i64) -> bool {
    IMMEDIATE_RANGE.contains(&value) || (i32::try_from(value).is_ok() && value % 4096 == 0)
}

fn check_is_real(
    function: &Function,
    globals: &Globals,
    inst: &Inst,
    next: Option<Block>,
) -> Check {
    let is_real = match (inst.op, function.args(inst)) {
        (Op::Copy, &[Operand::Const(ty, bits)]) => ty == Type::I64 && is_single(bits as i64),
        (Op::Copy | Op::RvLoad { .. } | Op::RvStore { .. }, [Operand::Global(..), ..]) => false,
        (Op::Helper(Helper::TlsAddress), &[Operand::Global(symbol, _)]) => {
            let global = globals.symbols.get(symbol);
            global.is_some_and(|global| global.accessor().is_some())
        }
        (Op::RvBranch(_), [.., otherwise]) => otherwise.as_block() == next,
        (Op::Atomic { .. } | Op::JumpTable | Op::Stack(StackOp::Allocate), _) => false,
        _ => true,
    };
    require(is_real, "the machine has no one instruction for it")
}
