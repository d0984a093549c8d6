//! Each bit of a term as a Boolean function of the bits of its unknowns.

use super::bdd::{Bit, Diagrams};
use super::order::VariableOrder;
use rustc_hash::FxHashMap;
use vouch_kernel::{Kind, Term, Terms, mask};

/// From the lowest bit up.
pub type Word = Vec<Bit>;

/// How often the bits of a factor may change between zero and one. Each change is one addition.
const MOST_CHANGES_IN_FACTOR: u32 = 8;

/// Whether the term is worked out from its operands. Any other is an unknown: quotients and products, but for those by simple
/// constants, have no small diagram in any order.
pub fn has_circuit(terms: &Terms, term: Term) -> bool {
    use Kind::*;
    let node = terms.node(term);
    let is_word = |&arg: &Term| (1..=64).contains(&terms.width(arg));
    let has_operator = match node.kind {
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | Extract(_) | Concat | Sext | Ite => true,
        Eq | Ult | Slt | AddOverflows | SubOverflows => true,
        Mul => terms.value(node.args()[1]).is_some_and(|factor| {
            let changes = (factor ^ factor << 1) & mask(node.width());
            node.width() <= 8 || changes.count_ones() <= MOST_CHANGES_IN_FACTOR
        }),
        SDiv | SRem => terms
            .value(node.args()[1])
            .is_some_and(|divisor| divisor.is_power_of_two() && divisor.ilog2() + 1 < node.width()),
        _ => false,
    };
    has_operator && node.args().iter().all(is_word)
}

pub struct Circuit<'t> {
    terms: &'t Terms,
    order: VariableOrder,
    pub diagrams: Diagrams,
    words: FxHashMap<Term, Word>,
    /// Whether every unknown is a symbol, so that a solution of the diagrams is one of the terms.
    pub is_exact: bool,
}

impl<'t> Circuit<'t> {
    /// For the terms that `order` has been given.
    pub fn new(terms: &'t Terms, order: VariableOrder, steps: u64) -> Circuit<'t> {
        Circuit {
            terms,
            order,
            diagrams: Diagrams::new(steps),
            words: FxHashMap::default(),
            is_exact: true,
        }
    }

    /// All the term's bits. There are none if the steps run out.
    pub fn word(&mut self, term: Term) -> Option<Word> {
        self.low_bits(term, self.terms.width(term) as usize)
    }

    /// So many of the term's lowest bits. The higher ones of a sum cost the most, and are often not needed.
    fn low_bits(&mut self, term: Term, count: usize) -> Option<Word> {
        let node = self.terms.node(term);
        let count = count.min(node.width() as usize);
        if let Some(known) = self.words.get(&term).and_then(|word| word.get(..count)) {
            return Some(known.to_vec());
        }
        let bits = 0..count as u32;
        let mut word: Word = if let Some(value) = node.value() {
            bits.map(|bit| Bit::of(value >> bit & 1 == 1)).collect()
        } else if count > 0 && has_circuit(self.terms, term) {
            self.operate(term, count)?
        } else {
            self.is_exact &= node.args().is_empty() || count == 0;
            bits.map(|bit| Some(self.diagrams.variable(self.order.level(term, bit)?)))
                .collect::<Option<_>>()?
        };
        self.words.insert(term, word.clone());
        word.truncate(count);
        Some(word)
    }

    /// At least `count` bits of the result.
    fn operate(&mut self, term: Term, count: usize) -> Option<Word> {
        use Kind::*;
        let node = self.terms.node(term);
        let args = node.args();
        let last = args[args.len() - 1];
        let [first_count, last_count] = match node.kind {
            Extract(low) => [usize::from(low) + count; 2],
            Concat => [count.saturating_sub(self.terms.width(last) as usize), count],
            Add | Sub | Mul | And | Or | Xor | Sext | Ite => [count; 2],
            _ => [usize::MAX; 2],
        };
        let a = self.low_bits(args[0], first_count)?;
        let b = self.low_bits(last, last_count)?;
        let sign = |word: &[Bit]| word[word.len() - 1];
        let inverse = |word: &[Bit]| -> Word { word.iter().map(|&bit| !bit).collect() };
        Some(match node.kind {
            Extract(low) => a[low.into()..].to_vec(),
            Concat => [&b[..], &a[..]].concat(),
            Sext => (0..count).map(|at| a[at.min(a.len() - 1)]).collect(),
            And => self.bitwise(&a, &b, Diagrams::and)?,
            Or => self.bitwise(&a, &b, Diagrams::or)?,
            Xor => self.bitwise(&a, &b, Diagrams::xor)?,
            Ite => {
                let then = self.low_bits(args[1], count)?;
                self.bitwise(&then, &b, |it, then, otherwise| {
                    it.ite(a[0], then, otherwise)
                })?
            }
            Add => self.sum(&a, &b, Bit::FALSE)?,
            Sub => self.sum(&a, &inverse(&b), Bit::TRUE)?,
            Mul => self.multiple(&a, self.terms.value(args[1])?)?,
            Shl | LShr | AShr => self.shift(node.kind, &a, &b)?,
            SDiv | SRem => {
                self.signed_division(node.kind, &a, self.terms.value(last)?.ilog2() as usize)?
            }
            Eq => {
                let mut are_equal = Bit::TRUE;
                for (&a, &b) in a.iter().zip(b.iter()) {
                    let differ = self.diagrams.xor(a, b)?;
                    are_equal = self.diagrams.and(are_equal, !differ)?;
                }
                vec![are_equal]
            }
            Ult | Slt => {
                let mut is_less = Bit::FALSE;
                for at in 0..a.len() {
                    let is_sign = node.kind == Slt && at == a.len() - 1;
                    let differ = self.diagrams.xor(a[at], b[at])?;
                    is_less =
                        self.diagrams
                            .ite(differ, if is_sign { a[at] } else { b[at] }, is_less)?;
                }
                vec![is_less]
            }
            AddOverflows | SubOverflows => {
                let subtracts = node.kind == SubOverflows;
                let addend = if subtracts { inverse(&b) } else { b.to_vec() };
                let sum = self.sum(&a, &addend, Bit::of(subtracts))?;
                let signs_differ = self.diagrams.xor(sign(&a), sign(&addend))?;
                let sign_changes = self.diagrams.xor(sign(&a), sign(&sum))?;
                vec![self.diagrams.and(!signs_differ, sign_changes)?]
            }
            kind => unreachable!("{kind:?} has no circuit"),
        })
    }

    fn bitwise(
        &mut self,
        a: &[Bit],
        b: &[Bit],
        gate: impl Fn(&mut Diagrams, Bit, Bit) -> Option<Bit>,
    ) -> Option<Word> {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| gate(&mut self.diagrams, a, b))
            .collect()
    }

