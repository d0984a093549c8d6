//! The storage of locals, and what the stack protector and a debugger need to know of it.

use super::builder::STACK_ALIGN;
use super::{Address, Lowerer, Repr, Value};
use crate::tree::{ExprId, LocalId};
use crate::types::{IntKind, Quals, Ty};
use vouch_ir::{Op, Operand, Protector, SlotKind, Type};

/// gcc's default for `--param=ssp-buffer-size`.
const PROTECTED_BUFFER_SIZE: u64 = 8;

impl Lowerer<'_> {
    pub fn local(&mut self, id: LocalId) -> Address {
        let address = self.local_slot(id);
        self.aligned(address)
    }

    pub fn local_slot(&mut self, id: LocalId) -> Address {
        if let Some(&address) = self.locals.get(&id) {
            return address;
        }
        let local = &self.program.locals[id];
        let name = local.name.map(|name| self.unit.names.text(name));
        let address = self.slot_for(local.ty, local.align, name);
        if let Operand::Slot(slot, _) = address.base {
            self.function.slots[slot].pinned = self.pins_locals();
        }
        self.locals.insert(id, address);
        address
    }

    /// A new slot for an object of this type.
    pub fn slot_for(&mut self, ty: Ty, least_align: u64, name: Option<&str>) -> Address {
        let address = self.slot(
            self.types.size(ty),
            self.types.preferred_align(ty, least_align),
            name,
        );
        if let Operand::Slot(slot, _) = address.base
            && self.body.options.stack_protector != Protector::Off
        {
            self.function.slots[slot].kind = self.slot_kind(ty);
        }
        address
    }

    fn slot_kind(&self, ty: Ty) -> SlotKind {
        if let Some(body) = self.types.body(ty) {
            let kinds = body.fields.iter().map(|field| self.slot_kind(field.ty));
            return kinds.max().unwrap_or_default();
        }
        let Some(element) = self.types.element(ty) else {
            return SlotKind::Plain;
        };
        let is_of_characters =
            self.types.int_kind(element).map(IntKind::unsigned) == Some(IntKind::UChar);
        let least = self
            .unit
            .options
            .protected_buffer_size
            .unwrap_or(PROTECTED_BUFFER_SIZE);
        if is_of_characters && (!self.types.is_complete(ty) || self.types.size(ty) >= least) {
            return SlotKind::Buffer;
        }
        self.slot_kind(element).max(SlotKind::Array)
    }

    /// Whether every local stays in memory for a debugger, with or without `-g`.
    pub fn pins_locals(&self) -> bool {
        self.unit.options.keeps_variables
    }

    /// Notes that the local lies at an address that is computed.
    pub fn keep_elsewhere(&mut self, id: LocalId, address: Address) {
        self.locals.insert(id, address);
        if self.pins_locals() {
            let pointer = self.slot(8, 8, None);
            self.store_scalar(pointer, address.base);
            if let Operand::Slot(slot, _) = pointer.base {
                self.function.slots[slot].pinned = true;
                self.indirect_locals.push((id, slot));
            }
        }
    }

    /// Gives a slot to each local that the code never names, so that a debugger can show it.
    pub fn pin_unnamed_locals(&mut self, locals: &[LocalId]) {
        for &id in locals.iter().filter(|_| self.unit.options.keeps_variables) {
            if !self.types.is_variable_array(self.program.locals[id].ty) {
                self.local_slot(id);
            }
        }
    }

    /// `-ftrivial-auto-var-init`. A scalar is stored whole, so that it can still become a variable.
    pub fn fill(&mut self, id: LocalId, byte: u8, size: ExprId) {
        let ty = self.program.locals[id].ty;
        let address = Address {
            volatile: ty.has(Quals::VOLATILE),
            ..self.local(id)
        };
        let byte = if ty.is(Ty::BOOL) { 0 } else { byte };
        match self.repr(ty) {
            Repr::Scalar(scalar) if scalar != Type::F128 => {
                let bits = Operand::int(scalar, i64::from_le_bytes([byte; 8]));
                self.store(address, ty, Value::Scalar(bits));
            }
            _ => {
                let args = [
                    self.pointer(address),
                    Operand::int(Type::I8, byte.into()),
                    self.value(size).scalar(),
                ];
                let align = address.align.min(STACK_ALIGN) as u8;
                self.emit(Op::MemSet { align }, &[], &args);
            }
        }
    }
}
