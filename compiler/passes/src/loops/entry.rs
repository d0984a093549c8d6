//! What is known of integers as a loop is entered, from their definitions and the branches on the way.

use super::sum::Sign;
use super::survey::{Circuit, Shape, Survey};
use crate::ssa::edit;
use smallvec::SmallVec;
use vouch_ir::*;

/// How far to look up the dominator tree, and back through definitions.
const MOST_DOMINATORS: usize = 24;
const MOST_DEFINITIONS: u32 = 3;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn between(a: i128, b: i128) -> Interval {
        Interval {
            low: a.min(b),
            high: a.max(b),
        }
    }

    pub fn of_type(ty: Type, sign: Sign) -> Interval {
        let low = if sign == Sign::Signed {
            -(1 << (ty.bits() - 1))
        } else {
            0
        };
        Interval {
            low,
            high: low + (1 << ty.bits()) - 1,
        }
    }

    pub fn displaced(self, by: i128) -> Interval {
        Interval {
            low: self.low + by,
            high: self.high + by,
        }
    }

    pub fn fits(self, ty: Type, sign: Sign) -> bool {
        let all = Interval::of_type(ty, sign);
        all.low <= self.low && self.high <= all.high
    }

    /// Its furthest end in the direction of `step`.
    pub fn end(self, step: i64) -> i128 {
        if step > 0 { self.high } else { self.low }
    }
}

pub fn constant(operand: Operand, sign: Sign) -> Option<i128> {
    match (operand, sign) {
        (Operand::Const(_, bits), Sign::Unsigned) => Some(bits.into()),
        _ => operand.as_signed().map(i128::from),
    }
}

pub fn order(sign: Sign, is_inclusive: bool) -> Cond {
    match (sign, is_inclusive) {
        (Sign::Signed, false) => Cond::Slt,
        (Sign::Signed, true) => Cond::Sle,
        (Sign::Unsigned, false) => Cond::Ult,
        (Sign::Unsigned, true) => Cond::Ule,
    }
}

/// A comparison of integers or pointers that holds.
pub type Fact = (Cond, Operand, Operand);

/// What holds when the branch that ends `from` goes to `to`.
fn fact_on_edge(survey: &Survey, from: Block, to: Block) -> Option<Fact> {
    let branch =
        Some(edit::terminator(survey.function, from)).filter(|inst| inst.op == Op::Branch)?;
    let &[test, yes, no] = survey.function.args(&branch) else {
        return None;
    };
    let (cond, a, b) = match survey.definition(test) {
        Some((Op::Compare(cond), &[a, b])) => (cond, a, b),
        _ => (Cond::Ne, test, Operand::Const(survey.type_of(test), 0)),
    };
    match cond {
        _ if yes == no || cond.is_float() => None,
        _ if yes == to.into() => Some((cond, a, b)),
        Cond::Eq => Some((Cond::Ne, a, b)),
        Cond::Ne => Some((Cond::Eq, a, b)),
        Cond::Slt | Cond::Sle => Some((order(Sign::Signed, cond == Cond::Slt), b, a)),
        _ => Some((order(Sign::Unsigned, cond == Cond::Ult), b, a)),
    }
}

/// A branch that every round must pass to stay in the loop.
#[derive(Clone, Copy)]
pub struct Stay {
    pub block: Block,
    pub exit: Block,
    pub fact: Fact,
}

pub fn stays<'a>(survey: &'a Survey, circuit: Circuit) -> impl Iterator<Item = Stay> + 'a {
    let Shape {
        cfg,
        dominators,
        forest,
    } = survey.shape;
    let blocks = forest.own_blocks(circuit.id).iter();
    blocks
        .filter(move |&&block| dominators.dominates(block, circuit.latch))
        .filter_map(move |&block| {
            let &[a, b] = cfg.successors(block) else {
                return None;
            };
            let mut orders = [(a, b), (b, a)].into_iter();
            let (inside, exit) = orders.find(|&(_, exit)| !forest.contains(circuit.id, exit))?;
            Some(Stay {
                block,
                exit,
                fact: fact_on_edge(survey, block, inside)?,
            })
        })
}

