//! From declaration specifiers to the base type of a declaration (C17 6.7.2, 6.7.3 and 6.7.5).

use super::declarator::DeclaredType;
use super::tagged::TagUse;
use crate::ast::{self, TypeOrExpr, TypeSpecifier};
use crate::sema::attribute::Attributes;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker, Reported};
use crate::types::{IntKind, Quals, Ty, TypeKind};
use crate::warning::Topic;
use crate::{Span, Standard};

pub fn quals_of(qualifiers: ast::Qualifiers) -> Quals {
    let only_if = |is_written: bool, quals: Quals| if is_written { quals } else { Quals::NONE };
    only_if(qualifiers.is_const, Quals::CONST)
        | only_if(qualifiers.is_volatile, Quals::VOLATILE)
        | only_if(qualifiers.is_restrict, Quals::RESTRICT)
        | only_if(qualifiers.is_atomic, Quals::ATOMIC)
}

/// The type that keywords other than `_Complex` name together.
fn keyword_type(specifiers: &[TypeSpecifier]) -> Option<Ty> {
    use TypeSpecifier as S;
    let mut base = None;
    let mut signed = None;
    let mut short = 0;
    let mut longs = 0;
    for specifier in specifiers {
        match specifier {
            S::Complex => {}
            S::Short => short += 1,
            S::Long => longs += 1,
            S::Signed | S::Unsigned if signed.is_none() => {
                signed = Some(matches!(specifier, S::Signed))
            }
            _ if base.is_none() => base = Some(specifier),
            _ => return None,
        }
    }
    let kind = match (base.unwrap_or(&S::Int), short, longs, signed) {
        (S::Void, 0, 0, None) => return Some(Ty::VOID),
        (S::VaList, 0, 0, None) => return Some(Ty::VOID_POINTER),
        (S::Float, 0, 0, None) => return Some(Ty::FLOAT),
        (S::Double, 0, 0, None) => return Some(Ty::DOUBLE),
        (S::Double, 0, 1, None) => return Some(Ty::LONG_DOUBLE),
        (S::Bool, 0, 0, None) => IntKind::Bool,
        (S::Char, 0, 0, None) => IntKind::Char,
        (S::Char, 0, 0, _) => IntKind::SChar,
        (S::Int128, 0, 0, _) => IntKind::Int128,
        (S::Int, 1, 0, _) => IntKind::Short,
        (S::Int, 0, 0, _) => IntKind::Int,
        (S::Int, 0, 1, _) => IntKind::Long,
        (S::Int, 0, 2, _) => IntKind::LongLong,
        _ => return None,
    };
    Some(
        if signed == Some(false) {
            kind.unsigned()
        } else {
            kind
        }
        .ty(),
    )
}

