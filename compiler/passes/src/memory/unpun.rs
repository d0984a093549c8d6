//! `unpun`: gives each part of a slot one type, so that `sroa` can take it. Type punning becomes shifts and casts.
//!
//! Where accesses overlap, the bytes are cut into pieces at the ends of the stores, and a load gathers the pieces that
//! it covers. A word that is stored as a pointer or a `double` stays whole, and a narrower store updates it. A
//! pointer that is updated so counts as made from an integer.

use super::fields::{Field, clusters, is_uniform, survey};
use super::sroa::MOST_FIELDS;
use crate::ssa::builder::{self, Emitter, access, integer, widest};
use crate::ssa::edit;
use vouch_ir::{BinaryOp, Context, Function, Op, Operand, SecondaryMap, Slot, Type, Witness};

#[derive(Clone, Copy, PartialEq)]
struct Piece {
    start: i64,
    ty: Type,
}

impl Piece {
    fn end(self) -> i64 {
        self.start + i64::from(self.ty.bytes())
    }
}

pub fn run(function: &mut Function, _: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let mut pieces = SecondaryMap::<Slot, Vec<Piece>>::new();
    for (slot, fields) in survey(function, None) {
        if !clusters(&fields).all(|(cluster, _)| is_uniform(cluster)) {
            pieces[slot] = cut_slot(&fields).unwrap_or_default();
        }
    }
    if pieces.values().all(Vec::is_empty) {
        return Witness::default();
    }
    builder::rewrite(function, |emitter, inst| {
        let Some((slot, field)) = Field::of(emitter.function, &inst) else {
            return false;
        };
        let rest =
            &pieces[slot][pieces[slot].partition_point(|piece| piece.end() <= field.start)..];
        let touched = &rest[..rest.partition_point(|piece| piece.start < field.end())];
        if touched.is_empty()
            || touched
                == [Piece {
                    start: field.start,
                    ty: field.ty,
                }]
        {
            return false;
        }
        if field.is_stored {
            let value = emitter.function.args(&inst)[1];
            touched
                .iter()
                .for_each(|&piece| store(emitter, slot, piece, field, value));
        } else {
            let result = emitter.function.results(&inst)[0];
            let value = gather(emitter, slot, touched, field);
            emitter.emit(Op::Copy, &[result], &[value]);
        }
        true
    });
    Witness::default()
}

fn cut_slot(fields: &[Field]) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    for (cluster, end) in clusters(fields) {
        if is_uniform(cluster) {
            pieces.push(Piece {
                start: cluster[0].start,
                ty: cluster[0].ty,
            });
        } else {
            cut_cluster(cluster, end, &mut pieces)?;
        }
    }
    (pieces.len() <= MOST_FIELDS).then_some(pieces)
}

fn cut_cluster(cluster: &[Field], end: i64, pieces: &mut Vec<Piece>) -> Option<()> {
    let is_awkward =
        |field: &Field| field.ty == Type::F128 || field.ty == Type::Ptr && field.start % 8 != 0;
    if cluster.len() > MOST_FIELDS || cluster.iter().any(is_awkward) {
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
        pieces.push(Piece { start, ty });
        start += i64::from(ty.bytes());
    }
    Some(())
}

/// Whether to keep the word at `start` in one piece. That also suits one that is copied in and out whole, and has its
/// bytes changed between.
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

fn load(emitter: &mut Emitter, slot: Slot, piece: Piece) -> Operand {
    let op = Op::Load(access(emitter.function.slots[slot].align, piece.start));
    emitter.compute(op, piece.ty, &[Operand::Slot(slot, piece.start)])
}

fn gather(emitter: &mut Emitter, slot: Slot, pieces: &[Piece], field: Field) -> Operand {
    let mut bits = None;
    for &piece in pieces {
        let value = load(emitter, slot, piece);
        let placed = emitter.shifted(value, piece.start - field.start, integer(field.ty));
        bits = Some(bits.map_or(placed, |lower| emitter.binary(BinaryOp::Or, lower, placed)));
    }
    emitter.cast(bits.expect("the pieces cover every field"), field.ty)
}

/// Writes to the piece what the store of `value` to the field does.
fn store(emitter: &mut Emitter, slot: Slot, piece: Piece, field: Field, value: Operand) {
    let stored = if field.start <= piece.start && piece.end() <= field.end() {
        emitter.slice(value, piece.start - field.start, piece.ty)
    } else {
        let ty = integer(piece.ty);
        let by = field.start - piece.start;
        let before = load(emitter, slot, piece);
        let placed = emitter.shifted(value, by, ty);
        let written = emitter.shifted(Operand::int(integer(field.ty), -1), by, ty);
        let bits = emitter.cast(before, ty);
        let kept = emitter.binary(
            BinaryOp::And,
            bits,
            Operand::int(ty, !written.as_signed().unwrap_or(0)),
        );
        let merged = emitter.binary(BinaryOp::Or, kept, placed);
        emitter.cast(merged, piece.ty)
    };
    let op = Op::Store(access(emitter.function.slots[slot].align, piece.start));
    emitter.emit(op, &[], &[Operand::Slot(slot, piece.start), stored]);
}
