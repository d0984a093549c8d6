//! Evaluates an expression where the language demands a constant (C17 6.6).
//!
//! Most constants were folded as their nodes were built. This finishes the rest as gcc does:
//! addresses, arithmetic that overflows, identities such as `x * 0` and, in an initialiser, the
//! values of constant objects.

pub mod arithmetic;
pub mod constancy;
pub mod identity;
pub mod image;

use super::{Checked, Checker};
use crate::ast::{self, BinaryOp};
use crate::tree::{
    Definition, ExprId, ExprKind, GlobalId, InitAction, InitId, InitItem, LocalId, Number, Program,
};
use crate::types::{Quals, Ty};
use rustc_hash::FxHashMap;
use vouch_ir::Chunk;

#[derive(Clone, Copy, PartialEq)]
pub enum Constant {
    Number(Number),
    Address(GlobalId, i64),
    /// An address that only a run knows, but that can be tested and compared all the same.
    RunTimeAddress(RunTimeObject, i64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum RunTimeObject {
    Automatic(LocalId),
    ThreadLocal(GlobalId),
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub constant_locals: &'a FxHashMap<LocalId, Constant>,
    pub reads_objects: bool,
    pub null_is_valid: bool,
    pub bound: Option<&'a LetBinding<'a>>,
}

/// The value that a `Let` computed, and the bindings around it.
pub struct LetBinding<'a> {
    expr: ExprId,
    value: Constant,
    outer: Option<&'a LetBinding<'a>>,
}

fn truth(holds: bool) -> Constant {
    Constant::Number(Number::Int(holds.into()))
}

impl Constant {
    fn plus(self, bytes: i128) -> Option<Constant> {
        match self {
            Constant::Number(Number::Int(at)) => {
                Some(Constant::Number(Number::Int((at + bytes) as u64 as i128)))
            }
            Constant::Number(_) => None,
            Constant::Address(global, at) => {
                Some(Constant::Address(global, at.wrapping_add(bytes as i64)))
            }
            Constant::RunTimeAddress(object, at) => Some(Constant::RunTimeAddress(
                object,
                at.wrapping_add(bytes as i64),
            )),
        }
    }

    /// For an address, that of its object and the offset from there.
    fn split(self) -> Option<(Constant, i64)> {
        match self {
            Constant::Number(_) => None,
            Constant::Address(global, at) => Some((Constant::Address(global, 0), at)),
            Constant::RunTimeAddress(object, at) => Some((Constant::RunTimeAddress(object, 0), at)),
        }
    }

    fn is_automatic(self) -> bool {
        matches!(
            self,
            Constant::RunTimeAddress(RunTimeObject::Automatic(_), _)
        )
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
            ExprKind::FloatNegate(operand) => Some(Constant::Number(Number::Float(
                self.float(operand)? ^ sign(),
            ))),
            ExprKind::FloatAbs(operand) => Some(Constant::Number(Number::Float(
                self.float(operand)? & !sign(),
            ))),
            ExprKind::Binary(op, a, b) => self.binary(op, a, b),
            ExprKind::Conditional(condition, yes, no) => match self.holds(condition) {
                Some(holds) => self.value(if holds { yes } else { no }),
                None => self
                    .value(yes)
                    .filter(|&both| self.value(no) == Some(both) && self.is_pure(condition)),
            },
            ExprKind::Statements(block) => {
                let block = &self.program.blocks[block];
                self.value(block.value.filter(|_| block.stmts.is_empty())?)
            }
            ExprKind::Let(value, body) => self.binding(value, |inner| inner.value(body)),
            ExprKind::Bound(expr) => std::iter::successors(self.bound, |bound| bound.outer)
                .find(|it| it.expr == expr)
                .map(|it| it.value),
            ExprKind::Load(place)
                if let ExprKind::Local(local) = self.program.exprs[place].kind =>
            {
                self.constant_locals
                    .get(&local)
                    .copied()
                    .filter(|_| self.reads_objects)
            }
            ExprKind::Load(place)
                if !matches!(
                    self.program.exprs[place].kind,
                    ExprKind::Member { bits: Some(_), .. }
                ) =>
            {
                let (chunks, offset) = self.contents(place)?;
                image::read(&self.program.types, chunks, offset, expr.ty)
            }
            _ => None,
        }
    }

