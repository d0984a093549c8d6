//! One activation's view of the cells, and the steps that need nothing else.

use super::{
    Address, Cell, Label, MISSING_RETURN, OrStop, Pure, Stop, SwitchTable, UndefinedKind, Value,
    garbage, shadow, undefined, uninitialised,
};
use crate::eval::{self, int};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Cond, Op, Reg, RegSet, Type, UnaryOp};

/// The cells that one activation can see.
pub struct Cells<'a> {
    /// The constants, and then each activation's cells.
    pub values: &'a mut [Value],
    /// The index in `values` of its first own cell.
    pub base: usize,
}

impl Cells<'_> {
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Value {
        // Without a branch, which the host could not predict.
        let own = !((cell.0 as i32 >> 31) as usize);
        self.values[(self.base & own).wrapping_add((cell.0 & !Cell::CONSTANT) as usize)]
    }

    #[inline(always)]
    pub fn set(&mut self, cell: Cell, value: Value) {
        self.values[self.base.wrapping_add(cell.0 as usize)] = value;
    }

    #[inline(always)]
    pub fn address(&self, at: Address) -> OrStop<Value> {
        self.get(at.base).offset(at.offset.into()).aligned(at.align)
    }

    #[inline]
    pub fn clobber(&mut self, registers: RegSet, salt: u64) {
        let cells = &mut self.values[self.base..][..Reg::COUNT];
        for reg in registers.iter() {
            cells[reg.index()] = Value::new(garbage(salt, reg.index() as u64));
        }
    }

    /// Runs the step, and gives the label to go on from unless that is the next step. `salt` seeds
    /// the garbage in clobbered registers.
    #[inline(always)]
    pub fn execute(&mut self, step: &Pure, salt: u64) -> OrStop<Option<Label>> {
        match *step {
            Pure::Copy { to, from } => self.set(to, self.get(from)),
            Pure::Moves(ref moves) => self.moves(moves),
            Pure::Binary {
                op,
                strict,
                ty,
                to,
                a,
                b,
            } => self.set(to, binary(op, strict, ty, self.get(a), self.get(b))?),
            Pure::Unary {
                op,
                strict,
                from,
                ty,
                to,
                a,
            } => self.set(to, unary(op, strict, from, ty, self.get(a))?),
            Pure::Compare { cond, ty, to, a, b } => {
                self.set(to, compare(cond, ty, self.get(a), self.get(b)))
            }
            Pure::Wide {
                op,
                from,
                ty,
                to,
                a,
                b,
            } => self.wide(op, from, ty, to, [a, b])?,
            Pure::Select {
                ty,
                to,
                condition,
                a,
                b,
            } => self.set(to, self.select(ty, condition, a, b)),
            Pure::PtrAdd {
                to,
                pointer,
                offset,
            } => self.set(to, ptr_add(self.get(pointer), self.get(offset))),
            Pure::Rv { op, to, a, b } => self.set(
                to,
                Value::new(eval::rv(op, self.get(a).bits, self.get(b).bits)),
            ),
            Pure::Clobber(registers) => self.clobber(registers, salt),
            Pure::Jump(target) => return Ok(Some(target)),
            Pure::Branch { condition, yes, no } => {
                let condition = self.get(condition);
                let truth = condition
                    .truth()
                    .ok_or_else(|| uninitialised(condition.provenance, "a branch"))?;
                return Ok(Some(if truth { yes } else { no }));
            }
            Pure::RvBranch {
                cond,
                a,
                b,
                yes,
                no,
            } => {
                let is_taken = eval::rv_branch(cond, self.get(a).bits, self.get(b).bits);
                return Ok(Some(if is_taken { yes } else { no }));
            }
            Pure::Switch { value, ref table } => return switch(self.get(value), table).map(Some),
            Pure::Unreachable => return Err(undefined(UndefinedKind::Unreachable, "")),
        }
        Ok(None)
    }

    /// An uninitialised condition is not an error until the result is used.
    #[inline(always)]
    fn select(&self, ty: Type, condition: Cell, a: Cell, b: Cell) -> Value {
        let condition = self.get(condition);
        match condition.truth() {
            Some(truth) => self.get(if truth { a } else { b }),
            None => Value {
                bits: 0,
                undef: int::mask(ty),
                provenance: condition.provenance & MISSING_RETURN,
            },
        }
    }

    /// The bits of a value of any type, which for an `f128` fill two cells.
    fn whole(&self, cell: Cell, ty: Type, part: fn(Value) -> u64) -> u128 {
        let high = if ty == Type::F128 {
            part(self.get(cell.high()))
        } else {
            0
        };
        eval::join(part(self.get(cell)), high)
    }

    /// The floating-point flag that the step is about to raise.
    pub fn flag_of(&self, step: &Pure) -> Option<eval::Flag> {
        let (op, from, ty, operands) = match *step {
            Pure::Binary {
                op,
                strict,
                ty,
                a,
                b,
                ..
            } => (Op::Binary { op, strict }, ty, ty, [a, b]),
            Pure::Unary {
                op,
                strict,
                from,
                ty,
                a,
                ..
            } => (Op::Unary { op, strict }, from, ty, [a; 2]),
            Pure::Compare { cond, ty, a, b, .. } => (Op::Compare(cond), ty, ty, [a, b]),
            Pure::Wide {
                op, from, ty, a, b, ..
            } => (op, from, ty, [a, b]),
            _ => return None,
        };
        let whole = |cell: Cell| self.whole(cell, from, |value| value.bits);
        from.is_float()
            .then(|| eval::raised(op, from, ty, operands.map(whole)))?
    }

    fn moves(&mut self, moves: &[(Cell, Cell)]) {
        let values: SmallVec<[Value; 8]> = moves.iter().map(|&(_, from)| self.get(from)).collect();
        for (&(to, _), &value) in moves.iter().zip(&values) {
            self.set(to, value);
        }
    }

    #[inline(never)]
    fn wide(&mut self, op: Op, from: Type, ty: Type, to: Cell, operands: [Cell; 2]) -> OrStop {
        let [a, b] = operands.map(|cell| self.whole(cell, from, |value| value.bits));
        let [a_undef, b_undef] = operands.map(|cell| self.whole(cell, from, |value| value.undef));
        let is_undef = a_undef | b_undef != 0;
        let (bits, undef) = match op {
            Op::Binary { op, .. } => (
                eval::binary(op, ty, a, b),
                if is_undef { u128::MAX } else { 0 },
            ),
            Op::Compare(cond) => (eval::compare(cond, from, a, b).into(), is_undef.into()),
            Op::Unary { op, .. } if is_undef => (
                eval::unary(op, from, ty, a),
                shadow::unary(op, from, ty, a_undef),
            ),
            Op::Unary { op, strict } => match eval::unary_violation(op, from, ty, a) {
                Some(kind) if strict => return Err(undefined(kind, "")),
                _ => (eval::unary(op, from, ty, a), 0),
            },
            _ => unreachable!("no other opcode is lowered to a wide step"),
        };
        let provenance =
            (self.get(operands[0]).provenance | self.get(operands[1]).provenance) & MISSING_RETURN;
        let half = |index: usize| Value {
            bits: eval::split(bits)[index],
            undef: eval::split(undef)[index],
            provenance,
        };
        self.set(to, half(0));
        if ty == Type::F128 {
            self.set(to.high(), half(1));
        }
        Ok(())
    }
}

