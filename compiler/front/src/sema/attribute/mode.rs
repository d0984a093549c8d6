//! The attribute `mode`, which picks a type by the name of one of gcc's machine modes.

use crate::ast::Ident;
use crate::sema::{Checked, Checker};
use crate::types::{IntKind, Ty, TypeKind};

impl Checker<'_> {
    /// The type of the same class as `ty` that has a machine mode.
    pub fn with_mode(&mut self, ty: Ty, mode: Ident) -> Checked<Ty> {
        let types = self.types();
        let name = self.text(mode.name).trim_matches('_');
        let int = |bytes| match types.kind(ty) {
            TypeKind::Pointer(_) => (bytes == 8).then_some(ty),
            _ if types.is_integer(ty) => {
                IntKind::of_size(bytes, types.is_signed(ty)).map(IntKind::ty)
            }
            _ => None,
        };
        let float = || match &name[..1] {
            "S" => Ty::FLOAT,
            "D" => Ty::DOUBLE,
            _ => Ty::LONG_DOUBLE,
        };
        let changed = match name {
            "QI" | "byte" => int(1),
            "HI" => int(2),
            "SI" => int(4),
            "DI" | "word" | "pointer" | "unwind_word" => int(8),
            "TI" => int(16),
            "SF" | "DF" | "TF" => types.float_kind(ty).map(|_| float()),
            "SC" | "DC" | "TC" => types
                .complex_part(ty)
                .map(|_| self.program.types.intern(TypeKind::Complex(float()))),
            _ => None,
        };
        match changed {
            Some(changed) => Ok(self.program.types.qualify(changed, ty.quals)),
            None => self.fail(
                mode.span,
                format!("the mode '{name}' is not supported for '{}'", self.show(ty)),
            ),
        }
    }
}
