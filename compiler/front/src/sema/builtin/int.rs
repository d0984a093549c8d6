//! The builtins that count and move bits. Zbb has an instruction for each. Without it, they
//! expand to the branch-free sequences of Warren, "Hacker's Delight", 2002, chapters 5 and 7.

use crate::Span;
use crate::ast::BinaryOp::{self, Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, Global, Intrinsic};
use crate::types::{IntKind, Ty};
use vouch_ir::UnaryOp;

#[derive(Clone, Copy)]
pub enum IntBuiltin {
    Count(Count, Ty),
    SwapBytes(Ty),
    /// With the type of all three operands, if the name fixes it.
    Overflow(BinaryOp, Option<Ty>),
    WouldOverflow(BinaryOp),
}

#[derive(Clone, Copy)]
pub enum Count {
    Ones,
    Parity,
    LeadingZeros,
    TrailingZeros,
    FirstSet,
    RedundantSigns,
}

pub fn lookup(name: &str) -> Option<IntBuiltin> {
    let operator = |name| {
        [("add", Add), ("sub", Sub), ("mul", Mul)]
            .into_iter()
            .find(|it| it.0 == name)
            .map(|it| it.1)
    };
    if let Some(bits) = name.strip_prefix("bswap") {
        let index = ["16", "32", "64", "128"]
            .iter()
            .position(|&known| known == bits)?;
        return Some(IntBuiltin::SwapBytes(
            IntKind::of_size(2 << index, false)?.ty(),
        ));
    }
    if let Some(stem) = name.strip_suffix("_overflow_p") {
        return operator(stem).map(IntBuiltin::WouldOverflow);
    }
    if let Some(stem) = name.strip_suffix("_overflow") {
        let typed = sized(stem).find_map(|(stem, kind)| match stem.split_at_checked(1)? {
            ("s", op) => Some(IntBuiltin::Overflow(operator(op)?, Some(kind.ty()))),
            ("u", op) => Some(IntBuiltin::Overflow(
                operator(op)?,
                Some(kind.unsigned().ty()),
            )),
            _ => None,
        });
        return typed.or(operator(stem).map(|op| IntBuiltin::Overflow(op, None)));
    }
    sized(name).find_map(|(stem, kind)| {
        let count = match stem {
            "popcount" => Count::Ones,
            "parity" => Count::Parity,
            "clz" => Count::LeadingZeros,
            "ctz" => Count::TrailingZeros,
            "ffs" => Count::FirstSet,
            "clrsb" => Count::RedundantSigns,
            _ => return None,
        };
        Some(IntBuiltin::Count(count, kind.unsigned().ty()))
    })
}

/// The name with each type that its suffix may stand for.
fn sized(name: &str) -> impl Iterator<Item = (&str, IntKind)> {
    let suffixes = [
        ("", IntKind::Int),
        ("l", IntKind::Long),
        ("ll", IntKind::LongLong),
    ];
    suffixes
        .into_iter()
        .filter_map(move |(suffix, kind)| Some((name.strip_suffix(suffix)?, kind)))
}

/// Runs of `width` ones and `width` zeros in turn, ones lowest.
fn stripes(width: i128) -> i128 {
    (u128::MAX / ((1 << width) + 1)) as i128
}

