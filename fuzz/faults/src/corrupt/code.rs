//! Damage to single instructions, and to their order.

use super::{InstSite, Mutator, is_plain};
use strum::IntoEnumIterator;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Access, Block, Inst, Op, Operand, RvLoad, RvStore, Stage, Type, UnaryOp};

pub fn replace_operand(mutator: &mut Mutator) -> Option<()> {
    let (site, position, old) = mutator.arg(|op, arg| op != Op::Phi && arg.as_block().is_none())?;
    let new = mutator.value_near(site, mutator.function.type_of(old)?)?;
    mutator.confused = Some((site.block, old, new));
    mutator.set_arg(site, position, new);
    Some(())
}

pub fn change_constant(mutator: &mut Mutator) -> Option<()> {
    let (site, position, old) = mutator.arg(|_, arg| matches!(arg, Operand::Const(..)))?;
    let ty = mutator.function.type_of(old)?;
    let value = old.as_signed()?;
    let bit = 1 << mutator.rng.u32(..ty.bits());
    let sign = 1 << (ty.bits() - 1);
    let more = value.wrapping_add(1);
    let less = value.wrapping_sub(1);
    let new = mutator.pick([
        more,
        less,
        value ^ bit,
        value ^ sign,
        value.wrapping_neg(),
        value << 1,
        value as u32 as i64,
        0,
    ])?;
    mutator.set_arg(site, position, Operand::int(ty, new));
    Some(())
}

pub fn assume_constant(mutator: &mut Mutator) -> Option<()> {
    let (site, position, old) = mutator.arg(|_, arg| arg.as_var().is_some())?;
    let constants = mutator
        .function
        .insts()
        .flat_map(|inst| mutator.function.args(inst))
        .filter_map(|arg| arg.as_signed());
    let constants: Vec<i64> = constants.chain([0, 0, 1]).collect();
    let new = Operand::int(mutator.function.type_of(old)?, mutator.pick(constants)?);
    mutator.confused = Some((site.block, old, new));
    mutator.set_arg(site, position, new);
    Some(())
}

/// Neighbours in an enum are the opcodes that are most easily confused, so they are drawn more
/// often.
fn sibling<T: IntoEnumIterator + PartialEq + Copy>(
    mutator: &mut Mutator,
    op: T,
    suits: impl Fn(T) -> bool,
) -> Option<T> {
    let all: Vec<T> = T::iter().filter(|&other| suits(other)).collect();
    let own = all.iter().position(|&other| other == op)?;
    let reach = mutator.pick([1, 2, 6, all.len()])?;
    let near = all
        .into_iter()
        .enumerate()
        .filter(|&(index, _)| (1..=reach).contains(&index.abs_diff(own)));
    mutator.pick(near.map(|(_, other)| other))
}

