//! `__builtin_tgmath(functions..., arguments...)`, from which glibc makes `<tgmath.h>` (C17 7.25).

use crate::Span;
use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::Ty;

/// How wide a type is. Every real type comes before every complex one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_complex: bool,
    /// The size of its real type.
    bytes: u64,
}

impl Checker<'_> {
    /// Calls the function with the narrowest parameters that hold the arguments. Only the
    /// parameters in which the functions differ count, and an integer counts as a `double`.
    pub fn type_generic_call(&mut self, operands: &[ExprId], span: Span) -> Checked {
        match self.choose_generic(operands) {
            Some((function, args)) => self.call_with(function, args.into(), span),
            None => self.fail(
                span,
                "no function of this type-generic call takes its arguments",
            ),
        }
    }

    /// The function to call, and the operands that are its arguments.
    fn choose_generic<'o>(&self, operands: &'o [ExprId]) -> Option<(ExprId, &'o [ExprId])> {
        let params = |function: ExprId| self.prototype_of(function)?.params.as_deref();
        let first = params(*operands.first()?)?;
        let (functions, args) = operands.split_at(operands.len().checked_sub(first.len())?);
        let lists: Vec<&[Ty]> = functions
            .iter()
            .map(|&function| params(function).filter(|list| list.len() == args.len()))
            .collect::<Option<_>>()?;
        let generic: Vec<usize> = (0..args.len())
            .filter(|&at| lists.iter().any(|list| !list[at].is(first[at])))
            .collect();
        let mut needed = Rank::default();
        for &at in &generic {
            let rank = self.generic_rank(self.ty(args[at]));
            needed.is_complex |= rank.is_complex;
            needed.bytes = needed.bytes.max(rank.bytes);
        }
        let rank = |list: &[Ty]| {
            generic
                .first()
                .map_or(Rank::default(), |&at| self.generic_rank(list[at]))
        };
        let (&function, _) = functions
            .iter()
            .zip(lists.into_iter().map(rank))
            .filter(|(_, rank)| rank.is_complex >= needed.is_complex && rank.bytes >= needed.bytes)
            .min_by_key(|&(_, rank)| rank)?;
        Some((function, args))
    }

    fn generic_rank(&self, ty: Ty) -> Rank {
        let part = self.types().complex_part(ty);
        let real = self.types().float_kind(part.unwrap_or(ty));
        Rank {
            is_complex: part.is_some(),
            bytes: real.map_or(8, |kind| kind.bytes()),
        }
    }
}
