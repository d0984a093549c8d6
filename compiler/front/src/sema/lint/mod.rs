//! Warnings of valid code that is likely wrong. Each is silent where it is in doubt. Those that need
//! the flow of control are in `lower`.

mod directive;
mod format;

use super::Checker;
use super::attribute::Attributes;
use crate::Span;
use crate::ast::{BinaryOp, Ident};
use crate::names::Name;
use crate::tree::{Definition, ExprId, ExprKind, GlobalId, LocalId};
use crate::types::{Quals, Ty};
use crate::warning::Topic;
use rustc_hash::FxHashMap;
use vouch_ir::SecondaryMap;

/// Which variables and functions the source names, even where it does not evaluate them.
#[derive(Default)]
pub struct Usage {
    pub locals: SecondaryMap<LocalId, bool>,
    pub globals: SecondaryMap<GlobalId, bool>,
    /// The automatic variables that ought to be named.
    expected: Vec<LocalId>,
    /// The types whose variables need not be, by the attribute `unused`.
    excused_types: Vec<Ty>,
    /// The reasons for the deprecated typedefs of file scope.
    deprecated_typedefs: FxHashMap<(Name, Ty), String>,
}

impl Checker<'_> {
    fn lint(&mut self, topic: Topic, span: Span, message: impl Into<String>) {
        if self.topics.has(topic) && !self.sources.is_system(span) {
            self.sink.warning_on(topic, span, message);
        }
    }

    pub fn expect_use(&mut self, local: LocalId, attributes: &Attributes) {
        let symbol = &attributes.symbol;
        if !(symbol.advice.may_be_unused || symbol.used || attributes.cleanup.is_some()) {
            self.usage.expected.push(local);
        }
    }

    /// Takes note of the attributes of a typedef or of a tagged type.
    pub fn advise_on_type(&mut self, ty: Ty, attributes: &Attributes) {
        if attributes.symbol.advice.may_be_unused && !self.usage.excused_types.contains(&ty) {
            self.usage.excused_types.push(ty);
        }
    }

    pub fn advise_on_typedef(&mut self, name: Name, ty: Ty, attributes: &Attributes) {
        self.advise_on_type(ty, attributes);
        if let Some(reason) = &attributes.symbol.advice.deprecated
            && self.scopes.at_file_scope()
        {
            self.usage
                .deprecated_typedefs
                .insert((name, ty), reason.clone());
        }
    }

    /// Outside a function it is silent, since what is being declared may yet be deprecated too.
    pub fn note_typedef_use(&mut self, name: Ident, ty: Ty) {
        if let Some(reason) = self.usage.deprecated_typedefs.get(&(name.name, ty))
            && self.function.name.is_some()
        {
            self.warn_of_deprecation(name.name, name.span, &reason.clone());
        }
    }

    pub fn note_use(&mut self, id: GlobalId, span: Span) {
        self.usage.globals[id] = true;
        if let (Some(reason), Some(name)) = (self.deprecation(id), self.program.globals[id].name) {
            self.warn_of_deprecation(name, span, &reason.clone());
        }
    }

    fn deprecation(&self, id: GlobalId) -> Option<&String> {
        self.program.globals[id]
            .attributes
            .advice
            .deprecated
            .as_ref()
    }

    fn warn_of_deprecation(&mut self, name: Name, span: Span, reason: &str) {
        let user = self
            .function
            .name
            .and_then(|user| self.linkage.globals.get(&user));
        if user.is_none_or(|&user| self.deprecation(user).is_none()) {
            let colon = if reason.is_empty() { "" } else { ": " };
            let message = format!("'{}' is deprecated{colon}{reason}", self.text(name));
            self.lint(Topic::DeprecatedDeclarations, span, message);
        }
    }

    /// Of an expression whose value is dropped without a cast to `void`.
    pub fn check_discarded(&mut self, mut expr: ExprId) {
        while let ExprKind::Binary(BinaryOp::Comma, _, last) = self.kind(expr) {
            expr = last;
        }
        if let ExprKind::Call(callee, _) = self.kind(expr)
            && let Some(function) = self
                .program
                .addressed_global(callee)
                .map(|id| &self.program.globals[id])
            && let Some(name) = function.name
            && function.attributes.advice.result_must_be_used
            && !self.ty(expr).is_void()
        {
            let message = format!("the result of '{}' must be used", self.text(name));
            self.lint(Topic::UnusedResult, self.span(expr), message);
        }
    }

    fn is_excused(&self, ty: Ty) -> bool {
        ty.has(Quals::VOLATILE)
            || self
                .usage
                .excused_types
                .iter()
                .any(|excused| excused.is(ty))
    }

    /// After an error, a use may have been passed over.
    pub fn report_unused(&mut self) {
        let is_wanted =
            self.topics.has(Topic::UnusedVariable) || self.topics.has(Topic::UnusedFunction);
        if !is_wanted || self.sink.has_errors() {
            return;
        }
        let mut unused = Vec::new();
        for &id in self
            .usage
            .expected
            .iter()
            .filter(|&&id| !self.usage.locals[id])
        {
            let local = &self.program.locals[id];
            if !self.is_excused(local.ty) {
                unused.push((Topic::UnusedVariable, local.name, local.span));
            }
        }
        let is_aliased = |name: &str| {
            self.linkage
                .aliases
                .iter()
                .any(|alias| alias.target == name)
        };
        for (id, global) in self
            .program
            .globals
            .iter()
            .filter(|(_, global)| global.internal)
        {
            let attributes = &global.attributes;
            let is_kept = attributes.used
                || attributes.retained
                || attributes.constructor.or(attributes.destructor).is_some();
            let topic = match global.definition {
                _ if self.usage.globals[id] || is_kept || attributes.advice.may_be_unused => {
                    continue;
                }
                _ if global.name.is_none() || is_aliased(&global.link_name) => continue,
                Definition::Function(_) if !global.declared_inline => Topic::UnusedFunction,
                Definition::Tentative | Definition::Data { .. }
                    if !global.ty.has(Quals::CONST) && !self.is_excused(global.ty) =>
                {
                    Topic::UnusedVariable
                }
                _ => continue,
            };
            unused.push((topic, global.name, global.span));
        }
        for (topic, name, span) in unused {
            if let Some(name) = name {
                self.lint(topic, span, format!("'{}' is never used", self.text(name)));
            }
        }
    }
}
