//! Decides whether a run of instructions divides by a constant, by running it on a few dividends. That is a proof:
//!
//! Write the dividend's magnitude as `q * d + r`. Each value of the run is kept in the form `floor(f(q, r))` for a linear
//! `f`. If that equals an integer linear `g` at the corners of the region that `(q, r)` ranges over, then `0 <= f - g < 1`
//! there, and so everywhere between. An operation that would leave the form ends the attempt.

use rustc_hash::FxHashMap;
use vouch_ir::{BinaryOp, Function, Inst, Op, Operand, Type, UnaryOp, Var};

const CORNERS: usize = 8;

#[derive(Clone, Copy)]
pub struct Division {
    pub op: BinaryOp,
    pub ty: Type,
    pub dividend: Var,
    pub divisor: u64,
}

/// By their results.
pub fn divisions(function: &Function) -> FxHashMap<Var, Division> {
    use BinaryOp::*;
    let as_division = |inst: &Inst| match (inst.op, function.args(inst)) {
        (
            Op::Binary {
                op: op @ (SDiv | UDiv | SRem | URem),
                ..
            },
            &[Operand::Var(dividend), Operand::Const(ty, divisor)],
        ) => Some((
            function.results(inst)[0],
            Division {
                op,
                ty,
                dividend,
                divisor,
            },
        )),
        _ => None,
    };
    function.insts().filter_map(as_division).collect()
}

/// An integer that wraps to a variable's value: `(linear + weight * high) >> shift`, where `high` is the high half of a
/// linear product. A weight of at most 1 either way keeps the whole a floor of something linear.
#[derive(Clone, Copy)]
struct Form {
    at_corners: [i128; CORNERS],
    /// The weight, and the instruction that made the high half.
    high: Option<(i128, usize)>,
    shift: u32,
}

impl Form {
    fn linear(at_corners: [i128; CORNERS]) -> Form {
        Form {
            at_corners,
            high: None,
            shift: 0,
        }
    }

    fn is_linear(&self) -> bool {
        self.high.is_none() && self.shift == 0
    }

    fn map(self, op: impl Fn(usize, i128) -> Option<i128>) -> Option<Form> {
        let values: Vec<i128> = (0..CORNERS)
            .map(|at| op(at, self.at_corners[at]))
            .collect::<Option<_>>()?;
        Some(Form {
            at_corners: values.try_into().ok()?,
            ..self
        })
    }

    fn times(self, factor: i128) -> Option<Form> {
        // The negation of a floor is the floor of something else, with the same divisor.
        let high = self
            .high
            .map(|(weight, source)| (weight * factor.signum(), source));
        Form { high, ..self }.map(|_, value| {
            value
                .checked_mul(factor)
                .filter(|_| self.is_linear() || factor.abs() == 1)
        })
    }

    fn plus(self, other: Form) -> Option<Form> {
        let (shifted, whole) = if other.shift == 0 {
            (self, other)
        } else {
            (other, self)
        };
        let scaled = whole
            .high
            .map(|(weight, source)| (weight << shifted.shift.min(2), source));
        let high = match (shifted.high, scaled) {
            (Some((a, source)), Some((b, same))) => {
                Some((source == same).then_some((a + b, source))?)
            }
            (a, b) => a.or(b),
        };
        let keeps_form = whole.shift == 0 && high.is_none_or(|(weight, _)| weight.abs() <= 1);
        Form { high, ..shifted }.map(|at, value| {
            value
                .checked_add(whole.at_corners[at])
                .filter(|_| keeps_form)
        })
    }
}

/// The dividends of one sign.
struct Region {
    quotients: [i128; CORNERS],
    remainders: [i128; CORNERS],
}

impl Region {
    fn new(least: i128, most: i128, divisor: i128) -> Region {
        let last_row = most / divisor * divisor;
        let corners = [
            least,
            divisor - 1,
            divisor,
            2 * divisor - 1,
            last_row - divisor,
            last_row - 1,
            last_row,
            most,
        ];
        let corners = corners.map(|magnitude| magnitude.clamp(least, most));
        Region {
            quotients: corners.map(|it| it / divisor),
            remainders: corners.map(|it| it % divisor),
        }
    }

    /// The same values, known to be linear if they are constant or follow the quotient.
    fn straighten(&self, form: Form) -> Form {
        let follows = |slope: i128| {
            let rest = |at: usize| form.at_corners[at].checked_sub(slope * self.quotients[at]);
            (0..CORNERS).all(|at| rest(at).is_some() && rest(at) == rest(0))
        };
        if [0, 1, -1].into_iter().any(follows) {
            Form::linear(form.at_corners)
        } else {
            form
        }
    }

