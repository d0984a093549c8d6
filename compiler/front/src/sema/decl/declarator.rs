//! From declarators to types (C17 6.7.6 and 6.7.7).

use super::array::ArrayBound;
use super::parameter::ParameterScope;
use super::specifier::quals_of;
use crate::ast::{self, Derivation, Ident, Parameters};
use crate::sema::attribute::Attributes;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::Typedef;
use crate::types::{Prototype, Quals, Ty, TypeKind};
use crate::{Span, limits};
use smallvec::SmallVec;
use std::rc::Rc;

/// A type, and what the attributes and alignment specifiers around it say of the thing declared.
#[derive(Clone)]
pub struct DeclaredType {
    pub ty: Ty,
    pub attributes: Attributes,
    /// From `_Alignas`, which unlike the attribute may not ask for less than the type does.
    pub alignas: Option<u64>,
    /// The one among the specifiers, if a debugger is to know it.
    pub typedef: Option<Typedef>,
}

pub enum DeclaratorRole<'a> {
    Plain,
    /// Arrays and functions become pointers.
    Parameter,
    Definition(&'a mut ParameterScope),
}

/// A derivation whose bound or parameters have been checked.
enum CheckedDerivation<'d> {
    Attributes(&'d [ast::Attribute]),
    Pointer {
        quals: Quals,
        type_attributes: &'d [ast::Attribute],
        attributes: &'d [ast::Attribute],
        span: Span,
    },
    Array {
        bound: ArrayBound,
        /// Those of the pointer that it becomes, if it is a parameter.
        pointer_quals: Option<Quals>,
        is_static: bool,
        type_attributes: &'d [ast::Attribute],
        span: Span,
    },
    Function {
        params: Option<Rc<[Ty]>>,
        variadic: bool,
        type_attributes: &'d [ast::Attribute],
        span: Span,
    },
}

