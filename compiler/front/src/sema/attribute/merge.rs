//! Combines the attributes of several declarations of one symbol.

use crate::tree::{Advice, SymbolAttributes};

impl SymbolAttributes {
    pub fn contradicts(&self, later: &SymbolAttributes) -> bool {
        self.section
            .as_ref()
            .zip(later.section.as_ref())
            .is_some_and(|(old, new)| old != new)
            || self
                .visibility
                .zip(later.visibility)
                .is_some_and(|(old, new)| old != new)
    }

    /// Adds what a later declaration says.
    pub fn merge(&mut self, later: &SymbolAttributes) {
        self.align = self.align.max(later.align);
        self.weak |= later.weak;
        self.used |= later.used;
        self.retained |= later.retained;
        self.externally_visible |= later.externally_visible;
        self.no_plt |= later.no_plt;
        self.tls_model = later.tls_model.or(self.tls_model);
        self.optimize.extend_from_slice(&later.optimize);
        self.forbidden = later.forbidden.clone().or(self.forbidden.take());
        self.promises.nonnull |= later.promises.nonnull;
        self.promises.returns_nonnull |= later.promises.returns_nonnull;
        self.promises.is_pure |= later.promises.is_pure;
        self.promises
            .others
            .extend_from_slice(&later.promises.others);
        if !later.allocation_size.is_empty() {
            self.allocation_size.clone_from(&later.allocation_size);
        }
        self.is_protected = later.is_protected.or(self.is_protected);
        self.never_throws |= later.never_throws;
        self.advice.merge(&later.advice);
        self.noreturn |= later.noreturn;
        self.returns_twice |= later.returns_twice;
        self.common = later.common.or(self.common);
        self.inlining = self.inlining.or(later.inlining);
        self.visibility = self.visibility.or(later.visibility);
        self.section = self.section.take().or_else(|| later.section.clone());
        self.constructor = later.constructor.or(self.constructor);
        self.destructor = later.destructor.or(self.destructor);
    }
}

impl Advice {
    fn merge(&mut self, later: &Advice) {
        self.may_be_unused |= later.may_be_unused;
        self.result_must_be_used |= later.result_must_be_used;
        self.deprecated = later.deprecated.clone().or(self.deprecated.take());
        self.format = later.format.or(self.format);
        self.format_argument = later.format_argument.or(self.format_argument);
    }
}
