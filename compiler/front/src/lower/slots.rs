//! The slots that behave as variables.

use vouch_ir::{Function, Op, Operand, SecondaryMap, Slot};

/// Whether each slot is only loaded and stored whole, so that nothing but a store that names it can
/// change it. A second return comes by an edge that is not in the graph, so a function with one has none.
pub fn scalar_slots(function: &Function) -> SecondaryMap<Slot, bool> {
    let mut is_scalar = SecondaryMap::with_default(!function.has_second_returns());
    for inst in function.insts() {
        let args = function.args(inst);
        for (position, &arg) in args.iter().enumerate() {
            let Operand::Slot(slot, offset) = arg else {
                continue;
            };
            let moved = match inst.op {
                Op::LifetimeStart | Op::LifetimeEnd => continue,
                Op::Load(access) if !access.volatile => {
                    function.type_of(function.results(inst)[0].into())
                }
                Op::Store(access) if !access.volatile && position == 0 => function.type_of(args[1]),
                _ => None,
            };
            is_scalar[slot] &= offset == 0
                && moved.is_some_and(|ty| u64::from(ty.bytes()) == function.slots[slot].size);
        }
    }
    is_scalar
}