impl Checker<'_> {
    pub fn type_name(&mut self, name: &ast::TypeName) -> Checked<Ty> {
        if !name.specifiers.alignments.is_empty() {
            return self.fail(
                name.span,
                "a type name can have '_Alignas' only in a compound literal",
            );
        }
        self.aligned_type_name(name)
    }

    pub fn aligned_type_name(&mut self, name: &ast::TypeName) -> Checked<Ty> {
        let base = self.specifiers(&name.specifiers)?;
        let declared = self.declarator(base, &name.declarator, &[], DeclaratorRole::Plain)?;
        Ok(declared
            .attributes
            .symbol
            .align
            .map_or(declared.ty, |align| declared.ty.aligned_to(align)))
    }

    pub fn declarator(
        &mut self,
        base: DeclaredType,
        declarator: &ast::Declarator,
        attributes: &[ast::Attribute],
        role: DeclaratorRole,
    ) -> Checked<DeclaredType> {
        let cleanup = base.attributes.cleanup;
        let derived = self.derived(base, declarator, role)?;
        let mut declared = self.with_trailing_attributes(derived, attributes, declarator.span)?;
        // A variable has one cleanup: the last that gcc applies, and it applies the specifiers'
        // attributes last.
        declared.attributes.cleanup = cleanup.or(declared.attributes.cleanup);
        Ok(declared)
    }

    /// Bounds and parameters are checked from left to right, since each sees the names that those
    /// before it declare (C17 6.2.1p7). The type is then built from right to left.
    pub fn derived(
        &mut self,
        mut declared: DeclaredType,
        declarator: &ast::Declarator,
        mut role: DeclaratorRole,
    ) -> Checked<DeclaredType> {
        let outermost = declarator.outermost();
        let mut steps = SmallVec::<[CheckedDerivation; 4]>::new();
        for (index, derivation) in declarator.derivations.iter().enumerate() {
            let role = if Some(index) == outermost {
                &mut role
            } else {
                &mut DeclaratorRole::Plain
            };
            steps.push(self.derivation_step(derivation, role)?);
        }
        let noreturn = declared.attributes.symbol.noreturn;
        for step in steps.into_iter().rev() {
            if let CheckedDerivation::Pointer { .. } = step {
                // `noreturn` on the function pointed to does not apply to the one declared.
                declared.attributes.symbol.noreturn = noreturn;
            }
            self.derive(&mut declared, step)?;
        }
        self.attributes(&declarator.attributes, &mut declared.attributes);
        let complexity = self.types().complexity(declared.ty);
        if complexity.depth > limits::NESTING {
            return self.fail(
                declarator.span,
                format!("this type is nested more than {} deep", limits::NESTING),
            );
        }
        if complexity.parts > limits::TYPE_PARTS {
            return self.fail(
                declarator.span,
                format!("this type has more than {} parts", limits::TYPE_PARTS),
            );
        }
        match (role, self.types().kind(declared.ty)) {
            (DeclaratorRole::Parameter, TypeKind::Array(element, _)) => {
                declared.ty = self.program.types.pointer(element)
            }
            (DeclaratorRole::Parameter, TypeKind::Function(_)) => {
                declared.ty = self.program.types.pointer(declared.ty)
            }
            _ => {}
        }
        Ok(declared)
    }

    /// Applies the attributes that end a declarator, and settles what they and the earlier ones say
    /// together.
    pub fn with_trailing_attributes(
        &mut self,
        mut declared: DeclaredType,
        attributes: &[ast::Attribute],
        span: Span,
    ) -> Checked<DeclaredType> {
        self.attributes(attributes, &mut declared.attributes);
        if let Some(mode) = declared.attributes.mode.take() {
            declared.ty = self.with_mode(declared.ty, mode)?;
        }
        if std::mem::take(&mut declared.attributes.may_alias) {
            declared.ty = declared.ty.aliasing_all();
        }
        if declared
            .alignas
            .is_some_and(|align| align < self.types().align(declared.ty))
        {
            return self.fail(span, "'_Alignas' cannot reduce an alignment");
        }
        declared.attributes.symbol.align = declared.attributes.symbol.align.max(declared.alignas);
        Ok(declared)
    }

    fn derivation_step<'d>(
        &mut self,
        derivation: &'d Derivation,
        role: &mut DeclaratorRole,
    ) -> Checked<CheckedDerivation<'d>> {
        Ok(match derivation {
            Derivation::Attributes(attributes) => CheckedDerivation::Attributes(attributes),
            Derivation::Pointer {
                qualifiers,
                type_attributes,
                attributes,
                span,
            } => CheckedDerivation::Pointer {
                quals: quals_of(*qualifiers),
                type_attributes,
                attributes,
                span: *span,
            },
            Derivation::Array {
                size,
                qualifiers,
                is_static,
                type_attributes,
                span,
            } => {
                let quals = quals_of(*qualifiers);
                let pointer_quals = matches!(role, DeclaratorRole::Parameter).then_some(quals);
                if pointer_quals.is_none() && (*is_static || quals != Quals::NONE) {
                    return self.fail(
                        *span,
                        "only a parameter's outermost array may have 'static' or qualifiers",
                    );
                }
                CheckedDerivation::Array {
                    bound: self.array_bound(size, *span)?,
                    pointer_quals,
                    is_static: *is_static,
                    type_attributes,
                    span: *span,
                }
            }
            Derivation::Function {
                parameters,
                type_attributes,
                span,
            } => {
                let params = self.parameter_types(parameters, role, *span)?;
                let variadic = matches!(parameters, Parameters::Prototype { variadic: true, .. });
                CheckedDerivation::Function {
                    params,
                    variadic,
                    type_attributes,
                    span: *span,
                }
            }
        })
    }

    fn derive(&mut self, declared: &mut DeclaredType, step: CheckedDerivation) -> Checked<()> {
        if std::mem::take(&mut declared.attributes.may_alias) {
            declared.ty = declared.ty.aliasing_all();
        }
        match step {
            CheckedDerivation::Attributes(attributes) => {
                self.inner_attributes(declared, attributes)
            }
            CheckedDerivation::Pointer {
                quals,
                type_attributes,
                attributes,
                span,
            } => {
                let pointer = self.program.types.pointer(declared.ty);
                let pointer = self.qualified(pointer, quals, span)?;
                declared.ty = self.with_type_attributes(pointer, type_attributes)?;
                self.inner_attributes(declared, attributes);
            }
            CheckedDerivation::Array {
                bound,
                pointer_quals,
                is_static,
                type_attributes,
                span,
            } => {
                let element = declared.ty;
                let array = self.array_type(element, bound, span)?;
                declared.ty = self.with_type_attributes(array, type_attributes)?;
                if is_static && self.options.records_promises {
                    let promises = &mut declared.attributes.symbol.promises;
                    promises.nonnull = u64::MAX;
                    promises
                        .others
                        .push(format!("static {}", self.types().size(array)));
                }
                if let Some(quals) = pointer_quals {
                    let pointer = self.program.types.pointer(element);
                    declared.ty = self.program.types.qualify(pointer, quals);
                }
            }
            CheckedDerivation::Function {
                params,
                variadic,
                type_attributes,
                span,
            } => {
                let result = declared.ty;
                if self.types().is_array(result) || self.types().is_function(result) {
                    return self.fail(
                        span,
                        format!("a function cannot return '{}'", self.show(result)),
                    );
                }
                let function = self.program.types.function(Prototype {
                    result: result.unqualified(),
                    params,
                    variadic,
                });
                declared.ty = self.with_type_attributes(function, type_attributes)?;
            }
        }
        Ok(())
    }

    /// Inside a declarator, `aligned` applies to the type so far, and other attributes to the
    /// declaration.
    fn inner_attributes(&mut self, declared: &mut DeclaredType, attributes: &[ast::Attribute]) {
        let outer = declared.attributes.symbol.align.take();
        self.attributes(attributes, &mut declared.attributes);
        if let Some(align) = std::mem::replace(&mut declared.attributes.symbol.align, outer) {
            declared.ty = declared.ty.aligned_to(align);
        }
    }

    /// Keeps the uses of a wrongly declared name from drawing more errors.
    pub fn poison(&mut self, name: Option<Ident>) {
        if let Some(name) = name.filter(|name| self.scopes.find_here(name.name).is_none()) {
            self.scopes.bind(name.name, Binding::Invalid);
        }
    }
}
