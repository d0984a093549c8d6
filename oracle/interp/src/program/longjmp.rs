//! `setjmp` and `longjmp`.
//!
//! The saved state stays in the activation that called `setjmp`. The `jmp_buf` holds only three
//! words to find it by: the activation's depth, its salt, and the index of the jump point. A jump
//! into a function that has returned is caught because the salt no longer matches.

use super::{Activation, Machine};
use crate::UndefinedKind::BadLibraryCall;
use crate::engine::{OrStop, Value, undefined};
use crate::libc::Runtime;
use vouch_ir::Type;

/// What one `setjmp` saved.
pub struct JumpPoint {
    buffer: u64,
    pc: usize,
    sp: u64,
    cells: Vec<Value>,
}

impl<'p> Machine<'p, '_> {
    pub(super) fn set_jump(&mut self, buffer: Value) -> OrStop {
        let Activation {
            code,
            base,
            pc,
            entry,
            ..
        } = *self.top();
        let saved = code.cells_saved_by_setjmp();
        self.runtime.charge(8 * saved as u64)?;
        let cells = self.values[base..][..saved].to_vec();
        let point = JumpPoint {
            buffer: buffer.bits,
            pc,
            sp: self.runtime.memory.sp,
            cells,
        };
        let points = &mut self.top_mut().jump_points;
        let index = points
            .iter()
            .position(|old| (old.buffer, old.pc) == (point.buffer, pc))
            .unwrap_or(points.len());
        match points.get_mut(index) {
            Some(old) => *old = point,
            None => points.push(point),
        }
        let token = [self.activations.len() as u64 - 1, entry.salt, index as u64];
        self.runtime
            .memory
            .write_bytes(buffer, token.map(u64::to_le_bytes).as_flattened())?;
        self.resume([Value::new(0); 2])
    }

    pub(super) fn long_jump(&mut self, buffer: Value, value: Value) -> OrStop {
        let word = |index: i64| {
            self.runtime
                .memory
                .load(buffer.offset(8 * index), Type::I64)?
                .known("`longjmp`")
        };
        let depth = word(0)? as usize;
        let salt = word(1)?;
        let index = word(2)? as usize;
        let target = self
            .activations
            .get(depth)
            .filter(|target| target.entry.salt == salt);
        let Some((target, point)) =
            target.and_then(|target| Some((target, target.jump_points.get(index)?)))
        else {
            return Err(undefined(
                BadLibraryCall,
                "`longjmp` to a function that is not running",
            ));
        };
        let pc = point.pc;
        let sp = point.sp;
        self.values[target.base..][..point.cells.len()].copy_from_slice(&point.cells);
        self.runtime
            .charge(Runtime::BYTES_PER_STEP + 8 * point.cells.len() as u64)?;
        self.unwind_to(depth + 1);
        self.runtime.memory.pop_to(sp);
        let top = self.top_mut();
        top.pc = pc;
        top.waiting = None;
        let result = if value.bits as u32 == 0 {
            Value::new(1)
        } else {
            value
        };
        self.resume([result; 2])
    }
}
