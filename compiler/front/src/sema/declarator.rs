//! From specifiers and declarators to types (C17 6.7.2, 6.7.3 and 6.7.5 to 6.7.7).

use super::attribute::Attributes;
use super::scope::{Binding, Saved};
use super::{Checked, Checker, Reported};
use crate::ast::{self, ArraySize, Derivation, Ident, Parameters, Storage, TypeOrExpr, TypeSpecifier};
use crate::tree::{ExprId, LocalId};
use crate::types::{IntKind, Kind, Length, MAX_OBJECT_SIZE, Prototype, Quals, Ty};
use crate::warning::Topic;
use crate::{Span, Standard, limits};

const MISPLACED_STAR: &str = "'[*]' is allowed only in a prototype";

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

pub fn quals_of(qualifiers: ast::Qualifiers) -> Quals {
    let ast::Qualifiers { is_const, is_volatile, is_restrict, is_atomic } = qualifiers;
    let all = [
        (is_const, Quals::CONST),
        (is_volatile, Quals::VOLATILE),
        (is_restrict, Quals::RESTRICT),
        (is_atomic, Quals::ATOMIC),
    ];
    all.into_iter().filter(|it| it.0).fold(Quals::NONE, |quals, it| quals | it.1)
}

/// The type that keywords other than `_Complex` name together.
fn keyword_type(specifiers: &[TypeSpecifier]) -> Option<Ty> {
    use TypeSpecifier as S;
    let (mut base, mut signed, mut short, mut longs) = (None, None, 0, 0);
    for specifier in specifiers {
        match specifier {
            S::Complex => {}
            S::Short => short += 1,
            S::Long => longs += 1,
            S::Signed | S::Unsigned if signed.is_none() => signed = Some(matches!(specifier, S::Signed)),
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
    Some(if signed == Some(false) { kind.unsigned() } else { kind }.ty())
}

impl Checker<'_> {
    /// With `alone`, no declarator follows, so `struct s` declares a tag.
    pub fn specifiers(&mut self, specifiers: &ast::Specifiers, alone: bool) -> Checked<Declared> {
        let ty = self.base_type(specifiers, alone)?;
        self.specify(ty, specifiers)
    }

    /// Applies all the specifiers but those that name the type.
    pub fn specify(&mut self, ty: Ty, specifiers: &ast::Specifiers) -> Checked<Declared> {
        let ty = self.qualified(ty, quals_of(specifiers.qualifiers), specifiers.span)?;
        let mut declared = Declared { ty, attributes: Attributes::default(), alignas: None };
        self.attributes(&specifiers.attributes, &mut declared.attributes);
        declared.attributes.traits.noreturn |= specifiers.noreturn;
        for alignment in &specifiers.alignments {
            declared.alignas = declared.alignas.max(match alignment {
                TypeOrExpr::Expr(expr) => self.alignment(expr)?,
                TypeOrExpr::Type(name) => Some(self.alignof(alignment, name.span)?),
            });
        }
        Ok(declared)
    }

    fn base_type(&mut self, specifiers: &ast::Specifiers, alone: bool) -> Checked<Ty> {
        use TypeSpecifier as S;
        let (all, span) = (specifiers.types.as_slice(), specifiers.span);
        let complexes = all.iter().filter(|specifier| matches!(specifier, S::Complex)).count();
        let ty = match (all.iter().find(|specifier| !matches!(specifier, S::Complex)), all.len() - complexes) {
            (None, _) if complexes > 0 => Some(Ty::DOUBLE),
            (None, _) => {
                if self.options.standard > Standard::C89 {
                    self.sink.warning_on(Topic::ImplicitInt, span, "type defaults to 'int'");
                }
                Some(Ty::INT)
            }
            (Some(S::Typedef(name)), 1) => match self.scopes.find(name.name) {
                Some(Binding::Typedef(ty)) => Some(ty),
                Some(Binding::Invalid) => return Err(Reported),
                _ => return self.fail(name.span, format!("'{}' does not name a type", self.text(name.name))),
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
            (Some(S::Auto), 1) => return self.fail(span, "'__auto_type' needs one plain name with an initializer"),
            _ => keyword_type(all),
        };
        match (ty, complexes) {
            (Some(ty), 0) => Ok(ty),
            (Some(ty), 1) if self.types().is_real(ty) && self.types().ir_type(ty).is_some() && !ty.is(Ty::BOOL) => {
                Ok(self.program.types.intern(Kind::Complex(ty.unqualified())))
            }
            _ => self.fail(span, "invalid combination of type specifiers"),
        }
    }

    fn qualified(&mut self, ty: Ty, quals: Quals, span: Span) -> Checked<Ty> {
        let types = self.types();
        if quals.contains(Quals::ATOMIC) && (types.is_array(ty) || types.is_function(ty)) {
            return self.fail(span, format!("'_Atomic' cannot be applied to '{}'", self.show(ty)));
        }
        let points_to_object = types.pointee(ty).is_some_and(|target| !types.is_function(target));
        if quals.contains(Quals::RESTRICT) && !points_to_object && !types.is_array(ty) {
            return self.fail(span, format!("'restrict' needs a pointer to an object, not '{}'", self.show(ty)));
        }
        Ok(self.program.types.qualify(ty, quals))
    }

    pub fn type_name(&mut self, name: &ast::TypeName) -> Checked<Ty> {
        if !name.specifiers.alignments.is_empty() {
            return self.fail(name.span, "a type name can have '_Alignas' only in a compound literal");
        }
        self.aligned_type_name(name)
    }

    pub fn aligned_type_name(&mut self, name: &ast::TypeName) -> Checked<Ty> {
        let base = self.specifiers(&name.specifiers, false)?;
        let declared = self.declarator(base, &name.declarator, &[], Role::Plain)?;
        Ok(declared.attributes.traits.align.map_or(declared.ty, |align| declared.ty.aligned_to(align)))
    }

    pub fn declarator(
        &mut self,
        mut declared: Declared,
        declarator: &ast::Declarator,
        attributes: &[ast::Attribute],
        mut role: Role,
    ) -> Checked<Declared> {
        let outermost = declarator.derivations.iter().position(|it| !matches!(it, Derivation::Attributes(_)));
        let noreturn = declared.attributes.traits.noreturn;
        for (index, derivation) in declarator.derivations.iter().enumerate().rev() {
            if let Derivation::Pointer { .. } = derivation {
                // What was said of the function pointed to is not said of the one declared.
                declared.attributes.traits.noreturn = noreturn;
            }
            let role = if Some(index) == outermost { &mut role } else { &mut Role::Plain };
            self.derive(&mut declared, derivation, role)?;
        }
        let extent = self.types().extent(declared.ty);
        if extent.depth > limits::NESTING {
            return self.fail(declarator.span, format!("this type is nested more than {} deep", limits::NESTING));
        }
        if extent.parts > limits::TYPE_PARTS {
            return self.fail(declarator.span, format!("this type has more than {} parts", limits::TYPE_PARTS));
        }
        self.attributes(attributes, &mut declared.attributes);
        if let Some(mode) = declared.attributes.mode.take() {
            declared.ty = self.with_mode(declared.ty, mode)?;
        }
        match (role, self.types().kind(declared.ty)) {
            (Role::Parameter, Kind::Array(element, _)) => declared.ty = self.program.types.pointer(element),
            (Role::Parameter, Kind::Function(_)) => declared.ty = self.program.types.pointer(declared.ty),
            _ => {}
        }
        if declared.alignas.is_some_and(|align| align < self.types().align(declared.ty)) {
            return self.fail(declarator.span, "'_Alignas' cannot reduce an alignment");
        }
        declared.attributes.traits.align = declared.attributes.traits.align.max(declared.alignas);
        Ok(declared)
    }

    fn derive(&mut self, declared: &mut Declared, derivation: &Derivation, role: &mut Role) -> Checked<()> {
        match derivation {
            Derivation::Pointer { qualifiers, attributes, span } => {
                let pointer = self.program.types.pointer(declared.ty);
                declared.ty = self.qualified(pointer, quals_of(*qualifiers), *span)?;
                self.inner_attributes(declared, attributes);
            }
            Derivation::Attributes(attributes) => self.inner_attributes(declared, attributes),
            Derivation::Array { size, qualifiers, is_static, span } => {
                let (element, quals) = (declared.ty, quals_of(*qualifiers));
                declared.ty = self.array_type(element, size, *span)?;
                if let Role::Parameter = role {
                    let pointer = self.program.types.pointer(element);
                    declared.ty = self.program.types.qualify(pointer, quals);
                } else if *is_static || quals != Quals::NONE {
                    return self.fail(*span, "only a parameter's outermost array may have 'static' or qualifiers");
                }
            }
            Derivation::Function { parameters, span } => {
                declared.ty = self.function_type(declared.ty, parameters, role, *span)?;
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

    fn array_type(&mut self, element: Ty, size: &ArraySize, span: Span) -> Checked<Ty> {
        if !self.types().is_complete(element) {
            return self.fail(span, format!("an array cannot have elements of type '{}'", self.show(element)));
        }
        if !self.types().size(element).is_multiple_of(self.types().align(element)) {
            return self.fail(span, "the alignment of an array's elements is greater than their size");
        }
        let length = match size {
            ArraySize::Omitted => Length::Unknown,
            ArraySize::Star if self.prototype_depth > 0 => Length::Variable(self.hidden_local(Ty::ULONG)),
            ArraySize::Star => return self.fail(span, MISPLACED_STAR),
            ArraySize::Given(size) => self.array_length(size)?,
        };
        self.sized_array(element, length, span)
    }

    pub fn sized_array(&mut self, element: Ty, length: Length, span: Span) -> Checked<Ty> {
        let array = self.program.types.array(element, length);
        if self.types().size(array) > MAX_OBJECT_SIZE { self.fail(span, "the array is too large") } else { Ok(array) }
    }

    fn array_length(&mut self, size: &ast::Expr) -> Checked<Length> {
        let value = self.value(size)?;
        if !self.types().is_integer(self.ty(value)) {
            return self.fail_on(value, "the size of an array must be an integer, not");
        }
        match self.evaluator().int(value) {
            Some(..0) => self.fail(size.span, "the size of an array is negative"),
            Some(length) => Ok(Length::Fixed(length.min(u64::MAX.into()) as u64)),
            None if self.scopes.at_file_scope() => {
                self.fail(size.span, "the size of an array at file scope must be constant")
            }
            None => {
                let local = self.hidden_local(Ty::ULONG);
                let place = self.local_place(local, size.span);
                let assignment = self.assign(place, value, size.span);
                self.pending_lengths.push(assignment);
                Ok(Length::Variable(local))
            }
        }
    }

    fn function_type(&mut self, result: Ty, parameters: &Parameters, role: &mut Role, span: Span) -> Checked<Ty> {
        if self.types().is_array(result) || self.types().is_function(result) {
            return self.fail(span, format!("a function cannot return '{}'", self.show(result)));
        }
        let (params, variadic) = match parameters {
            Parameters::Names(names) => {
                if !names.is_empty() && !matches!(role, Role::Definition(_)) {
                    self.sink.warning(span, "parameter names without types in a function declaration");
                }
                (None, false)
            }
            Parameters::Prototype { parameters, variadic } => {
                let params = self.parameter_list(parameters, *variadic, role)?;
                (Some(params.iter().map(|&param| self.program.locals[param].ty.unqualified()).collect()), *variadic)
            }
        };
        Ok(self.program.types.function(Prototype { result: result.unqualified(), params, variadic }))
    }

    fn parameter_list(&mut self, list: &[ast::Parameter], variadic: bool, role: &mut Role) -> Checked<Vec<LocalId>> {
        let first_length = self.pending_lengths.len();
        self.scopes.push();
        self.prototype_depth += 1;
        let check = |parameter: &ast::Parameter| {
            let base = self.specifiers(&parameter.specifiers, false);
            let is_void = |base: &Declared| base.ty == Ty::VOID && parameter.declarator.derivations.is_empty();
            if list.len() == 1 && !variadic && parameter.declarator.name.is_none() && base.as_ref().is_ok_and(is_void) {
                return None;
            }
            Some(self.parameter(base, &parameter.specifiers, &parameter.declarator, &parameter.attributes))
        };
        let params: Vec<_> = list.iter().filter_map(check).collect();
        let params: Checked<Vec<_>> = params.into_iter().collect();
        let lengths = self.pending_lengths.split_off(first_length);
        if let (Role::Definition(scope), Ok(params)) = (role, &params) {
            for derivation in list.iter().flat_map(|parameter| &parameter.declarator.derivations) {
                if let Derivation::Array { size: ArraySize::Star, span, .. } = derivation {
                    self.sink.error(*span, MISPLACED_STAR);
                }
            }
            **scope = ParameterScope { params: params.clone(), bindings: self.scopes.save(), lengths };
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
        let declared = base.and_then(|base| self.declarator(base, declarator, attributes, Role::Parameter));
        let declared = declared.inspect_err(|_| self.poison(declarator.name))?;
        if !matches!(specifiers.storage, None | Some(Storage::Register)) || specifiers.thread_local {
            return self.fail(specifiers.span, "a parameter can have no storage class but 'register'");
        }
        if !specifiers.alignments.is_empty() {
            return self.fail(specifiers.span, "a parameter cannot have '_Alignas'");
        }
        if declared.ty.is_void() {
            return self.fail(declarator.span, "'void' must be the only parameter, with no name or qualifier");
        }
        self.declare_local(declarator.name, &declared, specifiers.storage == Some(Storage::Register))
    }

    /// Keeps the uses of a wrongly declared name from drawing more errors.
    pub fn poison(&mut self, name: Option<Ident>) {
        if let Some(name) = name.filter(|name| self.scopes.find_here(name.name).is_none()) {
            self.scopes.bind(name.name, Binding::Invalid);
        }
    }
}