impl Checker<'_> {
    pub fn specifiers(&mut self, specifiers: &ast::Specifiers) -> Checked<DeclaredType> {
        self.specifiers_for(specifiers, TagUse::Mention)
    }

    pub fn specifiers_for(
        &mut self,
        specifiers: &ast::Specifiers,
        tag_use: TagUse,
    ) -> Checked<DeclaredType> {
        let (leading, trailing) = specifiers.alignments_around_type();
        let alignas = self.strictest_alignment(leading);
        let ty = self.base_type(specifiers, tag_use)?;
        let alignas = alignas?.max(self.strictest_alignment(trailing)?);
        self.specify(ty, alignas, specifiers)
    }

    /// Applies the qualifiers, function specifiers and attributes.
    pub fn specify(
        &mut self,
        ty: Ty,
        alignas: Option<u64>,
        specifiers: &ast::Specifiers,
    ) -> Checked<DeclaredType> {
        let typedef = match specifiers.types[..] {
            [TypeSpecifier::Typedef(name)] if self.options.describes_variables => {
                Some((name.name, ty))
            }
            _ => None,
        };
        if self.options.describes_variables
            && self.function.name.is_some()
            && !self.sources.is_system(specifiers.span)
        {
            self.program.spellings.mentioned.push((ty, typedef));
        }
        let ty = self.qualified(ty, quals_of(specifiers.qualifiers), specifiers.span)?;
        let mut attributes = Attributes::default();
        self.attributes(&specifiers.attributes, &mut attributes);
        attributes.symbol.noreturn |= specifiers.noreturn;
        let ty = self.with_type_attributes(ty, &specifiers.type_attributes)?;
        Ok(DeclaredType {
            ty,
            attributes,
            alignas,
            typedef,
        })
    }

    pub fn strictest_alignment(&mut self, alignments: &[TypeOrExpr]) -> Checked<Option<u64>> {
        let mut strictest = None;
        for alignment in alignments {
            strictest = strictest.max(match alignment {
                TypeOrExpr::Expr(expr) => {
                    let align = self.integer_constant_expression(expr, "'_Alignas'")?;
                    self.valid_alignment(align, expr.span)?
                }
                TypeOrExpr::Type(name) => Some(self.alignof(alignment, name.span)?),
            });
        }
        Ok(strictest)
    }

    fn base_type(&mut self, specifiers: &ast::Specifiers, tag_use: TagUse) -> Checked<Ty> {
        use TypeSpecifier as S;
        let all = specifiers.types.as_slice();
        let span = specifiers.span;
        let complexes = all
            .iter()
            .filter(|specifier| matches!(specifier, S::Complex))
            .count();
        let ty = match (
            all.iter()
                .find(|specifier| !matches!(specifier, S::Complex)),
            all.len() - complexes,
        ) {
            (None, _) if complexes > 0 => Some(Ty::DOUBLE),
            (None, _) => {
                if self.options.standard > Standard::C89 {
                    self.sink
                        .warning_on(Topic::ImplicitInt, span, "type defaults to 'int'");
                }
                Some(Ty::INT)
            }
            (Some(S::Typedef(name)), 1) => match self.scopes.find(name.name) {
                Some(Binding::Typedef(ty)) => {
                    self.note_typedef_use(*name, ty);
                    Some(ty)
                }
                Some(Binding::Invalid) => return Err(Reported),
                _ => {
                    return self.fail(
                        name.span,
                        format!("'{}' does not name a type", self.text(name.name)),
                    );
                }
            },
            (Some(S::Record(record)), 1) => Some(self.record_specifier(record, tag_use)?),
            (Some(S::Enum(enumeration)), 1) => Some(self.enum_specifier(enumeration)?),
            (Some(S::Typeof(operand)), 1) => Some(self.type_of_operand(operand, "typeof")?),
            (Some(S::Atomic(name)), 1) => {
                let ty = self.type_name(name)?;
                if ty.quals != Quals::NONE {
                    return self.fail(span, "'_Atomic(...)' cannot be applied to a qualified type");
                }
                Some(self.qualified(ty, Quals::ATOMIC, span)?)
            }
            (Some(S::Auto), 1) => {
                return self.fail(
                    span,
                    "'__auto_type' needs one plain name with an initializer",
                );
            }
            _ => keyword_type(all),
        };
        match (ty, complexes) {
            (Some(ty), 0) => Ok(ty),
            (Some(ty), 1)
                if self.types().is_real(ty)
                    && self.types().ir_type(ty).is_some()
                    && !ty.is(Ty::BOOL) =>
            {
                Ok(self
                    .program
                    .types
                    .intern(TypeKind::Complex(ty.unqualified())))
            }
            _ => self.fail(span, "invalid combination of type specifiers"),
        }
    }

    pub(super) fn qualified(&mut self, ty: Ty, quals: Quals, span: Span) -> Checked<Ty> {
        let types = self.types();
        if quals.contains(Quals::ATOMIC) && (types.is_array(ty) || types.is_function(ty)) {
            return self.fail(
                span,
                format!("'_Atomic' cannot be applied to '{}'", self.show(ty)),
            );
        }
        let points_to_object = types
            .pointee(ty)
            .is_some_and(|target| !types.is_function(target));
        if quals.contains(Quals::RESTRICT) && !points_to_object && !types.is_array(ty) {
            return self.fail(
                span,
                format!(
                    "'restrict' needs a pointer to an object, not '{}'",
                    self.show(ty)
                ),
            );
        }
        Ok(self.program.types.qualify(ty, quals))
    }
}
