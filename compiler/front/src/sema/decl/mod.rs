//! Declarations (C17 6.7): of typedefs, of automatic and static locals, and of names with linkage.

pub mod array;
pub mod declarator;
pub mod enumeration;
pub mod finish;
pub mod function;
pub mod linkage;
pub mod object;
pub mod parameter;
pub mod specifier;
pub mod tagged;

use super::scope::Binding;
use super::{Checked, Checker};
use crate::ast::{self, Ident, InitDeclarator, Specifiers, Storage, TypeSpecifier};
use crate::tree::{Definition, ExprId, StmtKind};
use crate::types::Ty;
use crate::warning::Topic;
use declarator::{DeclaratorRole, DeclaredType};
use tagged::TagUse;

/// What an object starts with.
#[derive(Clone, Copy)]
pub enum InitialValue<'a> {
    Written(&'a ast::Initializer),
    /// The value that `__auto_type` took its type from.
    Checked(ExprId),
}

impl Checker<'_> {
    pub fn declaration(&mut self, declaration: &ast::Declaration) {
        let specifiers = &declaration.specifiers;
        let first_length = self.pending_lengths.len();
        let mut inferred = None;
        let base = match (
            specifiers.types.as_slice(),
            declaration.declarators.as_slice(),
        ) {
            (
                [TypeSpecifier::Auto],
                [
                    InitDeclarator {
                        declarator,
                        initializer: Some(ast::Initializer::Expr(value)),
                        ..
                    },
                ],
            ) if declarator.derivations.is_empty() => {
                self.infer(specifiers, value).map(|(base, value)| {
                    inferred = Some(value);
                    base
                })
            }
            (_, []) => self.specifiers_for(specifiers, TagUse::Alone),
            _ => self.specifiers(specifiers),
        };
        if declaration.declarators.is_empty() && (specifiers.inline || specifiers.noreturn) {
            self.sink.error(
                specifiers.span,
                "'inline' and '_Noreturn' need a function to declare",
            );
        }
        for item in &declaration.declarators {
            let declared = base.clone().and_then(|base| {
                self.declarator(
                    base,
                    &item.declarator,
                    &item.attributes,
                    DeclaratorRole::Plain,
                )
            });
            self.evaluate_lengths(first_length);
            let initial = inferred
                .map(InitialValue::Checked)
                .or(item.initializer.as_ref().map(InitialValue::Written));
            let Some(name) = item.declarator.name else {
                continue;
            };
            if declared
                .and_then(|declared| self.declare(name, declared, specifiers, item, initial))
                .is_err()
            {
                self.poison(Some(name));
            }
        }
        self.evaluate_lengths(first_length);
    }

    /// What specifiers with `__auto_type` mean, and the value that they take their type from.
    fn infer(
        &mut self,
        specifiers: &Specifiers,
        initializer: &ast::Expr,
    ) -> Checked<(DeclaredType, ExprId)> {
        if !specifiers.type_attributes.is_empty() {
            return self.fail(specifiers.span, "'[[...]]' cannot follow '__auto_type'");
        }
        let alignas = self.strictest_alignment(&specifiers.alignments)?;
        let initializer = self.expr(initializer)?;
        self.refuse_bit_field(initializer, "__auto_type")?;
        let value = self.rvalue(initializer)?;
        let ty = self.exact_type(value);
        Ok((self.specify(ty, alignas, specifiers)?, value))
    }

    pub fn evaluate_lengths(&mut self, first: usize) {
        for length in self.pending_lengths.split_off(first) {
            self.emit(StmtKind::Eval(length), self.span(length));
        }
    }

    fn is_automatic(&self, ty: Ty, storage: Option<Storage>) -> bool {
        !self.scopes.at_file_scope()
            && !self.types().is_function(ty)
            && matches!(storage, None | Some(Storage::Auto | Storage::Register))
    }

    /// How the specifiers fail to suit what is declared, as the rest of a sentence about its name.
    fn specifier_problem(
        &self,
        declared: &DeclaredType,
        specifiers: &Specifiers,
        item: &InitDeclarator,
        initial: Option<InitialValue>,
    ) -> Option<&'static str> {
        let storage = specifiers.storage;
        let in_block = !self.scopes.at_file_scope();
        let is_function = self.types().is_function(declared.ty);
        let is_automatic = self.is_automatic(declared.ty, storage);
        let is_typedef = storage == Some(Storage::Typedef);
        match storage {
            _ if specifiers.thread_local && (is_function || is_automatic || is_typedef) => {
                Some("cannot be thread-local")
            }
            _ if initial.is_some() && (is_function || is_typedef) => {
                Some("is not an object, so it cannot be initialized")
            }
            Some(Storage::Register) if !in_block && item.asm_label.is_some() => {
                Some("is a global register variable, which is not supported")
            }
            Some(Storage::Auto | Storage::Register) if !is_automatic => {
                Some("cannot be 'auto' or 'register'")
            }
            Some(Storage::Static) if in_block && is_function => {
                Some("is a function in a block, so it cannot be 'static'")
            }
            Some(Storage::Extern) if in_block && initial.is_some() => {
                Some("is 'extern' in a block, so it cannot be initialized")
            }
            _ if declared.alignas.is_some()
                && (is_typedef || is_function || storage == Some(Storage::Register)) =>
            {
                Some(
                    "is a typedef, a function or a register variable, so it cannot have '_Alignas'",
                )
            }
            _ => None,
        }
    }

    fn declare(
        &mut self,
        name: Ident,
        declared: DeclaredType,
        specifiers: &Specifiers,
        item: &InitDeclarator,
        initial: Option<InitialValue>,
    ) -> Checked<()> {
        if let Some(problem) = self.specifier_problem(&declared, specifiers, item, initial) {
            return self.fail(name.span, format!("'{}' {problem}", self.text(name.name)));
        }
        let storage = specifiers.storage;
        let in_block = !self.scopes.at_file_scope();
        let is_function = self.types().is_function(declared.ty);
        let is_automatic = self.is_automatic(declared.ty, storage);
        if in_block && self.types().is_variably_modified(declared.ty) {
            self.open_barrier();
        }
        let label = item
            .asm_label
            .as_ref()
            .map(|label| self.symbol_name(label))
            .transpose()?;
        match storage {
            Some(Storage::Typedef) => self.declare_typedef(name, &declared),
            _ if is_automatic => self.declare_automatic(name, &declared, storage, label, initial),
            Some(Storage::Static) if in_block => {
                self.declare_static_local(name, declared, specifiers, label, initial)
            }
            _ => {
                let global = self.declare_linked(name, declared, specifiers, label)?;
                match initial {
                    Some(initial) => self.define_object(global, name, initial),
                    None if is_function || storage == Some(Storage::Extern) => Ok(()),
                    None => {
                        let definition = &mut self.program.globals[global].definition;
                        if let Definition::None = definition {
                            *definition = Definition::Tentative;
                            self.program.objects.push(global);
                        }
                        Ok(())
                    }
                }
            }
        }
    }

    /// The assembler has no way to spell some characters in an instruction's operand.
    fn symbol_name(&mut self, label: &ast::StringLiteral) -> Checked<String> {
        let name = self.text_of(label)?;
        if name.is_empty()
            || name.contains(|c: char| c.is_ascii_control() || matches!(c, '"' | '\\'))
        {
            return self.fail(
                label.span,
                "a symbol's name cannot be empty, or hold a quote, a backslash or a control character",
            );
        }
        Ok(name)
    }

    /// Binds a name that the scope may not have already.
    pub fn bind_new(&mut self, name: Ident, binding: Binding) -> Checked<()> {
        if !matches!(
            self.scopes.find_here(name.name),
            None | Some(Binding::Invalid)
        ) {
            return self.fail(
                name.span,
                format!("redeclaration of '{}'", self.text(name.name)),
            );
        }
        self.scopes.bind(name.name, binding);
        Ok(())
    }

    fn declare_typedef(
        &mut self,
        name: Ident,
        DeclaredType {
            ty,
            attributes,
            typedef,
            ..
        }: &DeclaredType,
    ) -> Checked<()> {
        if attributes.transparent_union {
            self.make_transparent(*ty, name.span);
        }
        if attributes.packed {
            self.sink.warning_on(
                Topic::Attributes,
                name.span,
                "'packed' has no effect on a typedef: put it after 'struct' or the closing brace",
            );
        }
        let ty = attributes
            .symbol
            .align
            .map_or(*ty, |align| ty.aligned_to(align));
        self.advise_on_typedef(name.name, ty, attributes);
        // The first counts, so that a typedef that is repeated through another cannot lead to itself.
        if let Some(inner) = typedef.filter(|_| self.scopes.find(name.name).is_none()) {
            self.program
                .spellings
                .typedefs
                .entry((name.name, ty))
                .or_insert(inner);
        }
        match self.scopes.find_here(name.name) {
            Some(Binding::Typedef(_)) if self.types().is_variably_modified(ty) => {
                self.bind_new(name, Binding::Typedef(ty))
            }
            Some(Binding::Typedef(old)) if self.types().compatible(old, ty) => {
                if self.types().align(ty) > self.types().align(old) {
                    self.scopes.bind(name.name, Binding::Typedef(ty));
                }
                Ok(())
            }
            Some(Binding::Typedef(old)) => self.conflict(name, ty, old),
            _ => self.bind_new(name, Binding::Typedef(ty)),
        }
    }

    pub fn conflict<T>(&mut self, name: Ident, new: Ty, old: Ty) -> Checked<T> {
        let text = self.text(name.name);
        let new = self.show(new);
        let old = self.show(old);
        self.fail(
            name.span,
            format!("conflicting types for '{text}': '{new}' here, and '{old}' before"),
        )
    }
}
