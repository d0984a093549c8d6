//! Initialising an automatic object, by the list of writes that the type checker made of its
//! initialiser.

use super::memory::Place;
use super::{Address, Lowerer, Repr, Value};
use crate::tree::{ExprId, ExprKind, InitAction, InitId, LocalId};
use crate::types::Quals;
use rustc_hash::FxHashMap;

impl Lowerer<'_> {
    pub fn initialize(&mut self, local: LocalId, initializer: InitId) -> Address {
        let ty = self.program.locals[local].ty;
        let initializer = &self.program.initializers[initializer];
        let object = Address {
            volatile: ty.has(Quals::VOLATILE),
            ..self.local(local)
        };
        if initializer.has_gaps {
            self.clear(object, self.types.size(ty));
        }
        // A range of elements repeats an expression, but evaluates it once.
        let mut values = FxHashMap::default();
        for item in &initializer.items {
            let address = object.plus(item.offset);
            match item.action {
                InitAction::Clear { bytes } => self.clear(address, bytes),
                InitAction::Bytes { .. } => unreachable!("the object is automatic"),
                InitAction::Copy { source, bytes } => {
                    self.copy(
                        Address {
                            volatile: false,
                            ..address
                        },
                        self.global(source),
                        bytes,
                    );
                }
                InitAction::Store { value: expr, bits } => {
                    let place = Place {
                        address,
                        ty: self.ty(expr).unqualified(),
                        bits,
                    };
                    let value = match values.get(&expr) {
                        Some(&value) => {
                            self.write(place, value);
                            continue;
                        }
                        None => self.evaluate_into(place, expr),
                    };
                    if initializer.items.len() > 1 {
                        values.insert(expr, value);
                    }
                }
            }
        }
        self.mark_padding(object, ty);
        object
    }

    /// Writes an expression to a place that nothing else can see yet, so a call may build its
    /// result there.
    pub fn evaluate_into(&mut self, place: Place, id: ExprId) -> Value {
        let span = self.span;
        let expr = self.program.exprs[id];
        if let ExprKind::Call(callee, args) = expr.kind
            && self.repr(expr.ty) == Repr::Memory
            && !place.address.volatile
            && place.address.align >= self.types.align(expr.ty)
        {
            self.span = expr.span;
            let value = self.call(callee, args, expr.ty, Some(place.address));
            self.span = span;
            return value;
        }
        let value = self.value(id);
        self.write(place, value);
        value
    }
}
