//! Floating point: `f32` and `f64` in hardware, and `f128` as two halves through the runtime's
//! routines.

use super::control::Condition;
use super::{Selector, ZERO, int};
use vouch_ir::{BinaryOp, Cond, Helper, Operand, RvCond, RvOp, Type, Var};

impl Selector<'_> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, result: Var, a: Operand, b: Operand) {
        let (single, double, quad) = match op {
            BinaryOp::FAdd => (RvOp::FaddS, RvOp::FaddD, Helper::AddF128),
            BinaryOp::FSub => (RvOp::FsubS, RvOp::FsubD, Helper::SubF128),
            BinaryOp::FMul => (RvOp::FmulS, RvOp::FmulD, Helper::MulF128),
            _ => (RvOp::FdivS, RvOp::FdivD, Helper::DivF128),
        };
        let value = match self.source.ty(a) {
            Type::F128 => {
                return self.define_by_helper(
                    result,
                    quad,
                    [self.halves(a), self.halves(b)].as_flattened(),
                );
            }
            Type::F32 => self.rv(single, self.low(a), self.low(b)),
            _ => self.rv(double, self.low(a), self.low(b)),
        };
        self.define(result, value);
    }

    pub(super) fn float_test(&mut self, cond: Cond, a: Operand, b: Operand) -> Condition {
        let ty = self.source.ty(a);
        if ty == Type::F128 {
            let helper = if matches!(cond, Cond::FEq | Cond::FNe) {
                Helper::EqF128
            } else {
                Helper::OrderF128
            };
            let order = self.helper(helper, [self.halves(a), self.halves(b)].as_flattened())[0];
            return match cond {
                Cond::FEq => Condition::new(RvCond::Beq, order, ZERO),
                Cond::FNe => Condition::new(RvCond::Bne, order, ZERO),
                Cond::FLt => Condition::new(RvCond::Blt, order, ZERO),
                _ => Condition::new(RvCond::Bge, ZERO, order),
            };
        }
        let (single, double) = match cond {
            Cond::FLt => (RvOp::FltS, RvOp::FltD),
            Cond::FLe => (RvOp::FleS, RvOp::FleD),
            _ => (RvOp::FeqS, RvOp::FeqD),
        };
        let op = if ty == Type::F32 { single } else { double };
        let outcome = self.rv(op, self.low(a), self.low(b));
        self.latest = None;
        let cond = if cond == Cond::FNe {
            RvCond::Beq
        } else {
            RvCond::Bne
        };
        Condition::new(cond, outcome, ZERO)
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
        let word = self.source.ty(a) == Type::I32;
        let (single, double, quad) = match (word, signed) {
            (true, true) => (RvOp::FcvtSW, RvOp::FcvtDW, Helper::I32ToF128),
            (true, false) => (RvOp::FcvtSWu, RvOp::FcvtDWu, Helper::U32ToF128),
            (false, true) => (RvOp::FcvtSL, RvOp::FcvtDL, Helper::I64ToF128),
            (false, false) => (RvOp::FcvtSLu, RvOp::FcvtDLu, Helper::U64ToF128),
        };
        let value = match self.source.ty(result.into()) {
            Type::F128 => {
                let argument = self.extended(a, true);
                return self.define_by_helper(result, quad, &[argument]);
            }
            Type::F32 => self.rv1(single, self.low(a)),
            _ => self.rv1(double, self.low(a)),
        };
        self.define(result, value);
    }

    pub(super) fn float_to_int(&mut self, signed: bool, to: Type, a: Operand) -> Operand {
        let (single, double, quad) = match (to == Type::I32, signed) {
            (true, true) => (RvOp::FcvtWS, RvOp::FcvtWD, Helper::F128ToI32),
            (true, false) => (RvOp::FcvtWuS, RvOp::FcvtWuD, Helper::F128ToU32),
            (false, true) => (RvOp::FcvtLS, RvOp::FcvtLD, Helper::F128ToI64),
            (false, false) => (RvOp::FcvtLuS, RvOp::FcvtLuD, Helper::F128ToU64),
        };
        match self.source.ty(a) {
            Type::F128 => self.helper(quad, &self.halves(a))[0],
            Type::F32 => self.rv1(single, self.low(a)),
            _ => self.rv1(double, self.low(a)),
        }
    }

    pub(super) fn resize_float(&mut self, result: Var, a: Operand) {
        let value = match (self.source.ty(a), self.source.ty(result.into())) {
            (Type::F32, Type::F128) => {
                return self.define_by_helper(result, Helper::F32ToF128, &[self.low(a)]);
            }
            (_, Type::F128) => {
                return self.define_by_helper(result, Helper::F64ToF128, &[self.low(a)]);
            }
            (Type::F128, Type::F32) => self.helper(Helper::F128ToF32, &self.halves(a))[0],
            (Type::F128, _) => self.helper(Helper::F128ToF64, &self.halves(a))[0],
            (Type::F32, _) => self.rv1(RvOp::FcvtDS, self.low(a)),
            _ => self.rv1(RvOp::FcvtSD, self.low(a)),
        };
        self.define(result, value);
    }

    /// Flips or clears the sign.
    pub(super) fn float_sign(&mut self, flip: bool, result: Var, a: Operand) {
        let value = match self.source.ty(a) {
            Type::F128 => {
                let [low, high] = self.halves(a);
                let high = if flip {
                    self.rv(RvOp::Xor, high, int(i64::MIN))
                } else {
                    self.extend(high, 63, false)
                };
                return self.define_halves(result, [low, high]);
            }
            Type::F32 => self.rv1(if flip { RvOp::FnegS } else { RvOp::FabsS }, self.low(a)),
            _ => self.rv1(if flip { RvOp::FnegD } else { RvOp::FabsD }, self.low(a)),
        };
        self.define(result, value);
    }

    fn define_by_helper(&mut self, result: Var, helper: Helper, args: &[Operand]) {
        let halves = self.helper(helper, args);
        self.define_halves(result, [halves[0], halves[1]]);
    }
}
