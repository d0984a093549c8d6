//! Where the members of a struct or union go: the psABI's rules, and gcc's for `packed`, `aligned`
//! and `#pragma pack`.

use super::{BitRange, Field, MAX_OBJECT_SIZE, RecordBody, Ty, Types};
use crate::Name;

pub struct MemberSpec {
    pub name: Option<Name>,
    pub ty: Ty,
    pub width: Option<u8>,
    pub packed: bool,
    /// From `aligned` or `_Alignas`.
    pub align: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct LayoutRules {
    pub is_union: bool,
    pub packed: bool,
    /// From `aligned` on the type.
    pub align: Option<u64>,
    /// From `#pragma pack`.
    pub max_align: Option<u64>,
}

/// The layout, with an empty index of names; or `None` if it is too large.
pub fn lay_out(types: &Types, members: &[MemberSpec], rules: LayoutRules) -> Option<RecordBody> {
    let mut body = RecordBody {
        align: rules.align.unwrap_or(1),
        ..RecordBody::default()
    };
    let mut end_bit = 0;
    for member in members {
        let align = member_align(types, member, rules);
        let from = if rules.is_union { 0 } else { end_bit };
        let size =
            Some(types.size(member.ty)).filter(|&size| size <= MAX_OBJECT_SIZE - from / 8)?;
        let (start, length) = match member.width {
            Some(width) => (
                bit_field_start(types, member, width.into(), from, rules),
                width.into(),
            ),
            None => (from.next_multiple_of(8 * align), 8 * size),
        };
        end_bit = Some(end_bit.max(start + length)).filter(|end| end / 8 <= MAX_OBJECT_SIZE)?;
        if member.name.is_some() || member.width.is_none() {
            body.align = body.align.max(align);
        }
        let shift = (start % 8) as u8;
        let bits = member.width.map(|width| BitRange {
            bytes: (shift + width).div_ceil(8),
            shift,
            width,
        });
        body.fields.push(Field {
            name: member.name,
            ty: member.ty,
            offset: start / 8,
            align,
            bits,
        });
        body.member_quals = body.member_quals | types.deep_quals(member.ty);
    }
    body.size = end_bit.div_ceil(8).next_multiple_of(body.align);
    let is_empty = |member: &MemberSpec| {
        member.width == Some(0) || types.body(member.ty).is_some_and(|it| it.is_empty_struct)
    };
    body.is_empty_struct = !rules.is_union && members.iter().all(is_empty);
    widen_accesses(types, &mut body, rules.is_union);
    Some(body)
}

fn member_align(types: &Types, member: &MemberSpec, rules: LayoutRules) -> u64 {
    // Under the pragma, a packed bit-field still aligns its record.
    let packed =
        (member.packed || rules.packed) && (member.width.is_none() || rules.max_align.is_none());
    let natural = if packed { 1 } else { types.align(member.ty) };
    natural
        .max(member.align.unwrap_or(1))
        .min(rules.max_align.unwrap_or(u64::MAX))
}

fn bit_field_start(
    types: &Types,
    member: &MemberSpec,
    width: u64,
    from: u64,
    rules: LayoutRules,
) -> u64 {
    let unit = 8 * types.align(member.ty);
    if width == 0 {
        return from.next_multiple_of(unit.max(8 * member.align.unwrap_or(1)));
    }
    let asked = member
        .align
        .map(|align| align.min(rules.max_align.unwrap_or(align)));
    let start = asked.map_or(from, |align| from.next_multiple_of(8 * align));
    let may_straddle = member.packed || rules.packed || rules.max_align.is_some();
    let straddles = (start % unit + width).div_ceil(unit) > 8 * types.size(member.ty) / unit;
    if straddles && !may_straddle {
        start.next_multiple_of(unit)
    } else {
        start
    }
}

/// Gives each bit-field a single machine access where one fits in its memory location (C17 3.14):
/// its run of bit-fields and the padding after them.
fn widen_accesses(types: &Types, body: &mut RecordBody, is_union: bool) {
    let in_run = |field: &Field| field.bits.is_some_and(|bits| bits.width > 0);
    let mut first = 0;
    while first < body.fields.len() {
        let length = body.fields[first..]
            .iter()
            .take_while(|field| in_run(field))
            .count();
        let (run, rest) = body.fields[first..].split_at_mut(length);
        if let Some(start) = run.first().map(|field| field.offset) {
            let next = rest
                .iter()
                .find(|field| field.bits.is_none() || in_run(field))
                .filter(|_| !is_union);
            let room = start..next.map_or(body.size, |field| field.offset);
            run.iter_mut()
                .for_each(|field| widen_access(field, types.size(field.ty), &room));
        }
        first += length + 1;
    }
}

fn widen_access(field: &mut Field, declared_size: u64, room: &std::ops::Range<u64>) {
    let Some(bits) = &mut field.bits else { return };
    let offset = field.offset;
    let end = field.offset + u64::from(bits.bytes);
    // The declared unit comes first, so that neighbouring fields share one access.
    let aligned = [declared_size.min(8), 1, 2, 4, 8].map(|size| (offset / size * size, size));
    let unaligned = [2, 4, 8].map(|size| (offset.min(room.end.saturating_sub(size)), size));
    let fits = |&(start, size): &(u64, u64)| {
        room.start <= start && end <= start + size && start + size <= room.end
    };
    if let Some((start, size)) = aligned.into_iter().chain(unaligned).find(fits) {
        bits.shift += 8 * (offset - start) as u8;
        bits.bytes = size as u8;
        field.offset = start;
    }
}
