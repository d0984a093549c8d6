//! Finds the slots that are only accessed at constant offsets inside them, and lists those accesses
//! as fields. `sroa`, `unpun` and `split-copies` share it.

use vouch_ir::{Function, Inst, Op, Operand, SecondaryMap, Slot, Type};

/// A plain load or store in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub start: i64,
    pub ty: Type,
    pub is_stored: bool,
}

impl Field {
    pub fn of(function: &Function, inst: &Inst) -> Option<(Slot, Field)> {
        let (slot, start, value, is_stored) = match (inst.op, function.args(inst)) {
            _ if inst.op.is_event() => return None,
            (Op::Load(_), &[Operand::Slot(slot, start)]) => {
                (slot, start, function.results(inst)[0].into(), false)
            }
            (Op::Store(_), &[Operand::Slot(slot, start), value]) => (slot, start, value, true),
            _ => return None,
        };
        Some((
            slot,
            Field {
                start,
                ty: function.type_of(value)?,
                is_stored,
            },
        ))
    }

    pub fn end(self) -> i64 {
        self.start + i64::from(self.ty.bytes())
    }
}

/// For each slot whose address has no other use, its distinct fields in order. Lifetime markers are
/// allowed too, and block copies and fills of at most `longest_block` bytes.
///
/// If a call returns twice there are none, since a slot keeps its contents across that and a
/// variable does not.
pub fn direct_fields(function: &Function, longest_block: Option<i64>) -> Vec<(Slot, Vec<Field>)> {
    if function.slots.is_empty() || function.has_second_returns() {
        return Vec::new();
    }
    let mut fields: SecondaryMap<Slot, Option<Vec<Field>>> = SecondaryMap::new();
    let mut is_exposed = SecondaryMap::<Slot, bool>::new();
    for inst in function.insts() {
        let args = function.args(inst);
        for (position, &arg) in args.iter().enumerate() {
            let Operand::Slot(slot, start) = arg else {
                continue;
            };
            let own = fields[slot].get_or_insert_default();
            let bytes = match (inst.op, Field::of(function, inst)) {
                (Op::LifetimeStart | Op::LifetimeEnd, _) => continue,
                (Op::MemCopy { .. } | Op::MemSet { .. }, _) => {
                    args[2].as_signed().filter(|&n| Some(n) <= longest_block)
                }
                (_, Some((_, field))) if position == 0 => {
                    own.push(field);
                    Some(field.ty.bytes().into())
                }
                _ => None,
            };
            let end = bytes
                .filter(|&bytes| bytes >= 0 && start >= 0)
                .and_then(|bytes| start.checked_add(bytes));
            is_exposed[slot] |= end.is_none_or(|end| end as u64 > function.slots[slot].size);
        }
    }
    let direct = fields.iter_mut().filter(|&(slot, _)| !is_exposed[slot]);
    let mut slots: Vec<(Slot, Vec<Field>)> = direct
        .filter_map(|(slot, own)| Some((slot, own.take()?)))
        .collect();
    for (_, own) in &mut slots {
        own.sort_unstable();
        own.dedup();
    }
    slots
}

/// The runs of fields that overlap each other, each with its end.
pub fn clusters(mut fields: &[Field]) -> impl Iterator<Item = (&[Field], i64)> {
    std::iter::from_fn(move || {
        let mut end = fields.first()?.end();
        let overlaps = |field: &&Field| {
            let is_inside = field.start < end;
            end = if is_inside { end.max(field.end()) } else { end };
            is_inside
        };
        let count = fields.iter().take_while(overlaps).count();
        Some((fields.split_off(..count)?, end))
    })
}

/// Whether the accesses of a cluster agree on their place and type.
pub fn is_uniform(cluster: &[Field]) -> bool {
    cluster
        .iter()
        .all(|field| (field.start, field.ty) == (cluster[0].start, cluster[0].ty))
}