    fn sum(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Option<Word> {
        let mut sum = Word::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.diagrams.xor(a, b)?;
            sum.push(self.diagrams.xor(differ, carry)?);
            carry = self.diagrams.ite(differ, carry, a)?;
        }
        Some(sum)
    }

    /// A run of ones in the factor is one subtraction and one addition.
    fn multiple(&mut self, a: &[Bit], mut factor: u64) -> Option<Word> {
        let mut product = vec![Bit::FALSE; a.len()];
        while let shift = factor.trailing_zeros() as usize
            && shift < a.len()
        {
            let subtracts = factor >> shift & 3 == 3;
            let addend: Word = a[..a.len() - shift]
                .iter()
                .map(|&bit| if subtracts { !bit } else { bit })
                .collect();
            let high = self.sum(&product[shift..], &addend, Bit::of(subtracts))?;
            product[shift..].copy_from_slice(&high);
            factor = if subtracts {
                factor.wrapping_add(1 << shift)
            } else {
                factor - (1 << shift)
            };
        }
        Some(product)
    }

    /// By two to this power. It rounds towards zero, so a negative dividend that leaves a remainder is rounded up.
    fn signed_division(&mut self, kind: Kind, dividend: &[Bit], power: usize) -> Option<Word> {
        let sign = dividend[dividend.len() - 1];
        let (low, high) = dividend.split_at(power);
        let is_inexact = low
            .iter()
            .try_fold(Bit::FALSE, |any, &bit| self.diagrams.or(any, bit))?;
        let rounds_up = self.diagrams.and(sign, is_inexact)?;
        if kind == Kind::SRem {
            return Some([low, &vec![rounds_up; high.len()]].concat());
        }
        let rounded_down = [high, &vec![sign; power]].concat();
        self.sum(&rounded_down, &vec![Bit::FALSE; dividend.len()], rounds_up)
    }

    fn shift(&mut self, kind: Kind, value: &[Bit], amount: &[Bit]) -> Option<Word> {
        let width = value.len();
        let filler = if kind == Kind::AShr {
            value[width - 1]
        } else {
            Bit::FALSE
        };
        let mut word = value.to_vec();
        for (power, &is_set) in amount.iter().take(width.ilog2() as usize).enumerate() {
            let source = |at: usize| match kind {
                Kind::Shl => at.checked_sub(1 << power),
                _ => Some(at + (1 << power)).filter(|&from| from < width),
            };
            let moved: Word = (0..width)
                .map(|at| source(at).map_or(filler, |from| word[from]))
                .collect();
            word = self.bitwise(&moved, &word, |it, moved, kept| it.ite(is_set, moved, kept))?;
        }
        Some(word)
    }
}
