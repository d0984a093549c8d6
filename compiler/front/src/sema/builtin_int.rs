//! The builtins that count and move bits or detect overflow, spelt out since RV64GC has no instructions for them.

use super::{Checked, Checker};
use crate::Span;
use crate::ast::BinaryOp::{self, *};
use crate::tree::{ExprId, Global};
use crate::types::{IntKind, Ty};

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

    fn count(&mut self, count: Count, value: ExprId) -> ExprId {
        let width = self.width(value);
        let value = self.share(value);
        match count {
            Count::Ones => self.count_ones(value),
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
        (3..self.width(value).ilog2()).fold(value, |value, step| {
            let (low, high) = self.split(value, 1 << step);
            let raised = self.operate_with(Shl, low, 1 << step);
            self.apply(raised, BitOr, high)
        })
    }

    /// `a op b` wrapped into the type of `like`, and whether that changed it.
    fn checked_operation(
        &mut self,
        op: BinaryOp,
        a: ExprId,
        b: ExprId,
        like: ExprId,
    ) -> Checked<(ExprId, ExprId)> {
        let ty = self.exact_type(like).unqualified();
        if let Some(wrong) = [a, b, like]
            .into_iter()
            .find(|&it| !self.types().is_integer(self.ty(it)) || ty.is(Ty::BOOL))
        {
            return self.fail_on(wrong, "overflow builtins take integers, not");
        }
        let [first, second, result] = [self.ty(a), self.ty(b), ty].map(|ty| self.types().shape(ty));
        let widest = first.bits.max(second.bits).max(result.bits);
        let fits = |operand: ExprId| match (
            self.program.int(operand),
            self.types().shape(self.ty(operand)),
        ) {
            (Some(value @ 0..), _) => result.holds(value),
            (_, shape) if shape.signed == result.signed => shape.bits <= result.bits,
            (_, shape) => result.signed && shape.bits < result.bits,
        };
        let (wrapped, overflowed) =
            if fits(a) && fits(b) && matches!(result.bits, 64 | 128) && op != Mul {
                self.checked_in_place(op, a, b, ty)
            } else if widest <= 64 {
                // In twice the width the result is exact. Only a product of unsigned operands needs the top bit.
                let signed = op != Mul || first.signed || second.signed;
                let wide = IntKind::of_size(if widest <= 32 { 8 } else { 16 }, signed)
                    .map_or(ty, IntKind::ty);
                let a = self.convert(a, wide);
                let b = self.convert(b, wide);
                let exact = self.apply(a, op, b);
                let exact = self.share(exact);
                let wrapped = self.convert(exact, ty);
                let restored = self.convert(wrapped, wide);
                (wrapped, self.apply(restored, Ne, exact))
            } else {
                self.checked_beyond_128_bits(op, a, b, ty)
            };
        Ok((wrapped, self.convert(overflowed, Ty::BOOL)))
    }

    /// A sum or difference of operands that the result's type holds.
    fn checked_in_place(&mut self, op: BinaryOp, a: ExprId, b: ExprId, ty: Ty) -> (ExprId, ExprId) {
        let a = self.shared_as(a, ty);
        let b = self.shared_as(b, ty);
        let unsigned = self.unsigned_like(ty);
        let x = self.convert(a, unsigned);
        let y = self.convert(b, unsigned);
        let result = self.apply(x, op, y);
        let result = self.shared_as(result, ty);
        let went_back = self.apply(result, if op == Add { Lt } else { Gt }, a);
        let should_have = self.operate_with(Lt, b, 0);
        (
            result,
            if self.types().is_signed(ty) {
                self.apply(went_back, Ne, should_have)
            } else {
                went_back
            },
        )
    }

    fn shared_as(&mut self, value: ExprId, ty: Ty) -> ExprId {
        let converted = self.convert(value, ty);
        self.share(converted)
    }

    /// A value as `low - borrow * 2^128`.
    fn low_and_borrow(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let value = self.share(value);
        (
            self.convert(value, IntKind::UInt128.ty()),
            self.operate_with(Lt, value, 0),
        )
    }

    fn checked_beyond_128_bits(
        &mut self,
        op: BinaryOp,
        a: ExprId,
        b: ExprId,
        ty: Ty,
    ) -> (ExprId, ExprId) {
        let (a, a_borrow) = self.low_and_borrow(a);
        let (b, b_borrow) = self.low_and_borrow(b);
        let low = self.apply(a, op, b);
        let span = self.span(a);
        let low = self.share(low);
        let (borrow, too_large) = if op == Mul {
            let differ = self.apply(a_borrow, Ne, b_borrow);
            let nonzero = self.operate_with(Ne, low, 0);
            (
                self.apply(differ, BitAnd, nonzero),
                self.magnitude_overflows((a, a_borrow), (b, b_borrow)),
            )
        } else {
            let borrows = self.apply(a_borrow, op, b_borrow);
            let carry = self.apply(if op == Add { low } else { a }, Lt, b);
            (
                self.apply(borrows, if op == Add { Sub } else { Add }, carry),
                self.int(0, Ty::INT, span),
            )
        };
        let wrapped = self.shared_as(low, ty);
        let (kept_low, kept_borrow) = self.low_and_borrow(wrapped);
        let low_differs = self.apply(kept_low, Ne, low);
        let borrow_differs = self.apply(kept_borrow, Ne, borrow);
        let differs = self.apply(low_differs, BitOr, borrow_differs);
        (wrapped, self.logical(LogicalOr, differs, too_large, span))
    }

    /// Whether the magnitude of a product needs more than 128 bits.
    fn magnitude_overflows(&mut self, a: (ExprId, ExprId), b: (ExprId, ExprId)) -> ExprId {
        let span = self.span(a.0);
        let [a, b] = [a, b].map(|(low, negative)| {
            let negated = self.negate(low, span);
            let magnitude = self.choose(negative, negated, low, span);
            self.share(magnitude)
        });
        let greatest = self.int(-1, self.ty(a), span);
        let nonzero = self.operate_with(Ne, a, 0);
        let limit = self.apply(greatest, Div, a);
        let exceeds = self.apply(b, Gt, limit);
        self.logical(LogicalAnd, nonzero, exceeds, span)
    }
}
