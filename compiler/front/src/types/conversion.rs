//! The types that promotions and the usual arithmetic conversions give.

use super::{IntKind, Ty, TypeKind, Types};

impl Types {
    /// The integer promotions (C17 6.3.1.1).
    pub fn promoted(&self, ty: Ty) -> Ty {
        if let TypeKind::BitPrecise { width: ..32, .. } = self.kind(ty) {
            return Ty::INT;
        }
        self.int_kind(ty)
            .map_or(ty.unqualified(), |kind| kind.max(IntKind::Int).ty())
    }

    /// The default argument promotions (C17 6.5.2.2).
    pub fn promoted_argument(&self, ty: Ty) -> Ty {
        if ty.is(Ty::FLOAT) {
            Ty::DOUBLE
        } else {
            self.promoted(ty)
        }
    }

    /// The common real type of the usual arithmetic conversions (C17 6.3.1.8).
    pub fn common_real(&self, a: Ty, b: Ty) -> Ty {
        let a = self.complex_part(a).unwrap_or(a);
        let b = self.complex_part(b).unwrap_or(b);
        if let Some(kind) = self.float_kind(a).max(self.float_kind(b)) {
            return kind.ty();
        }
        let (Some(a), Some(b)) = (self.int_kind(a), self.int_kind(b)) else {
            return Ty::ERROR;
        };
        let low = a.min(b).max(IntKind::Int);
        let high = a.max(b).max(IntKind::Int);
        if low == low.unsigned() && low.bytes() == high.bytes() {
            high.unsigned().ty()
        } else {
            high.ty()
        }
    }
}