#[inline(always)]
fn binary(op: BinaryOp, strict: bool, ty: Type, a: Value, b: Value) -> OrStop<Value> {
    if a.undef | b.undef != 0 {
        return shadow::binary(op, ty, a, b);
    }
    if strict && let Some(kind) = int::violation(op, ty, a.bits, b.bits) {
        return Err(violated(kind, op, ty, a.bits, b.bits));
    }
    Ok(Value::new(int::binary(op, ty, a.bits, b.bits)))
}

#[cold]
fn violated(kind: UndefinedKind, op: BinaryOp, ty: Type, a: u64, b: u64) -> Stop {
    undefined(
        kind,
        format!(
            "{op} of {} and {} in {ty}",
            int::signed(ty, a),
            int::signed(ty, b)
        ),
    )
}

#[inline(always)]
fn unary(op: UnaryOp, strict: bool, from: Type, ty: Type, a: Value) -> OrStop<Value> {
    let bits = eval::unary(op, from, ty, a.bits.into()) as u64;
    if a.undef != 0 {
        let undef = shadow::unary(op, from, ty, a.undef.into()) as u64;
        return Ok(Value {
            bits,
            undef,
            provenance: a.provenance & MISSING_RETURN,
        });
    }
    if strict && let Some(kind) = eval::unary_violation(op, from, ty, a.bits.into()) {
        return Err(undefined(kind, ""));
    }
    Ok(Value::new(bits))
}

#[inline(always)]
fn compare(cond: Cond, ty: Type, a: Value, b: Value) -> Value {
    let bits = eval::compare(cond, ty, a.bits.into(), b.bits.into()).into();
    if a.undef | b.undef == 0 || shadow::decides(cond, ty, a, b) {
        Value::new(bits)
    } else {
        Value {
            bits,
            undef: 1,
            provenance: (a.provenance | b.provenance) & MISSING_RETURN,
        }
    }
}

#[inline(always)]
fn ptr_add(pointer: Value, offset: Value) -> Value {
    Value {
        bits: pointer.bits.wrapping_add(offset.bits),
        undef: shadow::upwards(pointer.undef | offset.undef),
        provenance: pointer.provenance | offset.provenance & MISSING_RETURN,
    }
}

fn switch(value: Value, table: &SwitchTable) -> OrStop<Label> {
    let value = value.known("a branch")?;
    let case = table
        .cases
        .binary_search_by_key(&value, |case| case.0)
        .ok()
        .map(|index| table.cases[index].1);
    case.or(table.default)
        .ok_or_else(|| undefined(UndefinedKind::Unreachable, "past the end of a jump table"))
}
