//! Damage to single instructions, and to their order.

use super::{Site, Vandal, is_plain};
use strum::IntoEnumIterator;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::*;

pub fn replace_operand(v: &mut Vandal) -> Option<()> {
    let (site, position, old) = v.arg(|op, arg| op != Op::Phi && arg.as_block().is_none())?;
    let new = v.value_near(site, v.function.type_of(old)?)?;
    v.confused = Some((site.block, old, new));
    v.set_arg(site, position, new);
    Some(())
}

pub fn change_constant(v: &mut Vandal) -> Option<()> {
    let (site, position, old) = v.arg(|_, arg| matches!(arg, Operand::Const(..)))?;
    let ty = v.function.type_of(old)?;
    let value = old.as_signed()?;
    let bit = 1 << v.rng.u32(..ty.bits());
    let sign = 1 << (ty.bits() - 1);
    let more = value.wrapping_add(1);
    let less = value.wrapping_sub(1);
    let new = v.pick([
        more,
        less,
        value ^ bit,
        value ^ sign,
        value.wrapping_neg(),
        value << 1,
        value as u32 as i64,
        0,
    ])?;
    v.set_arg(site, position, Operand::int(ty, new));
    Some(())
}

pub fn assume_constant(v: &mut Vandal) -> Option<()> {
    let (site, position, old) = v.arg(|_, arg| arg.as_var().is_some())?;
    let constants = v
        .function
        .insts()
        .flat_map(|inst| v.function.args(inst))
        .filter_map(|arg| arg.as_signed());
    let constants: Vec<i64> = constants.chain([0, 0, 1]).collect();
    let new = Operand::int(v.function.type_of(old)?, v.pick(constants)?);
    v.confused = Some((site.block, old, new));
    v.set_arg(site, position, new);
    Some(())
}

/// Neighbours in an enum are the opcodes that are most easily confused, so they are drawn more often.
fn sibling<T: IntoEnumIterator + PartialEq + Copy>(
    v: &mut Vandal,
    op: T,
    suits: impl Fn(T) -> bool,
) -> Option<T> {
    let all: Vec<T> = T::iter().filter(|&other| suits(other)).collect();
    let own = all.iter().position(|&other| other == op)?;
    let reach = v.pick([1, 2, 6, all.len()])?;
    let near = all
        .into_iter()
        .enumerate()
        .filter(|&(index, _)| (1..=reach).contains(&index.abs_diff(own)));
    v.pick(near.map(|(_, other)| other))
}

pub fn change_opcode(v: &mut Vandal) -> Option<()> {
    let site = v.site(|op| {
        !matches!(
            op,
            Op::Copy | Op::Phi | Op::Jump | Op::Return | Op::Load(_) | Op::Store(_)
        )
    })?;
    let op = match site.inst.op {
        Op::Binary { op, strict } => {
            let op = sibling(v, op, |other| other.is_float() == op.is_float())?;
            Op::Binary {
                op,
                strict: strict && op.may_be_strict(),
            }
        }
        Op::Unary { op, strict } => Op::Unary {
            op: sibling(v, op, |_| true)?,
            strict,
        },
        Op::Compare(cond) => Op::Compare(sibling(v, cond, |other| {
            other.is_float() == cond.is_float()
        })?),
        Op::Atomic { op, ty } => Op::Atomic {
            op: sibling(v, op, |_| true)?,
            ty,
        },
        Op::Stack(op) => Op::Stack(sibling(v, op, |_| true)?),
        Op::Rv(op) => Op::Rv(sibling(v, op, |other| other.types() == op.types())?),
        Op::RvLoad { op, volatile } => Op::RvLoad {
            op: sibling(v, op, |_| true)?,
            volatile,
        },
        Op::RvStore { op, volatile } => Op::RvStore {
            op: sibling(v, op, |_| true)?,
            volatile,
        },
        Op::RvBranch(cond) => Op::RvBranch(sibling(v, cond, |_| true)?),
        Op::Helper(helper) => Op::Helper(sibling(v, helper, |_| true)?),
        Op::Trap => Op::Unreachable,
        Op::Unreachable => Op::Trap,
        _ => return None,
    };
    v.set_op(site, op);
    Some(())
}

