//! Damage to where values are kept: registers, slots, symbols, the places of a signature and the frame.

use super::Vandal;
use crate::{edit_insts, frame, rename};
use std::sync::Arc;
use vouch_ir::*;

/// Another variable that could stand in this one's place.
fn stand_in(v: &mut Vandal, var: Var) -> Option<Var> {
    let ty = v.function.vars[var].ty;
    if var.reg().is_some() && v.rng.bool() {
        return Some(v.temporary(ty));
    }
    let assigned = v
        .function
        .insts()
        .flat_map(|inst| v.function.results(inst))
        .copied();
    v.pick(
        assigned
            .filter(|&other| v.function.vars[other].ty == ty)
            .collect::<Vec<_>>(),
    )
}

pub fn change_result(v: &mut Vandal) -> Option<()> {
    let site = v
        .site(|op| !op.is_terminator() && !matches!(op, Op::Call(_)))
        .filter(|_| !v.function.is_ssa)?;
    let position = v.rng.choice(0..v.function.results(&site.inst).len())?;
    let other = stand_in(v, v.function.results(&site.inst)[position])?;
    v.function.pool.results_mut(&site.inst)[position] = other;
    Some(())
}

/// Keeps a variable somewhere else, in one block or in all.
pub fn rename_register(v: &mut Vandal) -> Option<()> {
    let (site, _, arg) = v
        .arg(|_, arg| arg.as_var().is_some())
        .filter(|_| !v.function.is_ssa)?;
    let from = arg.as_var()?;
    let everywhere = v.rng.u8(..4) != 0;
    let to = stand_in(v, from)?;
    v.confused = Some((site.block, arg, to.into()));
    rename(&mut v.function, from, to, |block| {
        everywhere || block == site.block
    });
    Some(())
}

pub fn change_offset(v: &mut Vandal) -> Option<()> {
    let (site, position, arg) = v.arg(|op, arg| match arg {
        Operand::Slot(..) | Operand::Global(..) => {
            !matches!(op, Op::Call(_) | Op::LifetimeStart | Op::LifetimeEnd)
        }
        Operand::Const(..) => matches!(op, Op::RvLoad { .. } | Op::RvStore { .. } | Op::PtrAdd),
        _ => false,
    })?;
    let by = v.nudge();
    let moved = match arg {
        Operand::Slot(slot, offset) => Operand::Slot(slot, offset.wrapping_add(by)),
        Operand::Global(symbol, offset) => Operand::Global(symbol, offset.wrapping_add(by)),
        _ => Operand::int(Type::I64, arg.as_signed()?.wrapping_add(by)),
    };
    v.set_arg(site, position, moved);
    Some(())
}

/// Takes one slot or symbol for another, once or everywhere.
pub fn change_object(v: &mut Vandal) -> Option<()> {
    let is_address = |_, arg| matches!(arg, Operand::Slot(..) | Operand::Global(..));
    let (site, position, old) = v.arg(is_address)?;
    let (_, _, other) = v.arg(is_address)?;
    let confuse = |arg: Operand| match (arg, old, other) {
        (Operand::Slot(it, by), Operand::Slot(from, _), Operand::Slot(to, _)) if it == from => {
            Operand::Slot(to, by)
        }
        (Operand::Global(it, by), Operand::Global(from, _), Operand::Global(to, _))
            if it == from =>
        {
            Operand::Global(to, by)
        }
        _ => arg,
    };
    if v.rng.bool() {
        v.set_arg(site, position, confuse(old));
    } else {
        edit_insts(&mut v.function, |inst, pool| {
            pool.args_mut(inst)
                .iter_mut()
                .for_each(|arg| *arg = confuse(*arg))
        });
    }
    Some(())
}

fn slot(v: &mut Vandal) -> Option<Slot> {
    match v.arg(|_, arg| matches!(arg, Operand::Slot(..))) {
        Some((_, _, Operand::Slot(slot, _))) => Some(slot),
        _ => v
            .rng
            .choice(&v.function.frame.as_ref()?.slots)
            .map(|&(slot, _)| slot),
    }
}