pub fn change_opcode(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(|op| {
        !matches!(
            op,
            Op::Copy | Op::Phi | Op::Jump | Op::Return | Op::Load(_) | Op::Store(_)
        )
    })?;
    let op = match site.inst.op {
        Op::Binary { op, strict } => {
            let op = sibling(mutator, op, |other| other.is_float() == op.is_float())?;
            Op::Binary {
                op,
                strict: strict && op.may_be_strict(),
            }
        }
        Op::Unary { op, strict } => Op::Unary {
            op: sibling(mutator, op, |_| true)?,
            strict,
        },
        Op::Compare(cond) => Op::Compare(sibling(mutator, cond, |other| {
            other.is_float() == cond.is_float()
        })?),
        Op::Atomic { op, ty } => Op::Atomic {
            op: sibling(mutator, op, |_| true)?,
            ty,
        },
        Op::Stack(op) => Op::Stack(sibling(mutator, op, |_| true)?),
        Op::Rv(op) => Op::Rv(sibling(mutator, op, |other| other.types() == op.types())?),
        Op::RvLoad { op, volatile } => Op::RvLoad {
            op: sibling(mutator, op, |_| true)?,
            volatile,
        },
        Op::RvStore { op, volatile } => Op::RvStore {
            op: sibling(mutator, op, |_| true)?,
            volatile,
        },
        Op::RvBranch(cond) => Op::RvBranch(sibling(mutator, cond, |_| true)?),
        Op::Helper(helper) => Op::Helper(sibling(mutator, helper, |_| true)?),
        Op::Trap => Op::Unreachable,
        Op::Unreachable => Op::Trap,
        _ => return None,
    };
    mutator.set_op(site, op);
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

pub fn flip_flag(mutator: &mut Mutator) -> Option<()> {
    let is_arithmetic = mutator.rng.bool();
    let site = mutator.site(|op| {
        flipped(op).is_some() && matches!(op, Op::Binary { .. } | Op::Unary { .. }) == is_arithmetic
    })?;
    mutator.set_op(site, flipped(site.inst.op)?);
    Some(())
}

pub fn change_width(mutator: &mut Mutator) -> Option<()> {
    if mutator.function.stage == Stage::Generic {
        change_generic_width(mutator)
    } else {
        change_machine_width(mutator)
    }
}

/// Accesses memory at another width, or passes a value through a narrower type.
fn change_generic_width(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_plain)?;
    let other = mutator.pick([Type::I8, Type::I16, Type::I32, Type::I64])?;
    let results = mutator.function.results(&site.inst).to_vec();
    let args = mutator.function.args(&site.inst).to_vec();
    let extension = mutator.pick([UnaryOp::Sext, UnaryOp::Zext])?;
    let resize = |from: Type, to: Type| Op::Unary {
        op: if to < from { UnaryOp::Trunc } else { extension },
        strict: false,
    };
    let value = results
        .first()
        .map(|&result| result.into())
        .or(args.last().copied())?;
    let ty = mutator
        .function
        .type_of(value)
        .filter(|&ty| ty.is_int() && ty != other)?;
    let InstSite { block, index, inst } = site;
    let resized = mutator.function.add_var(other);
    match (inst.op, &results[..]) {
        (Op::Store(_), _) => {
            mutator.set_arg(site, 1, resized.into());
            mutator.insert(block, index, resize(ty, other), &[resized], &[value]);
        }
        (Op::Load(_), &[result]) => {
            mutator.replace(site, inst.op, &[resized], &args);
            mutator.insert(
                block,
                index + 1,
                resize(other, ty),
                &[result],
                &[resized.into()],
            );
        }
        (_, &[result]) if other < ty => {
            let whole = mutator.function.add_var(ty);
            mutator.replace(site, inst.op, &[whole], &args);
            mutator.insert(
                block,
                index + 1,
                resize(ty, other),
                &[resized],
                &[whole.into()],
            );
            mutator.insert(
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
fn change_machine_width(mutator: &mut Mutator) -> Option<()> {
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
    let site = mutator.site(|op| twin(op).is_some())?;
    mutator.set_op(site, twin(site.inst.op)?);
    Some(())
}

pub fn swap_operands(mutator: &mut Mutator) -> Option<()> {
    let (site, position, _) = mutator.arg(|op, arg| op != Op::Phi && arg.as_block().is_none())?;
    let args = mutator.function.pool.args_mut(&site.inst);
    args.swap(position, mutator.rng.usize(..args.len()));
    Some(())
}

pub fn swap_instructions(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_plain)?;
    let insts = &mut mutator.function.blocks[site.block].insts;
    is_plain(insts.get(site.index + 1)?.op).then(|| insts.swap(site.index, site.index + 1))
}

/// Where the result must still be assigned, it takes an operand's value, as after a wrong identity.
pub fn drop_instruction(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_plain)?;
    if let &[result] = mutator.function.results(&site.inst)
        && mutator.rng.bool()
    {
        let ty = mutator.function.vars[result].ty;
        let alike = mutator
            .function
            .args(&site.inst)
            .iter()
            .copied()
            .filter(|&arg| mutator.function.type_of(arg) == Some(ty));
        let value = mutator
            .pick(alike.collect::<Vec<_>>())
            .unwrap_or(Operand::Const(ty, 0));
        mutator.replace(site, Op::Copy, &[result], &[value]);
    } else {
        mutator.function.blocks[site.block].insts.remove(site.index);
    }
    Some(())
}

fn copy_to(mutator: &mut Mutator, inst: Inst, block: Block, index: usize) {
    let mut results = mutator.function.results(&inst).to_vec();
    let args = mutator.function.args(&inst).to_vec();
    if mutator.function.is_ssa || mutator.rng.bool() {
        for result in results.iter_mut() {
            *result = mutator.temporary(mutator.function.vars[*result].ty);
        }
    }
    mutator.insert(block, index, inst.op, &results, &args);
}

pub fn duplicate_instruction(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_plain)?;
    let block = if mutator.rng.bool() {
        site.block
    } else {
        mutator.block()?
    };
    let index = mutator.insertion_point(block)?;
    copy_to(mutator, site.inst, block, index);
    Some(())
}

pub fn move_instruction(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_plain)?;
    let cfg = Cfg::new(&mutator.function);
    let block = match mutator.rng.u8(..4) {
        0 => mutator.pick(cfg.predecessors(site.block).iter().copied())?,
        1 => mutator.pick(cfg.successors(site.block).iter().copied())?,
        _ => site.block,
    };
    mutator.function.blocks[site.block].insts.remove(site.index);
    let index = mutator.insertion_point(block)?;
    mutator.function.blocks[block]
        .insts
        .insert(index, site.inst);
    Some(())
}

