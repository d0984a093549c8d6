//! `promote`: turns a slot into a variable when it is only ever loaded and stored whole, as one
//! type. It is the first half of what is often called mem2reg; `phi-insert` and `rename` are the
//! rest.
//!
//! Nothing else can see such a slot, since its address is used at no cost else. So each load and
//! store can become a copy. A slot holds arbitrary bytes at the start of each lifetime, and the
//! variable is given zero there, wherever a read could see it.
//!
//! When `setjmp` returns again, memory keeps its latest contents and variables do not, so a
//! function with such a call is left alone. So are the slots that would need too many phi inputs,
//! which `crowding` finds, and those that are pinned for a debugger.

use super::{crowding, edit};
use crate::analysis::VarLiveness;
use smallvec::{SmallVec, smallvec};
use vouch_ir::cfg::{Cfg, Lists};
use vouch_ir::{
    Block, Context, EntityRef, Function, Home, Inst, Loc, Op, Operand, SecondaryMap, Slot, Stage,
    Transfer, Type, Var, VarData, Witness,
};

#[derive(Clone, Copy, Default, PartialEq)]
enum SlotUsage {
    #[default]
    Unnamed,
    OnlyMarked,
    Whole(Type),
    InMemory,
}

/// The offset and type of each part of a slot, in order.
pub(crate) type Parts = SmallVec<[(i64, Type); 1]>;

/// The variable at each offset of the slots that are promoted.
type Variables = SecondaryMap<Slot, Option<SmallVec<[(i64, Var); 1]>>>;

/// Runs `promote` on a function before `isel`. If it changes anything, the result is not in SSA
/// form.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.stage != Stage::Generic || function.has_second_returns() {
        return Witness::default();
    }
    let parts = |(slot, &usage): (Slot, &SlotUsage)| match usage {
        SlotUsage::Whole(ty) => Some((slot, smallvec![(0, ty)])),
        SlotUsage::OnlyMarked => Some((slot, Parts::new())),
        SlotUsage::Unnamed | SlotUsage::InMemory => None,
    };
    let slots: Vec<(Slot, Parts)> = usages(function).iter().filter_map(parts).collect();
    into_variables(function, slots);
    Witness::default()
}

/// Replaces each of these slots by one variable for each part, unless that would crowd the function.
/// Nothing may name the slots but lifetime markers, and plain loads and stores of exactly one part.
pub(crate) fn into_variables(function: &mut Function, mut slots: Vec<(Slot, Parts)>) {
    slots.retain(|&(slot, _)| !function.slots[slot].pinned);
    if slots.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    retain_affordable(function, &cfg, &mut slots);
    if slots.is_empty() {
        return;
    }
    let added = replace_slots(function, &slots).1;
    write_zeros(function, &cfg, &added);
    function.is_ssa = false;
}

/// Tries the slots out on a copy of the function.
fn retain_affordable(function: &Function, cfg: &Cfg, slots: &mut Vec<(Slot, Parts)>) {
    let count = slots.iter().map(|(_, parts)| parts.len()).sum();
    if !crowding::is_possible(function, cfg, count) {
        return;
    }
    let mut trial = function.clone();
    let (vars, added) = replace_slots(&mut trial, slots);
    let is_costly = crowding::too_costly(&trial, cfg, &added);
    slots.retain(|(slot, _)| {
        vars[*slot]
            .iter()
            .flatten()
            .all(|&(_, var)| !is_costly[var])
    });
}

/// Returns the new variables, by slot and as one list.
fn replace_slots(function: &mut Function, slots: &[(Slot, Parts)]) -> (Variables, Vec<Var>) {
    let mut vars = Variables::new();
    let first = function.vars.len();
    for (slot, parts) in slots {
        let name = function.slots[*slot].name;
        let var = |&(offset, ty)| {
            let var = function.vars.push(VarData {
                ty,
                home: Home::Virtual,
                name,
            });
            let slot = *slot;
            function
                .pool
                .record(Transfer::Promoted { slot, offset, var });
            (offset, var)
        };
        vars[*slot] = Some(parts.iter().map(var).collect());
    }
    rewrite_accesses(function, &vars);
    (vars, (first..function.vars.len()).map(Var::new).collect())
}