    fn shift_right(&self, form: Form, amount: u32) -> Option<Form> {
        Some(
            self.straighten(
                Form {
                    shift: form.shift + amount,
                    ..form
                }
                .map(|_, value| Some(value >> amount))?,
            ),
        )
    }

    /// The very integer that the low bits stand for.
    fn read(&self, form: Form, bits: u32, is_signed: bool) -> Option<Form> {
        let bias = Form::linear([i128::from(is_signed) << (bits - 1); CORNERS]);
        let wraps = self.shift_right(form.plus(bias)?, bits)?;
        form.plus(wraps.times(-1 << bits)?)
    }

    fn evaluate(
        &self,
        function: &Function,
        (position, inst): (usize, &Inst),
        forms: &FxHashMap<Var, Form>,
    ) -> Option<Form> {
        use BinaryOp::*;
        let args = function.args(inst);
        let form = |arg: &Operand| {
            arg.as_var().map_or_else(
                || Some(Form::linear([arg.as_signed()?.into(); CORNERS])),
                |var| forms.get(&var).copied(),
            )
        };
        let bits = function
            .type_of(*args.first()?)
            .filter(|ty| ty.is_int())?
            .bits();
        let a = form(&args[0])?;
        let constant = || args[1].as_signed().map(i128::from);
        let amount = || Some(constant()?.rem_euclid(bits.into()) as u32);
        match inst.op {
            Op::Copy
            | Op::Unary {
                op: UnaryOp::Trunc, ..
            } => Some(a),
            Op::Unary {
                op: op @ (UnaryOp::Sext | UnaryOp::Zext),
                ..
            } => self.read(a, bits, op == UnaryOp::Sext),
            Op::Binary { op: Add, .. } => a.plus(form(&args[1])?),
            Op::Binary { op: Sub, .. } => a.plus(form(&args[1])?.times(-1)?),
            Op::Binary { op: Mul, .. } => a.times(constant()?),
            Op::Binary { op: Shl, .. } => a.times(1 << amount()?),
            Op::Binary {
                op: op @ (LShr | AShr),
                ..
            } => self.shift_right(self.read(a, bits, op == AShr)?, amount()?),
            Op::Binary { op: And, .. } => {
                let kept = constant()
                    .filter(|&mask| mask > 0 && mask & (mask + 1) == 0)?
                    .count_ones();
                self.read(a, kept, false)
            }
            Op::Binary {
                op: op @ (SMulHigh | UMulHigh),
                ..
            } => {
                let a = self.read(a, bits, op == SMulHigh).filter(Form::is_linear)?;
                let factor = constant()?;
                let high = a.map(|_, value| match op {
                    SMulHigh => Some((value * factor) >> bits),
                    _ => Some(
                        ((value as u128 * factor.rem_euclid(1 << bits) as u128) >> bits) as i128,
                    ),
                })?;
                Some(self.straighten(Form {
                    high: Some((1, position)),
                    ..high
                }))
            }
            _ => None,
        }
    }
}

