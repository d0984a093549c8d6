//! `__builtin_object_size` and its dynamic twin. Where the address itself names the object, the
//! answer is a constant expression. Lowering works out the rest.

use crate::Span;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, Intrinsic, SizeQuery};
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn object_size(
        &mut self,
        pointer: ExprId,
        mode: ExprId,
        is_dynamic: bool,
        span: Span,
    ) -> Checked {
        let mode @ 0..=3 = self.require_integer_constant(mode, "the mode of an object's size")?
        else {
            return self.fail(span, "the mode of an object's size must be from 0 to 3");
        };
        let query = SizeQuery {
            is_of_member: mode & 1 == 1,
            is_minimum: mode & 2 == 2,
            is_dynamic,
        };
        let pointer = match self.types().is_pointer(self.ty(pointer)) {
            true => pointer,
            false => self.convert_argument(pointer, Ty::VOID_POINTER, 1)?,
        };
        if let Some(bytes) = self.bytes_ahead(pointer, query.is_of_member) {
            return Ok(self.int(bytes.max(0), Ty::ULONG, span));
        }
        // The pointer is not evaluated, so one with effects has no size.
        if self.function.name.is_none() || !self.evaluator().is_pure(pointer) {
            return Ok(self.int(query.unknown().into(), Ty::ULONG, span));
        }
        self.program.queries_sizes = true;
        Ok(self.intrinsic(Intrinsic::ObjectSize(query), &[pointer], Ty::ULONG, span))
    }

    /// The bytes from a pointer or a place to the end of the declared object that it is written in.
    fn bytes_ahead(&self, expr: ExprId, is_of_member: bool) -> Option<i128> {
        let ty = self.ty(expr);
        match self.kind(expr) {
            ExprKind::Local(_) | ExprKind::Global(_) => {
                self.types().closed_size(ty).map(i128::from)
            }
            ExprKind::Member { base, offset, .. } => {
                let in_object = self.bytes_ahead(base, false)? - i128::from(offset);
                let in_member = self.program.member_size(expr).filter(|_| is_of_member);
                Some(in_member.map_or(in_object, |size| in_object.min(size.into())))
            }
            ExprKind::Offset(base, bytes) => {
                let bytes = u32::try_from(self.evaluator().int(bytes)?).ok()?;
                Some(self.bytes_ahead(base, is_of_member)? - i128::from(bytes))
            }
            ExprKind::Convert(inner) if self.types().is_pointer(ty) => {
                self.bytes_ahead(inner, is_of_member)
            }
            ExprKind::AddressOf(inner) | ExprKind::Deref(inner) => {
                self.bytes_ahead(inner, is_of_member)
            }
            _ => None,
        }
    }
}
