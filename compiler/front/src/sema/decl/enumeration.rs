//! Enumerations (C17 6.7.2.2). As in gcc, one is stored in the first integer type that holds all
//! its values.

use super::tagged::{TagKind, TagUse};
use crate::ast;
use crate::sema::attribute::Attributes;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::types::{IntKind, Ty, TypeKind};

impl Checker<'_> {
    pub fn enum_specifier(&mut self, specifier: &ast::EnumSpecifier) -> Checked<Ty> {
        let tag_use = if specifier.enumerators.is_some() {
            TagUse::Definition
        } else {
            TagUse::Mention
        };
        let ty = self.tagged_type(TagKind::Enum, specifier.tag, tag_use)?;
        let (Some(enumerators), TypeKind::Enum(id)) =
            (&specifier.enumerators, self.types().kind(ty))
        else {
            return Ok(ty);
        };
        self.open_tags.push(ty);
        let mut values: Vec<i128> = Vec::with_capacity(enumerators.len());
        for enumerator in enumerators {
            let value = self.enumerator(enumerator, values.last().copied());
            values.push(
                value
                    .inspect_err(|_| self.poison(Some(enumerator.name)))
                    .unwrap_or(0),
            );
        }
        self.open_tags.pop();
        let mut attributes = Attributes::default();
        self.attributes(&specifier.attributes, &mut attributes);
        let least_size = match attributes.mode {
            Some(mode) => self
                .with_mode(Ty::INT, mode)
                .map(|ty| self.types().size(ty))?,
            None if attributes.packed => 1,
            None => 4,
        };
        let signed = values.iter().any(|&value| value < 0);
        let mut kinds = [1, 2, 4, 8]
            .into_iter()
            .filter(|&size| size >= least_size)
            .filter_map(|size| IntKind::of_size(size, signed));
        let holds_all = |kind: &IntKind| {
            values
                .iter()
                .all(|&value| self.types().shape(kind.ty()).holds(value))
        };
        let underlying = kinds.find(holds_all);
        self.program.types.enums[id].underlying = underlying.or(Some(IntKind::Long));
        if self.options.describes_variables {
            let names = enumerators.iter().map(|enumerator| enumerator.name.name);
            self.program.types.enums[id].enumerators = names.zip(values.iter().copied()).collect();
            let is_own = !self.sources.is_system(specifier.span);
            self.program
                .spellings
                .mentioned
                .extend(is_own.then_some((ty, None)));
        }
        self.advise_on_type(ty, &attributes);
        for (enumerator, &value) in enumerators
            .iter()
            .zip(&values)
            .filter(|it| i32::try_from(*it.1).is_err())
        {
            self.scopes
                .bind(enumerator.name.name, Binding::Constant(value as i64, ty));
        }
        if underlying.is_none() {
            self.sink.warning(
                specifier.span,
                "the values of the enumeration exceed the range of every integer type",
            );
        }
        Ok(ty)
    }

    fn enumerator(
        &mut self,
        enumerator: &ast::Enumerator,
        previous: Option<i128>,
    ) -> Checked<i128> {
        self.attributes(&enumerator.attributes, &mut Attributes::default());
        let (value, written_type) = match (&enumerator.value, previous) {
            (Some(expr), _) => {
                let expr = self.value(expr)?;
                (
                    self.require_integer_constant(expr, "an enumerator")?,
                    Some(self.promoted_type(expr)),
                )
            }
            (None, Some(previous)) if previous == i32::MAX.into() => {
                return self.fail(enumerator.name.span, "overflow in enumeration values");
            }
            (None, previous) => (previous.map_or(0, |previous| previous + 1), None),
        };
        let candidates = [
            Some(Ty::INT),
            written_type.filter(|&ty| self.types().size(ty) <= 8),
            Some(Ty::LONG),
            Some(Ty::ULONG),
        ];
        let Some(ty) = candidates
            .into_iter()
            .flatten()
            .find(|&ty| self.types().shape(ty).holds(value))
        else {
            return self.fail(enumerator.name.span, "overflow in enumeration values");
        };
        self.bind_new(enumerator.name, Binding::Constant(value as i64, ty))?;
        Ok(value)
    }
}
