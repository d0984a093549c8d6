//! From specifiers and declarators to types (C17 6.7.2, 6.7.3 and 6.7.5 to 6.7.7).

use super::array::{Bound, MISPLACED_STAR};
use super::attribute::Attributes;
use super::scope::{Binding, Saved};
use super::{Checked, Checker, Reported};
use crate::ast::{
    self, ArraySize, Derivation, Ident, Parameters, Storage, TypeOrExpr, TypeSpecifier,
};
use crate::tree::{ExprId, LocalId, Promises};
use crate::types::{IntKind, Kind, Prototype, Quals, Ty};
use crate::warning::Topic;
use crate::{Span, Standard, limits};
use smallvec::SmallVec;
use std::rc::Rc;

/// A type, and what the attributes and alignment specifiers around it say of the thing declared.
#[derive(Clone)]
pub struct Declared {
    pub ty: Ty,
    pub attributes: Attributes,
    /// From `_Alignas`, which unlike the attribute may not ask for less than the type does.
    pub alignas: Option<u64>,
}

/// What a function's body inherits from its parameter list.
#[derive(Default)]
pub struct ParameterScope {
    pub params: Vec<LocalId>,
    pub bindings: Saved,
    pub lengths: Vec<ExprId>,
}

pub enum Role<'a> {
    Plain,
    /// Arrays and functions become pointers.
    Parameter,
    Definition(&'a mut ParameterScope),
}

