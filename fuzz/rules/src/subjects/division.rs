//! Runs of instructions that divide by a constant, or that are wrong for only a few dividends
//! (Granlund and Montgomery, "Division by invariant integers using multiplication", 1994).

use crate::case::Case;
use crate::fixture;
use crate::valuation::Valuation;

use rustc_hash::FxHashMap;
use vouch_generate::Dice;
use vouch_ir::{Function, Module, Op, Operand, Type};
use vouch_kernel::{Cell, Point, Role, Rules, binary, signed, unary};

/// A division by a constant, and a run that may do the same.
pub struct Division {
    width: u32,
    is_signed: bool,
    is_remainder: bool,
    divisor: i128,
    run: Vec<String>,
}

/// Writes a run, with a slip now and then.
struct Writer<'w, 'd, 'bytes> {
    dice: &'w mut Dice<'d, 'bytes>,
    lines: Vec<String>,
    /// Of the instructions that are written next.
    width: u32,
    /// How many in a hundred of them have a slip.
    slips: usize,
}

impl Writer<'_, '_, '_> {
    fn line(&mut self, operation: String) -> String {
        let result = format!("%t{}", self.lines.len());
        self.lines
            .push(format!("{result}: i{} = {operation}", self.width));
        result
    }

    fn binary(&mut self, op: &str, a: &str, b: &str) -> String {
        let op = match op {
            _ if !self.dice.chance(self.slips) => op,
            "lshr" => "ashr",
            "ashr" => "lshr",
            "smulhigh" => "umulhigh",
            "umulhigh" => "smulhigh",
            "add" => "sub",
            _ => "add",
        };
        self.line(format!("{op} {a}, {b}"))
    }

    fn immediate(&mut self, op: &str, a: &str, mut constant: i128) -> String {
        if self.dice.chance(self.slips) {
            constant += self.dice.pick(&[1, -1]);
        }
        self.binary(op, a, &signed(self.width, constant as u64).to_string())
    }

    /// A value that is zero for most dividends, and so perhaps for all that the rules try.
    fn mostly_zero(&mut self) -> String {
        let count = self.dice.within(2..=6) as i128;
        match self.dice.below(3) {
            0 => {
                let step = self.dice.pick(&[1, 2]);
                let previous = self.immediate("lshr", "%x", count);
                let next = self.immediate("add", "%x", step);
                let next = self.immediate("lshr", &next, count);
                let carry = self.binary("sub", &next, &previous);
                self.immediate("and", &carry, 1)
            }
            1 => {
                let high = self.immediate("lshr", "%x", count);
                let rounded = self.immediate("shl", &high, count);
                let low = self.binary("sub", "%x", &rounded);
                self.immediate("lshr", &low, count - 1)
            }
            _ => {
                let factor = (1 << (self.width - 1)) - self.dice.within(0..=8) as i128;
                let half = self.immediate("umulhigh", "%x", factor);
                let rest = self.binary("sub", "%x", &half);
                let rest = self.binary("sub", &rest, &half);
                self.immediate("lshr", &rest, count / 2)
            }
        }
    }

    /// The quotient of `x` by a positive divisor, with a factor that may have too few bits.
    fn quotient(&mut self, x: &str, divisor: i128, is_signed: bool) -> String {
        let width = i128::from(self.width);
        let bits = i128::from((divisor - 1).max(1).ilog2()) + 1;
        let shift = (bits - self.dice.pick(&[1, 1, 0, 2, 3])).clamp(0, 63);
        let error = self.dice.pick(&[1, 1, 1, 1, 0, 2]);
        let factor = ((1u128 << (width + shift)) / divisor as u128) as i128 + error;
        if is_signed && divisor.count_ones() == 1 {
            let sign = self.immediate("ashr", x, width - 1);
            let bias = match self.dice.chance(50) {
                true => self.immediate("lshr", &sign, width - bits),
                false => self.immediate("and", &sign, divisor - 1),
            };
            let biased = self.binary("add", x, &bias);
            return self.immediate("ashr", &biased, bits);
        }
        let [right, extension, high_half] = match is_signed {
            true => ["ashr", "sext", "smulhigh"],
            false => ["lshr", "zext", "umulhigh"],
        };
        let floor = if width < 64 && self.dice.chance(30) {
            self.width = 64;
            let slip = self.dice.pick(&["sext", "zext"]);
            let extension = if self.dice.chance(self.slips) {
                slip
            } else {
                extension
            };
            let wide = self.line(format!("{extension} {x}"));
            let (wide, factor) = match self.dice.below(4) {
                // With the factor rounded down, too great a bias shows on the least dividends.
                bias @ 1..=2 if !is_signed => {
                    (self.immediate("add", &wide, bias as i128), factor - error)
                }
                _ => (wide, factor),
            };
            let product = self.immediate("mul", &wide, factor);
            let shifted = self.immediate(right, &product, width + shift);
            self.width = width as u32;
            self.line(format!("trunc {shifted}"))
        } else if !is_signed && self.dice.chance(15) {
            // With the factor rounded down, only the greatest dividend is wrong, since it wraps.
            let next = self.immediate("add", x, 1);
            let high = self.immediate(high_half, &next, factor - error);
            self.immediate(right, &high, shift)
        } else if !is_signed && divisor % 2 == 0 && divisor > 2 && self.dice.chance(30) {
            let halved = self.immediate("lshr", x, 1);
            let high = self.immediate(high_half, &halved, factor);
            self.immediate(right, &high, shift - 1)
        } else {
            let high = self.immediate(high_half, x, factor);
            if factor >> (width - i128::from(is_signed)) == 0 {
                self.immediate(right, &high, shift)
            } else if is_signed || self.dice.chance(10) {
                let sum = self.binary("add", &high, x);
                self.immediate(right, &sum, shift)
            } else {
                let rest = self.binary("sub", x, &high);
                let half = self.immediate("lshr", &rest, 1);
                let sum = self.binary("add", &half, &high);
                self.immediate(right, &sum, shift - 1)
            }
        };
        if !is_signed {
            return floor;
        }
        let (op, shift) = self.dice.pick(&[("sub", "ashr"), ("add", "lshr")]);
        let source = self.dice.pick(&[x, &floor]);
        let sign = self.immediate(shift, source, width - 1);
        self.binary(op, &floor, &sign)
    }
}

