//! Accesses at a constant offset that lie outside a named object, wholly or in part.

use crate::term::{Build, Object, Term};
use vouch_ir::{Function, Op, Operand, Stage};

/// How many copies and offsets are followed back to a constant address.
const LONGEST_DERIVATION: usize = 32;

/// The object that the address is a constant offset from, if these bytes do not all lie in it.
pub fn overrun_object(terms: &impl Build, address: Term, bytes: u64) -> Option<Object> {
    let object = terms.object_of_base(terms.split_offset(address).0?)?;
    terms
        .containing_object(address, bytes)
        .is_none()
        .then_some(object)
}

/// Whether some of these bytes plainly lie in an object, and others do not.
pub fn straddles(terms: &mut impl Build, address: Term, bytes: u32) -> bool {
    overrun_object(terms, address, bytes.into()).is_some()
        && (0..bytes).any(|at| {
            let byte = terms.offset(address, at.into());
            terms.containing_object(byte, 1).is_some()
        })
}

/// Whether these bytes, `offset` on from an operand of generic code, lie outside the slot that it is a constant offset
/// into. The address alone does not show that, since it may have been made from a pointer to another object.
pub fn leaves_its_slot(function: &Function, operand: Operand, offset: u64, bytes: u64) -> bool {
    function.stage == Stage::Generic
        && match derivation(function, operand) {
            Some((Operand::Slot(slot, start), displacement)) => {
                let start = (start.wrapping_add(displacement) as u64).wrapping_add(offset);
                start
                    .checked_add(bytes)
                    .is_none_or(|end| end > function.slots[slot].size)
            }
            _ => false,
        }
}

/// The constant that the pointer is made from, and how far it has been moved.
fn derivation(function: &Function, mut pointer: Operand) -> Option<(Operand, i64)> {
    let mut displacement = 0i64;
    for _ in 0..LONGEST_DERIVATION {
        let Some(var) = pointer.as_var() else {
            return Some((pointer, displacement));
        };
        let mut definitions = function.insts().filter(|_| function.is_ssa);
        let inst = definitions.find(|inst| function.results(inst) == [var])?;
        match (inst.op, function.args(inst)) {
            (Op::Copy, &[from]) => pointer = from,
            (Op::PtrAdd, &[from, step]) => {
                displacement = displacement.wrapping_add(step.as_signed()?);
                pointer = from;
            }
            _ => return None,
        }
    }
    None
}
