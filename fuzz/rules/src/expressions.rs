//! Random expressions, and variants of them that are equal or nearly so.

use crate::case::{Case, has_value};
use crate::operators::Bits;
use crate::values::WIDTHS;
use rustc_hash::FxHashMap;
use vouch_ir::BinaryOp;
use vouch_kernel::{Build, Exact, FloatOp, Format, Kind, Role, Rules, Term};

/// A way to make an expression from smaller ones.
#[derive(Clone, Copy)]
pub enum Operation {
    Binary(Kind),
    /// Its second operand is a constant.
    Immediate(Kind),
    /// An operation that the rules are told of, and the test of whether it overflows.
    Strict(BinaryOp, Kind, Kind),
    Extension,
    Slice,
    Concatenation,
    Choice,
    Float,
}

impl Operation {
    pub const WEIGHTS: &[(usize, Operation)] = {
        use Kind::*;
        use Operation::{Binary, Immediate, Strict};
        &[
            (6, Binary(Add)),
            (4, Binary(Sub)),
            (7, Binary(Mul)),
            (1, Binary(UMulHigh)),
            (1, Binary(SMulHigh)),
            (2, Binary(UDiv)),
            (2, Binary(SDiv)),
            (2, Binary(URem)),
            (2, Binary(SRem)),
            (3, Binary(And)),
            (3, Binary(Or)),
            (3, Binary(Xor)),
            (2, Binary(Shl)),
            (2, Binary(LShr)),
            (2, Binary(AShr)),
            (6, Immediate(Add)),
            (5, Immediate(Mul)),
            (3, Immediate(And)),
            (1, Immediate(Or)),
            (2, Immediate(Xor)),
            (1, Immediate(UDiv)),
            (1, Immediate(SDiv)),
            (1, Immediate(URem)),
            (1, Immediate(SRem)),
            (3, Immediate(Shl)),
            (2, Immediate(LShr)),
            (2, Immediate(AShr)),
            (4, Strict(BinaryOp::Add, Add, AddOverflows)),
            (3, Strict(BinaryOp::Sub, Sub, SubOverflows)),
            (3, Strict(BinaryOp::Mul, Mul, MulOverflows)),
            (12, Operation::Extension),
            (5, Operation::Slice),
            (2, Operation::Concatenation),
            (5, Operation::Choice),
            (1, Operation::Float),
        ]
    };
}

impl Case<'_, '_, '_, '_> {
    pub fn any_width(&mut self) -> u32 {
        self.dice.pick(&WIDTHS)
    }

    /// An earlier expression of this width, if there is one.
    pub fn earlier(&mut self, width: u32) -> Option<Term> {
        let mut earlier = self.made.clone();
        earlier.retain(|&term| self.width(term) == width);
        self.dice.pick_any(&earlier)
    }

    pub fn expression(&mut self, width: u32, depth: u32) -> Term {
        let term = match self.earlier(width) {
            _ if depth > 0 && WIDTHS.contains(&width) => self.operation(width, depth - 1),
            Some(earlier) if self.dice.chance(45) => earlier,
            _ if self.dice.chance(10) => self.corner_constant(width),
            _ => self.symbol(width),
        };
        if self.value(term).is_none() && !self.made.contains(&term) {
            self.made.push(term);
        }
        term
    }

    fn operand(&mut self, width: u32, most_depth: u32) -> Term {
        let depth = self.dice.within(0..=most_depth as usize);
        self.expression(width, depth as u32)
    }

    fn operation(&mut self, width: u32, depth: u32) -> Term {
        match self.dice.pick(&self.operations) {
            Operation::Binary(kind) => {
                let a = self.expression(width, depth);
                let b = self.operand(width, depth);
                let (a, b) = self.dice.pick(&[(a, b), (b, a)]);
                self.binary(kind, a, b)
            }
            Operation::Immediate(kind) => {
                let a = self.expression(width, depth);
                let b = self.corner_constant(width);
                self.binary(kind, a, b)
            }
            Operation::Strict(op, kind, overflows) => {
                let operands = self.near_overflow(kind, width, depth);
                self.strict(op, kind, overflows, operands)
            }
            Operation::Extension if width > 8 => {
                let from = self.dice.pick(&[width / 2, width / 2, 8, 1, width - 1]);
                let narrow = match from {
                    1 => self.condition(depth),
                    _ => self.expression(from, depth),
                };
                self.any_extension(narrow, width)
            }
            Operation::Extension | Operation::Slice => {
                let whole = self.dice.pick(&[64, (2 * width).min(64), width]);
                let whole = self.expression(whole, depth);
                let any = self.dice.within(1..=width as usize) as u32;
                let kept = self.dice.pick(&[width, width, width / 2, any]);
                let spare = self.width(whole) - kept;
                let any = self.dice.within(0..=spare as usize) as u32;
                let low = self.dice.pick(&[0, 0, spare, any]);
                let slice = self.extract(whole, low, kept);
                self.any_extension(slice, width)
            }
            Operation::Concatenation => {
                let split = self.dice.pick(&[width / 2, 1, width - 1, 3]);
                let [high, low] = [width - split, split].map(|part| {
                    let whole = self.operand(width, depth);
                    let low = self.dice.pick(&[0, width - part]);
                    self.extract(whole, low, part)
                });
                self.concat(high, low)
            }
            Operation::Choice => {
                let then = self.operand(width, depth);
                let otherwise = self.operand(width, depth);
                let condition = match self.dice.below(4) {
                    0 => self.compare(then, otherwise),
                    1 => self.bound(then),
                    2 => self.bound(otherwise),
                    _ => self.condition(0),
                };
                self.ite(condition, then, otherwise)
            }
            Operation::Float => {
                use FloatOp::*;
                let op = self.dice.pick(&[Add, Sub, Mul, FromSigned, FromUnsigned]);
                let mut operands = [(); 2].map(|()| self.operand(64, depth));
                if self.dice.chance(40) {
                    let condition = self.condition(0);
                    operands[0] = self.any_extension(condition, 64);
                }
                let arity = if matches!(op, Add | Sub | Mul) { 2 } else { 1 };
                let result = self.float(op, Format::Double, 64, &operands[..arity]);
                self.extract(result, 64 - width, width)
            }
        }
    }