impl Division {
    /// Whether the last of the instructions gives this division's result, whatever the dividend is before the first.
    pub fn is_done_by(&self, function: &Function, run: &[Inst]) -> bool {
        let bits = self.ty.bits();
        let is_signed = matches!(self.op, BinaryOp::SDiv | BinaryOp::SRem);
        let divisor = if is_signed {
            vouch_kernel::signed(bits, self.divisor).into()
        } else {
            i128::from(self.divisor)
        };
        let largest = (1i128 << (bits - u32::from(is_signed))) - 1;
        let holds = |(sign, least, most): (i128, i128, i128)| {
            let region = Region::new(least, most, divisor.abs());
            let dividends = std::array::from_fn(|at| {
                sign * (region.quotients[at] * divisor.abs() + region.remainders[at])
            });
            let mut forms = FxHashMap::from_iter([(self.dividend, Form::linear(dividends))]);
            let mut last = None;
            for (position, inst) in run.iter().enumerate() {
                last = region.evaluate(function, (position, inst), &forms);
                for &result in function.results(inst) {
                    forms.remove(&result);
                    forms.extend(last.map(|form| (result, form)));
                }
            }
            let is_quotient = matches!(self.op, BinaryOp::SDiv | BinaryOp::UDiv);
            let expected = dividends.map(|dividend| {
                if is_quotient {
                    dividend / divisor
                } else {
                    dividend % divisor
                }
            });
            last.and_then(|form| region.read(form, bits, is_signed))
                .is_some_and(|form| form.at_corners == expected)
        };
        divisor.abs() > 1 && holds((1, 0, largest)) && (!is_signed || holds((-1, 1, largest + 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Builder;
    use vouch_ir::text::parse_module;
    use vouch_kernel::Objects;
    use vouch_kernel::{binary, unary};

    /// Runs of the usual shapes, with random constants, on 8 bits.
    fn random_run(random: &mut fastrand::Rng, op: BinaryOp, divisor: i8) -> String {
        let magnitude = i32::from(divisor).abs().max(1);
        let shift = random.i32(0..5);
        let factor = ((256 << shift) / magnitude + random.i32(0..3)) as i8;
        let wide_factor = (65536 / magnitude + random.i32(-1..4)) as i16;
        let quotient = match random.u8(..6) {
            0 => format!("%t: i8 = umulhigh %x, {factor}|%q: i8 = lshr %t, {shift}"),
            1 => format!(
                "%t: i8 = umulhigh %x, {factor}|%g: i8 = sub %x, %t|%h: i8 = lshr %g, {}|%m: i8 = add %h, %t|%q: i8 = lshr %m, {}",
                random.u8(1..3),
                shift - 1
            ),
            2 => format!(
                "%t: i8 = smulhigh %x, {factor}|%u: i8 = ashr %t, {shift}|%s: i8 = ashr %x, 7|%q: i8 = sub %u, %s"
            ),
            3 => format!(
                "%t: i8 = smulhigh %x, {factor}|%v: i8 = add %t, %x|%u: i8 = ashr %v, {shift}|%s: i8 = ashr %x, 7|%q: i8 = sub %u, %s"
            ),
            4 => format!(
                "%s: i8 = ashr %x, 7|%b: i8 = lshr %s, {}|%v: i8 = add %x, %b|%q: i8 = ashr %v, {shift}",
                8 - shift
            ),
            _ => {
                return format!(
                    "%w: i16 = zext %x|%f: i16 = mul %w, {wide_factor}|%h: i16 = umulhigh %f, {magnitude}|%r: i8 = trunc %h"
                );
            }
        };
        match op {
            BinaryOp::SRem | BinaryOp::URem => {
                format!("{quotient}|%p: i8 = mul %q, {magnitude}|%r: i8 = sub %x, %p")
            }
            _ if random.bool() => format!("{quotient}|%r: i8 = sub 0, %q"),
            _ => format!("{quotient}|%r: i8 = copy %q"),
        }
    }

    #[test]
    fn a_run_that_is_accepted_is_right_on_every_dividend() {
        let random = &mut fastrand::Rng::with_seed(0);
        let mut accepted = 0;
        for _ in 0..40_000 {
            let op = [
                BinaryOp::SDiv,
                BinaryOp::UDiv,
                BinaryOp::SRem,
                BinaryOp::URem,
            ][random.usize(..4)];
            let divisor = if random.bool() {
                random.i8(-12..20)
            } else {
                random.i8(..)
            };
            let text = format!(
                "vouch_ir 1|function @f(i8 %x) -> i8 {{|b0:|{}|return %r|}}",
                random_run(random, op, divisor)
            );
            let module = parse_module(text.replace('|', "\n").as_bytes()).unwrap();
            let function = &module.functions[0];
            let (_, run) = function.blocks[function.entry()]
                .insts
                .split_last()
                .unwrap();
            let division = Division {
                op,
                ty: Type::I8,
                dividend: function.params[0],
                divisor: (divisor as u8).into(),
            };
            if !division.is_done_by(function, run) {
                continue;
            }
            accepted += 1;
            let objects = Objects::new(&module.globals);
            let terms = &mut Builder::new(&objects, 0);
            for dividend in 0..256 {
                let [dividend, divisor] =
                    [dividend, division.divisor].map(|bits| terms.constant(8, bits));
                let mut values = FxHashMap::from_iter([(division.dividend, dividend)]);
                let mut last = dividend;
                for inst in run {
                    let args = function.args(inst);
                    let result = function.results(inst)[0];
                    let [a, b] = [args[0], args[args.len() - 1]].map(|arg| match arg {
                        Operand::Const(ty, bits) => terms.constant(ty.bits(), bits),
                        _ => values[&arg.as_var().unwrap()],
                    });
                    let ty = function.vars[result].ty;
                    last = match inst.op {
                        Op::Binary { op, .. } => binary(terms, op, ty, a, b),
                        Op::Unary { op, .. } => unary(terms, op, Type::I8, ty, a),
                        _ => a,
                    };
                    values.insert(result, last);
                }
                assert_eq!(
                    last,
                    binary(terms, op, Type::I8, dividend, divisor),
                    "{op} by {}: {text}",
                    division.divisor
                );
            }
        }
        assert!(accepted > 1000, "{accepted}");
    }
}
