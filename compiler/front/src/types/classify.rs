//! Which category a type is in (C17 6.2.5), and what it is derived from.

use super::{
    FloatKind, IntKind, IntShape, Length, Prototype, Quals, Record, RecordBody, Ty, TypeKind, Types,
};

impl Types {
    /// The integer type that `ty` is, or is stored as.
    pub fn int_kind(&self, ty: Ty) -> Option<IntKind> {
        match self.kind(ty) {
            TypeKind::Int(kind) | TypeKind::BitPrecise { storage: kind, .. } => Some(kind),
            TypeKind::Enum(id) => Some(self.enums[id].underlying.unwrap_or(IntKind::UInt)),
            _ => None,
        }
    }

    pub fn float_kind(&self, ty: Ty) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = self.kind(ty) {
            Some(kind)
        } else {
            None
        }
    }

    pub fn is_signed(&self, ty: Ty) -> bool {
        self.int_kind(ty).is_some_and(|kind| match kind {
            IntKind::Char => self.char_is_signed,
            _ => kind != kind.unsigned(),
        })
    }

    /// The shape of an integer; anything else has a pointer's.
    pub fn shape(&self, ty: Ty) -> IntShape {
        let bits = match self.kind(ty) {
            TypeKind::BitPrecise { width, .. } => width.into(),
            _ => self.int_kind(ty).map_or(64, |kind| kind.bytes() as u32 * 8),
        };
        IntShape {
            bits,
            signed: self.is_signed(ty),
        }
    }

    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Pointer(target) = self.kind(ty) {
            Some(target)
        } else {
            None
        }
    }

    pub fn element(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Array(element, _) = self.kind(ty) {
            Some(element)
        } else {
            None
        }
    }

    pub fn complex_part(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Complex(part) = self.kind(ty) {
            Some(part)
        } else {
            None
        }
    }

    pub fn prototype(&self, ty: Ty) -> Option<&Prototype> {
        if let TypeKind::Function(id) = self.kind(ty) {
            Some(&self.prototypes[id])
        } else {
            None
        }
    }

    pub fn record(&self, ty: Ty) -> Option<&Record> {
        if let TypeKind::Record(id) = self.kind(ty) {
            Some(&self.records[id])
        } else {
            None
        }
    }

    pub fn body(&self, ty: Ty) -> Option<&RecordBody> {
        self.record(ty)?.body.as_ref()
    }

    pub fn is_integer(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            TypeKind::Int(_) | TypeKind::BitPrecise { .. } | TypeKind::Enum(_)
        )
    }

    pub fn is_real(&self, ty: Ty) -> bool {
        self.is_integer(ty) || matches!(self.kind(ty), TypeKind::Float(_))
    }

    pub fn is_arithmetic(&self, ty: Ty) -> bool {
        self.is_real(ty) || matches!(self.kind(ty), TypeKind::Complex(_))
    }

    pub fn is_pointer(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_))
    }

    pub fn is_scalar(&self, ty: Ty) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    pub fn is_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    pub fn is_function(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Function(_))
    }

    /// A struct, a union or an array.
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Record(_))
    }

    pub fn is_unsized_array(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Array(_, Length::Unknown))
    }

    pub fn is_variably_modified(&self, ty: Ty) -> bool {
        self.entries[ty.id].variably_modified
    }

    /// Whether its size is known only at run time.
    pub fn is_variable_array(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            TypeKind::Array(_, Length::Variable(_)) => true,
            TypeKind::Array(element, Length::Fixed(_)) => self.is_variable_array(element),
            _ => false,
        }
    }

    /// Whether it is a complete object type.
    pub fn is_complete(&self, ty: Ty) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, Length::Unknown) => false,
            TypeKind::Record(id) => self.records[id].body.is_some(),
            TypeKind::Enum(id) => self.enums[id].underlying.is_some(),
            _ => true,
        }
    }

    /// The qualifiers of an object and of all its parts.
    pub fn deep_quals(&self, ty: Ty) -> Quals {
        match self.kind(ty) {
            TypeKind::Array(element, _) => self.deep_quals(element),
            _ => self
                .body(ty)
                .map_or(ty.quals, |body| ty.quals | body.member_quals),
        }
    }
}
