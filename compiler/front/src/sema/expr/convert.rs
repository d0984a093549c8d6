//! Conversions (C17 6.3), implicit and by cast.

use crate::Span;
use crate::sema::constant::arithmetic;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, InitAction, InitItem, Initializer};
use crate::types::{Field, Quals, Ty, TypeKind};
use crate::warning::Topic;

/// Where a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum ConversionSite {
    Assignment,
    Initialization,
    Return,
    /// Counting from 1.
    Argument(usize),
}

impl std::fmt::Display for ConversionSite {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ConversionSite::Assignment => write!(f, "assignment"),
            ConversionSite::Initialization => write!(f, "initialization"),
            ConversionSite::Return => write!(f, "return"),
            ConversionSite::Argument(number) => write!(f, "argument {number}"),
        }
    }
}

impl Checker<'_> {
    /// Reads a place, or turns an array or a function into a pointer.
    pub fn rvalue(&mut self, expr: ExprId) -> Checked {
        if !self.program.is_place(expr) {
            return Ok(expr);
        }
        let ty = self.ty(expr);
        match self.types().kind(ty) {
            TypeKind::Array(..)
                if let ExprKind::Local(local) = self.kind(expr)
                    && self.program.locals[local].is_register =>
            {
                self.fail(
                    self.span(expr),
                    "cannot take the address of a register variable",
                )
            }
            TypeKind::Array(element, _) => Ok(self.address_as(expr, element)),
            TypeKind::Function(_) => Ok(self.address_as(expr, ty)),
            TypeKind::Void => {
                let address = self.address_as(expr, ty);
                Ok(self.convert(address, Ty::VOID))
            }
            _ if self.types().is_complete(ty) => Ok(self.load(expr)),
            _ => self.fail_on(expr, "invalid use of incomplete type"),
        }
    }

    /// A conversion that is known to be allowed.
    pub fn convert(&mut self, expr: ExprId, to: Ty) -> ExprId {
        let from = self.ty(expr);
        let to = to.unqualified();
        // Even a conversion to its declared type makes a bit-field's value an ordinary one.
        if from.is(to) && self.bit_width(expr).is_none() {
            return expr;
        }
        let kind = match self.program.number(expr) {
            _ if to.is_void() => ExprKind::Convert(expr),
            _ if self
                .types()
                .complex_part(from)
                .or(self.types().complex_part(to))
                .is_some() =>
            {
                return self.convert_complex(expr, to);
            }
            Some(number) => match arithmetic::convert(self.types(), number, from, to) {
                // gcc saturates a constant that does not fit, but the program is undefined if it
                // gets there.
                folded if self.need_not_run(folded) => ExprKind::Number(folded.value),
                _ => ExprKind::Convert(expr),
            },
            None if self.types().float_kind(from).is_some() => ExprKind::Convert(expr),
            None => ExprKind::Convert(self.wrapped_for(expr, to)),
        };
        self.node(kind, to, self.span(expr))
    }

    pub fn promoted_type(&self, expr: ExprId) -> Ty {
        match self.bit_width(expr) {
            Some(..32) => Ty::INT,
            Some(32) if self.types().is_signed(self.ty(expr)) => Ty::INT,
            Some(32) => Ty::UINT,
            _ => self.types().promoted(self.ty(expr)),
        }
    }

    pub fn promote(&mut self, expr: ExprId) -> ExprId {
        let ty = self.promoted_type(expr);
        let promoted = self.convert(expr, ty);
        self.narrowed
            .extend(self.wide_field_width(expr).map(|width| (promoted, width)));
        promoted
    }

    /// The type of the usual arithmetic conversions.
    pub fn common_type(&mut self, a: ExprId, b: ExprId) -> Ty {
        let a = self.promoted_type(a);
        let b = self.promoted_type(b);
        let real = self.types().common_real(a, b);
        let is_complex = self
            .types()
            .complex_part(a)
            .or(self.types().complex_part(b))
            .is_some();
        if is_complex {
            self.program.types.intern(TypeKind::Complex(real))
        } else {
            real
        }
    }

    /// An integer or pointer of at most 64 bits that is zero exactly if the scalar is.
    pub fn truth(&mut self, expr: ExprId) -> Checked {
        let ty = self.ty(expr);
        if !self.types().is_scalar(ty) {
            return self.fail_on(expr, "a condition must be a scalar, not");
        }
        let is_word = self.types().is_pointer(ty)
            || self.types().is_integer(ty) && self.types().size(ty) <= 8;
        Ok(if is_word {
            expr
        } else {
            self.convert(expr, Ty::BOOL)
        })
    }

    /// C17 6.5.16.1.
    pub fn convert_implicitly(
        &mut self,
        expr: ExprId,
        to: Ty,
        site: ConversionSite,
        span: Span,
    ) -> Checked {
        let types = self.types();
        let from = self.ty(expr);
        let complaint = match (types.kind(from), types.kind(to)) {
            (_, TypeKind::Error) => return Err(crate::sema::Reported),
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => None,
            (TypeKind::Record(a), TypeKind::Record(b)) if a == b => None,
            (_, TypeKind::Pointer(_)) if self.is_null_constant(expr) => None,
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => self.pointer_complaint(from, to),
            (TypeKind::Pointer(_), _) if to.is(Ty::BOOL) => None,
            (TypeKind::Pointer(_), TypeKind::Int(_) | TypeKind::BitPrecise { .. }) => Some((
                Topic::IntConversion,
                "makes an integer from a pointer without a cast",
            )),
            (_, TypeKind::Pointer(_)) if types.is_integer(from) => Some((
                Topic::IntConversion,
                "makes a pointer from an integer without a cast",
            )),
            _ => {
                let from = self.show(from);
                let to = self.show(to.unqualified());
                return self.fail(
                    span,
                    format!("incompatible types in {site}: cannot convert '{from}' to '{to}'"),
                );
            }
        };
        if let Some((topic, complaint)) = complaint {
            let from = self.show(from);
            let to = self.show(to.unqualified());
            self.sink.warning_on(
                topic,
                span,
                format!("{site} {complaint}: '{from}' to '{to}'"),
            );
        }
        Ok(self.convert(expr, to))
    }

    /// What is wrong with converting a pointer to `from` into a pointer to `to`.
    pub fn pointer_complaint(&self, from: Ty, to: Ty) -> Option<(Topic, &'static str)> {
        let types = self.types();
        let unsigned = |ty| types.int_kind(ty).map(|kind| kind.unsigned());
        let same_but_for_sign = unsigned(from).is_some() && unsigned(from) == unsigned(to);
        let matching = types.compatible_unqualified(from, to) || same_but_for_sign;
        let same_atomicity = from.has(Quals::ATOMIC) == to.has(Quals::ATOMIC);
        if !(from.is_void() || to.is_void() || matching && same_atomicity) {
            return Some((
                Topic::IncompatiblePointerTypes,
                "mixes incompatible pointer types",
            ));
        }
        (!to.has(from.quals.without(Quals::ATOMIC))).then_some((
            Topic::DiscardedQualifiers,
            "discards a qualifier from the pointer's target",
        ))
    }

    /// C17 6.5.4, and GNU C's cast to a union.
    pub fn cast(&mut self, expr: ExprId, to: Ty, span: Span) -> Checked {
        let types = self.types();
        let from = self.ty(expr);
        let holds_address = |ty| types.is_pointer(ty) || types.is_integer(ty);
        let allowed = to.is_void()
            || from.is(to)
            || types.is_arithmetic(from) && types.is_arithmetic(to) && types.is_complete(to)
            || holds_address(from) && holds_address(to);
        if allowed {
            return Ok(self.convert(expr, to));
        }
        let members = types
            .record(to)
            .filter(|record| record.is_union)
            .and_then(|record| record.body.as_ref());
        match members.and_then(|body| {
            body.fields
                .iter()
                .find(|field| types.compatible_unqualified(field.ty, from))
        }) {
            Some(&field) => Ok(self.wrap_in_union(expr, to, field)),
            None => self.fail(
                span,
                format!("cannot cast '{}' to '{}'", self.show(from), self.show(to)),
            ),
        }
    }

    pub fn wrap_in_union(&mut self, value: ExprId, union: Ty, field: Field) -> ExprId {
        let span = self.span(value);
        let value = self.convert(value, field.ty);
        let items = vec![InitItem {
            offset: field.offset,
            action: InitAction::Store {
                value,
                bits: field.bits,
            },
        }];
        let has_gaps =
            field.bits.is_some() || self.types().size(field.ty) < self.types().size(union);
        let initializer = self
            .program
            .initializers
            .push(Initializer { items, has_gaps });
        let local = self.hidden_local(union.unqualified());
        let literal = self.node(
            ExprKind::CompoundLiteral(local, initializer),
            union.unqualified(),
            span,
        );
        self.load(literal)
    }
}
