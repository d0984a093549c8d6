//! Turns the checked constants of a long static initialiser into bytes as it goes, so that they
//! take neither a node nor a write each.

use super::Writes;
use crate::sema::Checker;
use crate::tree::{ExprId, InitAction, InitItem};
use vouch_ir::EntityRef;

/// How many writes and nodes there were at some point.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    items: usize,
    exprs: usize,
}

impl Checker<'_> {
    pub(super) fn mark(&self, writes: &Writes) -> Mark {
        Mark {
            items: writes.items.len(),
            exprs: self.program.exprs.len(),
        }
    }

    /// Replaces the stores of numbers since the mark by their bytes. Nothing but those writes may
    /// refer to the nodes since the mark, which go too if no store is left.
    pub(super) fn compact(&mut self, writes: &mut Writes, mark: Mark) {
        let mut keeps_nodes = false;
        for item in writes.items.split_off(mark.items) {
            let Some(action) = self.as_bytes(item.action) else {
                keeps_nodes |= matches!(item.action, InitAction::Store { .. });
                writes.items.push(item);
                continue;
            };
            let item = InitItem { action, ..item };
            let last = writes.items[mark.items..].last_mut();
            if !last.is_some_and(|last| absorb(last, item)) {
                writes.items.push(item);
            }
        }
        if !keeps_nodes {
            self.discard_nodes(mark.exprs);
        }
    }

    fn as_bytes(&mut self, action: InitAction) -> Option<InitAction> {
        let InitAction::Store { value, bits: None } = action else {
            return None;
        };
        let number = self.program.number(value)?;
        let bytes = self.types().size(self.ty(value));
        let pool = &mut self.program.constant_bytes;
        let start = pool.len();
        pool.extend_from_slice(&number.to_le_bytes()[..bytes as usize]);
        Some(InitAction::Bytes { start, bytes })
    }

    fn discard_nodes(&mut self, first: usize) {
        let mut exprs = Vec::from(std::mem::take(&mut self.program.exprs));
        for expr in (first..exprs.len()).map(ExprId::new) {
            self.constancies.remove(&expr);
            self.narrowed.remove(&expr);
        }
        exprs.truncate(first);
        self.program.exprs = exprs.into();
    }
}

/// Lengthens a write of bytes by the one that was made next, if that starts where it ends.
fn absorb(item: &mut InitItem, next: InitItem) -> bool {
    match (&mut item.action, next.action) {
        (InitAction::Bytes { bytes, .. }, InitAction::Bytes { bytes: more, .. })
            if item.offset + *bytes == next.offset =>
        {
            *bytes += more;
            true
        }
        _ => false,
    }
}
