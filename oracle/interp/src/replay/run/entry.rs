//! Sets up the function's slots, parameters and variadic arguments before its first instruction.

use super::{Contents, Fill, LocalObject, Replay, SlotObject};
use crate::UndefinedKind;
use crate::engine::abi::{self, StackWords};
use crate::engine::{Cell, OrStop, Value, garbage, undefined};
use crate::replay::{Background, layout};
use vouch_ir::{AbiLocation, Slot, Type};

/// How much of the caller's stack counts as variadic arguments.
const VARIADIC_BYTES: u64 = 4096;

impl<'a> Replay<'a> {
    pub(super) fn enter(&mut self) -> OrStop {
        let code = self.code;
        let input = self.input;
        self.add_slots();
        let mut args = Vec::new();
        for (index, param) in code.function.signature.params.iter().enumerate() {
            args.push(Value::new(input.args.get(index).copied().unwrap_or(0)).truncate(param.ty));
            if param.ty == Type::Ptr && self.memory.is_own(args[index].bits) {
                return Err(undefined(
                    UndefinedKind::OutOfLifetime,
                    "an argument points into the callee's own frame",
                ));
            }
        }
        self.cells.enter(
            code,
            &code.convention,
            &args,
            self.entry_state(),
            &mut self.memory,
        )?;
        for slot in &code.slots {
            self.cells.bind_slot(slot, self.slots[&slot.slot].pointer);
        }
        if code.function.signature.fixed_params.is_some() {
            self.add_variadic_area()
        } else {
            Ok(())
        }
    }

    fn add_slots(&mut self) {
        let function = self.code.function;
        let input = self.input;
        let usages = layout::slots(function);
        let given = |slot: Slot| input.slots.get(&slot).copied().unwrap_or_default();
        let mut space = layout::AddressAllocator::for_slots(input.entry_sp());
        for &slot in usages.keys() {
            if let Some(address) = given(slot).address {
                space.take(address, function.slots[slot].size);
            }
        }
        for (slot, usage) in usages {
            let given = given(slot);
            let size = function.slots[slot].size;
            let framed = usage
                .offset
                .map(|offset| input.entry_sp().wrapping_add_signed(offset));
            let address = framed.or(given.address).unwrap_or_else(|| space.find(size));
            let contents = match (input.variation, given.zeroed) {
                (0, true) | (1, _) => Contents::initial(Fill::Zero, input, address, 0),
                (0, false) => Contents::initial(Fill::Noise(input.seed), input, address, size),
                _ => Contents::initial(Fill::Noise(input.salt()), input, address, 0),
            };
            let fresh = (!given.keeps_bytes).then(|| contents.clone());
            let live = !usage.has_markers;
            let escapes = usage.escapes;
            let private = given.private || !usage.escapes;
            let local = LocalObject {
                slot: Some(slot),
                live,
                escapes,
                private,
                contents,
            };
            let pointer = self.memory.add_local(address, size, local);
            self.slots.insert(slot, SlotObject { pointer, fresh });
        }
    }

    pub(super) fn add_object(&mut self, address: u64, size: u64, fill: Fill) -> Value {
        let contents = Contents::initial(fill, self.input, address, size);
        self.memory.add_local(
            address,
            size,
            LocalObject {
                slot: None,
                live: true,
                escapes: true,
                private: false,
                contents,
            },
        )
    }

    fn add_variadic_area(&mut self) -> OrStop {
        let input = self.input;
        let convention = &self.code.convention;
        let address = input
            .entry_sp()
            .wrapping_add_signed(convention.used.variadic_offset());
        let fill = if input.background == Background::Zero {
            Fill::Zero
        } else {
            Fill::Plausible(input.seed)
        };
        self.variadic_area = self.add_object(address, VARIADIC_BYTES, fill);
        // What the caller passes in registers is not in memory, which is below `sp`, until the
        // prologue saves it.
        let sp = self.memory.sp.take();
        let words = input
            .args
            .iter()
            .skip(convention.signature.params.len())
            .take(VARIADIC_BYTES as usize / 8);
        for (index, &word) in (0..).zip(words) {
            self.memory
                .set_word(address.wrapping_add(8 * index), word)?;
        }
        for reg in convention.used.free_int_regs().filter(|_| sp.is_some()) {
            let at = input
                .entry_sp()
                .wrapping_add_signed(abi::variadic_position(AbiLocation::Reg(reg)));
            self.cells
                .set(Cell::of(reg), Value::new(self.memory.word(at)?));
            self.memory.set_word(at, garbage(input.seed, at))?;
        }
        self.memory.sp = sp;
        Ok(())
    }
}
