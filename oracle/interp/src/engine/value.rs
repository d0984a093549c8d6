//! A value: 64 bits, which of them are uninitialised, and a pointer's provenance.

use super::{OrStop, Stop, undefined};
use crate::UndefinedKind;
use crate::eval::int;
use vouch_ir::Type;

/// The contents of a cell. An `f128` is two values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// Zero-extended from the type.
    pub bits: u64,
    /// The bits that are uninitialised.
    pub undef: u64,
    /// The object that a pointer was derived from, as the memory numbers them, or 0 if it was made
    /// from an integer. Any value may also carry [`MISSING_RETURN`].
    pub provenance: u64,
}

/// Marks uninitialised bits that came from falling off the end of a function.
pub const MISSING_RETURN: u64 = 1 << 63;

impl Value {
    #[inline(always)]
    pub const fn new(bits: u64) -> Value {
        Value {
            bits,
            undef: 0,
            provenance: 0,
        }
    }

    #[inline(always)]
    pub fn offset(self, bytes: i64) -> Value {
        Value {
            bits: self.bits.wrapping_add(bytes as u64),
            ..self
        }
    }

    /// The address, if it is a multiple of `align`. An uninitialised one is left for the access to
    /// report.
    #[inline(always)]
    pub fn aligned(self, align: u8) -> OrStop<Value> {
        if self.bits & (u64::from(align) - 1) == 0 || self.undef != 0 {
            Ok(self)
        } else {
            Err(misaligned(self.bits, align))
        }
    }

    #[inline(always)]
    pub fn truncate(self, ty: Type) -> Value {
        Value {
            bits: self.bits & int::mask(ty),
            undef: self.undef & int::mask(ty),
            ..self
        }
    }

    #[inline(always)]
    pub fn sign_extend(self, ty: Type) -> Value {
        Value {
            bits: int::signed(ty, self.bits) as u64,
            undef: int::signed(ty, self.undef) as u64,
            ..self
        }
    }

    /// The bits, which must all be initialised, since they are about to decide `what`.
    #[inline(always)]
    pub fn known(self, what: &str) -> OrStop<u64> {
        if self.undef == 0 {
            Ok(self.bits)
        } else {
            Err(uninitialised(self.provenance, what))
        }
    }

    /// Whether it is not zero, if the initialised bits tell.
    #[inline(always)]
    pub fn truth(self) -> Option<bool> {
        let some_bit_set = self.bits & !self.undef != 0;
        (some_bit_set || self.undef == 0).then_some(some_bit_set)
    }
}

#[cold]
fn misaligned(address: u64, align: u8) -> Stop {
    undefined(
        UndefinedKind::Misaligned,
        format!("{address:#x} is not a multiple of {align}"),
    )
}

#[cold]
pub fn uninitialised(provenance: u64, what: &str) -> Stop {
    let missing = provenance & MISSING_RETURN != 0;
    let kind = if missing {
        UndefinedKind::MissingReturnValue
    } else {
        UndefinedKind::Uninitialised
    };
    undefined(kind, format!("it reaches {what}"))
}

/// A stand-in for an arbitrary word: the `index`th of the sequence that `salt` seeds.
///
/// It is chosen to make wrong code fail: it is not small, not sign- or zero-extended, and not
/// NaN-boxed.
#[inline(always)]
pub fn garbage(salt: u64, index: u64) -> u64 {
    let product = (salt << 8)
        .wrapping_add(index)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // Every byte must depend on all of the salt, or replay would take the low ones for values that
    // the program chose.
    (product ^ product >> 40 ^ product >> 24) & !(1 << 61) | 1 << 62
}
