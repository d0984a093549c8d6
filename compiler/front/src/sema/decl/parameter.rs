//! Parameter lists: those of prototypes (C17 6.7.6.3), and those of K&R definitions.

use super::array::MISPLACED_STAR;
use super::declarator::{DeclaratorRole, DeclaredType};
use crate::Span;
use crate::ast::{self, ArraySize, Derivation, Ident, Parameters, Storage};
use crate::sema::scope::{Binding, Saved};
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, LocalId, Promises, StmtKind};
use crate::types::Ty;
use std::rc::Rc;

/// What a function's body inherits from its parameter list.
#[derive(Default)]
pub struct ParameterScope {
    pub params: Vec<LocalId>,
    pub bindings: Saved,
    pub lengths: Vec<ExprId>,
}

impl Checker<'_> {
    /// Nothing, if the list is no prototype.
    pub(super) fn parameter_types(
        &mut self,
        parameters: &Parameters,
        role: &mut DeclaratorRole,
        span: Span,
    ) -> Checked<Option<Rc<[Ty]>>> {
        match parameters {
            Parameters::Names(names) => {
                if !names.is_empty() && !matches!(role, DeclaratorRole::Definition(_)) {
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
        role: &mut DeclaratorRole,
    ) -> Checked<Vec<LocalId>> {
        let first_length = self.pending_lengths.len();
        self.scopes.push();
        self.prototype_depth += 1;
        let check = |parameter: &ast::Parameter| {
            let base = self.specifiers(&parameter.specifiers);
            let is_void = |base: &DeclaredType| {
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
        if let (DeclaratorRole::Definition(scope), Ok(params)) = (role, &params) {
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
        base: Checked<DeclaredType>,
        specifiers: &ast::Specifiers,
        declarator: &ast::Declarator,
        attributes: &[ast::Attribute],
    ) -> Checked<LocalId> {
        let declared = base.and_then(|base| {
            self.declarator(base, declarator, attributes, DeclaratorRole::Parameter)
        });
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
        if declared.attributes.symbol.promises != Promises::default() {
            self.program
                .parameter_promises
                .insert(local, declared.attributes.symbol.promises);
        }
        Ok(local)
    }
}

impl<'a> Checker<'a> {
    /// Declares the parameters of a K&R definition, and gives the locals that receive the
    /// arguments. These arrive promoted, or as an earlier prototype says.
    pub(super) fn old_style_parameters(
        &mut self,
        names: &[Ident],
        declarations: &[ast::Declaration],
        prototype: Option<&[Ty]>,
        span: Span,
    ) -> Vec<LocalId> {
        for declaration in declarations {
            let base = self.specifiers(&declaration.specifiers);
            for item in &declaration.declarators {
                _ = self.parameter(
                    base.clone(),
                    &declaration.specifiers,
                    &item.declarator,
                    &item.attributes,
                );
                let is_listed = |name: Ident| names.iter().any(|listed| listed.name == name.name);
                if !item.declarator.name.is_some_and(is_listed) || item.initializer.is_some() {
                    self.sink.error(
                        item.declarator.span,
                        "only parameters, without initializers, can be declared here",
                    );
                }
            }
        }
        if prototype.is_some_and(|params| params.len() != names.len()) {
            self.sink.error(
                span,
                "the number of parameters does not match the prototype",
            );
        }
        let receive = |(index, &name): (usize, &Ident)| {
            if names[..index]
                .iter()
                .any(|earlier| earlier.name == name.name)
            {
                return self
                    .fail(
                        name.span,
                        format!("redeclaration of '{}'", self.text(name.name)),
                    )
                    .ok();
            }
            self.old_style_parameter(
                name,
                prototype.and_then(|params| params.get(index).copied()),
            )
            .ok()
        };
        names.iter().enumerate().filter_map(receive).collect()
    }

    fn old_style_parameter(&mut self, name: Ident, expected: Option<Ty>) -> Checked<LocalId> {
        let local = match self.scopes.find_here(name.name) {
            Some(Binding::Local(local)) => local,
            _ => {
                let declared = self.specifiers(&ast::Specifiers {
                    span: name.span,
                    ..Default::default()
                })?;
                self.declare_local(Some(name), &declared, false)?
            }
        };
        let types = self.types();
        let ty = self.program.locals[local].ty;
        let promoted = types.promoted_argument(ty);
        let passed = expected.unwrap_or(promoted);
        if types.compatible_unqualified(passed, ty)
            || types.compatible_unqualified(passed, promoted)
                && types.size(passed) == types.size(ty)
        {
            return Ok(local);
        }
        if !types.compatible_unqualified(passed, promoted) {
            return self.conflict(name, ty, passed);
        }
        let receiver = self.hidden_local(passed);
        self.own_scope().locals.push(local);
        let from = self.local_place(receiver, name.span);
        let to = self.local_place(local, name.span);
        let value = self.load(from);
        let narrowing = self.assign(to, value, name.span);
        self.emit(StmtKind::Eval(narrowing), name.span);
        Ok(receiver)
    }
}