    pub fn binding<T>(self, expr: ExprId, body: impl FnOnce(Evaluator) -> Option<T>) -> Option<T> {
        let bound = LetBinding {
            expr,
            value: self.value(expr)?,
            outer: self.bound,
        };
        body(Evaluator {
            bound: Some(&bound),
            ..self
        })
    }

    pub fn int(self, id: ExprId) -> Option<i128> {
        if let Constant::Number(Number::Int(value)) = self.value(id)? {
            Some(value)
        } else {
            None
        }
    }

    fn float(self, id: ExprId) -> Option<u128> {
        if let Constant::Number(Number::Float(bits)) = self.value(id)? {
            Some(bits)
        } else {
            None
        }
    }

    pub fn holds(self, id: ExprId) -> Option<bool> {
        self.is_nonzero(self.value(id)?)
    }

    fn is_nonzero(self, constant: Constant) -> Option<bool> {
        match constant {
            Constant::Number(number) => Some(number != Number::Int(0)),
            Constant::Address(global, _)
            | Constant::RunTimeAddress(RunTimeObject::ThreadLocal(global), _) => {
                (!self.program.globals[global].attributes.weak && !self.null_is_valid)
                    .then_some(true)
            }
            Constant::RunTimeAddress(RunTimeObject::Automatic(_), _) => Some(true),
        }
    }

    fn address(self, place: ExprId) -> Option<Constant> {
        match self.program.exprs[place].kind {
            ExprKind::Local(local) => {
                Some(Constant::RunTimeAddress(RunTimeObject::Automatic(local), 0))
            }
            ExprKind::Global(id) if self.program.globals[id].thread_local => {
                Some(Constant::RunTimeAddress(RunTimeObject::ThreadLocal(id), 0))
            }
            ExprKind::Global(id) => Some(Constant::Address(id, 0)),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Member { base, offset, .. } => self.address(base)?.plus(offset.into()),
            _ => None,
        }
    }

    /// The data of the constant object that the place lies in, and where in it.
    pub fn contents(self, place: ExprId) -> Option<(&'a [(u64, Chunk)], u64)> {
        let Constant::Address(id, offset) = self.address(place).filter(|_| self.reads_objects)?
        else {
            return None;
        };
        let global = &self.program.globals[id];
        let ty = self.program.exprs[place].ty;
        let Definition::Data { size, chunks } = &global.definition else {
            return None;
        };
        let is_constant =
            global.anonymous || global.ty.has(Quals::CONST) && !global.attributes.weak;
        let offset = u64::try_from(offset)
            .ok()
            .filter(|offset| offset + self.program.types.size(ty) <= *size)?;
        (is_constant && !ty.has(Quals::VOLATILE)).then_some((chunks, offset))
    }

    fn convert(self, operand: ExprId, to: Ty) -> Option<Constant> {
        let types = &self.program.types;
        let from = self.program.exprs[operand].ty;
        match self.value(operand).filter(|_| !to.is_void())? {
            Constant::Number(number) => Some(Constant::Number(
                arithmetic::convert(types, number, from, to).value,
            )),
            address if to.is(Ty::BOOL) => self.is_nonzero(address).map(truth),
            address => (types.size(to) == 8 && types.float_kind(to).is_none()).then_some(address),
        }
    }