fn usages(function: &Function) -> SecondaryMap<Slot, SlotUsage> {
    let mut usages = SecondaryMap::new();
    for inst in function.insts() {
        let args = function.args(inst);
        for (position, &arg) in args.iter().enumerate() {
            let Operand::Slot(slot, offset) = arg else {
                continue;
            };
            let moved = match inst.op {
                Op::LifetimeStart | Op::LifetimeEnd if usages[slot] == SlotUsage::Unnamed => {
                    usages[slot] = SlotUsage::OnlyMarked;
                    continue;
                }
                Op::LifetimeStart | Op::LifetimeEnd => continue,
                Op::Load(access) if !access.volatile => {
                    function.type_of(function.results(inst)[0].into())
                }
                Op::Store(access) if !access.volatile && position == 0 => function.type_of(args[1]),
                _ => None,
            };
            let whole = moved
                .filter(|ty| offset == 0 && u64::from(ty.bytes()) == function.slots[slot].size);
            usages[slot] = match (usages[slot], whole) {
                (SlotUsage::Unnamed | SlotUsage::OnlyMarked, Some(ty)) => SlotUsage::Whole(ty),
                (SlotUsage::Whole(earlier), Some(ty)) if earlier == ty => SlotUsage::Whole(ty),
                _ => SlotUsage::InMemory,
            };
        }
    }
    usages
}

/// Loads and stores become copies. A lifetime's start stays for now, as a marker that assigns each
/// variable.
fn rewrite_accesses(function: &mut Function, vars: &Variables) {
    let Function {
        layout,
        blocks,
        pool,
        ..
    } = function;
    let mut rewritten = Vec::new();
    for &block in &*layout {
        for &inst in &blocks[block].insts {
            let promoted = |arg: &Operand| match *arg {
                Operand::Slot(slot, offset) => Some((vars[slot].as_ref()?, offset)),
                _ => None,
            };
            let Some((parts, offset)) = pool.args(&inst).first().and_then(promoted) else {
                rewritten.push(inst);
                continue;
            };
            let var = || parts[parts.partition_point(|part| part.0 < offset)].1;
            match inst.op {
                Op::Load(_) => {
                    let result = pool.results(&inst)[0];
                    rewritten.push(pool.derive(&inst, Op::Copy, &[result], &[var().into()]));
                }
                Op::Store(_) => {
                    let value = pool.args(&inst)[1];
                    rewritten.push(pool.derive(&inst, Op::Copy, &[var()], &[value]));
                }
                Op::LifetimeStart => {
                    rewritten.extend(
                        parts
                            .iter()
                            .map(|part| pool.inst(Op::LifetimeStart, &[part.1], &[], inst.loc)),
                    );
                }
                _ => {}
            }
        }
        blocks[block].insts.clear();
        blocks[block].insts.append(&mut rewritten);
    }
}

/// Writes zero at the entry and at those markers, except where the variable is dead.
fn write_zeros(function: &mut Function, cfg: &Cfg, vars: &[Var]) {
    let mut range = VarLiveness::new(function, cfg);
    let last_markers = zero_markers_read_in_their_block(function);
    let mut entry_zeros = Vec::new();
    for &var in vars {
        range.trace(var);
        if range.is_live_in(function.entry()) {
            entry_zeros.push(zero(function, var, function.loc));
        }
        for &(block, index) in last_markers[var]
            .iter()
            .filter(|(block, _)| range.is_live_out(*block))
        {
            function.blocks[block].insts[index] =
                zero(function, var, function.blocks[block].insts[index].loc);
        }
    }
    edit::retain_insts(function, |pool, _, inst| {
        inst.op != Op::LifetimeStart || pool.results(inst).is_empty()
    });
    let entry = function.entry();
    function.blocks[entry].insts.splice(0..0, entry_zeros);
}

/// Writes zero at each marker whose own block goes on to read the variable. Returns the markers
/// after which their block neither reads nor writes it.
fn zero_markers_read_in_their_block(function: &mut Function) -> Lists<Var, (Block, usize)> {
    let mut pending = SecondaryMap::<Var, Option<usize>>::with_capacity(function.vars.len());
    let mut marked = Vec::new();
    let mut last_markers = Vec::new();
    for block in function.layout.clone() {
        for index in 0..function.blocks[block].insts.len() {
            let inst = function.blocks[block].insts[index];
            match (inst.op, function.results(&inst), function.args(&inst)) {
                (Op::LifetimeStart, &[var], _) => {
                    pending[var] = Some(index);
                    marked.push(var);
                }
                (Op::Copy, _, &[Operand::Var(read)]) if let Some(marker) = pending[read].take() => {
                    function.blocks[block].insts[marker] =
                        zero(function, read, function.blocks[block].insts[marker].loc);
                }
                (Op::Copy, &[written], _) => pending[written] = None,
                _ => {}
            }
        }
        last_markers.extend(
            marked
                .drain(..)
                .filter_map(|var| Some((var, (block, pending[var].take()?)))),
        );
    }
    Lists::new(function.vars.len(), &last_markers)
}

fn zero(function: &mut Function, var: Var, loc: Loc) -> Inst {
    match function.vars[var].ty {
        Type::F128 => {
            function
                .pool
                .inst(Op::JoinF128, &[var], &[Operand::int(Type::I64, 0); 2], loc)
        }
        ty => function
            .pool
            .inst(Op::Copy, &[var], &[Operand::Const(ty, 0)], loc),
    }
}
