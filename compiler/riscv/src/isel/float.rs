//! Floating point. Where the machine has floats, `f32` and `f64` are computed in hardware. Any other
//! goes through the runtime's routines, in integer registers: an `f128` as two halves.

use super::control::Condition;
use super::{Selector, ZERO, int};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Cond, Helper, Operand, RvCond, RvOp, Type, Var};

/// The ways to do one operation, by the type of the float that it takes or gives.
struct Ways {
    /// For `f32` and `f64`.
    instructions: [RvOp; 2],
    /// For `f32`, `f64` and `f128`.
    helpers: [Helper; 3],
}

/// How one operation is done.
#[derive(Clone, Copy)]
enum Way {
    Instruction(RvOp),
    Helper(Helper),
}

const fn ways(instructions: [RvOp; 2], helpers: [Helper; 3]) -> Ways {
    Ways {
        instructions,
        helpers,
    }
}

impl Selector<'_> {
    /// The way for the type of this old operand.
    fn way(&self, ways: Ways, float: Operand) -> Way {
        let index = self.source.own_type(float).bytes().ilog2() as usize - 2;
        match ways.instructions.get(index) {
            Some(&op) if self.target.extensions.float => Way::Instruction(op),
            _ => Way::Helper(ways.helpers[index]),
        }
    }

    /// Gives the result, or its two halves.
    fn apply(&mut self, way: Way, args: &[Operand]) -> SmallVec<[Operand; 2]> {
        let value = match (way, args) {
            (Way::Instruction(op), &[a, b]) => self.rv(op, self.low(a), self.low(b)),
            (Way::Instruction(op), _) => self.rv1(op, self.low(args[0])),
            (Way::Helper(helper), _) => {
                let mut registers = SmallVec::<[Operand; 4]>::new();
                for &arg in args {
                    match self.source.own_type(arg) {
                        Type::F128 => registers.extend(self.halves(arg)),
                        Type::I32 => registers.push(self.extended(arg, true)),
                        _ => registers.push(self.low(arg)),
                    }
                }
                return self.helper(helper, &registers);
            }
        };
        SmallVec::from_elem(value, 1)
    }

    fn define_by(&mut self, way: Way, result: Var, args: &[Operand]) {
        match *self.apply(way, args) {
            [low, high] => self.define_halves(result, [low, high]),
            ref whole => self.define(result, whole[0]),
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, result: Var, a: Operand, b: Operand) {
        use {Helper::*, RvOp::*};
        let ways = match op {
            BinaryOp::FAdd => ways([FaddS, FaddD], [AddF32, AddF64, AddF128]),
            BinaryOp::FSub => ways([FsubS, FsubD], [SubF32, SubF64, SubF128]),
            BinaryOp::FMul => ways([FmulS, FmulD], [MulF32, MulF64, MulF128]),
            _ => ways([FdivS, FdivD], [DivF32, DivF64, DivF128]),
        };
        self.define_by(self.way(ways, a), result, &[a, b]);
    }

    pub(super) fn float_test(&mut self, cond: Cond, a: Operand, b: Operand) -> Condition {
        use {Helper::*, RvOp::*};
        let ways = match cond {
            Cond::FLt => ways([FltS, FltD], [OrderF32, OrderF64, OrderF128]),
            Cond::FLe => ways([FleS, FleD], [OrderF32, OrderF64, OrderF128]),
            _ => ways([FeqS, FeqD], [EqF32, EqF64, EqF128]),
        };
        let way = self.way(ways, a);
        let outcome = self.apply(way, &[a, b])[0];
        self.latest = None;
        match (way, cond) {
            (Way::Instruction(_), Cond::FNe) | (Way::Helper(_), Cond::FEq) => {
                Condition::new(RvCond::Beq, outcome, ZERO)
            }
            (Way::Instruction(_), _) | (_, Cond::FNe) => Condition::new(RvCond::Bne, outcome, ZERO),
            (_, Cond::FLt) => Condition::new(RvCond::Blt, outcome, ZERO),
            _ => Condition::new(RvCond::Bge, ZERO, outcome),
        }
    }

    /// Moves a machine operand that holds a value of type `from` to the other class of register.
    pub(super) fn bitcast(&mut self, from: Type, value: Operand) -> Operand {
        match (from, value) {
            (Type::F32, Operand::Const(_, bits)) => int((bits as i32).into()),
            (Type::F64, Operand::Const(_, bits)) => int(bits as i64),
            (Type::F32, _) => self.rv1(RvOp::FmvXW, value),
            (Type::F64, _) => self.rv1(RvOp::FmvXD, value),
            (Type::I32, _) => self.rv1(RvOp::FmvWX, value),
            _ => self.rv1(RvOp::FmvDX, value),
        }
    }

    pub(super) fn int_to_float(&mut self, signed: bool, result: Var, a: Operand) {
        use {Helper::*, RvOp::*};
        let ways = match (self.source.ty(a) == Type::I32, signed) {
            (true, true) => ways([FcvtSW, FcvtDW], [I32ToF32, I32ToF64, I32ToF128]),
            (true, false) => ways([FcvtSWu, FcvtDWu], [U32ToF32, U32ToF64, U32ToF128]),
            (false, true) => ways([FcvtSL, FcvtDL], [I64ToF32, I64ToF64, I64ToF128]),
            (false, false) => ways([FcvtSLu, FcvtDLu], [U64ToF32, U64ToF64, U64ToF128]),
        };
        self.define_by(self.way(ways, result.into()), result, &[a]);
    }

    pub(super) fn float_to_int(&mut self, signed: bool, result: Var, a: Operand) {
        use {Helper::*, RvOp::*};
        let ways = match (self.source.ty(result.into()) == Type::I32, signed) {
            (true, true) => ways([FcvtWS, FcvtWD], [F32ToI32, F64ToI32, F128ToI32]),
            (true, false) => ways([FcvtWuS, FcvtWuD], [F32ToU32, F64ToU32, F128ToU32]),
            (false, true) => ways([FcvtLS, FcvtLD], [F32ToI64, F64ToI64, F128ToI64]),
            (false, false) => ways([FcvtLuS, FcvtLuD], [F32ToU64, F64ToU64, F128ToU64]),
        };
        self.define_by(self.way(ways, a), result, &[a]);
    }

    pub(super) fn resize_float(&mut self, result: Var, a: Operand) {
        use {Helper::*, Type::*};
        let from = self.source.own_type(a);
        let to = self.source.own_type(result.into());
        let has_floats = self.target.extensions.float;
        let (usual, soft) = match (from, to) {
            (F32, F128) => (F32ToF128, SoftF32ToF128),
            (F64, F128) => (F64ToF128, SoftF64ToF128),
            (F128, F32) => (F128ToF32, SoftF128ToF32),
            (F128, _) => (F128ToF64, SoftF128ToF64),
            (F32, _) if has_floats => {
                return self.define_by(Way::Instruction(RvOp::FcvtDS), result, &[a]);
            }
            _ if has_floats => return self.define_by(Way::Instruction(RvOp::FcvtSD), result, &[a]),
            (F32, _) => return self.define_by(Way::Helper(F32ToF64), result, &[a]),
            _ => return self.define_by(Way::Helper(F64ToF32), result, &[a]),
        };
        match (self.target.soft_float_abi, has_floats, from) {
            (false, ..) => self.define_by(Way::Helper(usual), result, &[a]),
            (true, false, _) => self.define_by(Way::Helper(soft), result, &[a]),
            // The machine has floats, but the routine takes or gives one as its bits.
            (true, true, F128) => {
                let bits = self.apply(Way::Helper(soft), &[a])[0];
                let value = self.bitcast(if to == F32 { I32 } else { I64 }, bits);
                self.define(result, value);
            }
            (true, true, _) => {
                let bits = self.bitcast(from, self.low(a));
                let halves = self.helper(soft, &[bits]);
                self.define_halves(result, [halves[0], halves[1]]);
            }
        }
    }

    /// Flips or clears the sign.
    pub(super) fn float_sign(&mut self, flip: bool, result: Var, a: Operand) {
        let value = match self.source.ty(a) {
            Type::F128 => {
                let [low, high] = self.halves(a);
                let high = self.sign_of_bits(flip, high, 63);
                return self.define_halves(result, [low, high]);
            }
            Type::F32 => self.rv1(if flip { RvOp::FnegS } else { RvOp::FabsS }, self.low(a)),
            Type::F64 => self.rv1(if flip { RvOp::FnegD } else { RvOp::FabsD }, self.low(a)),
            bits => self.sign_of_bits(flip, self.low(a), bits.bits() - 1),
        };
        self.define(result, value);
    }

    /// The same in an integer register, where the sign has this position.
    fn sign_of_bits(&mut self, flip: bool, bits: Operand, position: u32) -> Operand {
        if flip {
            self.rv(RvOp::Xor, bits, int(-1 << position))
        } else {
            self.extend(bits, position, false)
        }
    }
}
