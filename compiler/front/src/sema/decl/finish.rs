//! What can be settled only at the end of the unit: tentative definitions, inline definitions and
//! aliases.

use super::linkage::Alias;
use crate::sema::Checker;
use crate::tree::{Definition, Global, GlobalId, SymbolAttributes};
use crate::types::Length;
use rustc_hash::FxHashMap;
use vouch_ir::Inlining;

impl Checker<'_> {
    pub fn finish_globals(&mut self) {
        self.apply_symbol_pragmas();
        for id in std::mem::take(&mut self.linkage.weak_references) {
            self.program.globals[id].definition = Definition::None;
        }
        self.resolve_aliases();
        if self.options.keeps_variables {
            for id in self.linkage.globals.values() {
                let global = &mut self.program.globals[*id];
                global.attributes.used |= global.internal && !global.declared_inline;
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
                let attributes = &global.attributes;
                global.internal |= !(attributes.externally_visible
                    || attributes.used
                    || global.link_name == "main");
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
        // Such a function often has no external definition, so its calls must not depend on being
        // inlined.
        if global.inline_only && global.attributes.inlining == Some(Inlining::Always) {
            let stem = global.link_name.clone();
            let ty = global.ty;
            let span = global.span;
            let name = global.name;
            let mut copy = Global::internal(self.private_name(&stem), ty, span);
            copy.name = name;
            copy.definition = Definition::Function(body);
            copy.attributes = SymbolAttributes {
                inlining: Some(Inlining::Always),
                ..SymbolAttributes::default()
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
        targets.extend(aliases.iter().map(|alias| {
            (
                globals[alias.id].link_name.as_str(),
                Err(alias.target.as_str()),
            )
        }));
        let resolve = |target: &String| {
            let chain = std::iter::successors(targets.get(target.as_str()), |link| {
                targets.get(link.err()?)
            });
            chain.take(aliases.len() + 1).find_map(|link| link.ok())
        };
        let resolved: Vec<_> = aliases.iter().map(|alias| resolve(&alias.target)).collect();
        for (Alias { id, target, span }, resolved) in aliases.into_iter().zip(resolved) {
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
