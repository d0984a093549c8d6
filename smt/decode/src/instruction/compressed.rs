//! The 16-bit instructions, by the manual's three quadrants.

use super::Instruction::{self, *};
use super::Word;
use vouch_ir::{Reg, RvCond, RvLoad, RvOp, RvStore};

const ZERO: Reg = Reg::ZERO;
const SP: Reg = Reg::SP;

impl Word {
    /// A field of three bits names a register from number 8 on.
    fn short(self, low: u32) -> u8 {
        8 + self.field(low + 2, low) as u8
    }

    fn six_bits_signed(self) -> i64 {
        self.sign(12, 5) | self.moved(6, 2, 0)
    }

    fn shift_amount(self) -> Option<i64> {
        nonzero(self.moved(12, 12, 5) | self.moved(6, 2, 0))
    }
}

fn nonzero(value: i64) -> Option<i64> {
    (value != 0).then_some(value)
}

pub fn decode(half: Word) -> Option<Instruction> {
    match half.field(1, 0) {
        0 => quadrant_0(half),
        1 => quadrant_1(half),
        _ => quadrant_2(half),
    }
}

fn quadrant_0(half: Word) -> Option<Instruction> {
    let base = Reg::x(half.short(7));
    let x = Reg::x(half.short(2));
    let f = Reg::f(half.short(2));
    let word = half.moved(12, 10, 3) | half.moved(6, 6, 2) | half.moved(5, 5, 6);
    let double = half.moved(12, 10, 3) | half.moved(6, 5, 6);
    Some(match half.field(15, 13) {
        0b000 => {
            let high = half.moved(12, 11, 4) | half.moved(10, 7, 6);
            let low = half.moved(6, 6, 2) | half.moved(5, 5, 3);
            Immediate(RvOp::Add, x, SP, nonzero(high | low)?)
        }
        0b001 => Load(RvLoad::Fld, f, base, double),
        0b010 => Load(RvLoad::Lw, x, base, word),
        0b011 => Load(RvLoad::Ld, x, base, double),
        0b101 => Store(RvStore::Fsd, f, base, double),
        0b110 => Store(RvStore::Sw, x, base, word),
        0b111 => Store(RvStore::Sd, x, base, double),
        _ => return None,
    })
}

fn quadrant_1(half: Word) -> Option<Instruction> {
    let rd = Reg::x(half.field(11, 7) as u8);
    let value = half.six_bits_signed();
    let test = |cond| {
        let high = half.sign(12, 8) | half.moved(6, 5, 6) | half.moved(2, 2, 5);
        let low = half.moved(11, 10, 3) | half.moved(4, 3, 1);
        Branch(cond, Reg::x(half.short(7)), ZERO, high | low)
    };
    Some(match half.field(15, 13) {
        0b000 if (rd == ZERO) == (value == 0) => Immediate(RvOp::Add, rd, rd, value),
        0b001 if rd != ZERO => Immediate(RvOp::Addw, rd, rd, value),
        0b010 if rd != ZERO => Immediate(RvOp::Add, rd, ZERO, value),
        0b011 if rd == SP => {
            let high = half.sign(12, 9) | half.moved(4, 3, 7);
            let low = half.moved(5, 5, 6) | half.moved(2, 2, 5) | half.moved(6, 6, 4);
            Immediate(RvOp::Add, SP, SP, nonzero(high | low)?)
        }
        0b011 if rd != ZERO => Lui(rd, nonzero(value)? << 12),
        0b100 => arithmetic(half)?,
        0b101 => {
            let high = half.sign(12, 11) | half.moved(8, 8, 10) | half.moved(10, 9, 8);
            let middle = half.moved(6, 6, 7) | half.moved(7, 7, 6) | half.moved(2, 2, 5);
            Jal(
                ZERO,
                high | middle | half.moved(11, 11, 4) | half.moved(5, 3, 1),
            )
        }
        0b110 => test(RvCond::Beq),
        0b111 => test(RvCond::Bne),
        _ => return None,
    })
}

fn arithmetic(half: Word) -> Option<Instruction> {
    let rd = Reg::x(half.short(7));
    let binary = |op| Binary(op, rd, rd, Reg::x(half.short(2)));
    Some(
        match (half.field(11, 10), half.field(12, 12), half.field(6, 5)) {
            (0b00, ..) => Immediate(RvOp::Srl, rd, rd, half.shift_amount()?),
            (0b01, ..) => Immediate(RvOp::Sra, rd, rd, half.shift_amount()?),
            (0b10, ..) => Immediate(RvOp::And, rd, rd, half.six_bits_signed()),
            (_, 0, 0b00) => binary(RvOp::Sub),
            (_, 0, 0b01) => binary(RvOp::Xor),
            (_, 0, 0b10) => binary(RvOp::Or),
            (_, 0, 0b11) => binary(RvOp::And),
            (_, 1, 0b00) => binary(RvOp::Subw),
            (_, 1, 0b01) => binary(RvOp::Addw),
            _ => return None,
        },
    )
}

fn quadrant_2(half: Word) -> Option<Instruction> {
    let first = half.field(11, 7) as u8;
    let second = half.field(6, 2) as u8;
    let rd = Reg::x(first);
    let rs2 = Reg::x(second);
    let word_loaded = half.moved(12, 12, 5) | half.moved(6, 4, 2) | half.moved(3, 2, 6);
    let double_loaded = half.moved(12, 12, 5) | half.moved(6, 5, 3) | half.moved(4, 2, 6);
    let word_stored = half.moved(12, 9, 2) | half.moved(8, 7, 6);
    let double_stored = half.moved(12, 10, 3) | half.moved(9, 7, 6);
    Some(match half.field(15, 13) {
        0b000 if rd != ZERO => Immediate(RvOp::Sll, rd, rd, half.shift_amount()?),
        0b001 => Load(RvLoad::Fld, Reg::f(first), SP, double_loaded),
        0b010 if rd != ZERO => Load(RvLoad::Lw, rd, SP, word_loaded),
        0b011 if rd != ZERO => Load(RvLoad::Ld, rd, SP, double_loaded),
        0b100 => match (half.field(12, 12), first, second) {
            (1, 0, 0) => Ebreak,
            (_, 0, _) => return None,
            (0, _, 0) => Jalr(ZERO, rd, 0),
            (0, ..) => Binary(RvOp::Add, rd, ZERO, rs2),
            (_, _, 0) => Jalr(Reg::RA, rd, 0),
            _ => Binary(RvOp::Add, rd, rd, rs2),
        },
        0b101 => Store(RvStore::Fsd, Reg::f(second), SP, double_stored),
        0b110 => Store(RvStore::Sw, rs2, SP, word_stored),
        0b111 => Store(RvStore::Sd, rs2, SP, double_stored),
        _ => return None,
    })
}
