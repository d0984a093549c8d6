//! One activation's view of the cells, and the steps that need nothing else.

use super::*;
use crate::eval::{self, int};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Cond, Op, Reg, RegSet, Type, UnaryOp};

pub struct Cells<'a> {
    /// The constants, and then each activation's cells.
    pub values: &'a mut [Value],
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
    pub fn address(&self, at: Address) -> Flow<Value> {
        self.get(at.base).offset(at.offset.into()).aligned(at.align)
    }

    #[inline]
    pub fn clobber(&mut self, registers: RegSet, salt: u64) {
        let cells = &mut self.values[self.base..][..Reg::COUNT];
        for reg in registers.iter() {
            cells[reg.index()] = Value::new(garbage(salt, reg.index() as u64));
        }
    }

    /// Gives the label to go on from, unless that is the next step.
    #[inline(always)]
    pub fn execute(&mut self, step: &Pure, salt: u64) -> Flow<Option<Label>> {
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
            } => {
                let condition = self.get(condition);
                let unknown = Value {
                    bits: 0,
                    undef: int::mask(ty),
                    origin: condition.origin & MISSING_RETURN,
                };
                self.set(
                    to,
                    condition
                        .truth()
                        .map_or(unknown, |truth| self.get(if truth { a } else { b })),
                );
            }
            Pure::PtrAdd {
                to,
                pointer,
                offset,
            } => {
                let pointer = self.get(pointer);
                let offset = self.get(offset);
                let undef = shadow::upwards(pointer.undef | offset.undef);
                let origin = pointer.origin | offset.origin & MISSING_RETURN;
                self.set(
                    to,
                    Value {
                        bits: pointer.bits.wrapping_add(offset.bits),
                        undef,
                        origin,
                    },
                );
            }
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
                    .ok_or_else(|| uninitialised(condition.origin, "a branch"))?;
                return Ok(Some(if truth { yes } else { no }));
            }
            Pure::RvBranch {
                cond,
                a,
                b,
                yes,
                no,
            } => {
                return Ok(Some(
                    if eval::rv_branch(cond, self.get(a).bits, self.get(b).bits) {
                        yes
                    } else {
                        no
                    },
                ));
            }
            Pure::Switch { value, ref table } => return switch(self.get(value), table).map(Some),
            Pure::Unreachable => return Err(undefined(UndefinedKind::Unreachable, "")),
        }
        Ok(None)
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
        let whole = |cell: Cell| {
            eval::join(
                self.get(cell).bits,
                if from == Type::F128 {
                    self.get(cell.high()).bits
                } else {
                    0
                },
            )
        };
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
    fn wide(&mut self, op: Op, from: Type, ty: Type, to: Cell, operands: [Cell; 2]) -> Flow {
        let [(a, a_undef), (b, b_undef)] = operands.map(|cell| {
            let low = self.get(cell);
            let high = if from == Type::F128 {
                self.get(cell.high())
            } else {
                Value::new(0)
            };
            (
                eval::join(low.bits, high.bits),
                eval::join(low.undef, high.undef),
            )
        });
        let spoilt = a_undef | b_undef != 0;
        let (bits, undef) = match op {
            Op::Binary { op, .. } => (
                eval::binary(op, ty, a, b),
                if spoilt { u128::MAX } else { 0 },
            ),
            Op::Compare(cond) => (eval::compare(cond, from, a, b).into(), spoilt.into()),
            Op::Unary { op, .. } if spoilt => (
                eval::unary(op, from, ty, a),
                shadow::unary(op, from, ty, a_undef),
            ),
            Op::Unary { op, strict } => match eval::unary_violation(op, from, ty, a) {
                Some(kind) if strict => return Err(undefined(kind, "")),
                _ => (eval::unary(op, from, ty, a), 0),
            },
            _ => unreachable!("no other opcode is lowered to a wide step"),
        };
        let origin = (self.get(operands[0]).origin | self.get(operands[1]).origin) & MISSING_RETURN;
        let half = |index: usize| Value {
            bits: eval::split(bits)[index],
            undef: eval::split(undef)[index],
            origin,
        };
        self.set(to, half(0));
        if ty == Type::F128 {
            self.set(to.high(), half(1));
        }
        Ok(())
    }
}

#[inline(always)]
fn binary(op: BinaryOp, strict: bool, ty: Type, a: Value, b: Value) -> Flow<Value> {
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
fn unary(op: UnaryOp, strict: bool, from: Type, ty: Type, a: Value) -> Flow<Value> {
    let bits = eval::unary(op, from, ty, a.bits.into()) as u64;
    if a.undef != 0 {
        let undef = shadow::unary(op, from, ty, a.undef.into()) as u64;
        return Ok(Value {
            bits,
            undef,
            origin: a.origin & MISSING_RETURN,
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
            origin: (a.origin | b.origin) & MISSING_RETURN,
        }
    }
}

fn switch(value: Value, table: &SwitchTable) -> Flow<Label> {
    let value = value.known("a branch")?;
    let case = table
        .cases
        .binary_search_by_key(&value, |case| case.0)
        .ok()
        .map(|index| table.cases[index].1);
    case.or(table.default)
        .ok_or_else(|| undefined(UndefinedKind::Unreachable, "past the end of a jump table"))
}
