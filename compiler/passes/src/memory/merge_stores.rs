//! `merge-stores`: makes one store out of several to neighbouring bytes, if they store constants or
//! the parts of one value.
//!
//! ```text
//! p[0] = x; p[1] = x >> 8;    =>    store p, i16 x
//! ```
//!
//! The word is stored where the last part was. The earlier parts are thereby delayed, so there must
//! be no event in between, and no access that may overlap one of them. The address must be known to
//! be aligned, unless the target allows any. See Davidson and Jinturkar, "Memory Access Coalescing"
//! (1994).

use crate::analysis::UseDef;
use crate::analysis::alias::{Aliases, Location, Overlap};
use crate::analysis::alignment::{Alignments, EventRegion, event_regions};
use crate::ssa::builder::{self, access};
use crate::ssa::edit;
use std::cell::LazyCell;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Access, BinaryOp, Context, Function, Inst, Op, Operand, Target, Type, UnaryOp, Var, Witness,
};

/// How many stores wait for their neighbours at a time.
const MAX_WAITING: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Constant(u64),
    /// The bytes of a variable from this one up.
    Part(Var, i64),
}

struct Store {
    /// Its place among all the function's instructions.
    position: usize,
    region: EventRegion,
    pointer: Operand,
    location: Location,
    bytes: i64,
    content: Content,
}

#[derive(Clone, Copy)]
enum Change {
    Remove,
    Widen {
        pointer: Operand,
        ty: Type,
        content: Content,
    },
}

/// Runs `merge-stores` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let is_narrow_store = |inst: &&Inst| narrow_store(function, inst).is_some();
    if !edit::is_generic_ssa(function) || function.insts().filter(is_narrow_store).nth(1).is_none()
    {
        return Witness::default();
    }
    let changes = find_changes(function, context);
    if changes.iter().all(Option::is_none) {
        return Witness::default();
    }
    let mut changes = changes.into_iter();
    builder::rewrite(function, |builder, _| {
        let change = changes.next().flatten();
        if let Some(Change::Widen {
            pointer,
            ty,
            content,
        }) = change
        {
            let value = match content {
                Content::Constant(bits) => Operand::Const(ty, bits),
                Content::Part(whole, start) => builder.slice(whole.into(), start, ty),
            };
            let align = if context.target.misaligned_access {
                1
            } else {
                ty.bytes() as u8
            };
            builder.emit(Op::Store(access(align, 0)), &[], &[pointer, value]);
        }
        change.is_some()
    });
    Witness::default()
}

/// The pointer, value and length of a plain store of less than a word.
fn narrow_store(function: &Function, inst: &Inst) -> Option<(Operand, Operand, i64)> {
    let (
        Op::Store(Access {
            volatile: false, ..
        }),
        &[pointer, value],
    ) = (inst.op, function.args(inst))
    else {
        return None;
    };
    Some((pointer, value, function.type_of(value)?.bytes().into())).filter(|store| store.2 < 8)
}

fn find_changes(function: &Function, context: &Context) -> Vec<Option<Change>> {
    let cfg = Cfg::new(function);
    let aliases = Aliases::new(function, &cfg, context.globals);
    let use_def = UseDef::new(function);
    let alignments = LazyCell::new(|| Alignments::new(function, &cfg, &aliases));
    let is_allowed = |store: &Store, ty: Type| {
        let known = || alignments.of(function, store.region, store.location.address);
        context.target.misaligned_access || u32::from(known()) >= ty.bytes()
    };
    let mut changes = vec![None; function.inst_count()];
    let mut waiting = Vec::<Store>::new();
    for (position, (region, inst)) in event_regions(function).enumerate() {
        let read = aliases.read(function, inst);
        let written = aliases.written(function, inst);
        let meets = |location: Location| {
            waiting
                .iter()
                .any(|it| aliases.overlap(&it.location, &location) != Overlap::None)
        };
        let is_barrier =
            inst.op.is_event() || inst.op.is_terminator() || inst.op == Op::LifetimeEnd;
        let is_long = written.is_some() && !matches!(inst.op, Op::Store(_));
        if is_barrier
            || is_long
            || waiting.len() == MAX_WAITING
            || read.into_iter().chain(written).any(meets)
        {
            merge(&mut waiting, &mut changes, &context.target, is_allowed);
        }
        if let Some(((pointer, value, bytes), location)) = narrow_store(function, inst).zip(written)
            && let Some(content) = content(function, &use_def, value, bytes)
        {
            waiting.push(Store {
                position,
                region,
                pointer,
                location,
                bytes,
                content,
            });
        }
    }
    changes
}

