//! `split-copies`: writes a short block copy or fill as loads and stores, which the other passes
//! can see through.
//!
//! A block in a slot that `sroa` could then take is cut along that slot's fields. Any other is cut
//! into words, as wide as its alignment allows.
//!
//! A block copy moves bytes but not the objects of the pointers among them, so pointers are moved
//! as integers. All the loads come before the stores, since the source may be the destination.

use super::fields::direct_fields;
use crate::analysis::alignment::{WORD, declared_alignment};
use crate::ssa::builder::{self, Builder, access, integer, widest};
use crate::ssa::edit;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use vouch_ir::{
    BinaryOp, Context, Function, Goal, Inst, Op, Operand, SecondaryMap, Slot, Target, Type, Witness,
};

type Pieces = SmallVec<[(i64, Type); 8]>;

struct Limits {
    /// The longest block that is cut along fields, in bytes.
    in_slots: i64,
    /// The most words that any other is cut into.
    words: usize,
    /// The most machine accesses that one end of a block may take, if its fields are wider than its
    /// alignment.
    misaligned_parts: i64,
}

/// Beyond this, a block is cut into words whatever its fields.
const MAX_PIECES: usize = 32;

/// Runs `split-copies` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function)
        || !function
            .insts()
            .any(|inst| constant_length(function, inst).is_some())
    {
        return Witness::default();
    }
    let limits = match context.goal {
        Goal::Speed => Limits {
            in_slots: 128,
            words: 8,
            misaligned_parts: 16,
        },
        Goal::Plainness | Goal::Size => Limits {
            in_slots: 32,
            words: 2,
            misaligned_parts: 8,
        },
    };
    let layouts = Layouts::new(function, limits.in_slots);
    builder::rewrite(function, |builder, inst| {
        let pieces = layouts.pieces(builder.function, &inst, &limits, &context.target);
        pieces
            .map(|pieces| expand(builder, &inst, &pieces))
            .is_some()
    });
    Witness::default()
}

fn constant_length(function: &Function, inst: &Inst) -> Option<i64> {
    let is_block = matches!(inst.op, Op::MemCopy { .. } | Op::MemSet { .. });
    is_block
        .then(|| function.args(inst)[2].as_signed())?
        .filter(|&length| length >= 0)
}

/// The fields of the slots that can become variables.
struct Layouts {
    is_candidate: SecondaryMap<Slot, bool>,
    fields: BTreeSet<(Slot, i64, Type)>,
}

impl Layouts {
    fn new(function: &Function, longest_block: i64) -> Layouts {
        let mut layouts = Layouts {
            is_candidate: SecondaryMap::new(),
            fields: BTreeSet::new(),
        };
        for (slot, fields) in direct_fields(function, Some(longest_block)) {
            layouts.is_candidate[slot] = true;
            let narrow = fields.iter().filter(|field| field.ty != Type::F128);
            layouts
                .fields
                .extend(narrow.map(|field| (slot, field.start, field.ty)));
        }
        // A temporary that is only copied takes the fields of what it is copied from or to.
        let copies: Vec<&Inst> = function
            .insts()
            .filter(|inst| matches!(inst.op, Op::MemCopy { .. }))
            .collect();
        for copy in copies.iter().chain(copies.iter().rev()) {
            let ends: SmallVec<[_; 2]> = layouts.ends(function, copy).collect();
            if ends.len() == 2 {
                for (offset, ty) in layouts.within(function, copy) {
                    layouts
                        .fields
                        .extend(ends.iter().map(|&(slot, start)| (slot, start + offset, ty)));
                }
            }
        }
        layouts
    }

    fn ends(&self, function: &Function, block: &Inst) -> impl Iterator<Item = (Slot, i64)> {
        function.args(block).iter().filter_map(|&arg| match arg {
            Operand::Slot(slot, start) if self.is_candidate[slot] => Some((slot, start)),
            _ => None,
        })
    }

