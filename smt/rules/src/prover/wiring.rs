//! Where each bit of a term comes from, through shifts, masks and the putting together of bytes.
//!
//! Two terms whose bits all come from the same places are equal in any context.

use crate::Builder;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vouch_kernel::{Build, Kind, Term};

/// How many terms one comparison may trace.
const MOST_TERMS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bit {
    Fixed(bool),
    /// A bit of a term that is not looked into.
    Of(Term, u32),
}

struct Wiring<'t, 'a> {
    terms: &'t mut Builder<'a>,
    traced: FxHashMap<Term, Rc<[Bit]>>,
}

pub fn are_wired_alike(terms: &mut Builder, a: Term, b: Term) -> bool {
    let mut wiring = Wiring {
        terms,
        traced: FxHashMap::default(),
    };
    wiring.trace(a, MOST_TERMS) == wiring.trace(b, MOST_TERMS)
}

/// Nothing if the result depends on both bits.
fn combine(kind: Kind, a: Bit, b: Bit) -> Option<Bit> {
    use Bit::Fixed;
    match (kind, a, b) {
        (Kind::And, Fixed(false), _) | (Kind::And, _, Fixed(false)) => Some(Fixed(false)),
        (Kind::Or, Fixed(true), _) | (Kind::Or, _, Fixed(true)) => Some(Fixed(true)),
        (Kind::And, Fixed(true), other) | (Kind::And, other, Fixed(true)) => Some(other),
        (Kind::Or | Kind::Xor | Kind::Add, Fixed(false), other)
        | (Kind::Or | Kind::Xor | Kind::Add, other, Fixed(false)) => Some(other),
        (Kind::And | Kind::Or, ..) if a == b => Some(a),
        _ => None,
    }
}

impl Wiring<'_, '_> {
    /// From the lowest bit up.
    fn trace(&mut self, term: Term, depth: usize) -> Rc<[Bit]> {
        if let Some(bits) = self.traced.get(&term) {
            return bits.clone();
        }
        let has_room = depth > 0 && self.traced.len() < MOST_TERMS;
        let bits: Rc<[Bit]> = match has_room.then(|| self.look_into(term, depth - 1)).flatten() {
            Some(bits) => bits.into(),
            None => self.own_bits(term, depth.saturating_sub(1)),
        };
        self.traced.insert(term, bits.clone());
        bits
    }

    /// The builder computes the low half of a sum or a product in that width, so those bits are named after that.
    fn own_bits(&mut self, term: Term, depth: usize) -> Rc<[Bit]> {
        let width = self.terms.width(term);
        let mut bits = Vec::from_iter((0..width).map(|at| Bit::Of(term, at)));
        if matches!(width, 16 | 32 | 64) && depth > 0 {
            let half = self.terms.truncate(term, width / 2);
            if !matches!(self.terms.kind(half), Kind::Extract(_)) {
                bits[..width as usize / 2].copy_from_slice(&self.trace(half, depth));
            }
        }
        bits.into()
    }

    fn look_into(&mut self, term: Term, depth: usize) -> Option<Vec<Bit>> {
        let node = self.terms.node(term);
        let width = self.terms.width(term) as usize;
        if let Some(value) = self.terms.value(term) {
            return Some(
                (0..width)
                    .map(|at| Bit::Fixed(value >> at & 1 == 1))
                    .collect(),
            );
        }
        match (node.kind, node.args()) {
            (Kind::Extract(low), &[whole]) => {
                Some(self.trace(whole, depth)[low.into()..][..width].to_vec())
            }
            (Kind::Concat, &[high, low]) => {
                Some([&self.trace(low, depth)[..], &self.trace(high, depth)].concat())
            }
            (Kind::Sext, &[narrow]) => {
                let bits = self.trace(narrow, depth);
                Some((0..width).map(|at| bits[at.min(bits.len() - 1)]).collect())
            }
            (Kind::Mul, &[value, factor]) => {
                let shift = self
                    .terms
                    .value(factor)
                    .filter(|factor| factor.is_power_of_two())?
                    .ilog2() as usize;
                Some(
                    [
                        &vec![Bit::Fixed(false); shift][..],
                        &self.trace(value, depth)[..width - shift],
                    ]
                    .concat(),
                )
            }
            // A sum with no carry has a zero on one side of every bit.
            (Kind::And | Kind::Or | Kind::Xor | Kind::Add, &[a, b]) => {
                let a = self.trace(a, depth);
                let b = self.trace(b, depth);
                let bit = |at: usize| {
                    combine(node.kind, a[at], b[at])
                        .or((node.kind != Kind::Add).then_some(Bit::Of(term, at as u32)))
                };
                (0..width).map(bit).collect()
            }
            (Kind::Load, &[memory, from]) if width > 8 => {
                let from = self.terms.pointer(from);
                let mut bits = Vec::with_capacity(width);
                for offset in 0..width as i64 / 8 {
                    let at = self.terms.advance(from, offset);
                    let byte = self.terms.load(memory, at, 1);
                    bits.extend_from_slice(&self.trace(byte, depth));
                }
                Some(bits)
            }
            _ => None,
        }
    }
}