    fn binary(self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Constant> {
        match op {
            BinaryOp::Comma => None,
            BinaryOp::LogicalAnd => self.logical(false, left, right).map(truth),
            BinaryOp::LogicalOr => self.logical(true, left, right).map(truth),
            _ => match (self.value(left), self.value(right)) {
                (Some(a), Some(b)) => self.on_constants(op, self.program.exprs[left].ty, a, b),
                (a, b) => self
                    .by_identity(op, (left, a), (right, b))
                    .map(|it| Constant::Number(Number::Int(it))),
            },
        }
    }

    /// `||` if an operand that holds is `decisive`, and otherwise `&&`.
    fn logical(self, decisive: bool, left: ExprId, right: ExprId) -> Option<bool> {
        match self.holds(left) {
            Some(holds) if holds == decisive => Some(decisive),
            Some(_) => self.holds(right),
            None => self
                .holds(right)
                .filter(|&holds| holds == decisive && self.is_pure(left)),
        }
    }

    /// `ty` is the type of the left operand.
    fn on_constants(
        self,
        op: BinaryOp,
        ty: Ty,
        left: Constant,
        right: Constant,
    ) -> Option<Constant> {
        use BinaryOp::{Add, Eq, Ne, Sub};
        const NULL: Constant = Constant::Number(Number::Int(0));
        let fold = |ty, a, b| {
            Some(Constant::Number(
                arithmetic::binary(&self.program.types, op, ty, a, b)?.value,
            ))
        };
        match (left, op, right) {
            (Constant::Number(a), _, Constant::Number(b)) => fold(ty, a, b),
            (address, Add, Constant::Number(Number::Int(int)))
            | (Constant::Number(Number::Int(int)), Add, address) => address.plus(int),
            (address, Sub, Constant::Number(Number::Int(int))) => address.plus(-int),
            (address, Eq | Ne, NULL) | (NULL, Eq | Ne, address) => {
                Some(truth(self.is_nonzero(address)? == (op == Ne)))
            }
            _ => match (left.split()?, right.split()?) {
                ((x, a), (y, b)) if x == y && (op == Sub || op.is_comparison()) => fold(
                    if op == Sub { ty } else { Ty::LONG },
                    Number::Int(a.into()),
                    Number::Int(b.into()),
                ),
                // Two globals may be one object, but an automatic one has no other name.
                ((x, 0), (y, 0))
                    if matches!(op, Eq | Ne) && (x.is_automatic() || y.is_automatic()) =>
                {
                    Some(truth(op == Ne))
                }
                _ => None,
            },
        }
    }
}

impl Checker<'_> {
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            program: &self.program,
            constant_locals: &self.constant_locals,
            reads_objects: false,
            null_is_valid: self.function_options().null_is_valid,
            bound: None,
        }
    }

    /// gcc lets a static initialiser read a `const` automatic scalar whose own initialiser is
    /// constant.
    pub fn note_constant_local(&mut self, local: LocalId, initializer: InitId) {
        let ty = self.program.locals[local].ty;
        if ty.has(Quals::CONST)
            && !ty.has(Quals::VOLATILE)
            && self.types().is_scalar(ty)
            && let [
                InitItem {
                    action: InitAction::Store { value, .. },
                    ..
                },
            ] = self.program.initializers[initializer].items[..]
            && let Some(value) = (Evaluator {
                reads_objects: true,
                ..self.evaluator()
            })
            .value(value)
        {
            self.constant_locals.insert(local, value);
        }
    }

    pub fn integer_constant(&mut self, expr: &ast::Expr, what: &str) -> Checked<i128> {
        let value = self.value(expr)?;
        self.require_integer_constant(value, what)
    }

    pub fn require_integer_constant(&mut self, expr: ExprId, what: &str) -> Checked<i128> {
        match self
            .evaluator()
            .int(expr)
            .filter(|_| self.types().is_integer(self.ty(expr)))
        {
            Some(value) => Ok(value),
            None => self.fail(self.span(expr), format!("{what} needs an integer constant")),
        }
    }
}