    /// The fields inside either end of the block, by their offsets in it.
    fn within(&self, function: &Function, block: &Inst) -> Pieces {
        let length = constant_length(function, block).unwrap_or(0);
        let mut fields = Pieces::new();
        for (slot, start) in self.ends(function, block) {
            let range = self
                .fields
                .range((slot, start, Type::I8)..(slot, start + length, Type::I8));
            fields.extend(range.map(|&(_, at, ty)| (at - start, ty)));
        }
        fields.retain(|&mut (offset, ty)| offset + i64::from(ty.bytes()) <= length);
        fields.sort_unstable();
        fields
    }

    fn pieces(
        &self,
        function: &Function,
        inst: &Inst,
        limits: &Limits,
        target: &Target,
    ) -> Option<Pieces> {
        let length = constant_length(function, inst).filter(|&length| length <= limits.in_slots)?;
        let (align, ends) = declared_alignment(function, inst)?;
        let align = if target.misaligned_access {
            WORD
        } else {
            align.min(WORD)
        };
        let words = cut(&[], length, align);
        let ends_in_slots = self.ends(function, inst).count();
        if ends_in_slots == 0 {
            return (words.len() <= limits.words).then_some(words);
        }
        // What becomes variables has no alignment to keep.
        let align = if ends_in_slots == ends.len() {
            WORD
        } else {
            align
        };
        if align < 4 && length > limits.misaligned_parts * i64::from(align) {
            return None;
        }
        let fields = cut(&self.within(function, inst), length, WORD);
        Some(if fields.len() <= MAX_PIECES {
            fields
        } else {
            cut(&[], length, WORD)
        })
    }
}

/// Covers the block with the widest field at each place. An integer takes in the padding after it,
/// up to `word` bytes.
fn cut(fields: &[(i64, Type)], length: i64, word: u8) -> Pieces {
    let mut pieces = Pieces::new();
    let mut offset = 0;
    while offset < length {
        let here = fields
            .iter()
            .filter(|field| field.0 == offset)
            .map(|field| field.1);
        let field = here
            .max_by_key(|&ty| (ty.bytes(), ty == Type::Ptr, ty.is_float()))
            .unwrap_or(Type::I8);
        let end = offset + i64::from(field.bytes());
        let next = fields
            .iter()
            .map(|field| field.0)
            .find(|&start| start >= end)
            .unwrap_or(length);
        let ty = if field.is_float() {
            field
        } else {
            integer(field).max(widest(offset, (next - offset).min(word.into())))
        };
        pieces.push((offset, ty));
        offset += i64::from(ty.bytes());
    }
    pieces
}

fn expand(builder: &mut Builder, inst: &Inst, pieces: &[(i64, Type)]) {
    let (Op::MemCopy { align } | Op::MemSet { align }, &[to, source, _]) =
        (inst.op, builder.function.args(inst))
    else {
        unreachable!("only blocks have pieces");
    };
    let pattern = matches!(inst.op, Op::MemSet { .. }).then(|| repeated(builder, source));
    let value = |&(offset, ty): &(i64, Type)| match pattern {
        Some(pattern) => builder.slice(pattern, 0, ty),
        None => {
            let from = builder.displace(source, offset);
            builder.compute(Op::Load(access(align, offset)), ty, &[from])
        }
    };
    let values: SmallVec<[Operand; 8]> = pieces.iter().map(value).collect();
    for (&(offset, _), value) in pieces.iter().zip(values) {
        let to = builder.displace(to, offset);
        builder.emit(Op::Store(access(align, offset)), &[], &[to, value]);
    }
}

/// A word with this byte eight times.
fn repeated(builder: &mut Builder, byte: Operand) -> Operand {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    match builder.shifted(byte, 0, Type::I64) {
        Operand::Const(ty, bits) => Operand::Const(ty, bits * ONES),
        wide => builder.binary(BinaryOp::Mul, wide, Operand::Const(Type::I64, ONES)),
    }
}
