//! How variables, blocks and slots are spelt.
//!
//! A name prints with its index, as in `%x.70`. Passes keep indices, so the text changes only where
//! the code does. A name that was read from IR text prints without one, so that text round-trips.
//! If a pass has since given that name to several entities, the first keeps it and the others take
//! their index as a suffix.

use super::syntax::spell;
use crate::{Block, EntityRef, Function, Name, NameRef, Slot, Var};
use rustc_hash::FxHashMap;

/// The labels of one function. Build it once to spell many.
pub struct Labels<'a> {
    vars: Namespace<'a>,
    blocks: Namespace<'a>,
    slots: Namespace<'a>,
    function: &'a Function,
}

/// The index of the first holder of each verbatim name.
struct Namespace<'a>(FxHashMap<&'a str, usize>);

impl<'a> Namespace<'a> {
    fn new(function: &'a Function, names: impl Iterator<Item = Option<NameRef>>) -> Self {
        let mut holders = FxHashMap::default();
        for (index, name) in names.enumerate() {
            if let Some(Name {
                text,
                verbatim: true,
            }) = name.and_then(|name| function.names.get(name))
            {
                holders.entry(&**text).or_insert(index);
            }
        }
        Namespace(holders)
    }

    fn label(&self, name: Option<&Name>, unnamed_prefix: &str, index: usize) -> String {
        let mut label = match name {
            Some(name) if self.0.get(&*name.text) == Some(&index) => return name.text.to_string(),
            Some(name) => format!("{}.{index}", name.text),
            None => format!("{unnamed_prefix}{index}"),
        };
        while self.0.contains_key(label.as_str()) {
            label = format!("{label}.{index}");
        }
        label
    }
}

impl<'a> Labels<'a> {
    /// Takes time linear in the function.
    pub fn new(function: &'a Function) -> Self {
        Labels {
            vars: Namespace::new(function, function.vars.values().map(|data| data.name)),
            blocks: Namespace::new(function, function.blocks.values().map(|data| data.name)),
            slots: Namespace::new(function, function.slots.values().map(|data| data.name)),
            function,
        }
    }

    /// `%x.70`, `%71` or `a0`.
    pub fn var(&self, var: Var) -> String {
        if let Some(reg) = var.reg() {
            return reg.name().to_owned();
        }
        let name = self
            .function
            .vars
            .get(var)
            .and_then(|data| self.function.names.get(data.name?));
        spell("%", &self.vars.label(name, "", var.index()))
    }

    /// `then.3` or `b4`.
    pub fn block(&self, block: Block) -> String {
        let name = self
            .function
            .blocks
            .get(block)
            .and_then(|data| self.function.names.get(data.name?));
        spell("", &self.blocks.label(name, "b", block.index()))
    }

    /// `$buffer.0` or `$1`.
    pub fn slot(&self, slot: Slot) -> String {
        let name = self
            .function
            .slots
            .get(slot)
            .and_then(|data| self.function.names.get(data.name?));
        spell("$", &self.slots.label(name, "", slot.index()))
    }
}

/// [`Labels::var`] for one variable, in time linear in the function.
pub fn var_label(function: &Function, var: Var) -> String {
    Labels::new(function).var(var)
}

/// [`Labels::block`] for one block, in time linear in the function.
pub fn block_label(function: &Function, block: Block) -> String {
    Labels::new(function).block(block)
}

/// [`Labels::slot`] for one slot, in time linear in the function.
pub fn slot_label(function: &Function, slot: Slot) -> String {
    Labels::new(function).slot(slot)
}
