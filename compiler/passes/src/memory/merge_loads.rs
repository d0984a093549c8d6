//! `merge-loads`: loads as one word the bytes that a block loads separately and combines in
//! little-endian order.
//!
//! ```text
//! p[0] | p[1] << 8 | p[2] << 16 | p[3] << 24    =>    load i32 p
//! ```
//!
//! For each value, the pass tracks which byte of memory each of its bytes comes from. The word is
//! loaded where the last part was combined, and there must be no write or event since the first
//! part was loaded. Its address must be known to be aligned, unless the target allows any. See
//! Davidson and Jinturkar, "Memory Access Coalescing" (1994).

use crate::analysis::alias::{Affine, Aliases};
use crate::analysis::alignment::{Alignments, event_regions_of};
use crate::ssa::builder::{self, access};
use crate::ssa::edit;
use std::cell::LazyCell;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    BinaryOp, Context, Function, Inst, Op, Operand, SecondaryMap, Type, UnaryOp, Var, Witness,
};

/// An integer each of whose bytes is either zero or from memory.
#[derive(Clone, Copy)]
struct LoadedBytes {
    /// Where its lowest byte would come from. The others follow.
    origin: Affine,
    /// One bit for each byte that is from memory.
    present: u8,
    /// The state of memory that it was loaded from. Each write, event and end of a block starts a
    /// new one.
    version: u32,
    /// A pointer that one of the loads used, and its distance from `origin`.
    pointer: (Operand, i64),
}

impl LoadedBytes {
    /// The first byte and the type of a single load that gives it.
    fn as_load(self) -> Option<(i64, Type)> {
        let first = self.present.trailing_zeros();
        let count = self.present.count_ones();
        let ty = Type::int_of_bytes(count.into())?;
        (self.present >> first == all_bytes(ty)).then_some((first.into(), ty))
    }

    fn includes(self, other: LoadedBytes) -> bool {
        let ours = self.origin;
        let theirs = other.origin;
        let distance = theirs.offset.wrapping_sub(ours.offset);
        (self.version, ours.base, ours.index) == (other.version, theirs.base, theirs.index)
            && (-8..8).contains(&distance)
            && u32::from(other.present) << (8 + distance) & !(u32::from(self.present) << 8) == 0
    }
}

fn all_bytes(ty: Type) -> u8 {
    u8::MAX >> 8u32.saturating_sub(ty.bytes())
}

/// Runs `merge-loads` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let is_shift = |inst: &Inst| {
        matches!(
            inst.op,
            Op::Binary {
                op: BinaryOp::Shl | BinaryOp::Mul,
                ..
            }
        )
    };
    if !edit::is_generic_ssa(function) || !function.insts().any(is_shift) {
        return Witness::default();
    }
    let words = find_words(function, context);
    if words.is_empty() {
        return Witness::default();
    }
    let mut by_result = SecondaryMap::new();
    for (result, word) in words {
        by_result[result] = Some(word);
    }
    builder::rewrite(function, |builder, inst| {
        let &[result] = builder.function.results(&inst) else {
            return false;
        };
        let Some((word, (first, ty))) =
            by_result[result].and_then(|word| Some((word, word.as_load()?)))
        else {
            return false;
        };
        let pointer = builder.displace(word.pointer.0, first - word.pointer.1);
        let align = if context.target.misaligned_access {
            1
        } else {
            ty.bytes() as u8
        };
        let loaded = builder.compute(Op::Load(access(align, 0)), ty, &[pointer]);
        let value = builder.shifted(loaded, first, builder.type_of(result.into()));
        builder.emit(Op::Copy, &[result], &[value]);
        true
    });
    Witness::default()
}

