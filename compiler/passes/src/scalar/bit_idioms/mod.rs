//! `bit-idioms`: finds the byte swaps and the counts of bits that plain C spells with shifts and
//! masks, on a machine that has an instruction for each.
//!
//! ```text
//! x >> 24 | (x >> 8 & 0xff00) | (x << 8 & 0xff0000) | x << 24    =>    swapbytes x
//! ```
//!
//! An expression of one value is worked out as a `BitSum` of that value, and compared with the
//! sums that those operations are. Every variable keeps its value, so the witness is empty.

mod sum;

use crate::analysis::UseDef;
use crate::scalar::dce;
use crate::ssa::edit;
use sum::BitSum;
use vouch_ir::{BinaryOp, Context, Function, Inst, Op, Operand, Type, UnaryOp, Witness};

/// No idiom has more operations than this.
const MAX_OPERATIONS: usize = 48;

/// An operation on the low bits of a value, whose result is zero-extended or truncated.
struct Idiom {
    op: UnaryOp,
    ty: Type,
    source: Operand,
}

/// Runs `bit-idioms` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) || !context.target.extensions.zbb {
        return Witness::default();
    }
    let use_def = UseDef::new(function);
    let finder = Finder {
        function,
        use_def: &use_def,
    };
    let mut found = Vec::new();
    for &block in &function.layout {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            found.extend(finder.idiom(inst).map(|idiom| (block, index, idiom)));
        }
    }
    for (block, index, idiom) in found.iter().rev() {
        let code = idiom.code(function, &function.blocks[*block].insts[*index].clone());
        function.blocks[*block].insts.splice(index..=index, code);
    }
    if !found.is_empty() {
        dce::remove_dead_code(function);
    }
    Witness::default()
}

impl Idiom {
    /// The instructions that take the place of `root`.
    fn code(&self, function: &mut Function, root: &Inst) -> Vec<Inst> {
        let result = function.results(root)[0];
        let resize = |from: Type, to: Type| {
            let op = if from > to {
                UnaryOp::Trunc
            } else {
                UnaryOp::Zext
            };
            (from != to).then_some((op, to))
        };
        let source_type = function.type_of(self.source).unwrap_or(self.ty);
        let steps = [
            resize(source_type, self.ty),
            Some((self.op, self.ty)),
            resize(self.ty, function.vars[result].ty),
        ];
        let mut steps = steps.into_iter().flatten().peekable();
        let mut value = self.source;
        let mut code = Vec::new();
        while let Some((op, ty)) = steps.next() {
            let var = if steps.peek().is_some() {
                function.add_var(ty)
            } else {
                result
            };
            code.push(function.pool.derive(
                root,
                Op::Unary { op, strict: false },
                &[var],
                &[value],
            ));
            value = var.into();
        }
        code
    }
}

struct Finder<'a> {
    function: &'a Function,
    use_def: &'a UseDef,
}

