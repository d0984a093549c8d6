//! The attributes that only decide what is warned of.

use crate::ast;
use crate::sema::{Checked, Checker};
use crate::tree::{Format, SymbolAttributes};

impl Checker<'_> {
    pub(super) fn advice(
        &mut self,
        name: &str,
        arguments: &[ast::Expr],
        into: &mut SymbolAttributes,
    ) -> Checked<()> {
        let advice = &mut into.advice;
        match (name, arguments) {
            ("unused" | "maybe_unused", _) => advice.may_be_unused = true,
            ("warn_unused_result" | "nodiscard", _) => advice.result_must_be_used = true,
            ("nothrow", _) => into.never_throws = true,
            ("deprecated", [message]) => advice.deprecated = Some(self.string_argument(message)?),
            ("deprecated", _) => advice.deprecated = Some(String::new()),
            ("format_arg", [position]) => advice.format_argument = self.position(position)?,
            ("format", [style, position, first])
                if let ast::ExprKind::Ident(style) = style.kind =>
            {
                let scans = match self
                    .text(style)
                    .trim_matches('_')
                    .trim_start_matches("gnu_")
                {
                    "printf" => false,
                    "scanf" => true,
                    _ => return Ok(()),
                };
                let first_argument = self.position(first)?;
                advice.format = self.position(position)?.map(|position| Format {
                    scans,
                    position,
                    first_argument,
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// The position, from 0, of the parameter that an attribute counts from 1.
    pub(super) fn position(&mut self, number: &ast::Expr) -> Checked<Option<usize>> {
        let number = self.integer_constant(number, "the number of a parameter")?;
        Ok(usize::try_from(number)
            .ok()
            .and_then(|number| number.checked_sub(1)))
    }
}
