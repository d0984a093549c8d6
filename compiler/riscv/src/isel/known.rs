//! What is known of a register's upper bits, so that an extension that would change nothing is left
//! out.

use vouch_ir::{Opcode, RvLoad, RvOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownExtension {
    /// The register is the sign extension of this many of its low bits.
    pub sign: u32,
    /// The register is the zero extension of this many of its low bits.
    pub zero: u32,
}

impl Default for KnownExtension {
    fn default() -> KnownExtension {
        KnownExtension::signed(64)
    }
}

impl KnownExtension {
    pub fn signed(bits: u32) -> KnownExtension {
        KnownExtension {
            sign: bits.clamp(1, 64),
            zero: 64,
        }
    }

    pub fn unsigned(bits: u32) -> KnownExtension {
        KnownExtension {
            sign: (bits + 1).min(64),
            zero: bits.min(64),
        }
    }

    pub fn extended(bits: u32, signed: bool) -> KnownExtension {
        if signed {
            KnownExtension::signed(bits)
        } else {
            KnownExtension::unsigned(bits)
        }
    }

    pub fn is_extended(self, bits: u32, signed: bool) -> bool {
        (if signed { self.sign } else { self.zero }) <= bits
    }

    pub fn of_constant(value: i64) -> KnownExtension {
        if value < 0 {
            KnownExtension::signed(65 - value.leading_ones())
        } else {
            KnownExtension::unsigned(64 - value.leading_zeros())
        }
    }

    pub fn of_load(op: RvLoad) -> KnownExtension {
        match op {
            RvLoad::Lb | RvLoad::Lh | RvLoad::Lw => KnownExtension::signed(op.ty().bits()),
            RvLoad::Lbu | RvLoad::Lhu | RvLoad::Lwu => KnownExtension::unsigned(op.ty().bits()),
            RvLoad::Ld | RvLoad::Flw | RvLoad::Fld => KnownExtension::default(),
        }
    }

    /// What holds whatever the operands are.
    pub fn of_op(op: RvOp) -> KnownExtension {
        use RvOp::*;
        match op.info() {
            _ if matches!(op, Clz | Ctz | Cpop | Clzw | Ctzw | Cpopw) => {
                KnownExtension::unsigned(7)
            }
            _ if op == SextB => KnownExtension::signed(8),
            _ if op == SextH => KnownExtension::signed(16),
            _ if op == ZextH => KnownExtension::unsigned(16),
            Opcode {
                gives_bit: true, ..
            } => KnownExtension::unsigned(1),
            Opcode {
                gives_word: true, ..
            } => KnownExtension::signed(32),
            _ => KnownExtension::default(),
        }
    }

    /// What holds of the result, given what is known of the operands. `constant` is the second
    /// operand, if it is one.
    pub fn of_binary(
        op: RvOp,
        a: KnownExtension,
        b: KnownExtension,
        constant: Option<i64>,
    ) -> KnownExtension {
        use RvOp::*;
        let either = a.or(b);
        let shift = constant
            .and_then(|amount| u32::try_from(amount).ok())
            .filter(|&amount| amount < 64);
        // A result that fits in 32 signed bits is the same in the word form of the operation.
        let in_word = |known: KnownExtension| {
            if known.sign <= 32 {
                known
            } else {
                KnownExtension::signed(32)
            }
        };
        match (op, shift) {
            (And, _) => KnownExtension::signed(either.sign)
                .and(KnownExtension::unsigned(a.zero.min(b.zero))),
            (Max, _) => either
                .and(a.non_negative(either))
                .and(b.non_negative(either)),
            (Minu, _) => either.and(KnownExtension::unsigned(a.zero.min(b.zero))),
            (Or | Xor | Min | Maxu, _) => either,
            (Bset | Binv, Some(bit)) => a.or(KnownExtension::unsigned(bit + 1)),
            (Bclr, Some(bit)) => a
                .or(KnownExtension::signed(bit + 2))
                .and(KnownExtension::unsigned(a.zero)),
            (AddUw, Some(0)) => KnownExtension::unsigned(32),
            (Addw, _) => in_word(either.widened(1)),
            (Mulw, _) => in_word(KnownExtension::unsigned(a.zero + b.zero)),
            (Mulhu, _) => KnownExtension::unsigned((a.zero + b.zero).saturating_sub(64)),
            (Sllw, Some(amount)) => in_word(a.widened(amount)),
            (Srl, Some(amount)) => KnownExtension::unsigned(a.zero.saturating_sub(amount)),
            (Srlw, Some(amount)) => in_word(KnownExtension::unsigned(
                a.zero.min(32).saturating_sub(amount),
            )),
            (Sra, Some(amount)) => KnownExtension::signed(a.sign.saturating_sub(amount)),
            (Sraw, Some(amount)) if a.zero < 32 => {
                KnownExtension::unsigned(a.zero.saturating_sub(amount))
            }
            (Sraw, Some(amount)) => KnownExtension::signed(a.sign.min(32).saturating_sub(amount)),
            _ => KnownExtension::of_op(op),
        }
    }

    /// What holds of a value that is one or the other.
    fn or(self, other: KnownExtension) -> KnownExtension {
        KnownExtension {
            sign: self.sign.max(other.sign),
            zero: self.zero.max(other.zero),
        }
    }

    fn and(self, other: KnownExtension) -> KnownExtension {
        KnownExtension {
            sign: self.sign.min(other.sign),
            zero: self.zero.min(other.zero),
        }
    }

    /// What holds of a maximum of this value and another, given what holds of `either`.
    fn non_negative(self, either: KnownExtension) -> KnownExtension {
        if self.zero < 64 {
            KnownExtension::unsigned(either.sign - 1)
        } else {
            either
        }
    }

    fn widened(self, bits: u32) -> KnownExtension {
        KnownExtension::signed(self.sign + bits).and(KnownExtension::unsigned(self.zero + bits))
    }
}
