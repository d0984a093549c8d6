//! Array types and their lengths (C17 6.7.6.2).

use crate::Span;
use crate::ast::{self, ArraySize};
use crate::sema::constant::constancy::Constancy;
use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::{Length, MAX_OBJECT_SIZE, Ty, TypeKind};

pub const MISPLACED_STAR: &str = "'[*]' is allowed only in a prototype";

/// What stands between an array declarator's brackets.
pub enum ArrayBound {
    Static(Length),
    /// It is evaluated each time that the declarator is reached. `folded` is its value, if that is
    /// always the same.
    Evaluated {
        value: ExprId,
        folded: Option<u64>,
    },
}

impl Checker<'_> {
    pub fn array_bound(&mut self, size: &ArraySize, span: Span) -> Checked<ArrayBound> {
        match size {
            ArraySize::Omitted => Ok(ArrayBound::Static(Length::Unknown)),
            ArraySize::Star if self.prototype_depth > 0 => Ok(ArrayBound::Static(
                Length::Variable(self.hidden_local(Ty::ULONG)),
            )),
            ArraySize::Star => self.fail(span, MISPLACED_STAR),
            ArraySize::Given(size) => self.given_bound(size),
        }
    }

    /// Only an integer constant expression fixes a length, except at file scope, where gcc takes
    /// whatever folds.
    fn given_bound(&mut self, size: &ast::Expr) -> Checked<ArrayBound> {
        let value = self.value(size)?;
        if !self.types().is_integer(self.ty(value)) {
            return self.fail_on(value, "the size of an array must be an integer, not");
        }
        let folded = match self.evaluator().int(value) {
            Some(..0) => return self.fail(size.span, "the size of an array is negative"),
            folded => folded.map(|length| u64::try_from(length).unwrap_or(u64::MAX)),
        };
        let at_file_scope = self.scopes.at_file_scope();
        match folded {
            Some(length) if at_file_scope || self.constancy(value) == Constancy::Constant => {
                Ok(ArrayBound::Static(Length::Fixed(length)))
            }
            None if at_file_scope => self.fail(
                size.span,
                "the size of an array at file scope must be constant",
            ),
            _ => Ok(ArrayBound::Evaluated { value, folded }),
        }
    }

    pub fn array_type(&mut self, element: Ty, bound: ArrayBound, span: Span) -> Checked<Ty> {
        if !self.types().is_complete(element) {
            return self.fail(
                span,
                format!(
                    "an array cannot have elements of type '{}'",
                    self.show(element)
                ),
            );
        }
        if !self
            .types()
            .size(element)
            .is_multiple_of(self.types().align(element))
        {
            return self.fail(
                span,
                "the alignment of an array's elements is greater than their size",
            );
        }
        let length = match bound {
            ArrayBound::Static(length) => length,
            ArrayBound::Evaluated { value, folded } => {
                let local = self.hidden_local(Ty::ULONG);
                let place = self.local_place(local, self.span(value));
                let assignment = self.assign(place, value, self.span(value));
                self.pending_lengths.push(assignment);
                self.folded_lengths
                    .extend(folded.map(|length| (local, length)));
                Length::Variable(local)
            }
        };
        self.sized_array(element, length, span)
    }

    pub fn sized_array(&mut self, element: Ty, length: Length, span: Span) -> Checked<Ty> {
        let array = self.program.types.array(element, length);
        if self.types().size(array) > MAX_OBJECT_SIZE {
            self.fail(span, "the array is too large")
        } else {
            Ok(array)
        }
    }

    /// The type with a fixed length for each variable one that folds, so that a struct can lay it
    /// out.
    pub fn with_folded_lengths(&mut self, ty: Ty, span: Span) -> Checked<Ty> {
        match self.types().kind(ty) {
            TypeKind::Array(element, mut length) if self.types().is_variably_modified(ty) => {
                if let Length::Variable(local) = length
                    && let Some(&folded) = self.folded_lengths.get(&local)
                {
                    length = Length::Fixed(folded);
                }
                let element = self.with_folded_lengths(element, span)?;
                let array = self.sized_array(element, length, span)?;
                Ok(array.aligned_to(self.types().align(ty)))
            }
            _ => Ok(ty),
        }
    }
}
