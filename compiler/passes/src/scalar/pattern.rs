//! The matcher for tables of rewrite rules, which `fold` and the back end's `peephole` share.
//!
//! A pattern is matched from its root downwards, through the instructions that define the operands.
//! In SSA form those still hold their values. A name that occurs twice stands for the same operand
//! both times, so `(Sub X X)` matches `a - a` and not `a - b`.
//!
//! The operands of a commutative operation are tried in both orders. The matcher backtracks, so the
//! first order does not hide a match that only the second allows, even if the first fails only on
//! the rule's condition.
use crate::analysis::{is_commutative, non_strict};
use vouch_ir::{Op, Operand, Type};

/// How many values, and how many constants, one rule may name.
pub const NAMES: usize = 3;

/// A tree of binary operations: the pattern of a rule, or its replacement.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// Any operand. The rules write these `X`, `Y` and `Z`.
    Value(usize),
    /// Any constant. The rules write these `A`, `B` and `C`.
    Constant(usize),
    /// This very constant, in the type of the operand.
    Int(i64),
    /// The constant that is one less than the width of the operand.
    LastBit,
    /// Any of these operations, strict or not, on operands that match. A replacement lists one.
    Operation(&'static [Op], &'static [Term; 2]),
    /// Only in a pattern: an operand that matches the term, and that is also this [`Term::Value`].
    Named(usize, &'static Term),
    /// Only in a pattern: an operand that matches the term, and that nothing else reads.
    SingleUse(&'static Term),
    /// Only in a replacement: an `i64` constant that is computed from `A`, `B` and `C`.
    Computed(fn([i64; NAMES]) -> i64),
}

/// What a pattern has matched.
#[derive(Clone, Copy, Default)]
pub struct Match {
    /// The operand that each [`Term::Value`] stands for.
    pub values: [Option<Operand>; NAMES],
    /// The constant that each [`Term::Constant`] stands for.
    pub constants: [Option<Operand>; NAMES],
    /// How many instructions below the root would be left without a use, were the root replaced.
    pub freed: u32,
}

/// The code that patterns are matched against, as the pass sees it.
pub trait Subject {
    /// The binary operation that computes the operand, if a pattern may look into it.
    fn operation(&self, operand: Operand) -> Option<(Op, [Operand; 2])>;

    /// The constant that an operand of `user` is known to be.
    fn constant(&self, operand: Operand, user: Op) -> Option<Operand>;

    /// Whether at most one instruction reads the operand.
    fn is_used_once(&self, operand: Operand) -> bool;

    /// How many instructions are saved if the operand's user goes. Only [`Match::freed`] needs it.
    fn saving(&self, _operand: Operand) -> u32 {
        0
    }
}

/// The first way in which the pattern matches the operation, among those that `accept` takes.
pub fn find(
    subject: &impl Subject,
    pattern: &Term,
    op: Op,
    args: [Operand; 2],
    accept: impl Fn(&Match) -> bool,
) -> Option<Match> {
    let root = User { op, is_freed: true };
    let rest = |found: Match| accept(&found).then_some(found);
    match_operation(subject, pattern, root, args, Match::default(), &rest)
}

/// The instruction whose operands are being matched.
#[derive(Clone, Copy)]
struct User {
    op: Op,
    /// It goes if the root does.
    is_freed: bool,
}

/// What must still match once a term has. If it refuses, the term tries its other ways.
type Continuation<'a> = &'a dyn Fn(Match) -> Option<Match>;

fn match_operation(
    subject: &impl Subject,
    term: &Term,
    user: User,
    [a, b]: [Operand; 2],
    found: Match,
    rest: Continuation,
) -> Option<Match> {
    let Term::Operation(ops, [left, right]) = term else {
        return None;
    };
    if !ops.contains(&non_strict(user.op)) {
        return None;
    }
    let in_order = |a, b| {
        let then_right = |found| match_operand(subject, right, user, b, found, rest);
        match_operand(subject, left, user, a, found, &then_right)
    };
    in_order(a, b).or_else(|| is_commutative(user.op).then(|| in_order(b, a))?)
}

fn match_operand(
    subject: &impl Subject,
    term: &Term,
    user: User,
    operand: Operand,
    mut found: Match,
    rest: Continuation,
) -> Option<Match> {
    let saving = || {
        if user.is_freed {
            subject.saving(operand)
        } else {
            0
        }
    };
    let bind =
        |name: &mut Option<Operand>, value| (*name.get_or_insert(value) == value).then_some(());
    match *term {
        Term::Value(name) => bind(&mut found.values[name], operand)?,
        Term::Constant(name) => {
            bind(
                &mut found.constants[name],
                subject.constant(operand, user.op)?,
            )?;
            found.freed += saving();
        }
        Term::Int(value) if operand.as_signed() == Some(value) => {}
        Term::LastBit if matches!(operand, Operand::Const(ty, _) if operand == last_bit(ty)) => {}
        Term::Operation(..) => {
            let (op, args) = subject.operation(operand)?;
            let saved = saving();
            found.freed += saved;
            let user = User {
                op,
                is_freed: saved > 0,
            };
            return match_operation(subject, term, user, args, found, rest);
        }
        Term::Named(name, inner) => {
            bind(&mut found.values[name], operand)?;
            // The replacement goes on using it.
            let user = User {
                is_freed: false,
                ..user
            };
            return match_operand(subject, inner, user, operand, found, rest);
        }
        Term::SingleUse(inner) if subject.is_used_once(operand) => {
            return match_operand(subject, inner, user, operand, found, rest);
        }
        Term::Int(_) | Term::LastBit | Term::SingleUse(_) | Term::Computed(_) => return None,
    }
    rest(found)
}

fn last_bit(ty: Type) -> Operand {
    Operand::int(ty, i64::from(ty.bits()) - 1)
}

impl Match {
    /// The values of `A`, `B` and `C`, with 0 for one that the pattern does not name.
    pub fn numbers(&self) -> [i64; NAMES] {
        self.constants
            .map(|constant| constant.and_then(Operand::as_signed).unwrap_or(0))
    }

    /// The operand of type `ty` that a leaf of a replacement stands for. `None` for an operation.
    pub fn leaf(&self, term: &Term, ty: Type) -> Option<Operand> {
        match *term {
            Term::Value(name) => self.values[name],
            Term::Constant(name) => self.constants[name],
            Term::Int(value) => Some(Operand::int(ty, value)),
            Term::LastBit => Some(last_bit(ty)),
            Term::Computed(compute) => Some(Operand::int(ty, compute(self.numbers()))),
            Term::Operation(..) | Term::Named(..) | Term::SingleUse(_) => None,
        }
    }
}
