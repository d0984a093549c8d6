//! Constant expressions (C17 6.6), where the language demands one.
//!
//! Most were folded as they were built. This finishes the rest as gcc does: addresses, arithmetic that overflows and,
//! in an initialiser, the values of constant objects.

use super::{Checked, Checker, arithmetic, image};
use crate::ast::{self, BinaryOp};
use crate::tree::{Definition, ExprId, ExprKind, GlobalId, Number, Program};
use crate::types::{Quals, Ty};
use vouch_ir::Chunk;

#[derive(Clone, Copy, PartialEq)]
pub enum Constant {
    Number(Number),
    Address(GlobalId, i64),
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub reads_objects: bool,
    pub bound: Option<&'a Bound<'a>>,
}

/// The value that a `Let` computed, and the bindings around it.
pub struct Bound<'a> {
    expr: ExprId,
    value: Constant,
    outer: Option<&'a Bound<'a>>,
}

fn truth(holds: bool) -> Constant {
    Constant::Number(Number::Int(holds.into()))
}

impl Constant {
    fn plus(self, bytes: i128) -> Option<Constant> {
        match self {
            Constant::Number(Number::Int(at)) => Some(Constant::Number(Number::Int((at + bytes) as u64 as i128))),
            Constant::Number(_) => None,
            Constant::Address(global, at) => Some(Constant::Address(global, at.wrapping_add(bytes as i64))),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub fn value(self, id: ExprId) -> Option<Constant> {
        let expr = &self.program.exprs[id];
        let sign = || arithmetic::sign_bit(self.program.types.size(expr.ty));
        match expr.kind {
            ExprKind::Number(number) => Some(Constant::Number(number)),
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::Offset(pointer, bytes) => self.value(pointer)?.plus(self.int(bytes)?),
            ExprKind::Convert(operand) => self.convert(operand, expr.ty),
            ExprKind::FloatNegate(operand) => Some(Constant::Number(Number::Float(self.float(operand)? ^ sign()))),
            ExprKind::FloatAbs(operand) => Some(Constant::Number(Number::Float(self.float(operand)? & !sign()))),
            ExprKind::Binary(op, a, b) => self.binary(op, a, b),
            ExprKind::Conditional(condition, yes, no) => self.value(if self.holds(condition)? { yes } else { no }),
            ExprKind::Let(value, body) => self.binding(value, |inner| inner.value(body)),
            ExprKind::Bound(expr) => {
                std::iter::successors(self.bound, |bound| bound.outer).find(|it| it.expr == expr).map(|it| it.value)
            }
            ExprKind::Load(place)
                if !matches!(self.program.exprs[place].kind, ExprKind::Member { bits: Some(_), .. }) =>
            {
                let (chunks, offset) = self.contents(place)?;
                image::read(&self.program.types, chunks, offset, expr.ty)
            }
            _ => None,
        }
    }

    pub fn binding<T>(self, expr: ExprId, body: impl FnOnce(Evaluator) -> Option<T>) -> Option<T> {
        let bound = Bound { expr, value: self.value(expr)?, outer: self.bound };
        body(Evaluator { bound: Some(&bound), ..self })
    }

    pub fn int(self, id: ExprId) -> Option<i128> {
        if let Constant::Number(Number::Int(value)) = self.value(id)? { Some(value) } else { None }
    }

    fn float(self, id: ExprId) -> Option<u128> {
        if let Constant::Number(Number::Float(bits)) = self.value(id)? { Some(bits) } else { None }
    }

    pub fn holds(self, id: ExprId) -> Option<bool> {
        match self.value(id)? {
            Constant::Number(number) => Some(number != Number::Int(0)),
            Constant::Address(global, _) => (!self.program.globals[global].traits.weak).then_some(true),
        }
    }

    fn address(self, place: ExprId) -> Option<Constant> {
        match self.program.exprs[place].kind {
            ExprKind::Global(id) => (!self.program.globals[id].thread_local).then_some(Constant::Address(id, 0)),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Member { base, offset, .. } => self.address(base)?.plus(offset.into()),
            _ => None,
        }
    }

    /// The data of the constant object that the place lies in, and where in it.
    pub fn contents(self, place: ExprId) -> Option<(&'a [(u64, Chunk)], u64)> {
        let Constant::Address(id, offset) = self.address(place).filter(|_| self.reads_objects)? else { return None };
        let (global, ty) = (&self.program.globals[id], self.program.exprs[place].ty);
        let Definition::Data { size, chunks } = &global.definition else { return None };
        let is_constant = global.anonymous || global.ty.has(Quals::CONST) && !global.traits.weak;
        let offset = u64::try_from(offset).ok().filter(|offset| offset + self.program.types.size(ty) <= *size)?;
        (is_constant && !ty.has(Quals::VOLATILE)).then_some((chunks, offset))
    }

    fn convert(self, operand: ExprId, to: Ty) -> Option<Constant> {
        let (types, from) = (&self.program.types, self.program.exprs[operand].ty);
        match self.value(operand).filter(|_| !to.is_void())? {
            Constant::Number(number) => Some(Constant::Number(arithmetic::convert(types, number, from, to).value)),
            _ if to.is(Ty::BOOL) => self.holds(operand).map(truth),
            address => (types.size(to) == 8 && types.float_kind(to).is_none()).then_some(address),
        }
    }

    fn binary(self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Constant> {
        use Constant::Address;
        match op {
            BinaryOp::Comma => return None,
            BinaryOp::LogicalAnd => return Some(truth(self.holds(left)? && self.holds(right)?)),
            BinaryOp::LogicalOr => return Some(truth(self.holds(left)? || self.holds(right)?)),
            _ => {}
        }
        let fold = |ty, a, b| Some(Constant::Number(arithmetic::binary(&self.program.types, op, ty, a, b)?.value));
        let ty = self.program.exprs[left].ty;
        match (self.value(left)?, op, self.value(right)?) {
            (Constant::Number(a), _, Constant::Number(b)) => fold(ty, a, b),
            (Address(x, a), _, Address(y, b)) if x == y && (op == BinaryOp::Sub || super::build::is_comparison(op)) => {
                fold(if op == BinaryOp::Sub { ty } else { Ty::LONG }, Number::Int(a.into()), Number::Int(b.into()))
            }
            (address @ Address(..), _, Constant::Number(Number::Int(int)))
            | (Constant::Number(Number::Int(int)), BinaryOp::Add | BinaryOp::Eq | BinaryOp::Ne, address) => {
                match (op, address) {
                    (BinaryOp::Add, _) => address.plus(int),
                    (BinaryOp::Sub, _) => address.plus(-int),
                    (BinaryOp::Eq | BinaryOp::Ne, Address(global, _)) if int == 0 => {
                        (!self.program.globals[global].traits.weak).then_some(truth(op == BinaryOp::Ne))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

impl Checker<'_> {
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { program: &self.program, reads_objects: false, bound: None }
    }

    pub fn integer_constant(&mut self, expr: &ast::Expr, what: &str) -> Checked<i128> {
        let value = self.value(expr)?;
        self.require_integer_constant(value, what)
    }

    pub fn require_integer_constant(&mut self, expr: ExprId, what: &str) -> Checked<i128> {
        match self.evaluator().int(expr).filter(|_| self.types().is_integer(self.ty(expr))) {
            Some(value) => Ok(value),
            None => self.fail(self.span(expr), format!("{what} needs an integer constant")),
        }
    }
}
