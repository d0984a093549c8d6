//! Wrong layouts of a stack frame, for the named faults in `frame` and for random damage.
//!
//! Each edit changes the code and the frame's description together, as a wrong layout would. One
//! that does not apply returns `None`.

use crate::edit::{drop_insts, edit_insts};
use std::ops::Range;
use vouch_ir::{Frame, Function, IMMEDIATE_RANGE, Inst, Op, Operand, Reg, RvOp, Type};

/// The size of a frame that is addressed from `sp`, with no offset too large for an instruction.
fn simple_size(function: &Function) -> Option<i64> {
    let size = function.frame.as_ref()?.size as i64;
    let moves_sp = function.insts().any(|inst| matches!(inst.op, Op::Stack(_)));
    (size > 0 && IMMEDIATE_RANGE.contains(&(2 * size)) && !moves_sp).then_some(size)
}

fn offset_from_sp(op: Op, args: &[Operand]) -> Option<i64> {
    let addresses = matches!(
        op,
        Op::RvLoad { .. } | Op::RvStore { .. } | Op::Rv(RvOp::Add)
    );
    (addresses && args[0] == Reg::SP.var().into()).then(|| args[1].as_signed())?
}

/// `edit` takes each constant that is added to `sp`, and whether the sum is the new `sp`.
fn edit_offsets(function: &mut Function, edit: impl Fn(i64, bool) -> i64) {
    edit_insts(function, |inst, pool| {
        if let Some(offset) = offset_from_sp(inst.op, pool.args(inst)) {
            pool.args_mut(inst)[1] = Operand::int(
                Type::I64,
                edit(offset, pool.results(inst) == [Reg::SP.var()]),
            );
        }
    });
}

fn saved_offsets(frame: &mut Frame) -> impl Iterator<Item = &mut i64> {
    frame
        .slots
        .iter_mut()
        .map(|(_, offset)| offset)
        .chain(frame.saves.iter_mut().map(|(_, offset)| offset))
}

/// Lowers `sp` further, and leaves all that the frame holds where it was.
pub fn grow(function: &mut Function, by: i64) -> Option<()> {
    let size = simple_size(function)?;
    let frame = function.frame.as_mut()?;
    frame.size = u64::try_from(size + by).ok()?;
    let outgoing = 0..i64::from(frame.outgoing);
    edit_offsets(function, |offset, sets_sp| match sets_sp {
        true => offset + by * offset.signum(),
        false if outgoing.contains(&offset) => offset,
        false => offset + by,
    });
    Some(())
}

/// Moves what lies at these offsets from `sp` at entry.
pub fn relocate(function: &mut Function, bytes: Range<i64>, to: i64) -> Option<()> {
    let size = simple_size(function)?;
    let by = to - bytes.start;
    for offset in saved_offsets(function.frame.as_mut()?).filter(|offset| **offset == bytes.start) {
        *offset = to;
    }
    edit_offsets(function, |offset, sets_sp| {
        let is_moved = !sets_sp && bytes.contains(&(offset - size));
        if is_moved { offset + by } else { offset }
    });
    Some(())
}

/// Neither saves nor restores the register.
pub fn forget_save(function: &mut Function, reg: Reg) -> Option<()> {
    let size = simple_size(function)?;
    let saves = &mut function.frame.as_mut()?.saves;
    let (_, place) = saves.remove(saves.iter().position(|&(saved, _)| saved == reg)?);
    let is_access = |inst: &Inst| matches!(inst.op, Op::RvLoad { .. } | Op::RvStore { .. });
    drop_insts(function, |inst, pool| {
        is_access(inst) && offset_from_sp(inst.op, pool.args(inst)) == Some(size + place)
    });
    Some(())
}

pub fn forget_last_save(function: &mut Function) -> Option<()> {
    let &(reg, _) = function
        .frame
        .as_ref()?
        .saves
        .last()
        .filter(|&&(reg, _)| reg != Reg::RA)?;
    forget_save(function, reg)
}

pub fn overlap_slots(function: &mut Function) -> Option<()> {
    let slots = &function.frame.as_ref()?.slots;
    let size = |index: usize| function.slots[slots[index].0].size as i64;
    let second = (1..slots.len()).find(|&index| size(index) == size(index - 1))?;
    let from = slots[second].1;
    let to = slots[second - 1].1;
    relocate(function, from..from + size(second), to)
}

fn calls(function: &Function) -> bool {
    function
        .insts()
        .any(|inst| matches!(inst.op, Op::Call(_) | Op::Helper(_)))
}

pub fn misalign(function: &mut Function) -> Option<()> {
    calls(function).then(|| grow(function, 8))?
}

pub fn use_red_zone(function: &mut Function) -> Option<()> {
    let size = simple_size(function).filter(|_| !calls(function))?;
    grow(function, -size)
}

/// Moves the epilogue before each call that it directly follows.
pub fn force_tail_calls(function: &mut Function) {
    for block in function.layout.clone() {
        let Some((ret, body)) = function.blocks[block].insts.split_last() else {
            continue;
        };
        let is_epilogue = |inst: &Inst| match (
            function.results(inst),
            offset_from_sp(inst.op, function.args(inst)),
        ) {
            (&[result], Some(_)) => result
                .reg()
                .is_some_and(|reg| [Reg::SP, Reg::RA].contains(&reg)),
            _ => false,
        };
        let end = body.len();
        let last = body.iter().rposition(|inst| !is_epilogue(inst));
        if let Some(call) =
            last.filter(|&last| ret.op == Op::Return && matches!(body[last].op, Op::Call(_)))
        {
            function.blocks[block].insts[call..end].rotate_left(1);
        }
    }
}