pub fn reshape_slot(v: &mut Vandal) -> Option<()> {
    let slot = slot(v)?;
    let by = v.nudge();
    let data = &mut v.function.slots[slot];
    match v.rng.u8(..4) {
        0 => data.align = 1 << v.rng.u8(..5),
        1 => data.size /= 2,
        _ => data.size = data.size.checked_add_signed(by)?,
    }
    Some(())
}

pub fn change_lifetime(v: &mut Vandal) -> Option<()> {
    let marker = v
        .pick([Op::LifetimeStart, Op::LifetimeEnd])
        .filter(|_| v.function.stage == Stage::Generic)?;
    if v.rng.bool() {
        let site = v.site(|op| op == marker)?;
        v.function.blocks[site.block].insts.remove(site.index);
        if v.rng.bool() {
            let index = v.gap(site.block)?;
            v.function.blocks[site.block].insts.insert(index, site.inst);
        }
        return Some(());
    }
    let slot = [Operand::Slot(slot(v)?, 0)];
    let block = v.block()?;
    let index = v.gap(block)?;
    v.insert(block, index, marker, &[], &slot);
    if v.rng.bool() {
        v.insert(v.function.entry(), 0, Op::LifetimeStart, &[], &slot);
    }
    Some(())
}

/// The function's own, or a call's.
pub fn change_signature(v: &mut Vandal) -> Option<()> {
    let call = v
        .site(|op| matches!(op, Op::Call(_)))
        .filter(|_| v.rng.u8(..4) != 0);
    let signature = match call.map(|site| site.inst.op) {
        Some(Op::Call(signature)) => &mut v.function.signatures[signature],
        _ => &mut v.function.signature,
    };
    let Signature {
        params,
        results,
        fixed_params,
        returns_twice,
    } = Arc::make_mut(signature);
    let rng = &mut v.rng;
    let count = params.len();
    let values: Vec<&mut AbiValue> = params.iter_mut().chain(results).collect();
    match rng.u8(..8) {
        0 => *returns_twice = !*returns_twice,
        1 => *fixed_params = fixed_params.xor(Some(rng.usize(..=count))),
        2 => rng.choice(values)?.starts_aligned_pair ^= true,
        3 | 4 => {
            rng.choice(values)?.ty =
                rng.choice([Type::I8, Type::I16, Type::I32, Type::I64, Type::Ptr])?
        }
        _ => {
            rng.choice(values)?.extension =
                rng.choice([Extension::None, Extension::Sign, Extension::Zero])?
        }
    }
    Some(())
}

/// The frame's description lies, and the code stays.
pub fn change_frame_table(v: &mut Vandal) -> Option<()> {
    let by = v.nudge();
    let Frame {
        size,
        outgoing,
        slots,
        saves,
        ..
    } = v.function.frame.as_mut()?;
    let rng = &mut v.rng;
    match rng.u8(..7) {
        0 => *size = size.checked_add_signed(by)?,
        1 => *outgoing = outgoing.checked_add_signed(16 * by.signum() as i32)?,
        2 => _ = slots.remove(rng.choice(0..slots.len())?),
        3 => _ = saves.remove(rng.choice(0..saves.len())?),
        4 => rng.choice(saves)?.1 += by,
        _ => rng.choice(slots)?.1 += by,
    }
    Some(())
}

/// The description and the code agree on another layout.
pub fn change_frame_layout(v: &mut Vandal) -> Option<()> {
    let by = v.nudge();
    let Frame { slots, saves, .. } = v.function.frame.clone()?;
    match v.rng.u8(..6) {
        0 => frame::grow(&mut v.function, 8 * by.signum() * v.rng.i64(1..=2)),
        1 => frame::forget_save(&mut v.function, v.rng.choice(saves)?.0),
        2 => {
            let (_, from) = v.rng.choice(saves)?;
            frame::relocate(&mut v.function, from..from + 8, from + 8 * by.signum())
        }
        kind => {
            let (slot, from) = *v.rng.choice(&slots)?;
            let (_, other) = *v.rng.choice(&slots)?;
            let bytes = from..from + v.function.slots[slot].size as i64;
            frame::relocate(
                &mut v.function,
                bytes,
                if kind == 3 { other } else { from + by },
            )
        }
    }
}