impl Division {
    pub fn new(dice: &mut Dice) -> Division {
        let width = dice.pick(&[8, 8, 16, 32, 64]);
        let is_signed = dice.chance(50);
        let is_remainder = dice.chance(30);
        let largest = (1i128 << (width - u32::from(is_signed))) - 1;
        let magnitude = match dice.below(4) {
            0 | 1 => dice.within(2..=30) as i128,
            2 => (1 << dice.below(width as usize)) + dice.pick(&[0, 0, 1, -1]),
            _ => i128::from(dice.bits() >> dice.below(64)) & largest,
        };
        let magnitude = magnitude.clamp(2, largest + i128::from(is_signed));
        let is_negative = is_signed && (magnitude > largest || dice.chance(25));
        let slips = dice.pick(&[0, 0, 10]);
        let mut writer = Writer {
            dice,
            lines: Vec::new(),
            width,
            slips,
        };
        // To negate the dividend in place of the quotient is wrong only for the least one.
        let negates_first = is_negative && !is_remainder && writer.dice.chance(30);
        let dividend = if negates_first {
            writer.binary("sub", "0", "%x")
        } else {
            "%x".into()
        };
        let mut result = writer.quotient(&dividend, magnitude, is_signed);
        if is_remainder && magnitude.count_ones() == 1 && writer.dice.chance(60) {
            let mask = (magnitude - 1) << writer.dice.below(2);
            result = writer.immediate("and", "%x", mask);
        } else if is_remainder {
            let product = writer.immediate("mul", &result, magnitude);
            result = writer.binary("sub", "%x", &product);
        } else if (is_negative && !negates_first) != writer.dice.chance(slips) {
            result = writer.binary("sub", "0", &result);
        }
        if width == 8 && writer.dice.chance(40) {
            let noise = writer.mostly_zero();
            result = writer.binary("add", &result, &noise);
        }
        writer.lines.push(format!("%r: i{width} = copy {result}"));
        Division {
            width,
            is_signed: is_signed != writer.dice.chance(slips),
            is_remainder,
            divisor: if is_negative { -magnitude } else { magnitude },
            run: writer.lines,
        }
    }

    /// The old version and the new one, in which the result has the same number.
    pub fn module(&self) -> Module {
        let width = self.width;
        let sign = if self.is_signed { "s" } else { "u" };
        let op = if self.is_remainder { "rem" } else { "div" };
        let divisor = signed(width, self.divisor as u64);
        let function = |name: &str, body: &str| {
            let head = format!("function @{name}(i{width} %x) -> i{width} ssa");
            format!("{head} {{\nvar %r: i{width}\nentry:\n{body}\nreturn %r\n}}\n")
        };
        let old = function("old", &format!("%r: i{width} = {sign}{op} %x, {divisor}"));
        fixture::parse(&(old + &function("new", &self.run.join("\n"))))
    }

    /// The dividends on which a factor that is slightly off first shows: beside the multiples of the
    /// divisor at the ends of the range and in its middle. Of 8 bits, all are tried.
    fn dividends(&self, dice: &mut Dice) -> Vec<i128> {
        if self.width == 8 {
            return (0..256).collect();
        }
        let half = 1i128 << (self.width - 1);
        let divisor = self.divisor.abs();
        let mut dividends = Vec::new();
        for end in [
            0,
            divisor,
            half,
            2 * half - 1,
            i128::from(dice.bits()) % half,
        ] {
            let multiple = end / divisor * divisor;
            for magnitude in [end, multiple, multiple - divisor] {
                dividends.extend((-1..=1).flat_map(|nudge| [nudge + magnitude, nudge - magnitude]));
            }
        }
        dividends
    }

    pub fn check(&self, case: &mut Case, new: &Function) {
        let dividend = case.fresh(self.width);
        let mut values = FxHashMap::from_iter([(new.params[0], dividend)]);
        let block = new.entry();
        let (_, run) = new.blocks[block].insts.split_last().expect("it returns");
        for inst in run {
            let args = new.args(inst);
            let result = new.results(inst)[0];
            let [a, b] = [args[0], args[args.len() - 1]].map(|arg| match arg {
                Operand::Const(ty, bits) => case.constant(ty.bits(), bits),
                _ => values[&arg.as_var().expect("it is not a constant")],
            });
            let ty = new.vars[result].ty;
            let value = match inst.op {
                Op::Binary { op, .. } => binary(case, op, ty, a, b),
                Op::Unary { op, .. } => unary(case, op, Type::I64, ty, a),
                _ => a,
            };
            values.insert(result, value);
        }
        let valuation = |value: i128| {
            let mut valuation = Valuation::new(case.layout.clone(), 0);
            valuation.bind(dividend, value as u64);
            valuation
        };
        case.valuations = self
            .dividends(&mut case.dice)
            .into_iter()
            .map(valuation)
            .collect();
        let result = new.results(&run[run.len() - 1])[0];
        let unlike = case.fresh(self.width);
        case.rules.observe(unlike, Role::Value(Cell::of(result)));
        let role = Role::Computed {
            at: Point::Inside(block, run.len() - 1),
            result,
            value_of: &|var| values.get(&var).copied(),
        };
        case.restate(values[&result], role);
    }
}
