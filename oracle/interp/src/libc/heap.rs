//! `malloc` and its family. Addresses are reused at once, since a dangling pointer is caught by its
//! provenance.

use super::{EINVAL, ENOMEM, Lookup, Runtime, pointer, word};
use crate::UndefinedKind;
use crate::engine::{OrStop, Value, undefined};
use rustc_hash::FxHashMap;
use vouch_ir::Type;

/// No machine has this much, so asking for it fails there too. A smaller request may reach the
/// run's limit instead.
const IMPOSSIBLE_BYTES: u64 = 1 << 47;

#[derive(Default)]
pub struct Heap {
    sizes: FxHashMap<u64, u64>,
    free_by_capacity: FxHashMap<u64, Vec<u64>>,
}

/// The size class of a request. There are eight to each doubling.
fn capacity(size: u64) -> u64 {
    size.max(1)
        .next_multiple_of((size.next_power_of_two() / 16).max(16))
}

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "malloc" => ("w", |rt, a| pointer(rt.allocate(a[0].bits, 16)?)),
        "aligned_alloc" | "memalign" => ("ww", |rt, a| pointer(rt.allocate(a[1].bits, a[0].bits)?)),
        "calloc" => ("ww", |rt, a| {
            let size = a[0].bits.saturating_mul(a[1].bits);
            let block = rt.allocate(size, 16)?;
            if block.bits != 0 {
                rt.memory.fill(block, Value::new(0), size)?;
            }
            pointer(block)
        }),
        "posix_memalign" => ("www", |rt, a| {
            if !a[1].bits.is_power_of_two() || a[1].bits < 8 {
                return word(EINVAL);
            }
            let block = rt.allocate(a[2].bits, a[1].bits)?;
            if block.bits == 0 {
                word(ENOMEM)
            } else {
                rt.memory.store(a[0], Type::Ptr, block).and(word(0))
            }
        }),
        "realloc" => ("ww", |rt, a| pointer(rt.reallocate(a[0], a[1].bits)?)),
        "reallocarray" => ("www", |rt, a| {
            pointer(rt.reallocate(a[0], a[1].bits.saturating_mul(a[2].bits))?)
        }),
        "free" => ("w", |rt, a| rt.free(a[0]).and(word(0))),
        _ => return None,
    })
}

impl Runtime<'_> {
    pub(super) fn allocate(&mut self, size: u64, align: u64) -> OrStop<Value> {
        if size.max(align) >= IMPOSSIBLE_BYTES {
            self.set_errno(ENOMEM)?;
            return Ok(Value::new(0));
        }
        let align = align.next_power_of_two();
        let free = self.heap.free_by_capacity.get_mut(&capacity(size));
        let base = match free.and_then(|free| free.pop_if(|base| base.is_multiple_of(align))) {
            Some(base) => base,
            None => self.memory.reserve(capacity(size), align)?,
        };
        self.heap.sizes.insert(base, size);
        self.memory.make_uninitialised(base, size, 0);
        self.charge(size)?;
        Ok(self.memory.add_object_at(base, size))
    }

    fn size_of(&self, block: Value) -> OrStop<u64> {
        let size = self
            .heap
            .sizes
            .get(&block.bits)
            .filter(|_| self.memory.is_current(block));
        size.copied().ok_or_else(|| {
            undefined(
                UndefinedKind::BadFree,
                "it is not the start of a live allocation",
            )
        })
    }

    pub(super) fn free(&mut self, block: Value) -> OrStop {
        if block.bits != 0 {
            let size = self.size_of(block)?;
            self.heap.sizes.remove(&block.bits);
            self.heap
                .free_by_capacity
                .entry(capacity(size))
                .or_default()
                .push(block.bits);
            self.memory.remove_object_at(block.bits);
        }
        Ok(())
    }

    fn reallocate(&mut self, old: Value, size: u64) -> OrStop<Value> {
        if old.bits == 0 {
            return self.allocate(size, 16);
        }
        let kept = self.size_of(old)?.min(size);
        let new = if size == 0 {
            Value::new(0)
        } else {
            self.allocate(size, 16)?
        };
        if new.bits != 0 || size == 0 {
            self.memory.copy(new, old, kept)?;
            self.free(old)?;
        }
        Ok(new)
    }
}
