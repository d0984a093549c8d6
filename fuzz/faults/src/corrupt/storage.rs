//! Damage to where values are kept: registers, slots, symbols, the places of a signature and the
//! frame.

use super::Mutator;
use crate::edit::{edit_insts, rename};
use crate::frame;
use std::sync::Arc;
use vouch_ir::{AbiValue, Extension, Frame, Op, Operand, Signature, Slot, Stage, Type, Var};

/// Another variable that could stand in this one's place.
fn stand_in(mutator: &mut Mutator, var: Var) -> Option<Var> {
    let ty = mutator.function.vars[var].ty;
    if var.reg().is_some() && mutator.rng.bool() {
        return Some(mutator.temporary(ty));
    }
    let assigned = mutator
        .function
        .insts()
        .flat_map(|inst| mutator.function.results(inst))
        .copied();
    mutator.pick(
        assigned
            .filter(|&other| mutator.function.vars[other].ty == ty)
            .collect::<Vec<_>>(),
    )
}

pub fn change_result(mutator: &mut Mutator) -> Option<()> {
    let site = mutator
        .site(|op| !op.is_terminator() && !matches!(op, Op::Call(_)))
        .filter(|_| !mutator.function.is_ssa)?;
    let position = mutator
        .rng
        .choice(0..mutator.function.results(&site.inst).len())?;
    let other = stand_in(mutator, mutator.function.results(&site.inst)[position])?;
    mutator.function.pool.results_mut(&site.inst)[position] = other;
    Some(())
}

/// Keeps a variable somewhere else, in one block or in all.
pub fn rename_register(mutator: &mut Mutator) -> Option<()> {
    let (site, _, arg) = mutator
        .arg(|_, arg| arg.as_var().is_some())
        .filter(|_| !mutator.function.is_ssa)?;
    let from = arg.as_var()?;
    let everywhere = mutator.rng.u8(..4) != 0;
    let to = stand_in(mutator, from)?;
    mutator.confused = Some((site.block, arg, to.into()));
    rename(&mut mutator.function, from, to, |block| {
        everywhere || block == site.block
    });
    Some(())
}

pub fn change_offset(mutator: &mut Mutator) -> Option<()> {
    let (site, position, arg) = mutator.arg(|op, arg| match arg {
        Operand::Slot(..) | Operand::Global(..) => {
            !matches!(op, Op::Call(_) | Op::LifetimeStart | Op::LifetimeEnd)
        }
        Operand::Const(..) => matches!(op, Op::RvLoad { .. } | Op::RvStore { .. } | Op::PtrAdd),
        _ => false,
    })?;
    let by = mutator.small_offset();
    let moved = match arg {
        Operand::Slot(slot, offset) => Operand::Slot(slot, offset.wrapping_add(by)),
        Operand::Global(symbol, offset) => Operand::Global(symbol, offset.wrapping_add(by)),
        _ => Operand::int(Type::I64, arg.as_signed()?.wrapping_add(by)),
    };
    mutator.set_arg(site, position, moved);
    Some(())
}

/// Takes one slot or symbol for another, once or everywhere.
pub fn change_object(mutator: &mut Mutator) -> Option<()> {
    let is_address = |_, arg| matches!(arg, Operand::Slot(..) | Operand::Global(..));
    let (site, position, old) = mutator.arg(is_address)?;
    let (_, _, other) = mutator.arg(is_address)?;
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
    if mutator.rng.bool() {
        mutator.set_arg(site, position, confuse(old));
    } else {
        edit_insts(&mut mutator.function, |inst, pool| {
            pool.args_mut(inst)
                .iter_mut()
                .for_each(|arg| *arg = confuse(*arg))
        });
    }
    Some(())
}

fn slot(mutator: &mut Mutator) -> Option<Slot> {
    match mutator.arg(|_, arg| matches!(arg, Operand::Slot(..))) {
        Some((_, _, Operand::Slot(slot, _))) => Some(slot),
        _ => mutator
            .rng
            .choice(&mutator.function.frame.as_ref()?.slots)
            .map(|&(slot, _)| slot),
    }
}

pub fn reshape_slot(mutator: &mut Mutator) -> Option<()> {
    let slot = slot(mutator)?;
    let by = mutator.small_offset();
    let data = &mut mutator.function.slots[slot];
    match mutator.rng.u8(..4) {
        0 => data.align = 1 << mutator.rng.u8(..5),
        1 => data.size /= 2,
        _ => data.size = data.size.checked_add_signed(by)?,
    }
    Some(())
}

pub fn change_lifetime(mutator: &mut Mutator) -> Option<()> {
    let marker = mutator
        .pick([Op::LifetimeStart, Op::LifetimeEnd])
        .filter(|_| mutator.function.stage == Stage::Generic)?;
    if mutator.rng.bool() {
        let site = mutator.site(|op| op == marker)?;
        mutator.function.blocks[site.block].insts.remove(site.index);
        if mutator.rng.bool() {
            let index = mutator.insertion_point(site.block)?;
            mutator.function.blocks[site.block]
                .insts
                .insert(index, site.inst);
        }
        return Some(());
    }
    let slot = [Operand::Slot(slot(mutator)?, 0)];
    let block = mutator.block()?;
    let index = mutator.insertion_point(block)?;
    mutator.insert(block, index, marker, &[], &slot);
    if mutator.rng.bool() {
        mutator.insert(mutator.function.entry(), 0, Op::LifetimeStart, &[], &slot);
    }
    Some(())
}

/// The function's own, or a call's.
pub fn change_signature(mutator: &mut Mutator) -> Option<()> {
    let call = mutator
        .site(|op| matches!(op, Op::Call(_)))
        .filter(|_| mutator.rng.u8(..4) != 0);
    let signature = match call.map(|site| site.inst.op) {
        Some(Op::Call(signature)) => &mut mutator.function.signatures[signature],
        _ => &mut mutator.function.signature,
    };
    let Signature {
        params,
        results,
        fixed_params,
        returns_twice,
    } = Arc::make_mut(signature);
    let rng = &mut mutator.rng;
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
pub fn change_frame_table(mutator: &mut Mutator) -> Option<()> {
    let by = mutator.small_offset();
    let Frame {
        size,
        outgoing,
        slots,
        saves,
        ..
    } = mutator.function.frame.as_mut()?;
    let rng = &mut mutator.rng;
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
pub fn change_frame_layout(mutator: &mut Mutator) -> Option<()> {
    let by = mutator.small_offset();
    let Frame { slots, saves, .. } = mutator.function.frame.clone()?;
    match mutator.rng.u8(..6) {
        0 => frame::grow(
            &mut mutator.function,
            8 * by.signum() * mutator.rng.i64(1..=2),
        ),
        1 => frame::forget_save(&mut mutator.function, mutator.rng.choice(saves)?.0),
        2 => {
            let (_, from) = mutator.rng.choice(saves)?;
            frame::relocate(
                &mut mutator.function,
                from..from + 8,
                from + 8 * by.signum(),
            )
        }
        kind => {
            let (slot, from) = *mutator.rng.choice(&slots)?;
            let (_, other) = *mutator.rng.choice(&slots)?;
            let bytes = from..from + mutator.function.slots[slot].size as i64;
            frame::relocate(
                &mut mutator.function,
                bytes,
                if kind == 3 { other } else { from + by },
            )
        }
    }
}
