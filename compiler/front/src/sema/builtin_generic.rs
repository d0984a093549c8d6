//! `__builtin_tgmath(functions..., arguments...)`, from which glibc makes `<tgmath.h>` (C17 7.25).

use super::{Checked, Checker};
use crate::Span;
use crate::tree::ExprId;
use crate::types::Ty;

impl Checker<'_> {
    /// Calls the function with the narrowest parameters that hold the arguments. Only the parameters in which the
    /// functions differ count, and an integer counts as a `double`.
    pub fn type_generic_call(&mut self, operands: &[ExprId], span: Span) -> Checked {
        let params = |function: ExprId| self.prototype_of(function)?.params.as_deref();
        let chosen = operands
            .first()
            .and_then(|&first| params(first))
            .and_then(|first| {
                let (functions, args) =
                    operands.split_at_checked(operands.len().checked_sub(first.len())?)?;
                let lists: Vec<_> = functions
                    .iter()
                    .map(|&function| params(function).filter(|list| list.len() == args.len()))
                    .collect::<Option<_>>()?;
                let generic: Vec<usize> = (0..args.len())
                    .filter(|&at| lists.iter().any(|list| !list[at].is(first[at])))
                    .collect();
                let bytes = generic
                    .iter()
                    .map(|&at| self.generic_rank(self.ty(args[at])).1)
                    .max()
                    .unwrap_or(0);
                let is_complex = generic
                    .iter()
                    .any(|&at| self.generic_rank(self.ty(args[at])).0);
                let rank = |list: &[Ty]| {
                    generic
                        .first()
                        .map(|&at| self.generic_rank(list[at]))
                        .unwrap_or_default()
                };
                let fits = |&(_, (complex, size)): &(ExprId, (bool, u64))| {
                    complex >= is_complex && size >= bytes
                };
                let candidates = functions
                    .iter()
                    .zip(lists)
                    .map(|(&function, list)| (function, rank(list)));
                Some((
                    candidates.filter(fits).min_by_key(|&(_, rank)| rank)?.0,
                    args,
                ))
            });
        match chosen {
            Some((function, args)) => self.call_with(function, args.into(), span),
            None => self.fail(
                span,
                "no function of this type-generic call takes its arguments",
            ),
        }
    }

    /// Whether the type is complex, and the size of its real type.
    fn generic_rank(&self, ty: Ty) -> (bool, u64) {
        let part = self.types().complex_part(ty);
        (
            part.is_some(),
            self.types()
                .float_kind(part.unwrap_or(ty))
                .map_or(8, |kind| kind.bytes()),
        )
    }
}
