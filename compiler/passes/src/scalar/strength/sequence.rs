//! Replaces a multiplication or a division by a constant with a sequence of other instructions.

use vouch_ir::{BinaryOp, Block, Function, Inst, Loc, Op, Operand, Type, UnaryOp};

/// Builds instructions that are never strict.
pub struct Sequence<'a> {
    function: &'a mut Function,
    insts: Vec<Inst>,
    loc: Loc,
}

/// An operation whose second argument is a constant.
#[derive(Clone, Copy)]
pub struct ByConstant {
    pub op: BinaryOp,
    pub ty: Type,
    pub value: Operand,
    /// Sign-extended.
    pub constant: i64,
}

impl ByConstant {
    /// Only for `i32` and `i64`: C computes in nothing narrower.
    pub fn of(function: &Function, inst: &Inst) -> Option<ByConstant> {
        use BinaryOp::*;
        match (inst.op, function.args(inst)) {
            (
                Op::Binary {
                    op: op @ (Mul | SDiv | UDiv | SRem | URem),
                    ..
                },
                &[value, constant @ Operand::Const(ty, _)],
            ) => (ty.bits() >= 32).then_some(ByConstant {
                op,
                ty,
                value,
                constant: constant.as_signed()?,
            }),
            _ => None,
        }
    }
}

/// Offers each operation by a constant to `rewrite`, which either builds a sequence and returns the
/// result of its last instruction, or builds nothing and returns `None`.
pub fn expand(
    function: &mut Function,
    mut rewrite: impl FnMut(&mut Sequence, Block, ByConstant) -> Option<Operand>,
) {
    let mut sequence = Sequence {
        function,
        insts: Vec::new(),
        loc: Loc::default(),
    };
    for position in 0..sequence.function.layout.len() {
        let block = sequence.function.layout[position];
        let mut insts = std::mem::take(&mut sequence.function.blocks[block].insts);
        for inst in insts.drain(..) {
            sequence.loc = inst.loc;
            let first = sequence.function.pool.next_id();
            let operation = ByConstant::of(sequence.function, &inst);
            match operation
                .and_then(|operation| rewrite(&mut sequence, block, operation))
                .and(sequence.insts.last())
            {
                Some(last) => {
                    sequence.function.pool.results_mut(last)[0] =
                        sequence.function.results(&inst)[0];
                    sequence.function.pool.record_expansion(first, &inst);
                }
                None => sequence.insts.push(inst),
            }
        }
        sequence.function.blocks[block].insts = std::mem::replace(&mut sequence.insts, insts);
    }
}

impl Sequence<'_> {
    fn push(&mut self, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.function.add_var(ty);
        self.insts
            .push(self.function.pool.inst(op, &[result], args, self.loc));
        result.into()
    }

    fn type_of(&self, value: Operand) -> Type {
        self.function.type_of(value).expect("a value has a type")
    }

    pub fn convert(&mut self, op: UnaryOp, to: Type, value: Operand) -> Operand {
        self.push(Op::Unary { op, strict: false }, to, &[value])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.push(
            Op::Binary { op, strict: false },
            self.type_of(left),
            &[left, right],
        )
    }

    pub fn with_constant(&mut self, op: BinaryOp, value: Operand, constant: i64) -> Operand {
        self.binary(op, value, Operand::int(self.type_of(value), constant))
    }

    pub fn shift(&mut self, op: BinaryOp, value: Operand, amount: u32) -> Operand {
        if amount == 0 {
            value
        } else {
            self.with_constant(op, value, amount.into())
        }
    }

    pub fn negate_if(&mut self, is_negative: bool, value: Operand) -> Operand {
        if is_negative {
            self.binary(BinaryOp::Sub, Operand::int(self.type_of(value), 0), value)
        } else {
            value
        }
    }
}
