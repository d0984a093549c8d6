//! Names with linkage (C17 6.2.2), and the merging of their declarations.

use super::declarator::DeclaredType;
use crate::ast::{Ident, Specifiers, Storage};
use crate::sema::attribute::Attributes;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::{Global, GlobalId};
use crate::types::{Prototype, Ty};
use crate::warning::Topic;
use crate::{Name, Span, Standard};
use rustc_hash::FxHashMap;
use vouch_ir::SecondaryMap;

#[derive(Default)]
pub struct LinkedNames {
    pub globals: FxHashMap<Name, GlobalId>,
    pub history: SecondaryMap<GlobalId, DeclarationHistory>,
    pub aliases: Vec<Alias>,
    pub weak_references: Vec<GlobalId>,
    private_names: u32,
}

/// An alias whose target may be yet to come.
pub struct Alias {
    pub id: GlobalId,
    /// The target's link name.
    pub target: String,
    pub span: Span,
}

/// What a function's declarations have said so far.
#[derive(Clone, Copy, Default)]
pub struct DeclarationHistory {
    /// It has only been declared by a call.
    pub implicit: bool,
    pub gnu_inline: bool,
    /// Some declaration at file scope is `extern` or not `inline`, which since C99 makes a
    /// definition external.
    pub external_in_c99: bool,
    /// Some declaration is `inline` without `extern`, which did so before.
    pub external_in_gnu: bool,
    pub defined_extern_inline: bool,
}

