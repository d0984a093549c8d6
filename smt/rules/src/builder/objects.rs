//! Rules about named objects: their addresses, their alignments and their constant bytes.

use super::Builder;
use vouch_ir::Chunk;
use vouch_kernel::{Build, Kind, Object, Term};

impl Builder<'_> {
    /// That the address is a multiple of `2^power`. What plainly is such a multiple is left out of the sum, so that the
    /// members and elements of one object all give the same term.
    pub(crate) fn aligned(&mut self, address: Term, power: u8) -> Term {
        let low_bits = (1 << power) - 1;
        let mut sum = self.linear(&[(address, 1)]);
        sum.constant &= low_bits;
        sum.parts.retain(|(part, scale)| {
            let declared = self
                .object_of_base(*part)
                .map_or(0, |object| self.objects.align(object).trailing_zeros());
            *scale &= low_bits;
            scale.trailing_zeros() + self.trailing_zeros(*part).max(declared) < power.into()
        });
        if sum.parts.is_empty() {
            return self.truth(sum.constant == 0);
        }
        let residue = self.build_sum(64, &sum);
        self.verbatim(Kind::Aligned(power), 1, &[residue])
    }

    /// Null, and addresses strictly inside different objects, all differ. But two slots may be given one place, unless
    /// they are live together, which a term cannot know.
    pub(super) fn are_distinct_addresses(&self, a: Term, b: Term) -> bool {
        let owner = |address: Term| {
            let function = self
                .object_of_base(address)
                .filter(|&object| self.objects.is_function(object));
            let function = function.filter(|&object| self.objects.is_distinct(object));
            function.or(self.containing_object(address, 1).map(|(object, _)| object))
        };
        let is_null = |address: Term| self.value(address) == Some(0);
        let is_not_null = |address: Term| {
            self.containing_object(address, 0)
                .is_some_and(|(object, _)| {
                    self.objects.is_distinct(object)
                        && (matches!(object, Object::Slot(_)) || !self.objects.null_is_valid)
                })
        };
        if self.width(a) != 64 {
            return false;
        }
        match (owner(a), owner(b)) {
            (Some(first @ Object::Slot(_)), Some(second @ Object::Slot(_))) => {
                first != second
                    && (self.objects.is_always_live(first) || self.objects.is_always_live(second))
            }
            (Some(first), Some(second)) => first != second,
            _ => is_null(a) && is_not_null(b) || is_null(b) && is_not_null(a),
        }
    }

    /// The value and the first tag of `length` bytes of a constant object.
    pub(super) fn read_constant(
        &mut self,
        tag: Term,
        address: Term,
        length: u64,
    ) -> Option<(Term, Term)> {
        let (object, start) = self.containing_object(address, length)?;
        if !self.objects.is_constant(object) || tag != self.tag(object) {
            return None;
        }
        // Whole addresses are read as such, since slices of a sum do not always join up again.
        if let (Some((0, &Chunk::Address(symbol, addend))), 8) =
            (self.objects.constant_chunk(object, start), length)
        {
            return Some(self.constant_pointer(symbol, addend));
        }
        let (mut value, first_tag) = self.constant_byte(object, start);
        for offset in start + 1..start + length {
            let (byte, _) = self.constant_byte(object, offset);
            value = self.concat(byte, value);
        }
        Some((value, first_tag))
    }
}
