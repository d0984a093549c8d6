//! Named labels, and the jumps to them (C17 6.8.6.1).

use super::JUMP_PAST_BARRIER;
use crate::ast::Ident;
use crate::sema::{Checked, Checker};
use crate::tree::{CleanupScopeId, Label, LabelId, StmtKind};
use crate::types::Ty;
use crate::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct LabelTable {
    by_name: FxHashMap<Name, LabelId>,
    /// What each `__label__` of the open blocks hides.
    hidden: Vec<(Name, Option<LabelId>)>,
    defined: FxHashSet<LabelId>,
    uses: Vec<LabelUse>,
    pub addressed: Vec<LabelId>,
    addresses: FxHashMap<LabelId, usize>,
}

struct LabelUse {
    label: LabelId,
    name: Ident,
    /// The cleanup scope that it jumps from, unless it only takes the label's address.
    from: Option<CleanupScopeId>,
}

impl LabelTable {
    pub fn mark(&self) -> usize {
        self.hidden.len()
    }

    pub fn unwind(&mut self, mark: usize) {
        for (name, label) in self.hidden.drain(mark..).rev() {
            match label {
                Some(label) => self.by_name.insert(name, label),
                None => self.by_name.remove(&name),
            };
        }
    }
}

impl Checker<'_> {
    /// A label that will be placed in the current cleanup scope.
    pub fn new_label(&mut self) -> LabelId {
        self.program.labels.push(Label {
            name: None,
            cleanup_scope: self.function.cleanup_scope,
            barrier: self.function.barrier,
        })
    }

    pub fn goto(&mut self, label: LabelId, span: Span) {
        self.emit(
            StmtKind::Goto {
                from: self.function.cleanup_scope,
                label,
            },
            span,
        );
    }

    fn named_label(&mut self, name: Name) -> LabelId {
        let label = self
            .function
            .labels
            .by_name
            .get(&name)
            .copied()
            .unwrap_or_else(|| self.new_label());
        *self.function.labels.by_name.entry(name).or_insert(label)
    }

    pub fn declare_local_label(&mut self, name: Ident) {
        let label = self.new_label();
        let labels = &mut self.function.labels;
        labels
            .hidden
            .push((name.name, labels.by_name.insert(name.name, label)));
    }

    pub fn define_label(&mut self, name: Ident) -> Checked<()> {
        let label = self.named_label(name.name);
        if !self.function.labels.defined.insert(label) {
            return self.fail(
                name.span,
                format!("duplicate label '{}'", self.text(name.name)),
            );
        }
        self.program.labels[label] = Label {
            name: Some(name.name),
            cleanup_scope: self.function.cleanup_scope,
            barrier: self.function.barrier,
        };
        self.function.entered_from = 0;
        self.emit(StmtKind::Label(label), name.span);
        Ok(())
    }

    pub fn goto_named(&mut self, name: Ident, span: Span) {
        let label = self.named_label(name.name);
        let from = Some(self.function.cleanup_scope);
        self.function
            .labels
            .uses
            .push(LabelUse { label, name, from });
        self.goto(label, span);
    }

    pub fn label_address(&mut self, name: Ident) -> Checked {
        if self.function.name.is_none() {
            return self.fail(
                name.span,
                "a label's address can be taken only inside a function",
            );
        }
        let label = self.named_label(name.name);
        let labels = &mut self.function.labels;
        labels.uses.push(LabelUse {
            label,
            name,
            from: None,
        });
        let address = *labels.addresses.entry(label).or_insert_with(|| {
            labels.addressed.push(label);
            labels.addressed.len()
        });
        Ok(self.int(address as i128, Ty::VOID_POINTER, name.span))
    }

    pub fn check_jumps(&mut self) {
        for &LabelUse { label, name, from } in &self.function.labels.uses {
            let text = self.names.text(name.name);
            if !self.function.labels.defined.contains(&label) {
                self.sink.error(
                    name.span,
                    format!("the label '{text}' is used but not defined"),
                );
            } else if from.is_some_and(|from| {
                !self
                    .program
                    .encloses(self.program.labels[label].barrier, from)
            }) {
                self.sink.error(name.span, JUMP_PAST_BARRIER);
            }
        }
    }
}