impl Checker<'_> {
    /// A link name that C cannot spell, and that no other has.
    pub fn private_name(&mut self, stem: &str) -> String {
        self.linkage.private_names += 1;
        format!("{stem}.{}", self.linkage.private_names)
    }

    pub fn declare_linked(
        &mut self,
        name: Ident,
        declared: DeclaredType,
        specifiers: &Specifiers,
        label: Option<String>,
    ) -> Checked<GlobalId> {
        let DeclaredType {
            ty,
            attributes,
            typedef,
            ..
        } = declared;
        let text = self.text(name.name);
        let storage = specifiers.storage;
        if self.types().is_variably_modified(ty) {
            return self.fail(
                name.span,
                format!("'{text}' has linkage, so its type cannot be variably modified"),
            );
        }
        let earlier = self.linkage.globals.get(&name.name).copied();
        let is_hidden = match self.scopes.find(name.name) {
            Some(Binding::Global(id)) => Some(id) != earlier,
            binding => binding.is_some(),
        };
        if is_hidden
            && !self.types().is_function(ty)
            && earlier.is_some_and(|id| self.program.globals[id].internal)
        {
            return self.fail(
                name.span,
                format!("'{text}' has both internal and external linkage"),
            );
        }
        let id = match earlier {
            Some(id) => self.redeclare(id, name, ty, specifiers).map(|()| id)?,
            None => {
                let global = Global::external(text.into(), ty, name.span);
                self.program.globals.push(Global {
                    internal: storage == Some(Storage::Static),
                    thread_local: specifiers.thread_local,
                    ..global
                })
            }
        };
        if !matches!(self.scopes.find_here(name.name), Some(Binding::Global(same)) if same == id) {
            self.bind_new(name, Binding::Global(id))?;
        }
        self.linkage.globals.insert(name.name, id);
        self.program.globals[id].name = Some(name.name);
        self.program
            .spellings
            .globals
            .extend(typedef.map(|typedef| (id, typedef)));
        let history = &mut self.linkage.history[id];
        history.implicit = false;
        history.gnu_inline |= attributes.gnu_inline || self.options.has_gnu89_inline();
        history.external_in_c99 |=
            self.scopes.at_file_scope() && (!specifiers.inline || storage == Some(Storage::Extern));
        history.external_in_gnu |= specifiers.inline && storage != Some(Storage::Extern);
        self.program.globals[id].declared_inline |= specifiers.inline;
        self.apply_attributes(id, name, attributes, label)?;
        Ok(id)
    }

    /// Adds what one declaration's attributes and assembler name say, and the pragmas in force.
    fn apply_attributes(
        &mut self,
        id: GlobalId,
        name: Ident,
        mut attributes: Attributes,
        label: Option<String>,
    ) -> Checked<()> {
        let text = self.text(name.name);
        let global = &mut self.program.globals[id];
        if global.attributes.contradicts(&attributes.symbol) {
            self.sink.warning_on(
                Topic::Attributes,
                name.span,
                format!("'{text}' keeps the section and visibility that it had"),
            );
        }
        attributes.symbol.visibility = attributes.symbol.visibility.or(self
            .pragmas
            .visibility
            .last()
            .copied());
        global
            .attributes
            .optimize
            .extend_from_slice(&self.pragmas.optimize);
        global.attributes.merge(&attributes.symbol);
        if let Some(label) = label {
            global.link_name = label;
        }
        match attributes.alias {
            Some(target) if attributes.weakref => {
                global.link_name = target;
                global.attributes.weak = true;
            }
            _ if global.internal && attributes.symbol.weak => {
                return self.fail(
                    name.span,
                    format!("'{text}' is static, so it cannot be weak"),
                );
            }
            Some(target) => self.linkage.aliases.push(Alias {
                id,
                target,
                span: name.span,
            }),
            None => {}
        }
        if attributes.weakref {
            self.linkage.weak_references.push(id);
        }
        Ok(())
    }

    fn redeclare(
        &mut self,
        id: GlobalId,
        name: Ident,
        ty: Ty,
        specifiers: &Specifiers,
    ) -> Checked<()> {
        let text = self.text(name.name);
        let old = &self.program.globals[id];
        let old_ty = old.ty;
        let old_span = old.span;
        let is_function = self.types().is_function(ty);
        let problem = match specifiers.storage {
            Some(Storage::Static) if !old.internal && !self.may_replace_definition(id) => {
                Some("static after a non-static")
            }
            None if old.internal && !is_function => Some("non-static after a static"),
            _ if old.thread_local && !specifiers.thread_local => {
                Some("ordinary after a thread-local")
            }
            _ if !old.thread_local && specifiers.thread_local => {
                Some("thread-local after an ordinary")
            }
            _ => None,
        };
        let merged = if let Some(problem) = problem {
            self.fail(
                name.span,
                format!("'{text}' is declared {problem} declaration"),
            )
        } else if self.types().compatible(old_ty, ty) {
            Ok(self.program.types.composite(old_ty, ty))
        } else if self.linkage.history[id].implicit && self.may_replace_implicit(old_ty, ty) {
            self.sink.warning(
                name.span,
                format!("conflicting types for '{text}', which a call declared implicitly"),
            );
            Ok(ty)
        } else {
            self.conflict(name, ty, old_ty)
        };
        self.program.globals[id].ty =
            merged.inspect_err(|_| self.sink.note(old_span, "the earlier declaration is here"))?;
        self.program.globals[id].internal |= specifiers.storage == Some(Storage::Static);
        Ok(())
    }

    /// gcc lets a function that returns nothing, or the program's own version of a library
    /// function, follow a call.
    fn may_replace_implicit(&self, implicit: Ty, ty: Ty) -> bool {
        let prototypes = self
            .types()
            .prototype(implicit)
            .zip(self.types().prototype(ty));
        prototypes.is_some_and(|(old, new)| old.params.is_some() || new.result.is_void())
    }

    /// GNU C's `extern inline` gives way to a real definition.
    pub fn may_replace_definition(&self, id: GlobalId) -> bool {
        let history = self.linkage.history[id];
        history.gnu_inline && history.defined_extern_inline
    }

    pub fn note_definition(&mut self, id: GlobalId, specifiers: &Specifiers) {
        self.linkage.history[id].defined_extern_inline =
            specifiers.inline && specifiers.storage == Some(Storage::Extern);
    }

    pub fn is_implicit(&self, name: Name) -> bool {
        self.linkage
            .globals
            .get(&name)
            .is_some_and(|&id| self.linkage.history[id].implicit)
    }

    /// Declares a function that is called with no declaration in scope, as C89 does.
    pub fn declare_implicitly(&mut self, name: Ident) -> Checked<()> {
        let text = self.text(name.name);
        let known = self.linkage.globals.get(&name.name).copied();
        if self.options.standard > Standard::C89 && !self.is_implicit(name.name) {
            self.sink.warning_on(
                Topic::ImplicitFunctionDeclaration,
                name.span,
                format!("implicit declaration of function '{text}'"),
            );
        }
        let id = known.unwrap_or_else(|| {
            let library = if self.options.knows_library() {
                self.library_function(text, name.span)
            } else {
                None
            };
            let ty = match library {
                Some(library) => self.program.globals[library].ty,
                None => self.program.types.function(Prototype {
                    result: Ty::INT,
                    params: None,
                    variadic: false,
                }),
            };
            let id = self
                .program
                .globals
                .push(Global::external(text.into(), ty, name.span));
            self.program.globals[id].name = Some(name.name);
            self.linkage.history[id].implicit = true;
            *self.linkage.globals.entry(name.name).or_insert(id)
        });
        self.bind_new(name, Binding::Global(id))
    }
}