pub struct Entry<'a> {
    survey: &'a Survey<'a>,
    facts: SmallVec<[Fact; 8]>,
}

impl<'a> Entry<'a> {
    pub fn new(survey: &'a Survey<'a>, circuit: Circuit) -> Entry<'a> {
        let above = std::iter::successors(Some(circuit.preheader), |&block| {
            survey.shape.dominators.parent(block)
        });
        let facts = above.take(MOST_DOMINATORS).filter_map(|block| {
            match survey.shape.cfg.predecessors(block) {
                &[from] => fact_on_edge(survey, from, block),
                _ => None,
            }
        });
        Entry {
            survey,
            facts: facts.collect(),
        }
    }

    /// Whether `a + gap <= b`, with no wrapping.
    pub fn is_below(&self, a: Operand, gap: i128, b: Operand, sign: Sign) -> bool {
        let has = |cond| self.facts.contains(&(cond, a, b));
        (gap <= 1 && has(order(sign, false)))
            || (gap <= 0 && has(order(sign, true)))
            || self.interval(a, sign).high + gap <= self.interval(b, sign).low
    }

    pub fn interval(&self, operand: Operand, sign: Sign) -> Interval {
        self.interval_within(operand, sign, MOST_DEFINITIONS)
    }

    fn interval_within(&self, operand: Operand, sign: Sign, depth: u32) -> Interval {
        if let Some(value) = constant(operand, sign) {
            return Interval::between(value, value);
        }
        let ty = self.survey.type_of(operand);
        let defined = depth
            .checked_sub(1)
            .and_then(|depth| self.by_definition(operand, sign, depth));
        let mut known = defined
            .filter(|known| known.fits(ty, sign))
            .unwrap_or(Interval::of_type(ty, sign));
        for &(cond, a, b) in self
            .facts
            .iter()
            .rev()
            .filter(|fact| fact.1 == operand || fact.2 == operand)
        {
            let other = self.interval_at_a_glance(if a == operand { b } else { a }, sign);
            let gap = i128::from(cond == order(sign, false));
            if cond == Cond::Ne && other.low == other.high {
                known.low += i128::from(known.low == other.low);
                known.high -= i128::from(known.high == other.low);
            } else if cond == order(sign, false) || cond == order(sign, true) {
                match a == operand {
                    true => known.high = known.high.min(other.high - gap),
                    false => known.low = known.low.max(other.low + gap),
                }
            }
        }
        // Facts that contradict each other are on a path that never runs.
        if known.low <= known.high {
            known
        } else {
            Interval::of_type(ty, sign)
        }
    }

    fn interval_at_a_glance(&self, operand: Operand, sign: Sign) -> Interval {
        let all = Interval::of_type(self.survey.type_of(operand), sign);
        constant(operand, sign).map_or(all, |value| Interval::between(value, value))
    }

    /// It may not fit the type.
    fn by_definition(&self, operand: Operand, sign: Sign, depth: u32) -> Option<Interval> {
        let of = |operand, sign| self.interval_within(operand, sign, depth);
        Some(match self.survey.definition(operand)? {
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[narrow],
            ) => of(narrow, Sign::Signed),
            (
                Op::Unary {
                    op: UnaryOp::Zext, ..
                },
                &[narrow],
            ) => of(narrow, Sign::Unsigned),
            (
                Op::Binary {
                    op: BinaryOp::Add, ..
                },
                &[a, b],
            ) => of(a, sign).displaced(constant(b, Sign::Signed)?),
            (
                Op::Binary {
                    op: BinaryOp::And, ..
                },
                &[_, mask],
            ) => Interval::between(0, constant(mask, Sign::Unsigned)?),
            (
                Op::Binary {
                    op: BinaryOp::LShr, ..
                },
                &[a, Operand::Const(ty, amount)],
            ) => Interval::between(
                0,
                of(a, Sign::Unsigned).high >> (amount % u64::from(ty.bits())),
            ),
            _ => return None,
        })
    }
}