impl Finder<'_> {
    fn idiom(&self, inst: &Inst) -> Option<Idiom> {
        use BinaryOp::*;
        let Op::Binary {
            op: Or | Xor | Add | LShr | AShr | And,
            ..
        } = inst.op
        else {
            return None;
        };
        let root = Operand::Var(self.function.results(inst)[0]);
        let root_type = self.function.type_of(root)?;
        self.shared_operands(root).into_iter().find_map(|source| {
            let source_type = self.function.type_of(source).filter(|ty| ty.is_int())?;
            let sum = self.sum(root, &mut vec![(source, BitSum::whole(source_type))], 0)?;
            let mut types = [Type::I16, Type::I32, Type::I64]
                .into_iter()
                .filter(|&ty| ty <= source_type);
            types.find_map(|ty| {
                let bits = ty.bits();
                let swapped = BitSum::new(root_type, bits, |bit| 1 << (bit ^ (bits - 8)));
                if sum == swapped && ty <= root_type {
                    let op = UnaryOp::SwapBytes;
                    return Some(Idiom { op, ty, source });
                }
                (ty != Type::I16 && sum == BitSum::new(root_type, bits, |_| 1))
                    .then(|| self.count(ty, source))
            })
        })
    }

    /// The count of the ones of `source`, or of the zeros that those stand for.
    fn count(&self, ty: Type, source: Operand) -> Idiom {
        let is_whole = self.function.type_of(source) == Some(ty);
        let trailing = || Some((UnaryOp::TrailingZeros, self.below_lowest_one(source)?));
        let leading = || Some((UnaryOp::LeadingZeros, self.above_highest_one(source, ty)?));
        let zeros = is_whole.then(|| trailing().or_else(leading)).flatten();
        let (op, source) = zeros.unwrap_or((UnaryOp::CountOnes, source));
        Idiom { op, ty, source }
    }

    /// The operands of `value`, if it is this operation.
    fn operands(&self, value: Operand, wanted: BinaryOp) -> Option<[Operand; 2]> {
        match self.use_def.operation(self.function, value)? {
            (Op::Binary { op, .. }, &[a, b]) if op == wanted => Some([a, b]),
            _ => None,
        }
    }

    /// The first operand of `value`, if it is this operation with this constant.
    fn with_constant(&self, value: Operand, op: BinaryOp, constant: i64) -> Option<Operand> {
        let [a, b] = self.operands(value, op)?;
        (b.as_signed() == Some(constant)).then_some(a)
    }

    fn either_way(
        &self,
        value: Operand,
        op: BinaryOp,
        accept: impl Fn(Operand, Operand) -> Option<Operand>,
    ) -> Option<Operand> {
        let [a, b] = self.operands(value, op)?;
        accept(a, b).or_else(|| accept(b, a))
    }

    /// `x`, if the value is `(x - 1) & ~x` or `(x & -x) - 1`.
    fn below_lowest_one(&self, value: Operand) -> Option<Operand> {
        let decremented = |value| {
            self.with_constant(value, BinaryOp::Add, -1)
                .or_else(|| self.with_constant(value, BinaryOp::Sub, 1))
        };
        let borrowed = self.either_way(value, BinaryOp::And, |less, inverse| {
            decremented(less).filter(|&x| self.with_constant(inverse, BinaryOp::Xor, -1) == Some(x))
        });
        borrowed.or_else(|| {
            self.either_way(decremented(value)?, BinaryOp::And, |x, negated| {
                let [zero, other] = self.operands(negated, BinaryOp::Sub)?;
                (zero.as_signed() == Some(0) && other == x).then_some(x)
            })
        })
    }

    /// `x`, if the value is its inverse after `x |= x >> 1`, `x |= x >> 2` and so on.
    fn above_highest_one(&self, value: Operand, ty: Type) -> Option<Operand> {
        let smeared = self.with_constant(value, BinaryOp::Xor, -1)?;
        (0..ty.bits().ilog2())
            .rev()
            .try_fold(smeared, |smeared, step| {
                self.either_way(smeared, BinaryOp::Or, |x, shifted| {
                    self.with_constant(shifted, BinaryOp::LShr, 1 << step)
                        .filter(|&other| other == x)
                })
            })
    }

    /// The operation that computes the value, if it may keep the form of a sum.
    fn linear_operation(&self, value: Operand) -> Option<(Op, &[Operand])> {
        use BinaryOp::*;
        let (op, args) = self.use_def.operation(self.function, value)?;
        let has_constant = matches!(args, [_, Operand::Const(..)]);
        let is_linear = match op {
            Op::Binary {
                op: Add | Sub | Or | Xor,
                ..
            } => args.iter().all(|arg| arg.as_var().is_some()),
            Op::Binary {
                op: Mul | And | Shl | LShr | AShr,
                ..
            } => has_constant,
            Op::Unary { op, .. } => matches!(op, UnaryOp::Trunc | UnaryOp::Zext | UnaryOp::Sext),
            _ => false,
        };
        is_linear.then_some((op, args))
    }

    /// The values that the expression reads more than once. An idiom reads its source so.
    fn shared_operands(&self, root: Operand) -> Vec<Operand> {
        let mut seen = vec![root];
        let mut shared = Vec::new();
        let mut next = 0;
        while let Some(&value) = seen.get(next).filter(|_| next < MAX_OPERATIONS) {
            next += 1;
            let args = self.linear_operation(value).map_or(&[][..], |it| it.1);
            for &arg in args.iter().filter(|arg| arg.as_var().is_some()) {
                if !seen.contains(&arg) {
                    seen.push(arg);
                } else if !shared.contains(&arg) {
                    shared.push(arg);
                }
            }
        }
        shared
    }

    /// The value as a sum of the bits of the first one that is `known`, which it adds to.
    fn sum(
        &self,
        value: Operand,
        known: &mut Vec<(Operand, BitSum)>,
        depth: usize,
    ) -> Option<BitSum> {
        use BinaryOp::*;
        if let Some(&(_, sum)) = known.iter().find(|it| it.0 == value) {
            return Some(sum);
        }
        let is_affordable = known.len() + depth < MAX_OPERATIONS;
        let (op, args) = self.linear_operation(value).filter(|_| is_affordable)?;
        let ty = self.function.type_of(value)?;
        let first = self.sum(args[0], known, depth + 1)?;
        let sum = match (op, args) {
            (Op::Binary { op, .. }, &[_, Operand::Const(_, bits)]) => {
                let amount = bits as u32 % ty.bits();
                match op {
                    Mul => first.times(bits),
                    Shl => first.times(1 << amount),
                    And => first.masked(bits)?,
                    AShr if !first.is_never_negative() => return None,
                    _ => first.shifted_down(amount, ty)?,
                }
            }
            (Op::Binary { op, .. }, &[_, second]) => {
                let second = self.sum(second, known, depth + 1)?;
                match op {
                    Add => first.plus(&second),
                    Sub => first.plus(&second.times(u64::MAX)),
                    _ => first.joined(&second)?,
                }
            }
            (
                Op::Unary {
                    op: UnaryOp::Trunc, ..
                },
                _,
            ) => first.truncated(ty),
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                _,
            ) if !first.is_never_negative() => return None,
            _ => first.shifted_down(0, ty)?,
        };
        known.push((value, sum));
        Some(sum)
    }
}
