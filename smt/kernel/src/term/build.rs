//! Ways to write a term, all in terms of one that applies an operator.

use super::{FloatOp, Format, Kind, Object, Objects, Pointer, TAG_BITS, Term, Terms};
use rustc_apfloat::{Float, ieee::Single};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};
use vouch_ir::{Chunk, Symbol};

/// A maker of terms. Implementations differ only in whether [`Build::apply`] rewrites, and whether that is recorded.
pub trait Build: DerefMut<Target = Terms> {
    /// What is known of the objects that the terms name.
    fn objects(&self) -> &Objects<'_>;

    /// A term that equals the operator applied to the arguments, for every value of the symbols.
    fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term;

    /// An operator whose result is as wide as its first operand.
    fn binary(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        self.apply(kind, self.width(a), &[a, b])
    }

    /// `a + b`.
    fn add(&mut self, a: Term, b: Term) -> Term {
        self.binary(Kind::Add, a, b)
    }

    /// `a - b`.
    fn sub(&mut self, a: Term, b: Term) -> Term {
        self.binary(Kind::Sub, a, b)
    }

    /// `term + amount`.
    fn offset(&mut self, term: Term, amount: i64) -> Term {
        if amount == 0 {
            return term;
        }
        let amount = self.constant_like(term, amount as u64);
        self.add(term, amount)
    }

