//! `unpun`: gives each part of a slot one type, so that `sroa` can take it. Type punning becomes
//! shifts and casts.
//!
//! ```text
//! store s, f32 x; y = load i32 s    =>    store s, f32 x; t = load f32 s; y = bitcast t
//! ```
//!
//! Where accesses overlap, the bytes are cut into parts at the ends of the stores, and a load
//! combines the parts that it covers. A word that is stored as a pointer or a `double` stays whole,
//! and a narrower store updates it. A pointer whose first bytes are updated in that way counts as
//! made from an integer.

use super::fields::{Field, clusters, direct_fields, is_uniform};
use super::sroa::MAX_FIELDS;
use crate::ssa::builder::{self, Builder, access, integer, widest};
use crate::ssa::edit;
use vouch_ir::{BinaryOp, Context, Function, Op, Operand, SecondaryMap, Slot, Type, Witness};

#[derive(Clone, Copy, PartialEq)]
struct SlotPart {
    start: i64,
    ty: Type,
}

impl SlotPart {
    fn end(self) -> i64 {
        self.start + i64::from(self.ty.bytes())
    }
}

/// Runs `unpun` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let mut parts = SecondaryMap::<Slot, Vec<SlotPart>>::new();
    for (slot, fields) in direct_fields(function, None) {
        if !clusters(&fields).all(|(cluster, _)| is_uniform(cluster)) {
            parts[slot] = cut_slot(&fields).unwrap_or_default();
        }
    }
    if parts.values().all(Vec::is_empty) {
        return Witness::default();
    }
    builder::rewrite(function, |builder, inst| {
        let Some((slot, field)) = Field::of(builder.function, &inst) else {
            return false;
        };
        let rest = &parts[slot][parts[slot].partition_point(|part| part.end() <= field.start)..];
        let touched = &rest[..rest.partition_point(|part| part.start < field.end())];
        if touched.is_empty()
            || touched
                == [SlotPart {
                    start: field.start,
                    ty: field.ty,
                }]
        {
            return false;
        }
        if field.is_stored {
            let value = builder.function.args(&inst)[1];
            for &part in touched {
                store(builder, slot, part, field, value);
            }
        } else {
            let result = builder.function.results(&inst)[0];
            let value = gather(builder, slot, touched, field);
            builder.emit(Op::Copy, &[result], &[value]);
        }
        true
    });
    Witness::default()
}

fn cut_slot(fields: &[Field]) -> Option<Vec<SlotPart>> {
    let mut parts = Vec::new();
    for (cluster, end) in clusters(fields) {
        if is_uniform(cluster) {
            parts.push(SlotPart {
                start: cluster[0].start,
                ty: cluster[0].ty,
            });
        } else {
            cut_cluster(cluster, end, &mut parts)?;
        }
    }
    (parts.len() <= MAX_FIELDS).then_some(parts)
}

fn cut_cluster(cluster: &[Field], end: i64, parts: &mut Vec<SlotPart>) -> Option<()> {
    let is_awkward =
        |field: &Field| field.ty == Type::F128 || field.ty == Type::Ptr && field.start % 8 != 0;
    if cluster.len() > MAX_FIELDS || cluster.iter().any(is_awkward) || patches_pointer(cluster) {
        return None;
    }
    let mut start = cluster[0].start;
    while start < end {
        let stores = cluster.iter().filter(|field| field.is_stored);
        let next = stores
            .flat_map(|field| [field.start, field.end()])
            .filter(|&at| at > start)
            .min()
            .unwrap_or(end);
        let word = if stays_whole(cluster, start) {
            Type::I64
        } else {
            widest(start, next - start)
        };
        let exact = cluster
            .iter()
            .filter(|field| field.start == start && field.ty.bytes() == word.bytes());
        let ty = exact
            .map(|field| field.ty)
            .max_by_key(|&ty| (ty == Type::Ptr, ty.is_float()))
            .unwrap_or(word);
        parts.push(SlotPart { start, ty });
        start += i64::from(ty.bytes());
    }
    Some(())
}

/// Whether a pointer may be read back with its first byte kept and a later one changed. It would keep
/// its object, which one that is made from an integer does not.
fn patches_pointer(cluster: &[Field]) -> bool {
    let is_at = |start: i64, is_stored: bool| {
        let mut pointers = cluster.iter().filter(|field| field.ty == Type::Ptr);
        pointers.any(|field| field.start == start && field.is_stored == is_stored)
    };
    cluster.iter().any(|patch| {
        let word = patch.start & !7;
        patch.is_stored && patch.start != word && is_at(word, true) && is_at(word, false)
    })
}

/// Whether to keep the word at `start` in one piece. That also suits one that is copied in and out
/// whole, and has its bytes changed between.
fn stays_whole(cluster: &[Field], start: i64) -> bool {
    let whole = || {
        cluster
            .iter()
            .filter(|field| field.start == start && field.ty.bytes() == 8)
    };
    let is_patched = |field: &Field| {
        field.is_stored && field.ty.bytes() < 4 && (start..start + 8).contains(&field.start)
    };
    let is_copied = [true, false]
        .iter()
        .all(|&stored| whole().any(|field| field.is_stored == stored));
    start % 8 == 0
        && (whole().any(|field| field.is_stored && !field.ty.is_int())
            || is_copied && cluster.iter().any(is_patched))
}

fn load(builder: &mut Builder, slot: Slot, part: SlotPart) -> Operand {
    let op = Op::Load(access(builder.function.slots[slot].align, part.start));
    builder.compute(op, part.ty, &[Operand::Slot(slot, part.start)])
}

fn gather(builder: &mut Builder, slot: Slot, parts: &[SlotPart], field: Field) -> Operand {
    let mut bits = None;
    for &part in parts {
        let value = load(builder, slot, part);
        let placed = builder.shifted(value, part.start - field.start, integer(field.ty));
        bits = Some(bits.map_or(placed, |lower| builder.binary(BinaryOp::Or, lower, placed)));
    }
    builder.cast(bits.expect("the pieces cover every field"), field.ty)
}

/// Writes to the piece what the store of `value` to the field does.
fn store(builder: &mut Builder, slot: Slot, part: SlotPart, field: Field, value: Operand) {
    let stored = if field.start <= part.start && part.end() <= field.end() {
        builder.slice(value, part.start - field.start, part.ty)
    } else {
        let ty = integer(part.ty);
        let by = field.start - part.start;
        let before = load(builder, slot, part);
        let placed = builder.shifted(value, by, ty);
        let written = builder.shifted(Operand::int(integer(field.ty), -1), by, ty);
        let bits = builder.cast(before, ty);
        let kept = builder.binary(
            BinaryOp::And,
            bits,
            Operand::int(ty, !written.as_signed().unwrap_or(0)),
        );
        let merged = builder.binary(BinaryOp::Or, kept, placed);
        builder.cast(merged, part.ty)
    };
    let op = Op::Store(access(builder.function.slots[slot].align, part.start));
    builder.emit(op, &[], &[Operand::Slot(slot, part.start), stored]);
}