fn flipped(mut op: Op) -> Option<Op> {
    let flag = match &mut op {
        Op::Binary { op, strict } if op.may_be_strict() => strict,
        Op::Unary {
            op: UnaryOp::FloatToSInt | UnaryOp::FloatToUInt,
            strict,
        } => strict,
        Op::Load(access) | Op::Store(access) => &mut access.volatile,
        Op::RvLoad { volatile, .. } | Op::RvStore { volatile, .. } => volatile,
        _ => return None,
    };
    *flag = !*flag;
    Some(op)
}

pub fn flip_flag(v: &mut Vandal) -> Option<()> {
    let is_arithmetic = v.rng.bool();
    let site = v.site(|op| {
        flipped(op).is_some() && matches!(op, Op::Binary { .. } | Op::Unary { .. }) == is_arithmetic
    })?;
    v.set_op(site, flipped(site.inst.op)?);
    Some(())
}

pub fn change_width(v: &mut Vandal) -> Option<()> {
    if v.function.stage == Stage::Generic {
        change_generic_width(v)
    } else {
        change_machine_width(v)
    }
}

/// Accesses memory at another width, or passes a value through a narrower type.
fn change_generic_width(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_plain)?;
    let other = v.pick([Type::I8, Type::I16, Type::I32, Type::I64])?;
    let results = v.function.results(&site.inst).to_vec();
    let args = v.function.args(&site.inst).to_vec();
    let extension = v.pick([UnaryOp::Sext, UnaryOp::Zext])?;
    let resize = |from: Type, to: Type| Op::Unary {
        op: if to < from { UnaryOp::Trunc } else { extension },
        strict: false,
    };
    let value = results
        .first()
        .map(|&result| result.into())
        .or(args.last().copied())?;
    let ty = v
        .function
        .type_of(value)
        .filter(|&ty| ty.is_int() && ty != other)?;
    let Site { block, index, inst } = site;
    let resized = v.function.add_var(other);
    match (inst.op, &results[..]) {
        (Op::Store(_), _) => {
            v.set_arg(site, 1, resized.into());
            v.insert(block, index, resize(ty, other), &[resized], &[value]);
        }
        (Op::Load(_), &[result]) => {
            v.replace(site, inst.op, &[resized], &args);
            v.insert(
                block,
                index + 1,
                resize(other, ty),
                &[result],
                &[resized.into()],
            );
        }
        (_, &[result]) if other < ty => {
            let whole = v.function.add_var(ty);
            v.replace(site, inst.op, &[whole], &args);
            v.insert(
                block,
                index + 1,
                resize(ty, other),
                &[resized],
                &[whole.into()],
            );
            v.insert(
                block,
                index + 2,
                resize(other, ty),
                &[result],
                &[resized.into()],
            );
        }
        _ => return None,
    }
    Some(())
}

/// Exchanges an opcode with its twin of the other width.
fn change_machine_width(v: &mut Vandal) -> Option<()> {
    let twin = |op: Op| {
        let Op::Rv(op) = op else { return None };
        let name = op.to_string();
        let names = [
            format!("{name}w"),
            name.replace('w', ""),
            name.replace(".s", ".d"),
            name.replace(".d", ".s"),
        ];
        names
            .iter()
            .filter_map(|name| name.parse().ok())
            .find(|&other| other != op)
            .map(Op::Rv)
    };
    let site = v.site(|op| twin(op).is_some())?;
    v.set_op(site, twin(site.inst.op)?);
    Some(())
}

pub fn swap_operands(v: &mut Vandal) -> Option<()> {
    let (site, position, _) = v.arg(|op, arg| op != Op::Phi && arg.as_block().is_none())?;
    let args = v.function.pool.args_mut(&site.inst);
    args.swap(position, v.rng.usize(..args.len()));
    Some(())
}

pub fn swap_instructions(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_plain)?;
    let insts = &mut v.function.blocks[site.block].insts;
    is_plain(insts.get(site.index + 1)?.op).then(|| insts.swap(site.index, site.index + 1))
}

/// Where the result must still be assigned, it takes an operand's value, as after a wrong identity.
pub fn drop_instruction(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_plain)?;
    if let &[result] = v.function.results(&site.inst)
        && v.rng.bool()
    {
        let ty = v.function.vars[result].ty;
        let alike = v
            .function
            .args(&site.inst)
            .iter()
            .copied()
            .filter(|&arg| v.function.type_of(arg) == Some(ty));
        let value = v
            .pick(alike.collect::<Vec<_>>())
            .unwrap_or(Operand::Const(ty, 0));
        v.replace(site, Op::Copy, &[result], &[value]);
    } else {
        v.function.blocks[site.block].insts.remove(site.index);
    }
    Some(())
}

