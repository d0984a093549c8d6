//! Keeps replay from refuting a rewrite that knows what a callee does.
//!
//! Replay takes every call for an opaque event, and makes up its results. That is no fair test of a
//! rewrite that turns a loop into `strlen`, say.

use crate::Pair;
use vouch_interp::replay::{Comparison, Event, EventKind, Input};
use vouch_ir::{CallEffect, Definition, Globals};

impl Pair<'_> {
    /// Whether the difference may come only from a call whose meaning C or the file defines.
    pub(super) fn rests_on_known_call(&self, comparison: &Comparison) -> bool {
        let Some(difference) = &comparison.difference else {
            return false;
        };
        let effect_of_old = |event: &Event| self.effect(self.globals, &comparison.old_input, event);
        let earlier = &comparison.old.events[..difference.event];
        let old = &comparison.old.events[difference.event];
        let new = comparison.new.events.get(difference.event);
        let is_same_callee = new.is_some_and(|new| {
            new.kind == old.kind && new.operands.first() == old.operands.first()
        });
        let new_effect = new.map_or(CallEffect::Opaque, |new| {
            self.effect(self.new_globals, &comparison.new_input, new)
        });
        earlier
            .iter()
            .any(|event| effect_of_old(event) == CallEffect::Known)
            || match [effect_of_old(old), new_effect] {
                [CallEffect::Known, _] | [_, CallEffect::Known] => true,
                [CallEffect::Allocation, _]
                | [_, CallEffect::Allocation]
                | [CallEffect::Output, CallEffect::Output] => !is_same_callee,
                _ => false,
            }
    }

    fn effect(&self, globals: &Globals, input: &Input, event: &Event) -> CallEffect {
        let is_callee = |address: &u64| {
            matches!(event.kind, EventKind::Call(_)) && *address == event.operands[0]
        };
        let callee = input
            .symbols
            .iter()
            .find(|(_, address)| is_callee(address))
            .and_then(|it| globals.find(it.0));
        match callee {
            Some(symbol)
                if globals.symbols[symbol].definition == Definition::Function
                    && globals.is_final(symbol) =>
            {
                CallEffect::Known
            }
            _ => callee
                .and_then(|symbol| self.source_names.declared.effects.get(&symbol))
                .copied()
                .unwrap_or_default(),
        }
    }
}
