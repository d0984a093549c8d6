//! Names with linkage (C17 6.2.2): merging their declarations, and settling at the end what the unit defines.

use super::declarator::Declared;
use super::scope::Binding;
use super::{Checked, Checker};
use crate::ast::{Ident, Specifiers, Storage};
use crate::tree::{Definition, Global, GlobalId, Traits};
use crate::types::{Length, Prototype, Ty};
use crate::warning::Topic;
use crate::{Name, Span, Standard};
use rustc_hash::FxHashMap;
use vouch_ir::{Inlining, SecondaryMap};

#[derive(Default)]
pub struct Linkage {
    pub globals: FxHashMap<Name, GlobalId>,
    history: SecondaryMap<GlobalId, History>,
    /// Each with its target's link name.
    pub aliases: Vec<(GlobalId, String, Span)>,
    weak_references: Vec<GlobalId>,
    private_names: u32,
}

/// What a function's declarations have said so far.
#[derive(Clone, Copy, Default)]
struct History {
    /// It has only been declared by a call.
    implicit: bool,
    gnu_inline: bool,
    /// Some declaration at file scope is `extern` or not `inline`, which since C99 makes a definition external.
    external_in_c99: bool,
    /// Some declaration is `inline` without `extern`, which did so before.
    external_in_gnu: bool,
    defined_extern_inline: bool,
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
        declared: Declared,
        specifiers: &Specifiers,
        label: Option<String>,
    ) -> Checked<GlobalId> {
        let Declared {
            ty, mut attributes, ..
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
        let is_hidden = matches!(self.scopes.find(name.name), Some(binding) if !matches!(binding, Binding::Global(id) if Some(id) == earlier));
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
                let global =
                    Global::new(text.into(), ty, name.span, storage == Some(Storage::Static));
                self.program.globals.push(Global {
                    thread_local: specifiers.thread_local,
                    ..global
                })
            }
        };
        if !matches!(self.scopes.find_here(name.name), Some(Binding::Global(same)) if same == id) {
            self.bind_new(name, Binding::Global(id))?;
        }
        self.linkage.globals.insert(name.name, id);
        let history = &mut self.linkage.history[id];
        history.implicit = false;
        history.gnu_inline |= attributes.gnu_inline || self.options.has_gnu89_inline();
        history.external_in_c99 |=
            self.scopes.at_file_scope() && (!specifiers.inline || storage == Some(Storage::Extern));
        history.external_in_gnu |= specifiers.inline && storage != Some(Storage::Extern);
        let global = &mut self.program.globals[id];
        global.declared_inline |= specifiers.inline;
        if global.traits.contradicts(&attributes.traits) {
            self.sink.warning_on(
                Topic::Attributes,
                name.span,
                format!("'{text}' keeps the section and visibility that it had"),
            );
        }
        attributes.traits.visibility = attributes.traits.visibility.or(self
            .pragmas
            .visibility
            .last()
            .copied());
        global
            .traits
            .optimize
            .extend_from_slice(&self.pragmas.optimize);
        global.traits.merge(&attributes.traits);
        if let Some(label) = label {
            global.link_name = label;
        }
        match attributes.alias {
            Some(target) if attributes.weakref => {
                global.link_name = target;
                global.traits.weak = true;
            }
            _ if global.internal && attributes.traits.weak => {
                return self.fail(
                    name.span,
                    format!("'{text}' is static, so it cannot be weak"),
                );
            }
            Some(target) => self.linkage.aliases.push((id, target, name.span)),
            None => {}
        }
        if attributes.weakref {
            self.linkage.weak_references.push(id);
        }
        Ok(id)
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

    /// gcc lets a function that returns nothing, or the program's own version of a library function, follow a call.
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
                .push(Global::new(text.into(), ty, name.span, false));
            self.linkage.history[id].implicit = true;
            *self.linkage.globals.entry(name.name).or_insert(id)
        });
        self.bind_new(name, Binding::Global(id))
    }

    pub fn finish_globals(&mut self) {
        self.apply_symbol_pragmas();
        for id in std::mem::take(&mut self.linkage.weak_references) {
            self.program.globals[id].definition = Definition::None;
        }
        self.resolve_aliases();
        if self.options.keep_statics {
            for id in self.linkage.globals.values() {
                let global = &mut self.program.globals[*id];
                global.traits.used |= global.internal && !global.declared_inline;
            }
        }
        for id in self.program.globals.keys() {
            match self.program.globals[id].definition {
                Definition::Tentative => self.complete_tentative(id),
                Definition::Function(body) => self.settle_inline(id, body),
                _ => {}
            }
        }
        self.reject_shared_link_names();
        if self.options.whole_program {
            for global in self
                .program
                .globals
                .values_mut()
                .filter(|it| it.is_defined() && !it.inline_only)
            {
                let traits = &global.traits;
                global.internal |=
                    !(traits.externally_visible || traits.used || global.link_name == "main");
            }
        }
    }

    /// C17 6.9.2.
    fn complete_tentative(&mut self, id: GlobalId) {
        let Global {
            ty,
            span,
            ref link_name,
            ..
        } = self.program.globals[id];
        if let Some(element) = self
            .types()
            .element(ty)
            .filter(|_| self.types().is_unsized_array(ty))
        {
            self.sink.warning(
                span,
                format!("the array '{link_name}' is assumed to have one element"),
            );
            self.program.globals[id].ty = self.program.types.array(element, Length::Fixed(1));
        } else if !self.types().is_complete(ty) {
            self.sink.error(
                span,
                format!(
                    "'{link_name}' has the incomplete type '{}'",
                    self.program.types.show(ty)
                ),
            );
        }
    }

    /// C17 6.7.4, or GNU C's older rule.
    fn settle_inline(&mut self, id: GlobalId, body: usize) {
        let history = self.linkage.history[id];
        let gnu_inline_only = history.defined_extern_inline && !history.external_in_gnu;
        let global = &mut self.program.globals[id];
        global.inline_only = !global.internal
            && if history.gnu_inline {
                gnu_inline_only
            } else {
                !history.external_in_c99
            };
        // Such a function often has no external definition, so its calls must not depend on being inlined.
        if global.inline_only && global.traits.inlining == Some(Inlining::Always) {
            let stem = global.link_name.clone();
            let ty = global.ty;
            let span = global.span;
            let mut copy = Global::new(self.private_name(&stem), ty, span, true);
            copy.definition = Definition::Function(body);
            copy.traits = Traits {
                inlining: Some(Inlining::Always),
                ..Traits::default()
            };
            self.program.globals[id].called_as = Some(self.program.globals.push(copy));
        }
    }

    fn resolve_aliases(&mut self) {
        let aliases = std::mem::take(&mut self.linkage.aliases);
        if aliases.is_empty() {
            return;
        }
        let globals = &self.program.globals;
        let mut targets: FxHashMap<&str, Result<GlobalId, &str>> = globals
            .iter()
            .filter(|(_, it)| it.is_defined())
            .map(|(id, it)| (it.link_name.as_str(), Ok(id)))
            .collect();
        targets.extend(
            aliases
                .iter()
                .map(|(id, target, _)| (globals[*id].link_name.as_str(), Err(target.as_str()))),
        );
        let resolve = |target: &String| {
            let chain = std::iter::successors(targets.get(target.as_str()), |link| {
                targets.get(link.err()?)
            });
            chain.take(aliases.len() + 1).find_map(|link| link.ok())
        };
        let resolved: Vec<_> = aliases
            .iter()
            .map(|(_, target, _)| resolve(target))
            .collect();
        for ((id, target, span), resolved) in aliases.into_iter().zip(resolved) {
            match (resolved, &self.program.globals[id].definition) {
                (Some(found), Definition::None | Definition::Tentative) => {
                    self.program.globals[id].definition = Definition::Alias(found)
                }
                (Some(_), _) => self
                    .sink
                    .error(span, "an alias cannot have a definition of its own"),
                (None, _) => self.sink.error(
                    span,
                    format!("the alias's target '{target}' is not defined in this file"),
                ),
            }
        }
    }

    fn reject_shared_link_names(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        for global in self
            .program
            .globals
            .values()
            .filter(|global| global.is_defined() && !global.inline_only)
        {
            if !seen.insert(global.link_name.as_str()) {
                self.sink.error(
                    global.span,
                    format!("the symbol '{}' is already defined", global.link_name),
                );
            }
        }
    }
}