    /// `a & b`, which on conditions is their conjunction.
    fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Kind::And, a, b)
    }

    /// `a | b`, which on conditions is their disjunction.
    fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Kind::Or, a, b)
    }

    /// The negation of a condition.
    fn not(&mut self, condition: Term) -> Term {
        self.apply(Kind::Xor, 1, &[condition, Term::TRUE])
    }

    /// The condition that `condition` has this truth value.
    fn literal(&mut self, condition: Term, holds: bool) -> Term {
        if holds {
            condition
        } else {
            self.not(condition)
        }
    }

    /// The condition that the premise fails or the conclusion holds.
    fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let fails = self.not(premise);
        self.or(fails, conclusion)
    }

    /// The conjunction of the conditions.
    fn all(&mut self, conditions: &[Term]) -> Term {
        conditions
            .iter()
            .copied()
            .reduce(|all, next| self.and(all, next))
            .unwrap_or(Term::TRUE)
    }

    /// Their disjunction. It is balanced, since a switch may have very many cases.
    fn any(&mut self, conditions: &[Term]) -> Term {
        match conditions {
            [] => Term::FALSE,
            [only] => *only,
            _ => {
                let (first, second) = conditions.split_at(conditions.len() / 2);
                let first = self.any(first);
                let second = self.any(second);
                self.or(first, second)
            }
        }
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if then == otherwise {
            return then;
        }
        self.apply(Kind::Ite, self.width(then), &[condition, then, otherwise])
    }

    /// `a == b`, of bit-vectors.
    fn eq(&mut self, a: Term, b: Term) -> Term {
        self.apply(Kind::Eq, 1, &[a, b])
    }

    /// `term != 0`.
    fn is_non_zero(&mut self, term: Term) -> Term {
        let zero = self.constant_like(term, 0);
        let is_zero = self.eq(term, zero);
        self.not(is_zero)
    }

    /// `a < b` in the order [`Kind::Ult`] or [`Kind::Slt`].
    fn less(&mut self, order: Kind, a: Term, b: Term) -> Term {
        self.apply(order, 1, &[a, b])
    }

    /// `a <= b` in that order.
    fn less_or_equal(&mut self, order: Kind, a: Term, b: Term) -> Term {
        let greater = self.less(order, b, a);
        self.not(greater)
    }

    /// The condition that one range of bytes, a start and a length, is part of another.
    fn lies_within(
        &mut self,
        (start, length): (Term, Term),
        (outer_start, outer_length): (Term, Term),
    ) -> Term {
        let offset = self.sub(start, outer_start);
        let room = self.sub(outer_length, length);
        let fits = [(length, outer_length), (offset, room)]
            .map(|(a, b)| self.less_or_equal(Kind::Ult, a, b));
        self.all(&fits)
    }

    /// The `width` bits from bit `low` up.
    fn extract(&mut self, term: Term, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(term));
        if width == self.width(term) {
            return term;
        }
        self.apply(Kind::Extract(low as u8), width, &[term])
    }

    /// The low `width` bits.
    fn truncate(&mut self, term: Term, width: u32) -> Term {
        self.extract(term, 0, width)
    }

    /// The bits of `high` above those of `low`.
    fn concat(&mut self, high: Term, low: Term) -> Term {
        self.apply(
            Kind::Concat,
            self.width(high) + self.width(low),
            &[high, low],
        )
    }

    /// The sign or zero extension to `width` bits.
    fn extend(&mut self, term: Term, width: u32, is_signed: bool) -> Term {
        let added = width - self.width(term);
        if added == 0 {
            term
        } else if is_signed {
            self.apply(Kind::Sext, width, &[term])
        } else {
            let zeros = self.constant(added, 0);
            self.concat(zeros, term)
        }
    }

    /// A floating-point result of `width` bits, which for an `f128` is a pair.
    fn float(&mut self, op: FloatOp, format: Format, width: u32, args: &[Term]) -> Term {
        if width < 128 {
            return self.apply(
                Kind::Float {
                    op,
                    format,
                    high: false,
                },
                width,
                args,
            );
        }
        let [high, low] =
            [true, false].map(|high| self.apply(Kind::Float { op, format, high }, 64, args));
        self.pair(high, low)
    }

    /// An `f32` as a float register holds it.
    fn nan_box(&mut self, single: Term) -> Term {
        let ones = self.constant(32, u64::MAX);
        self.concat(ones, single)
    }

    /// The `f32` that an instruction reads from a float register: the canonical NaN, unless it is properly boxed.
    fn unbox(&mut self, register: Term) -> Term {
        let ones = self.constant(32, u64::MAX);
        let nan = self.constant(32, Single::NAN.to_bits() as u64);
        let high = self.extract(register, 32, 32);
        let low = self.truncate(register, 32);
        let is_boxed = self.eq(high, ones);
        self.ite(is_boxed, low, nan)
    }

    /// The pointer this many bytes on, into the same object.
    fn advance(&mut self, pointer: Pointer, bytes: i64) -> Pointer {
        Pointer {
            address: self.offset(pointer.address, bytes),
            ..pointer
        }
    }

    /// The value of up to 8 bytes, little-endian.
    fn load(&mut self, memory: Term, from: Pointer, bytes: u32) -> Term {
        let from = self.pointer_term(from);
        self.apply(Kind::Load, 8 * bytes, &[memory, from])
    }

    /// The tag of a byte, which is 0 in a memory that keeps none.
    fn load_tag(&mut self, memory: Term, from: Pointer) -> Term {
        if !self.objects().stores_tags {
            return self.any_object();
        }
        let from = self.pointer_term(from);
        self.apply(Kind::LoadTag, TAG_BITS, &[memory, from])
    }

    /// The condition on bits that an [`Kind::Aligned`] stands for.
    fn as_alignment(&mut self, term: Term) -> Option<Term> {
        let node = self.node(term);
        let Kind::Aligned(power) = node.kind else {
            return None;
        };
        let low = self.truncate(node.args()[0], power.into());
        let zero = self.constant(power.into(), 0);
        Some(self.eq(low, zero))
    }

    /// The address of an object.
    fn base(&mut self, object: Object) -> Term {
        let number = self.objects().resolve(object).number();
        self.leaf(Kind::Base, 64, number)
    }

    /// The tag of a pointer into an object.
    fn tag(&mut self, object: Object) -> Term {
        let object = self.objects().resolve(object);
        let number = if self.objects().is_distinct(object) {
            object.number()
        } else {
            0
        };
        self.constant(TAG_BITS, number)
    }

    /// The object that holds all `length` bytes at the address, and the offset in it, if that is plain to see.
    fn containing_object(&self, address: Term, length: u64) -> Option<(Object, u64)> {
        let (base, offset) = self.split_offset(address);
        let object = self.object_of_base(base?)?;
        (offset.checked_add(length)? <= self.objects().size(object)).then_some((object, offset))
    }

    /// The condition that the address just past the object is greater than its own.
    fn does_not_wrap(&mut self, object: Object) -> Term {
        let base = self.base(object);
        let size = self.objects().size(object);
        let highest = self.constant(64, u64::MAX - size);
        self.less_or_equal(Kind::Ult, base, highest)
    }

    /// The address and the tag of a pointer in constant data.
    fn constant_pointer(&mut self, symbol: Symbol, addend: i64) -> (Term, Term) {
        let base = self.base(Object::Global(symbol));
        (self.offset(base, addend), self.tag(Object::Global(symbol)))
    }

    /// The value and the tag of a byte of a constant object.
    fn constant_byte(&mut self, object: Object, offset: u64) -> (Term, Term) {
        match self.objects().constant_chunk(object, offset) {
            Some((within, Chunk::Bytes(bytes))) => {
                let byte = bytes[within as usize];
                (self.constant(8, byte.into()), self.any_object())
            }
            Some((within, &Chunk::Address(symbol, addend))) => {
                let (address, tag) = self.constant_pointer(symbol, addend);
                (self.extract(address, 8 * within as u32, 8), tag)
            }
            None => (self.constant(8, 0), self.any_object()),
        }
    }

    /// Replaces the keys of `replacements`, none of which is older than `oldest`, and adds what it learns to them.
    fn substitute(
        &mut self,
        term: Term,
        oldest: usize,
        replacements: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if term.index() < oldest {
            return term;
        }
        if let Some(&replacement) = replacements.get(&term) {
            return replacement;
        }
        let node = self.node(term);
        if node.args().is_empty() {
            return term;
        }
        let args: SmallVec<[Term; 3]> = node
            .args()
            .iter()
            .map(|&arg| self.substitute(arg, oldest, replacements))
            .collect();
        let result = if args[..] == *node.args() {
            term
        } else {
            self.apply(node.kind, node.width(), &args)
        };
        replacements.insert(term, result);
        result
    }
}

/// Writes every term exactly as it is given, with no rule.
pub struct Verbatim<'t> {
    /// Where the terms go.
    pub terms: &'t mut Terms,
    /// The objects that they name.
    pub objects: &'t Objects<'t>,
}

impl Build for Verbatim<'_> {
    fn objects(&self) -> &Objects<'_> {
        self.objects
    }

    fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        self.terms.verbatim(kind, width, args)
    }
}

impl Deref for Verbatim<'_> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        self.terms
    }
}

impl DerefMut for Verbatim<'_> {
    fn deref_mut(&mut self) -> &mut Terms {
        self.terms
    }
}