/// A derivation whose bound or parameters have been checked.
enum Step<'d> {
    Attributes(&'d [ast::Attribute]),
    Pointer {
        quals: Quals,
        type_attributes: &'d [ast::Attribute],
        attributes: &'d [ast::Attribute],
        span: Span,
    },
    Array {
        bound: Bound,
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

pub fn quals_of(qualifiers: ast::Qualifiers) -> Quals {
    let ast::Qualifiers {
        is_const,
        is_volatile,
        is_restrict,
        is_atomic,
    } = qualifiers;
    let all = [
        (is_const, Quals::CONST),
        (is_volatile, Quals::VOLATILE),
        (is_restrict, Quals::RESTRICT),
        (is_atomic, Quals::ATOMIC),
    ];
    all.into_iter()
        .filter(|it| it.0)
        .fold(Quals::NONE, |quals, it| quals | it.1)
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
    /// With `alone`, no declarator follows, so `struct s` declares a tag.
    pub fn specifiers(&mut self, specifiers: &ast::Specifiers, alone: bool) -> Checked<Declared> {
        let (leading, trailing) = specifiers.alignments_around_type();
        let alignas = self.strictest_alignment(leading);
        let ty = self.base_type(specifiers, alone)?;
        let alignas = alignas?.max(self.strictest_alignment(trailing)?);
        self.specify(ty, alignas, specifiers)
    }

    /// Applies the qualifiers, function specifiers and attributes.
    pub fn specify(
        &mut self,
        ty: Ty,
        alignas: Option<u64>,
        specifiers: &ast::Specifiers,
    ) -> Checked<Declared> {
        let ty = self.qualified(ty, quals_of(specifiers.qualifiers), specifiers.span)?;
        let mut attributes = Attributes::default();
        self.attributes(&specifiers.attributes, &mut attributes);
        attributes.traits.noreturn |= specifiers.noreturn;
        let ty = self.with_type_attributes(ty, &specifiers.type_attributes)?;
        Ok(Declared {
            ty,
            attributes,
            alignas,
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

    fn base_type(&mut self, specifiers: &ast::Specifiers, alone: bool) -> Checked<Ty> {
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
                Some(Binding::Typedef(ty)) => Some(ty),
                Some(Binding::Invalid) => return Err(Reported),
                _ => {
                    return self.fail(
                        name.span,
                        format!("'{}' does not name a type", self.text(name.name)),
                    );
                }
            },
            (Some(S::Record(record)), 1) => Some(self.record_specifier(record, alone)?),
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
                Ok(self.program.types.intern(Kind::Complex(ty.unqualified())))
            }
            _ => self.fail(span, "invalid combination of type specifiers"),
        }
    }

    fn qualified(&mut self, ty: Ty, quals: Quals, span: Span) -> Checked<Ty> {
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
        let base = self.specifiers(&name.specifiers, false)?;
        let declared = self.declarator(base, &name.declarator, &[], Role::Plain)?;
        Ok(declared
            .attributes
            .traits
            .align
            .map_or(declared.ty, |align| declared.ty.aligned_to(align)))
    }

    pub fn declarator(
        &mut self,
        base: Declared,
        declarator: &ast::Declarator,
        attributes: &[ast::Attribute],
        role: Role,
    ) -> Checked<Declared> {
        let cleanup = base.attributes.cleanup;
        let derived = self.derived(base, declarator, role)?;
        let mut declared = self.with_trailing_attributes(derived, attributes, declarator.span)?;
        // A variable has one cleanup: the last that gcc applies, and it applies the specifiers' attributes last.
        declared.attributes.cleanup = cleanup.or(declared.attributes.cleanup);
        Ok(declared)
    }

    /// Bounds and parameters are checked from left to right, since each sees the names that those before it declare
    /// (C17 6.2.1p7). The type is then built from right to left.
    pub fn derived(
        &mut self,
        mut declared: Declared,
        declarator: &ast::Declarator,
        mut role: Role,
    ) -> Checked<Declared> {
        let outermost = declarator.outermost();
        let mut steps = SmallVec::<[Step; 4]>::new();
        for (index, derivation) in declarator.derivations.iter().enumerate() {
            let role = if Some(index) == outermost {
                &mut role
            } else {
                &mut Role::Plain
            };
            steps.push(self.derivation_step(derivation, role)?);
        }
        let noreturn = declared.attributes.traits.noreturn;
        for step in steps.into_iter().rev() {
            if let Step::Pointer { .. } = step {
                // What was said of the function pointed to is not said of the one declared.
                declared.attributes.traits.noreturn = noreturn;
            }
            self.derive(&mut declared, step)?;
        }
        self.attributes(&declarator.attributes, &mut declared.attributes);
        let extent = self.types().extent(declared.ty);
        if extent.depth > limits::NESTING {
            return self.fail(
                declarator.span,
                format!("this type is nested more than {} deep", limits::NESTING),
            );
        }
        if extent.parts > limits::TYPE_PARTS {
            return self.fail(
                declarator.span,
                format!("this type has more than {} parts", limits::TYPE_PARTS),
            );
        }
        match (role, self.types().kind(declared.ty)) {
            (Role::Parameter, Kind::Array(element, _)) => {
                declared.ty = self.program.types.pointer(element)
            }
            (Role::Parameter, Kind::Function(_)) => {
                declared.ty = self.program.types.pointer(declared.ty)
            }
            _ => {}
        }
        Ok(declared)
    }

    /// Applies the attributes that end a declarator, and settles what they and the earlier ones say together.
    pub fn with_trailing_attributes(
        &mut self,
        mut declared: Declared,
        attributes: &[ast::Attribute],
        span: Span,
    ) -> Checked<Declared> {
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
        declared.attributes.traits.align = declared.attributes.traits.align.max(declared.alignas);
        Ok(declared)
    }

    fn derivation_step<'d>(
        &mut self,
        derivation: &'d Derivation,
        role: &mut Role,
    ) -> Checked<Step<'d>> {
        Ok(match derivation {
            Derivation::Attributes(attributes) => Step::Attributes(attributes),
            Derivation::Pointer {
                qualifiers,
                type_attributes,
                attributes,
                span,
            } => Step::Pointer {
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
                let pointer_quals = matches!(role, Role::Parameter).then_some(quals);
                if pointer_quals.is_none() && (*is_static || quals != Quals::NONE) {
                    return self.fail(
                        *span,
                        "only a parameter's outermost array may have 'static' or qualifiers",
                    );
                }
                Step::Array {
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
                Step::Function {
                    params,
                    variadic,
                    type_attributes,
                    span: *span,
                }
            }
        })
    }

    fn derive(&mut self, declared: &mut Declared, step: Step) -> Checked<()> {
        if std::mem::take(&mut declared.attributes.may_alias) {
            declared.ty = declared.ty.aliasing_all();
        }
        match step {
            Step::Attributes(attributes) => self.inner_attributes(declared, attributes),
            Step::Pointer {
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
            Step::Array {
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
                    let promises = &mut declared.attributes.traits.promises;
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
            Step::Function {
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

    /// Inside a declarator, `aligned` applies to the type so far, and other attributes to the declaration.
    fn inner_attributes(&mut self, declared: &mut Declared, attributes: &[ast::Attribute]) {
        let outer = declared.attributes.traits.align.take();
        self.attributes(attributes, &mut declared.attributes);
        if let Some(align) = std::mem::replace(&mut declared.attributes.traits.align, outer) {
            declared.ty = declared.ty.aligned_to(align);
        }
    }

    /// Nothing, if the list is no prototype.
    fn parameter_types(
        &mut self,
        parameters: &Parameters,
        role: &mut Role,
        span: Span,
    ) -> Checked<Option<Rc<[Ty]>>> {
        match parameters {
            Parameters::Names(names) => {
                if !names.is_empty() && !matches!(role, Role::Definition(_)) {
                    self.sink.warning(
                        span,
                        "parameter names without types in a function declaration",
                    );
                }
                Ok(None)
            }
            Parameters::Prototype {
                parameters,
                variadic,
            } => {
                let params = self.parameter_list(parameters, *variadic, role)?;
                Ok(Some(
                    params
                        .iter()
                        .map(|&param| self.program.locals[param].ty.unqualified())
                        .collect(),
                ))
            }
        }
    }

    fn parameter_list(
        &mut self,
        list: &[ast::Parameter],
        variadic: bool,
        role: &mut Role,
    ) -> Checked<Vec<LocalId>> {
        let first_length = self.pending_lengths.len();
        self.scopes.push();
        self.prototype_depth += 1;
        let check = |parameter: &ast::Parameter| {
            let base = self.specifiers(&parameter.specifiers, false);
            let is_void = |base: &Declared| {
                base.ty == Ty::VOID && parameter.declarator.derivations.is_empty()
            };
            if list.len() == 1
                && !variadic
                && parameter.declarator.name.is_none()
                && base.as_ref().is_ok_and(is_void)
            {
                return None;
            }
            Some(self.parameter(
                base,
                &parameter.specifiers,
                &parameter.declarator,
                &parameter.attributes,
            ))
        };
        let params: Vec<_> = list.iter().filter_map(check).collect();
        let params: Checked<Vec<_>> = params.into_iter().collect();
        let lengths = self.pending_lengths.split_off(first_length);
        if let (Role::Definition(scope), Ok(params)) = (role, &params) {
            for derivation in list
                .iter()
                .flat_map(|parameter| &parameter.declarator.derivations)
            {
                if let Derivation::Array {
                    size: ArraySize::Star,
                    span,
                    ..
                } = derivation
                {
                    self.sink.error(*span, MISPLACED_STAR);
                }
            }
            **scope = ParameterScope {
                params: params.clone(),
                bindings: self.scopes.save(),
                lengths,
            };
        }
        self.prototype_depth -= 1;
        self.scopes.pop();
        params
    }

    /// Declares a parameter in the current scope.
    pub fn parameter(
        &mut self,
        base: Checked<Declared>,
        specifiers: &ast::Specifiers,
        declarator: &ast::Declarator,
        attributes: &[ast::Attribute],
    ) -> Checked<LocalId> {
        let declared =
            base.and_then(|base| self.declarator(base, declarator, attributes, Role::Parameter));
        let declared = declared.inspect_err(|_| self.poison(declarator.name))?;
        if !matches!(specifiers.storage, None | Some(Storage::Register)) || specifiers.thread_local
        {
            return self.fail(
                specifiers.span,
                "a parameter can have no storage class but 'register'",
            );
        }
        if !specifiers.alignments.is_empty() {
            return self.fail(specifiers.span, "a parameter cannot have '_Alignas'");
        }
        if declared.ty.is_void() {
            return self.fail(
                declarator.span,
                "'void' must be the only parameter, with no name or qualifier",
            );
        }
        let local = self.declare_local(
            declarator.name,
            &declared,
            specifiers.storage == Some(Storage::Register),
        )?;
        if declared.attributes.traits.promises != Promises::default() {
            self.program
                .parameter_promises
                .insert(local, declared.attributes.traits.promises);
        }
        Ok(local)
    }

    /// Keeps the uses of a wrongly declared name from drawing more errors.
    pub fn poison(&mut self, name: Option<Ident>) {
        if let Some(name) = name.filter(|name| self.scopes.find_here(name.name).is_none()) {
            self.scopes.bind(name.name, Binding::Invalid);
        }
    }
}
