//! What an event can see of memory, and what it writes.

use super::{Byte, Contents, Fill, LocalObject, Object, ObjectKind, SparseMemory};
use crate::replay::{Accesses, Background, VisibleObject, generate};
use std::sync::Arc;

/// The state of memory at an event.
pub struct Observation {
    /// Those since the event before.
    pub accesses: Accesses,
    /// By address.
    pub objects: Vec<VisibleObject>,
    /// The work of looking for leaks, which counts against the budget.
    pub bytes_scanned: u64,
}

impl SparseMemory<'_> {
    /// What an event with these operands can see. An object leaks if its address is among the
    /// operands, has been written to outside memory, or lies in an object that has leaked.
    pub fn observe(&mut self, operands: &[u64]) -> Observation {
        let since_last_event = std::mem::take(&mut self.since_last_event);
        let changed = since_last_event
            .writes
            .iter()
            .filter(|(_, write)| write.before != write.after);
        let mut words = [
            operands,
            &self.outside.words(changed.map(|(&address, _)| address)),
        ]
        .concat();
        let mut unscanned: Vec<usize> = self.leaked.iter().copied().collect();
        let mut work = 0;
        loop {
            unscanned.extend(words.iter().filter_map(|&word| self.leak(word)));
            let Some(index) = unscanned.pop() else { break };
            let contents = &self.local_mut(index).contents;
            words = contents.words(contents.bytes.keys().copied());
            work += 8 + contents.bytes.len() as u64;
        }
        let mut visible = Vec::new();
        for object in self.leaked.iter().map(|&index| &self.objects[index]) {
            if let ObjectKind::Local(LocalObject {
                live,
                private: false,
                ref contents,
                ..
            }) = object.kind
            {
                visible.push(VisibleObject {
                    address: object.address,
                    size: object.size,
                    live,
                    contents: contents.clone(),
                });
            }
        }
        visible.sort_by_key(|object| object.address);
        Observation {
            accesses: since_last_event,
            objects: visible,
            bytes_scanned: work,
        }
    }

    /// Leaks the local object that the word points into, and gives its index unless it had leaked
    /// already.
    fn leak(&mut self, word: u64) -> Option<usize> {
        let index = self.object_at(word)?;
        let ObjectKind::Local(local) = &self.objects[index].kind else {
            return None;
        };
        self.leaked
            .insert(index)
            .then(|| self.leaks.extend(local.slot))
            .map(|()| index)
    }

    /// Makes the writes of the event at this position.
    pub fn apply_event_writes(&mut self, position: usize) {
        let mut rng = generate::rng(self.input.seed, !(position as u64));
        let is_visible = |object: &Object| {
            matches!(
                object.kind,
                ObjectKind::Local(LocalObject { private: false, .. })
            )
        };
        let visible: Vec<usize> = self
            .leaked
            .iter()
            .copied()
            .filter(|&at| is_visible(&self.objects[at]))
            .collect();
        if self.input.background == Background::Seeded && rng.bool() {
            self.outside = Contents::filled(Fill::Plausible(rng.u64(..)), Some(position));
            for &index in &visible {
                self.local_mut(index).contents = self.outside.clone();
            }
        }
        let given = self.input.events.get(&position);
        for (&address, &value) in given.into_iter().flat_map(|event| &event.writes) {
            let contents = match self.object_at(address) {
                Some(index) if visible.contains(&index) => &mut self.local_mut(index).contents,
                _ if self.is_own(address) => continue,
                _ => &mut self.outside,
            };
            Arc::make_mut(contents).bytes.insert(
                address,
                Byte {
                    value,
                    provenance: 0,
                },
            );
        }
    }

    /// Forgets what a framed function left below `sp`.
    pub fn trash_below_sp(&mut self) {
        if let Some(sp) = self.sp {
            let frame = Arc::make_mut(&mut self.frame);
            frame.bytes = frame.bytes.split_off(&sp);
        }
    }
}
