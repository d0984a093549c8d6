//! Declarations (C17 6.7): of typedefs, of automatic and static locals, and of names with linkage.

use super::declarator::{Declared, Role};
use super::scope::Binding;
use super::{Checked, Checker};
use crate::Span;
use crate::ast::{self, Ident, InitDeclarator, Specifiers, Storage, TypeSpecifier};
use crate::tree::{Definition, ExprId, Global, GlobalId, Local, LocalId, OnExit, StmtKind};
use crate::types::Ty;
use crate::warning::Topic;
use vouch_ir::{Reg, RegSet};

/// What an object starts with.
#[derive(Clone, Copy)]
pub enum Initial<'a> {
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
            (_, declarators) => self.specifiers(specifiers, declarators.is_empty()),
        };
        if declaration.declarators.is_empty() && (specifiers.inline || specifiers.noreturn) {
            self.sink.error(
                specifiers.span,
                "'inline' and '_Noreturn' need a function to declare",
            );
        }
        for item in &declaration.declarators {
            let declared = base.clone().and_then(|base| {
                self.declarator(base, &item.declarator, &item.attributes, Role::Plain)
            });
            self.evaluate_lengths(first_length);
            let initial = inferred
                .map(Initial::Checked)
                .or(item.initializer.as_ref().map(Initial::Written));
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
    ) -> Checked<(Declared, ExprId)> {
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

    fn declare(
        &mut self,
        name: Ident,
        declared: Declared,
        specifiers: &Specifiers,
        item: &InitDeclarator,
        initial: Option<Initial>,
    ) -> Checked<()> {
        let text = self.text(name.name);
        let storage = specifiers.storage;
        let in_block = !self.scopes.at_file_scope();
        let is_function = self.types().is_function(declared.ty);
        let is_automatic = in_block
            && !is_function
            && matches!(storage, None | Some(Storage::Auto | Storage::Register));
        let is_typedef = storage == Some(Storage::Typedef);
        let problem = match storage {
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
        };
        if let Some(problem) = problem {
            return self.fail(name.span, format!("'{text}' {problem}"));
        }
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
        Declared { ty, attributes, .. }: &Declared,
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
            .traits
            .align
            .map_or(*ty, |align| ty.aligned_to(align));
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

    pub fn declare_local(
        &mut self,
        name: Option<Ident>,
        declared: &Declared,
        is_register: bool,
    ) -> Checked<LocalId> {
        let ty = declared.ty;
        let asked = declared.attributes.traits.align;
        let align = self.types().align(ty).max(asked.unwrap_or(1));
        let local = Local {
            name: name.map(|name| name.name),
            ty,
            align,
            marked: false,
            is_register,
            register: None,
        };
        let local = self.program.locals.push(local);
        name.map_or(Ok(()), |name| self.bind_new(name, Binding::Local(local)))
            .map(|()| local)
    }

    /// An object needs a complete type, unless its initialiser gives an array's length.
    pub fn require_object(&mut self, name: Ident, ty: Ty, initialized: bool) -> Checked<()> {
        if self.types().is_complete(ty) || initialized && self.types().is_unsized_array(ty) {
            return Ok(());
        }
        self.fail(
            name.span,
            format!(
                "'{}' has the incomplete type '{}'",
                self.text(name.name),
                self.show(ty)
            ),
        )
    }

    fn declare_automatic(
        &mut self,
        name: Ident,
        declared: &Declared,
        storage: Option<Storage>,
        label: Option<String>,
        initial: Option<Initial>,
    ) -> Checked<()> {
        let ty = declared.ty;
        let span = name.span;
        let traits = &declared.attributes.traits;
        self.require_object(name, ty, initial.is_some())?;
        if traits.section.is_some() || traits.weak {
            return self.fail(
                span,
                "an automatic variable cannot be weak or have a section",
            );
        }
        let local = self.declare_local(Some(name), declared, storage == Some(Storage::Register))?;
        if let Some(label) = label.filter(|_| storage == Some(Storage::Register)) {
            self.program.locals[local].register = Some(self.named_register(&label, span)?);
        }
        if self.types().is_variable_array(ty) {
            let size = self.size_of(ty, span);
            self.emit(StmtKind::Allocate(local, size), span);
            self.open_extent(OnExit::Deallocate(local));
        } else {
            self.begin_lifetime(local, span);
        }
        if let Some(initial) = initial {
            let (initializer, ty) = self.automatic_initializer(ty, initial, span)?;
            self.program.locals[local].ty = ty;
            self.note_constant_local(local, initializer);
            self.emit(StmtKind::Initialize(local, initializer), span);
        }
        if let Some(function) = declared.attributes.cleanup {
            let callee = self.function_pointer(function, span);
            let place = self.local_place(local, span);
            let address = self.address_of(place, span)?;
            let call = self.call_with(callee, [address].into_iter().collect(), span)?;
            self.open_extent(OnExit::Cleanup(call));
        }
        Ok(())
    }

    /// A register that inline assembly may be given an operand in, or may overwrite.
    pub fn named_register(&mut self, name: &str, span: Span) -> Checked<Reg> {
        let numbered = |prefix| {
            name.strip_prefix(prefix)?
                .parse()
                .ok()
                .filter(|&number| number < 32)
        };
        let alias = (name == "fp")
            .then_some(Reg::FP)
            .or(numbered('x').map(Reg::x))
            .or(numbered('f').map(Reg::f));
        match Reg::named(name).or(alias) {
            Some(reg) if !RegSet::RESERVED.with(Reg::SP).contains(reg) => Ok(reg),
            Some(_) => self.fail(
                span,
                format!("naming the register '{name}' is not supported"),
            ),
            None => self.fail(span, format!("unknown register '{name}'")),
        }
    }

    fn declare_static_local(
        &mut self,
        name: Ident,
        declared: Declared,
        specifiers: &Specifiers,
        label: Option<String>,
        initial: Option<Initial>,
    ) -> Checked<()> {
        self.require_object(name, declared.ty, initial.is_some())?;
        if self.types().is_variable_array(declared.ty) {
            return self.fail(
                name.span,
                format!(
                    "the size of the static array '{}' is not constant",
                    self.text(name.name)
                ),
            );
        }
        let link_name = label.unwrap_or_else(|| self.private_name(self.text(name.name)));
        let global = self.program.globals.push(Global {
            definition: Definition::Tentative,
            thread_local: specifiers.thread_local,
            traits: declared.attributes.traits,
            ..Global::new(link_name, declared.ty, name.span, true)
        });
        self.program.objects.push(global);
        self.bind_new(name, Binding::Global(global))?;
        initial.map_or(Ok(()), |initial| self.define_object(global, name, initial))
    }

    fn define_object(&mut self, global: GlobalId, name: Ident, initial: Initial) -> Checked<()> {
        let ty = self.program.globals[global].ty;
        if !matches!(
            self.program.globals[global].definition,
            Definition::None | Definition::Tentative
        ) {
            return self.redefinition(global, name);
        }
        self.require_object(name, ty, true)?;
        let (definition, ty) = self.static_initializer(ty, initial, name.span)?;
        self.program.objects.push(global);
        let global = &mut self.program.globals[global];
        global.definition = definition;
        global.ty = ty;
        global.span = name.span;
        Ok(())
    }

    pub fn redefinition<T>(&mut self, global: GlobalId, name: Ident) -> Checked<T> {
        let failure = self.fail(
            name.span,
            format!("redefinition of '{}'", self.text(name.name)),
        );
        self.sink.note(
            self.program.globals[global].span,
            "the first definition is here",
        );
        failure
    }
}
