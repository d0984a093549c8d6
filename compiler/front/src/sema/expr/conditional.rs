//! The conditional operator (C17 6.5.15).

use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::Ty;
use crate::{Span, ast};

impl Checker<'_> {
    pub fn conditional(
        &mut self,
        written: &ast::Expr,
        yes: Option<&ast::Expr>,
        no: &ast::Expr,
        span: Span,
    ) -> Checked {
        let test = self.value(written);
        let yes = yes.map(|yes| self.value(yes)).transpose();
        let no = self.value(no);
        let test = test?;
        let yes = yes?;
        let no = no?;
        let constancy = self.conditional_constancy(written, test, yes.unwrap_or(test), no);
        let result = self.try_sharing(|this| {
            let test = if yes.is_none() {
                this.share(test)
            } else {
                test
            };
            let condition = this.truth(test)?;
            let yes = yes.unwrap_or(test);
            let (ty, width) = if [yes, no]
                .iter()
                .all(|&arm| this.types().is_arithmetic(this.ty(arm)))
            {
                this.common_type_and_width(yes, no)
            } else {
                (this.conditional_type(yes, no, span)?, None)
            };
            let yes = this.cast(yes, ty, span)?;
            let no = this.cast(no, ty, span)?;
            let chosen = this.choose(condition, yes, no, span);
            Ok(this.narrow(chosen, width))
        })?;
        Ok(self.with_constancy(result, constancy))
    }

    /// Of operands that are not both arithmetic.
    fn conditional_type(&mut self, yes: ExprId, no: ExprId, span: Span) -> Checked<Ty> {
        let types = self.types();
        let a = self.ty(yes);
        let b = self.ty(no);
        let pointer = if types.is_pointer(a) { a } else { b };
        match (types.pointee(a), types.pointee(b)) {
            _ if a.is(b) => Ok(a),
            _ if a.is_void() || b.is_void() => Ok(Ty::VOID),
            (Some(_), _) if self.is_null_constant(no) => Ok(a),
            (_, Some(_)) if self.is_null_constant(yes) => Ok(b),
            (Some(a), Some(b)) => {
                let compatible = types.compatible_unqualified(a, b);
                if !compatible && !a.is_void() && !b.is_void() {
                    self.sink
                        .warning(span, "pointer type mismatch in conditional expression");
                }
                let target = if compatible {
                    self.program.types.composite(a, b)
                } else {
                    Ty::VOID
                };
                let target = self.program.types.qualify(target, a.quals | b.quals);
                Ok(self.program.types.pointer(target))
            }
            _ if types.is_pointer(pointer) && (types.is_integer(a) || types.is_integer(b)) => {
                self.sink.warning(
                    span,
                    "pointer and integer mismatch in conditional expression",
                );
                Ok(pointer)
            }
            _ => self.fail(
                span,
                format!(
                    "type mismatch in conditional expression: '{}' and '{}'",
                    self.show(a),
                    self.show(b)
                ),
            ),
        }
    }
}
