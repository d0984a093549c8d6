//! The size and alignment of each type, as the psABI and gcc give them.

use super::{IntKind, Length, Quals, Ty, TypeKind, Types};

impl Types {
    /// The size, or 0 if it is not a known constant. That of `void` and of functions is 1, as in
    /// GNU C.
    pub fn size(&self, ty: Ty) -> u64 {
        match self.kind(ty) {
            TypeKind::Error | TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Int(kind) | TypeKind::BitPrecise { storage: kind, .. } => kind.bytes(),
            TypeKind::Enum(id) => self.enums[id].underlying.map_or(4, IntKind::bytes),
            TypeKind::Float(kind) => kind.bytes(),
            TypeKind::Complex(part) => 2 * self.size(part),
            TypeKind::Pointer(_) => 8,
            TypeKind::Array(element, Length::Fixed(length)) => {
                self.size(element).saturating_mul(length)
            }
            TypeKind::Array(..) => 0,
            TypeKind::Record(id) => self.records[id].body.as_ref().map_or(0, |body| body.size),
        }
    }

    pub fn align(&self, ty: Ty) -> u64 {
        if let Some(log) = ty.align_log {
            return 1 << log;
        }
        let natural = match self.kind(ty) {
            TypeKind::Array(element, _) => return self.align(element),
            TypeKind::Complex(part) => self.size(part),
            TypeKind::Record(id) => self.records[id].body.as_ref().map_or(1, |body| body.align),
            _ => return self.size(ty),
        };
        match self.size(ty) {
            size @ (2 | 4 | 8 | 16) if ty.has(Quals::ATOMIC) => natural.max(size),
            _ => natural,
        }
    }

    /// The alignment to give an object that needs `least`. As in gcc, an aggregate gets enough to
    /// be copied by words.
    pub fn preferred_align(&self, ty: Ty, least: u64) -> u64 {
        if self.is_aggregate(ty) {
            least.max(self.size(ty).min(8).next_power_of_two())
        } else {
            least
        }
    }
}

impl Types {
    /// The size of every object of this type. One with a flexible array member may be larger.
    pub fn closed_size(&self, ty: Ty) -> Option<u64> {
        let last = self.body(ty).and_then(|body| body.fields.last());
        let is_open = last.is_some_and(|field| self.closed_size(field.ty).is_none());
        let is_fixed = self.is_complete(ty) && !self.is_function(ty) && !self.is_variable_array(ty);
        (is_fixed && !is_open).then(|| self.size(ty))
    }
}
