//! Bitwise operations, which on one bit are the connectives, and choice.

use super::Builder;
use smallvec::SmallVec;
use vouch_kernel::{Build, Kind, Term, evaluate, mask};

/// A longer chain of one operation stays as it was written.
const MOST_OPERANDS: usize = 8;

impl Builder<'_> {
    pub(crate) fn not(&mut self, term: Term) -> Term {
        let width = self.width(term);
        if width == 1 {
            return self
                .negated(term)
                .unwrap_or_else(|| self.make(Kind::Xor, 1, &[term, Term::TRUE]));
        }
        let ones = self.constant(width, u64::MAX);
        self.bitwise(Kind::Xor, term, ones)
    }

    /// `And`, `Or` or `Xor`.
    pub(crate) fn bitwise(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        self.traced(kind, self.width(a), &[a, b], |terms| {
            terms.flatten_bitwise(kind, a, b)
        })
    }

    fn flatten_bitwise(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let [a, b] = self.ordered(a, b);
        if self.value(a).is_some() {
            return self.make(kind, width, &[a, b]);
        }
        if width == 1 {
            return self.connective(kind, a, b);
        }
        if kind == Kind::Or
            && let Some(whole) = self.joined_loads(a, b).or_else(|| self.joined_loads(b, a))
        {
            return whole;
        }
        let identity = if kind == Kind::And { mask(width) } else { 0 };
        let mut operands = SmallVec::<[Term; MOST_OPERANDS]>::new();
        let mut constant = identity;
        let mut pending = SmallVec::<[Term; 4]>::from_slice(&[a, b]);
        let mut opened = 0;
        while let Some(term) = pending.pop() {
            if let Some(value) = self.value(term) {
                constant = evaluate(kind, width, width, [constant, value, 0])
                    .expect("bitwise operations evaluate");
            } else if let Some(inner) = self.matches::<2>(term, kind) {
                opened += 1;
                if opened > MOST_OPERANDS {
                    return self.make(kind, width, &[a, b]);
                }
                pending.extend(inner);
            } else {
                match operands.binary_search(&term) {
                    Ok(at) if kind == Kind::Xor => _ = operands.remove(at),
                    Ok(_) => {}
                    Err(at) => operands.insert(at, term),
                }
            }
        }
        let has_its_complement = |&operand: &Term| {
            self.matches(operand, Kind::Xor)
                .is_some_and(|[inner, bits]| {
                    self.value(bits) == Some(mask(width)) && operands.contains(&inner)
                })
        };
        if kind != Kind::Xor && operands.iter().any(has_its_complement) {
            return self.constant(width, !identity);
        }
        match operands
            .into_iter()
            .reduce(|all, next| self.bitwise_of_extensions(kind, all, next))
        {
            Some(all) => self.bitwise_with_constant(kind, all, constant),
            None => self.constant(width, constant),
        }
    }

    /// The operation on two like extensions is the extension of the operation.
    fn bitwise_of_extensions(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let sign_extended = |term: Term| self.matches(term, Kind::Sext).map(|[narrow]| narrow);
        let zero_extensions = self
            .zero_extended(a)
            .zip(self.zero_extended(b))
            .map(|pair| (pair, false));
        match zero_extensions.or(sign_extended(a)
            .zip(sign_extended(b))
            .map(|pair| (pair, true)))
        {
            Some(((a, b), is_signed)) if self.width(a) == self.width(b) => {
                let narrow = self.bitwise(kind, a, b);
                self.extend(narrow, width, is_signed)
            }
            _ => self.make(kind, width, &[a, b]),
        }
    }

    fn bitwise_with_constant(&mut self, kind: Kind, term: Term, constant: u64) -> Term {
        let width = self.width(term);
        let known = self.known(term);
        let changed_bits = match kind {
            Kind::And => !constant & !known.zeros,
            Kind::Or => constant & !known.ones,
            _ => constant,
        };
        if changed_bits & mask(width) == 0 {
            return term;
        }
        if kind == Kind::And && constant != 0 && constant == mask(constant.trailing_ones()) {
            let kept = self.truncate(term, constant.trailing_ones());
            return self.extend(kept, width, false);
        }
        if let Some(narrow) = self.zero_extended(term)
            && (kind == Kind::And || constant <= mask(self.width(narrow)))
        {
            let constant = self.constant_like(narrow, constant);
            let result = self.bitwise(kind, narrow, constant);
            return self.extend(result, width, false);
        }
        let constant = self.constant(width, constant);
        self.make(kind, width, &[term, constant])
    }

    fn connective(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        if kind == Kind::Xor {
            return match (self.negated(a), self.negated(b)) {
                _ if a == b => Term::FALSE,
                _ if b == Term::FALSE => a,
                _ if b == Term::TRUE => self.not(a),
                (None, None) => self.make(kind, 1, &[a, b]),
                (inner_a, inner_b) => {
                    let plain = self.bitwise(kind, inner_a.unwrap_or(a), inner_b.unwrap_or(b));
                    if inner_a.is_some() == inner_b.is_some() {
                        plain
                    } else {
                        self.not(plain)
                    }
                }
            };
        }
        let neutral = self.truth(kind == Kind::And);
        let absorbing = self.truth(kind == Kind::Or);
        if b == neutral || a == b {
            a
        } else if b == absorbing || self.negated(b) == Some(a) {
            absorbing
        } else {
            self.make(kind, 1, &[a, b])
        }
    }

    pub(crate) fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition == Term::TRUE || then == otherwise {
            return then;
        }
        if condition == Term::FALSE {
            return otherwise;
        }
        if let Some(inner) = self.negated(condition) {
            return self.ite(inner, otherwise, then);
        }
        let arm = |term: Term, index: usize| {
            self.matches::<3>(term, Kind::Ite)
                .filter(|inner| inner[0] == condition)
                .map(|inner| inner[index])
        };
        if let (inner_then, inner_otherwise) = (arm(then, 1), arm(otherwise, 2))
            && inner_then.or(inner_otherwise).is_some()
        {
            return self.ite(
                condition,
                inner_then.unwrap_or(then),
                inner_otherwise.unwrap_or(otherwise),
            );
        }
        let width = self.width(then);
        match (self.value(then), self.value(otherwise)) {
            (Some(1), Some(0)) => self.extend(condition, width, false),
            (Some(0), Some(1)) => {
                let fails = self.not(condition);
                self.extend(fails, width, false)
            }
            (_, Some(0)) if width == 1 => self.and(condition, then),
            (Some(1), _) if width == 1 => self.or(condition, otherwise),
            _ => self.make(Kind::Ite, width, &[condition, then, otherwise]),
        }
    }
}
