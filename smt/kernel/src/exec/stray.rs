//! Accesses at a constant offset outside a named object, which are undefined if they run.
//!
//! The address alone does not show that, since it may have been made from a pointer to another object. So it is
//! read from the instructions.

use crate::term::{Build, Object, Objects, Term};
use vouch_ir::{Function, Op, Operand, Stage};

/// How many copies and offsets are followed back to a constant address.
const LONGEST_DERIVATION: usize = 32;

/// Whether it is worth asking [`strays`], which searches the function.
pub fn is_past_an_object(terms: &impl Build, address: Term, bytes: u64) -> bool {
    let (base, _) = terms.split_offset(address);
    let is_sized = match base.and_then(|base| terms.object_of_base(base)) {
        Some(Object::Global(symbol)) => terms.objects().exact_size(symbol).is_some(),
        object => object.is_some(),
    };
    is_sized && terms.containing_object(address, bytes).is_none()
}

/// Whether these bytes, `offset` on from the operand, lie outside the object that it is a constant offset into.
pub fn strays(
    function: &Function,
    objects: &Objects,
    operand: Operand,
    offset: u64,
    bytes: u64,
) -> bool {
    if function.stage != Stage::Generic {
        return false;
    }
    let Some((root, displacement)) = derivation(function, operand) else {
        return false;
    };
    let (size, start) = match root {
        Operand::Slot(slot, start) => (Some(function.slots[slot].size), start),
        Operand::Global(symbol, start) => (objects.exact_size(symbol), start),
        _ => return false,
    };
    let start = (start.wrapping_add(displacement) as u64).wrapping_add(offset);
    size.is_some_and(|size| start.checked_add(bytes).is_none_or(|end| end > size))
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