    pub fn any_extension(&mut self, term: Term, width: u32) -> Term {
        let is_signed = self.dice.chance(55);
        self.extend(term, width, is_signed)
    }

    /// Operands whose true result is often the last that fits, or the first that does not.
    fn near_overflow(&mut self, kind: Kind, width: u32, depth: u32) -> [Term; 2] {
        let a = match self.dice.chance(25) {
            true => self.corner_constant(width),
            false => self.expression(width, depth),
        };
        if self.dice.chance(50) {
            let b = self.operand(width, depth);
            return self.dice.pick(&[[a, b], [b, a]]);
        }
        let value = self.witness(a);
        let value = Bits { width, value }.signed();
        let half = 1i128 << (width - 1);
        let limit = self.dice.pick(&[half - 1, -half]);
        let is_first = self.dice.chance(50);
        let other = match kind {
            Kind::Add => limit - value,
            Kind::Sub if is_first => value - limit,
            Kind::Sub => limit + value,
            _ => limit.checked_div(value).unwrap_or(limit),
        };
        let other = (other as u64).wrapping_add_signed(self.nudge());
        let b = match self.value(a).is_none() && self.dice.chance(40) {
            true => self.constant(width, other),
            false => self.symbol_near(width, other),
        };
        self.made.push(b);
        if is_first { [a, b] } else { [b, a] }
    }

    /// The result of an operation that is exact unless it overflows. The facts mostly say which.
    pub fn strict(&mut self, op: BinaryOp, kind: Kind, test: Kind, operands: [Term; 2]) -> Term {
        let result = self.binary(kind, operands[0], operands[1]);
        let overflows = self.apply(test, 1, &operands);
        let condition = self.not(overflows);
        let exact = Exact {
            condition,
            op,
            operands,
        };
        self.rules.observe(result, Role::Exact(exact));
        if self.dice.chance(70) {
            self.settle(condition);
        } else {
            self.made.push(overflows);
        }
        result
    }

    /// The term with one of its parts changed, in a way that may or may not matter.
    pub fn variant(&mut self, term: Term) -> Term {
        let mut parts = self.subterms_above(&[term], |part| !has_value(self, part));
        parts.retain(|&part| has_value(self, part));
        let part = self.dice.pick(&parts);
        let node = self.node(part);
        if let (Kind::Ite, &[condition, ..]) = (node.kind, node.args())
            && self.dice.chance(60)
        {
            let [then, otherwise] =
                [Term::TRUE, Term::FALSE].map(|truth| self.replace(term, condition, truth));
            let distributed = self.ite(condition, then, otherwise);
            return self.dice.pick(&[distributed, then, otherwise]);
        }
        let changed = match (self.dice.below(6), sibling(node.kind), node.args()) {
            (0..3, Some(kind), args) => self.apply(kind, node.width(), args),
            (0..3, _, &[narrow]) if node.kind == Kind::Sext => {
                self.extend(narrow, node.width(), false)
            }
            (3, _, &[a, b]) if self.width(a) == self.width(b) && has_value(self, a) => {
                self.apply(node.kind, node.width(), &[b, a])
            }
            (4, ..) => self.lookalike(part),
            _ => {
                let value = self.witness(part).wrapping_add_signed(self.nudge());
                self.constant_like(part, value)
            }
        };
        self.replace(term, part, changed)
    }

    pub fn replace(&mut self, term: Term, part: Term, by: Term) -> Term {
        self.substitute(term, 0, &mut FxHashMap::from_iter([(part, by)]))
    }
}

/// An operator that agrees with this one on many operands.
fn sibling(kind: Kind) -> Option<Kind> {
    use Kind::*;
    const PAIRS: [[Kind; 2]; 7] = [
        [SDiv, UDiv],
        [SRem, URem],
        [AShr, LShr],
        [Slt, Ult],
        [SMulHigh, UMulHigh],
        [Or, Xor],
        [Or, Add],
    ];
    PAIRS.into_iter().find_map(|[a, b]| match kind {
        _ if kind == a => Some(b),
        _ => (kind == b).then_some(a),
    })
}