impl Checker<'_> {
    pub fn int_builtin(&mut self, builtin: IntBuiltin, args: &[ExprId], span: Span) -> Checked {
        match (builtin, args) {
            (IntBuiltin::Count(count, ty), &[value]) => {
                let value = self.convert_argument(value, ty, 1)?;
                let count = self.sharing(|this| this.count(count, value));
                Ok(self.convert(count, Ty::INT))
            }
            (IntBuiltin::SwapBytes(ty), &[value]) => {
                let value = self.convert_argument(value, ty, 1)?;
                Ok(self.sharing(|this| this.swap_bytes(value)))
            }
            (IntBuiltin::Overflow(op, ty), &[mut a, mut b, mut result]) => {
                if let Some(ty) = ty {
                    let pointer = self.program.types.pointer(ty);
                    a = self.convert_argument(a, ty, 1)?;
                    b = self.convert_argument(b, ty, 2)?;
                    result = self.convert_argument(result, pointer, 3)?;
                }
                let place = self.dereference(result, span)?;
                self.require_modifiable(place, span)?;
                self.try_sharing(|this| {
                    let (wrapped, overflowed) = this.checked_operation(op, a, b, place)?;
                    let store = this.assign(place, wrapped, span);
                    Ok(this.then(store, overflowed))
                })
            }
            (IntBuiltin::WouldOverflow(op), &[a, b, like]) => self.try_sharing(|this| {
                let overflowed = this.checked_operation(op, a, b, like)?.1;
                Ok(this.after(like, overflowed))
            }),
            _ => self.wrong_arguments(span),
        }
    }

    pub fn is_absolute_value(&self, callee: ExprId) -> bool {
        let is_abs = |global: &Global| {
            matches!(
                global.link_name.as_str(),
                "abs" | "labs" | "llabs" | "imaxabs"
            ) && !global.internal
                && !global.is_defined()
        };
        self.program
            .addressed_global(callee)
            .is_some_and(|id| is_abs(&self.program.globals[id]))
            && self.options.knows_library()
            && self
                .prototype_of(callee)
                .is_some_and(|prototype| self.types().is_signed(prototype.result))
    }

    pub fn absolute_value(&mut self, value: ExprId) -> ExprId {
        self.sharing(|this| {
            let value = this.share(value);
            let sign = this.operate_with(Shr, value, this.width(value) - 1);
            let sign = this.share(sign);
            let flipped = this.apply(value, BitXor, sign);
            this.apply(flipped, Sub, sign)
        })
    }

    fn width(&self, value: ExprId) -> i128 {
        self.types().shape(self.ty(value)).bits.into()
    }

    /// `value op (value >> by)`, shared.
    fn fold_down(&mut self, value: ExprId, op: BinaryOp, by: i128) -> ExprId {
        let shifted = self.operate_with(Shr, value, by);
        let result = self.apply(value, op, shifted);
        self.share(result)
    }

    /// The operation as one instruction, if the machine has that. A constant is left to fold.
    fn at_once(&mut self, op: UnaryOp, value: ExprId) -> Option<ExprId> {
        let pays = self.options.extensions.zbb
            && self.width(value) <= 64
            && self.evaluator().value(value).is_none();
        pays.then(|| {
            self.intrinsic(
                Intrinsic::Bits(op),
                &[value],
                self.ty(value),
                self.span(value),
            )
        })
    }

    fn count(&mut self, count: Count, value: ExprId) -> ExprId {
        let width = self.width(value);
        let value = self.share(value);
        let op = match count {
            Count::Ones => Some(UnaryOp::CountOnes),
            Count::LeadingZeros => Some(UnaryOp::LeadingZeros),
            Count::TrailingZeros => Some(UnaryOp::TrailingZeros),
            _ => None,
        };
        match count {
            _ if let Some(counted) = op.and_then(|op| self.at_once(op, value)) => counted,
            Count::Ones => self.count_ones(value),
            Count::Parity if let Some(ones) = self.at_once(UnaryOp::CountOnes, value) => {
                self.operate_with(BitAnd, ones, 1)
            }
            Count::Parity => {
                let folded = (0..width.ilog2()).fold(value, |value, step| {
                    self.fold_down(value, BitXor, 1 << step)
                });
                self.operate_with(BitAnd, folded, 1)
            }
            Count::LeadingZeros => {
                let smeared = (0..width.ilog2())
                    .fold(value, |value, step| self.fold_down(value, BitOr, 1 << step));
                let above = self.operate_with(BitXor, smeared, -1);
                self.count(Count::Ones, above)
            }
            Count::TrailingZeros => {
                let less = self.operate_with(Sub, value, 1);
                let inverse = self.operate_with(BitXor, value, -1);
                let below = self.apply(less, BitAnd, inverse);
                self.count(Count::Ones, below)
            }
            Count::FirstSet => {
                let zeros = self.count(Count::TrailingZeros, value);
                let position = self.operate_with(Add, zeros, 1);
                self.choose(value, position, value, self.span(value))
            }
            Count::RedundantSigns => {
                let doubled = self.operate_with(Shl, value, 1);
                let changes = self.apply(value, BitXor, doubled);
                let changes = self.operate_with(BitOr, changes, 1);
                self.count(Count::LeadingZeros, changes)
            }
        }
    }

    /// Sums bits in pairs, nibbles and bytes, and then the bytes by multiplying.
    fn count_ones(&mut self, value: ExprId) -> ExprId {
        let high_bits = self.operate_with(Shr, value, 1);
        let high_bits = self.operate_with(BitAnd, high_bits, stripes(1));
        let pairs = self.apply(value, Sub, high_bits);
        let (low, high) = self.split(pairs, 2);
        let nibbles = self.apply(low, Add, high);
        let nibbles = self.share(nibbles);
        let bytes = self.fold_down(nibbles, Add, 4);
        let bytes = self.operate_with(BitAnd, bytes, stripes(4));
        let sums = self.operate_with(Mul, bytes, 0x0101_0101_0101_0101);
        self.operate_with(Shr, sums, self.width(value) - 8)
    }

    /// The even and the odd fields of `width` bits, each in the even positions.
    fn split(&mut self, value: ExprId, width: i128) -> (ExprId, ExprId) {
        let value = self.share(value);
        let shifted = self.operate_with(Shr, value, width);
        (
            self.operate_with(BitAnd, value, stripes(width)),
            self.operate_with(BitAnd, shifted, stripes(width)),
        )
    }

    fn swap_bytes(&mut self, value: ExprId) -> ExprId {
        if let Some(swapped) = self.at_once(UnaryOp::SwapBytes, value) {
            return swapped;
        }
        (3..self.width(value).ilog2()).fold(value, |value, step| {
            let (low, high) = self.split(value, 1 << step);
            let raised = self.operate_with(Shl, low, 1 << step);
            self.apply(raised, BitOr, high)
        })
    }
}