fn copy_to(v: &mut Vandal, inst: Inst, block: Block, index: usize) {
    let mut results = v.function.results(&inst).to_vec();
    let args = v.function.args(&inst).to_vec();
    if v.function.is_ssa || v.rng.bool() {
        results
            .iter_mut()
            .for_each(|result| *result = v.temporary(v.function.vars[*result].ty));
    }
    v.insert(block, index, inst.op, &results, &args);
}

pub fn duplicate_instruction(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_plain)?;
    let block = if v.rng.bool() { site.block } else { v.block()? };
    let index = v.gap(block)?;
    copy_to(v, site.inst, block, index);
    Some(())
}

pub fn move_instruction(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_plain)?;
    let cfg = Cfg::new(&v.function);
    let block = match v.rng.u8(..4) {
        0 => v.pick(cfg.predecessors(site.block).iter().copied())?,
        1 => v.pick(cfg.successors(site.block).iter().copied())?,
        _ => site.block,
    };
    v.function.blocks[site.block].insts.remove(site.index);
    let index = v.gap(block)?;
    v.function.blocks[block].insts.insert(index, site.inst);
    Some(())
}

/// Runs an instruction in the block's dominator too, or there instead.
pub fn speculate(v: &mut Vandal) -> Option<()> {
    let site = v.site(|op| is_plain(op) && op != Op::Copy)?;
    let parent = Dominators::new(&Cfg::new(&v.function)).parent(site.block)?;
    let end = v.function.blocks[parent].insts.len() - 1;
    if v.rng.bool() {
        copy_to(v, site.inst, parent, end);
    } else {
        v.function.blocks[site.block].insts.remove(site.index);
        v.function.blocks[parent].insts.insert(end, site.inst);
    }
    Some(())
}

fn is_load(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::RvLoad { .. })
}

fn is_access(op: Op) -> bool {
    is_load(op) || matches!(op, Op::Store(_) | Op::RvStore { .. })
}

/// Takes a load's value from another access to its address, whatever lies between them.
pub fn forward_load(v: &mut Vandal) -> Option<()> {
    let load = v.site(is_load)?;
    let result = v.function.results(&load.inst)[0];
    let address = v.function.args(&load.inst);
    let others = v
        .function
        .insts()
        .filter(|inst| is_access(inst.op) && v.function.args(inst).starts_with(address));
    let value = |inst: &Inst| match v.function.results(inst) {
        &[loaded] => (loaded != result).then_some(loaded.into()),
        _ => v.function.args(inst).last().copied(),
    };
    let value = v.pick(others.filter_map(value).collect::<Vec<Operand>>())?;
    v.confused = Some((load.block, result.into(), value));
    v.replace(load, Op::Copy, &[result], &[value]);
    Some(())
}

/// Loads from an address that the function uses elsewhere, and may store the same value back.
pub fn invent_access(v: &mut Vandal) -> Option<()> {
    let site = v.site(is_access)?;
    let block = if v.rng.bool() { site.block } else { v.block()? };
    let index = v.gap(block)?;
    let access = Access {
        align: 1,
        volatile: false,
    };
    let widths = [
        (RvLoad::Lb, RvStore::Sb),
        (RvLoad::Lw, RvStore::Sw),
        (RvLoad::Ld, RvStore::Sd),
    ];
    let (load, store, ty, address_parts) = match (v.function.stage, v.pick(widths)?) {
        (Stage::Generic, (load, _)) => (Op::Load(access), Op::Store(access), load.ty(), 1),
        (_, (load, store)) => (
            Op::RvLoad {
                op: load,
                volatile: false,
            },
            Op::RvStore {
                op: store,
                volatile: false,
            },
            Type::I64,
            2,
        ),
    };
    let address = v.function.args(&site.inst)[..address_parts].to_vec();
    let value = v.temporary(ty);
    v.insert(block, index, load, &[value], &address);
    if v.rng.bool() {
        v.insert(
            block,
            index + 1,
            store,
            &[],
            &[address, vec![value.into()]].concat(),
        );
    }
    Some(())
}