/// What the low `bytes` of the value are, seen through truncations and shifts by whole bytes.
fn content(function: &Function, use_def: &UseDef, value: Operand, bytes: i64) -> Option<Content> {
    const MAX_STEPS: usize = 16;
    let (mut var, mut start) = match value {
        Operand::Const(_, bits) => return Some(Content::Constant(bits)),
        _ => (value.as_var()?, 0),
    };
    for _ in 0..MAX_STEPS {
        let Some(operation) = use_def.operation(function, var.into()) else {
            break;
        };
        let (source, by) = match operation {
            (
                Op::Unary {
                    op: UnaryOp::Trunc | UnaryOp::Zext | UnaryOp::Sext,
                    ..
                },
                &[Operand::Var(source)],
            ) => (source, 0),
            (Op::Binary { op, .. }, &[Operand::Var(source), Operand::Const(_, bits)]) => match op {
                BinaryOp::LShr | BinaryOp::AShr if bits.is_multiple_of(8) && bits < 64 => {
                    (source, bits as i64 / 8)
                }
                BinaryOp::And if i64::from(bits.trailing_ones()) >= 8 * (start + bytes) => {
                    (source, 0)
                }
                _ => break,
            },
            _ => break,
        };
        if start + by + bytes > function.vars[source].ty.bytes().into() {
            break;
        }
        var = source;
        start += by;
    }
    Some(Content::Part(var, start))
}

/// Finds the words among the waiting stores, notes the changes, and empties the list.
fn merge(
    waiting: &mut Vec<Store>,
    changes: &mut [Option<Change>],
    target: &Target,
    is_allowed: impl Fn(&Store, Type) -> bool,
) {
    waiting.sort_by_key(|store| {
        let address = store.location.address;
        (address.base, address.index, address.offset)
    });
    let mut rest = &waiting[..];
    while let [first, _, ..] = rest {
        let filled = |ty: Type| {
            Some((
                ty,
                fill(rest, ty, target).filter(|_| is_allowed(first, ty))?,
            ))
        };
        let word = [Type::I64, Type::I32, Type::I16]
            .into_iter()
            .find_map(filled);
        let Some((ty, (count, content))) = word else {
            rest = &rest[1..];
            continue;
        };
        let positions = rest[..count].iter().map(|store| store.position);
        for position in positions.clone() {
            changes[position] = Some(Change::Remove);
        }
        changes[positions.fold(0, usize::max)] = Some(Change::Widen {
            pointer: first.pointer,
            ty,
            content,
        });
        rest = &rest[count..];
    }
    waiting.clear();
}

/// How many of the stores make up a word of this type, and what it holds, if that saves
/// instructions.
fn fill(stores: &[Store], ty: Type, target: &Target) -> Option<(usize, Content)> {
    let first = &stores[0];
    let length = i64::from(ty.bytes());
    let mut content = first.content;
    let mut filled = first.bytes;
    let mut count = 1;
    while filled < length {
        let next = stores.get(count)?;
        let mut expected = first.location.address;
        expected.offset = expected.offset.wrapping_add(filled);
        content = match (content, next.content) {
            _ if next.location.address != expected => return None,
            (Content::Constant(low), Content::Constant(high)) => {
                Content::Constant(low | high << (8 * filled))
            }
            (Content::Part(whole, start), part) if part == Content::Part(whole, start + filled) => {
                content
            }
            _ => return None,
        };
        filled += next.bytes;
        count += 1;
    }
    // A constant takes one instruction for 12 bits and two for 32, and a longer one is worth eight
    // bytes' stores.
    let least_count = match content {
        Content::Constant(bits) => match Operand::Const(ty, bits).as_signed()? {
            value if target.fits_immediate(value) => 2,
            value if i32::try_from(value).is_ok() => 3,
            _ => 8,
        },
        Content::Part(..) => 2,
    };
    (filled == length && count >= least_count).then_some((count, content))
}