/// Runs an instruction in the block's dominator too, or there instead.
pub fn speculate(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(|op| is_plain(op) && op != Op::Copy)?;
    let parent = Dominators::new(&Cfg::new(&mutator.function)).parent(site.block)?;
    let end = mutator.function.blocks[parent].insts.len() - 1;
    if mutator.rng.bool() {
        copy_to(mutator, site.inst, parent, end);
    } else {
        mutator.function.blocks[site.block].insts.remove(site.index);
        mutator.function.blocks[parent].insts.insert(end, site.inst);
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
pub fn forward_load(mutator: &mut Mutator) -> Option<()> {
    let load = mutator.site(is_load)?;
    let result = mutator.function.results(&load.inst)[0];
    let address = mutator.function.args(&load.inst);
    let others = mutator
        .function
        .insts()
        .filter(|inst| is_access(inst.op) && mutator.function.args(inst).starts_with(address));
    let value = |inst: &Inst| match mutator.function.results(inst) {
        &[loaded] => (loaded != result).then_some(loaded.into()),
        _ => mutator.function.args(inst).last().copied(),
    };
    let value = mutator.pick(others.filter_map(value).collect::<Vec<Operand>>())?;
    mutator.confused = Some((load.block, result.into(), value));
    mutator.replace(load, Op::Copy, &[result], &[value]);
    Some(())
}

/// Loads from an address that the function uses elsewhere, and may store the same value back.
pub fn invent_access(mutator: &mut Mutator) -> Option<()> {
    let site = mutator.site(is_access)?;
    let block = if mutator.rng.bool() {
        site.block
    } else {
        mutator.block()?
    };
    let index = mutator.insertion_point(block)?;
    let access = Access {
        align: 1,
        volatile: false,
    };
    let widths = [
        (RvLoad::Lb, RvStore::Sb),
        (RvLoad::Lw, RvStore::Sw),
        (RvLoad::Ld, RvStore::Sd),
    ];
    let (machine_load, machine_store) = mutator.pick(widths)?;
    let is_generic = mutator.function.stage == Stage::Generic;
    let [load, store] = if is_generic {
        [Op::Load(access), Op::Store(access)]
    } else {
        [
            Op::RvLoad {
                op: machine_load,
                volatile: false,
            },
            Op::RvStore {
                op: machine_store,
                volatile: false,
            },
        ]
    };
    let ty = if is_generic {
        machine_load.ty()
    } else {
        Type::I64
    };
    // A machine access has a base and an offset.
    let address_parts = if is_generic { 1 } else { 2 };
    let address = mutator.function.args(&site.inst)[..address_parts].to_vec();
    let value = mutator.temporary(ty);
    mutator.insert(block, index, load, &[value], &address);
    if mutator.rng.bool() {
        mutator.insert(
            block,
            index + 1,
            store,
            &[],
            &[address, vec![value.into()]].concat(),
        );
    }
    Some(())
}