/// The combinations that one load can replace, without those that are part of a larger one.
fn find_words(function: &Function, context: &Context) -> Vec<(Var, LoadedBytes)> {
    let cfg = Cfg::new(function);
    let aliases = Aliases::new(function, &cfg, context.globals);
    let alignments = LazyCell::new(|| Alignments::new(function, &cfg, &aliases));
    let mut known = SecondaryMap::<Var, Option<LoadedBytes>>::new();
    let mut version = 0;
    let mut words: Vec<(Var, LoadedBytes)> = Vec::new();
    for (region, inst) in cfg
        .reverse_postorder()
        .iter()
        .flat_map(|&block| event_regions_of(function, block))
    {
        let is_barrier =
            inst.op.is_event() || inst.op.is_terminator() || inst.op == Op::LifetimeEnd;
        version += u32::from(is_barrier || aliases.written(function, inst).is_some());
        let &[result] = function.results(inst) else {
            continue;
        };
        let bytes = match aliases.read(function, inst) {
            Some(location) => {
                let ty = function.vars[result].ty;
                let pointer = (function.args(inst)[0], 0);
                ty.is_int().then(|| LoadedBytes {
                    origin: location.address,
                    present: all_bytes(ty),
                    version,
                    pointer,
                })
            }
            None => derive(function, inst, |operand| {
                known[operand.as_var()?].filter(|it| it.version == version)
            }),
        };
        let Some(bytes) = bytes else { continue };
        known[result] = Some(bytes);
        let is_join = matches!(
            inst.op,
            Op::Binary {
                op: BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add,
                ..
            }
        );
        let is_allowed = |(first, ty): (i64, Type)| {
            let address = Affine {
                offset: bytes.origin.offset.wrapping_add(first),
                ..bytes.origin
            };
            context.target.misaligned_access
                || u32::from(alignments.of(function, region, address)) >= ty.bytes()
        };
        if is_join && bytes.as_load().is_some_and(is_allowed) {
            while words.pop_if(|part| bytes.includes(part.1)).is_some() {}
            words.push((result, bytes));
        }
    }
    words
}

/// Where the bytes of the result come from, given where those of the arguments do.
fn derive(
    function: &Function,
    inst: &Inst,
    known: impl Fn(Operand) -> Option<LoadedBytes>,
) -> Option<LoadedBytes> {
    let args = function.args(inst);
    let ty = function.vars[function.results(inst)[0]].ty;
    let first = known(*args.first()?)?;
    let raised = |bits: u64| {
        let by = (bits.is_multiple_of(8) && bits < ty.bits().into()).then_some(bits as i64 / 8)?;
        let origin = Affine {
            offset: first.origin.offset.wrapping_sub(by),
            ..first.origin
        };
        Some(LoadedBytes {
            origin,
            present: first.present << by,
            pointer: (first.pointer.0, first.pointer.1 + by),
            ..first
        })
    };
    let bytes = match (inst.op, &args[1..]) {
        (
            Op::Copy
            | Op::Unary {
                op: UnaryOp::Zext | UnaryOp::Trunc,
                ..
            },
            _,
        ) => first,
        (
            Op::Unary {
                op: UnaryOp::Sext, ..
            },
            _,
        ) if first.present >> (function.type_of(args[0])?.bytes() - 1) == 0 => first,
        (
            Op::Binary {
                op: BinaryOp::Shl, ..
            },
            &[Operand::Const(_, bits)],
        ) => raised(bits)?,
        (
            Op::Binary {
                op: BinaryOp::Mul, ..
            },
            &[Operand::Const(_, factor)],
        ) if factor.is_power_of_two() => raised(factor.ilog2().into())?,
        (
            Op::Binary {
                op: BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add,
                ..
            },
            &[other],
        ) => {
            let other = known(other)
                .filter(|it| it.origin == first.origin && it.present & first.present == 0)?;
            LoadedBytes {
                present: first.present | other.present,
                ..first
            }
        }
        _ => return None,
    };
    Some(LoadedBytes {
        present: bytes.present & all_bytes(ty),
        ..bytes
    })
}
