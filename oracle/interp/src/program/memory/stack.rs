//! The stack: moving `sp`, and the lifetimes of the objects above it.

use super::{FlatMemory, Object, STACK_BYTES, STACK_MARGIN, UNINITIALISED_BYTE, exhausted};
use crate::engine::{OrStop, Value, abi};
use std::iter::repeat_n;

impl FlatMemory {
    /// Moves `sp` down to a multiple of `align`, a power of two, with `size` bytes above it.
    #[inline]
    pub fn lower_sp(&mut self, size: u64, align: u64) -> OrStop<u64> {
        let sp = self.sp.saturating_sub(size) & !(align - 1);
        if sp < self.start + STACK_MARGIN {
            self.map_stack(sp)?;
        }
        self.sp = sp;
        Ok(sp)
    }

    #[cold]
    fn map_stack(&mut self, sp: u64) -> OrStop {
        if sp < self.top - STACK_BYTES {
            return Err(exhausted());
        }
        let start = self.top
            - (4 * (self.top - sp))
                .next_multiple_of(STACK_MARGIN)
                .min(STACK_BYTES)
            - STACK_MARGIN;
        let added = (self.start - start) as usize;
        self.bytes.splice(0..0, repeat_n(0, added));
        self.undef.splice(0..0, repeat_n(0, added));
        self.provenances.splice(0..0, repeat_n(0, added / 8));
        self.start = start;
        Ok(())
    }

    /// Takes over the stack pointer of a framed function that began with `entry_sp`.
    pub fn adopt_sp(&mut self, sp: u64, entry_sp: u64) -> OrStop {
        if sp > entry_sp {
            return Err(abi::broken("sp is above its value at entry"));
        }
        self.sp = sp;
        self.lower_sp(0, 1).map(drop)
    }

    /// A new object on the stack, not yet live. It has its words to itself.
    #[inline]
    pub fn push(&mut self, size: u64, align: u64) -> OrStop<Value> {
        let (boundary, skew) = self.place(align);
        // An object that starts within a word is still initialised by whole words.
        let padding = if skew == 0 { 0 } else { skew + 8 };
        let room = size.max(1).saturating_add(padding);
        let base = self.lower_sp(room, boundary.max(8))? + skew;
        Ok(self.push_at(base, size, false))
    }

    /// An object of stack addresses that lie below all other objects there.
    #[inline]
    pub fn push_at(&mut self, base: u64, size: u64, live: bool) -> Value {
        let pointer = self.add_object(base, size, live);
        self.stack.push(pointer.provenance as u32);
        pointer
    }

    pub fn stack_depth(&self) -> usize {
        self.stack.len()
    }

    /// Ends every object below `sp`.
    #[inline]
    pub fn pop_to(&mut self, sp: u64) {
        while let Some(index) = self
            .stack
            .pop_if(|index| self.objects[*index as usize].base < sp)
        {
            self.remove_object(index);
        }
        self.sp = sp;
    }

    /// Starts a lifetime of the object at this depth of the stack, and gives its size.
    #[inline]
    pub fn start_lifetime(&mut self, depth: usize, provenance: u64) -> u64 {
        let object = &mut self.objects[self.stack[depth] as usize];
        object.live = true;
        let Object { base, size, .. } = *object;
        self.make_uninitialised(base, size, provenance);
        size
    }

    #[inline]
    pub fn end_lifetime(&mut self, depth: usize) {
        self.objects[self.stack[depth] as usize].live = false;
    }

    /// Overwrites the bytes just below `sp`, as a callee or a signal may.
    pub fn trash_below_sp(&mut self, length: u64) {
        let end = (self.sp - self.start) as usize;
        self.bytes[end.saturating_sub(length as usize)..end].fill(UNINITIALISED_BYTE);
    }
}
