//! The 32-bit instructions, by the manual's map of major opcodes.

use super::{Atomic, Instruction, Word};
use vouch_ir::RvOp::*;
use vouch_ir::{AtomicOp, Reg, RvCond, RvLoad, RvOp, RvStore, Type};

impl Word {
    fn x(self, low: u32) -> Reg {
        Reg::x(self.field(low + 4, low) as u8)
    }

    fn f(self, low: u32) -> Reg {
        Reg::f(self.field(low + 4, low) as u8)
    }

    fn funct3(self) -> u32 {
        self.field(14, 12)
    }

    fn i_immediate(self) -> i64 {
        self.sign(31, 11) | self.moved(30, 20, 0)
    }

    fn s_immediate(self) -> i64 {
        self.sign(31, 11) | self.moved(30, 25, 5) | self.moved(11, 7, 0)
    }

    fn b_immediate(self) -> i64 {
        self.sign(31, 12) | self.moved(7, 7, 11) | self.moved(30, 25, 5) | self.moved(11, 8, 1)
    }

    fn u_immediate(self) -> i64 {
        self.sign(31, 31) | self.moved(30, 12, 12)
    }

    fn j_immediate(self) -> i64 {
        self.sign(31, 20) | self.moved(19, 12, 12) | self.moved(20, 20, 11) | self.moved(30, 21, 1)
    }
}

// The lowest bit of each register's field.
const RD: u32 = 7;
const RS1: u32 = 15;
const RS2: u32 = 20;

pub fn decode(word: Word) -> Option<Instruction> {
    let [rd, rs1, rs2] = [RD, RS1, RS2].map(|low| word.x(low));
    let load = |op, rd| Instruction::Load(op, rd, rs1, word.i_immediate());
    let store = |op, value| Instruction::Store(op, value, rs1, word.s_immediate());
    let branch = |cond| Instruction::Branch(cond, rs1, rs2, word.b_immediate());
    Some(match (word.field(6, 2), word.funct3()) {
        (0b00000, 0b000) => load(RvLoad::Lb, rd),
        (0b00000, 0b001) => load(RvLoad::Lh, rd),
        (0b00000, 0b010) => load(RvLoad::Lw, rd),
        (0b00000, 0b011) => load(RvLoad::Ld, rd),
        (0b00000, 0b100) => load(RvLoad::Lbu, rd),
        (0b00000, 0b101) => load(RvLoad::Lhu, rd),
        (0b00000, 0b110) => load(RvLoad::Lwu, rd),
        (0b00001, 0b010) => load(RvLoad::Flw, word.f(RD)),
        (0b00001, 0b011) => load(RvLoad::Fld, word.f(RD)),
        (0b00011, 0b000) => fence(word)?,
        (0b00100 | 0b00110 | 0b01110, _) if let Some(op) = unary(word) => {
            Instruction::Unary(op, rd, rs1)
        }
        (0b00100, _) => with_immediate(word)?,
        (0b00101, _) => Instruction::Auipc(rd, word.u_immediate()),
        (0b00110, _) => word_with_immediate(word)?,
        (0b01000, 0b000) => store(RvStore::Sb, rs2),
        (0b01000, 0b001) => store(RvStore::Sh, rs2),
        (0b01000, 0b010) => store(RvStore::Sw, rs2),
        (0b01000, 0b011) => store(RvStore::Sd, rs2),
        (0b01001, 0b010) => store(RvStore::Fsw, word.f(RS2)),
        (0b01001, 0b011) => store(RvStore::Fsd, word.f(RS2)),
        (0b01011, 0b010) => atomic(word, Type::I32)?,
        (0b01011, 0b011) => atomic(word, Type::I64)?,
        (0b01100, _) => Instruction::Binary(operation(word)?, rd, rs1, rs2),
        (0b01101, _) => Instruction::Lui(rd, word.u_immediate()),
        (0b01110, _) => Instruction::Binary(word_operation(word)?, rd, rs1, rs2),
        (0b10100, _) => float(word)?,
        (0b11000, 0b000) => branch(RvCond::Beq),
        (0b11000, 0b001) => branch(RvCond::Bne),
        (0b11000, 0b100) => branch(RvCond::Blt),
        (0b11000, 0b101) => branch(RvCond::Bge),
        (0b11000, 0b110) => branch(RvCond::Bltu),
        (0b11000, 0b111) => branch(RvCond::Bgeu),
        (0b11001, 0b000) => Instruction::Jalr(rd, rs1, word.i_immediate()),
        (0b11011, _) => Instruction::Jal(rd, word.j_immediate()),
        (0b11100, _) if word.field(31, 20) == 1 && word.field(19, 7) == 0 => Instruction::Ebreak,
        _ => return None,
    })
}

fn fence(word: Word) -> Option<Instruction> {
    let earlier = word.field(27, 24);
    let later = word.field(23, 20);
    let is_plain = word.field(31, 28) == 0 && word.field(19, 7) == 0;
    (is_plain && earlier != 0 && later != 0).then_some(Instruction::Fence(earlier, later))
}

/// The operations of Zbb whose second operand's field is part of the opcode.
fn unary(word: Word) -> Option<RvOp> {
    Some(
        match (word.field(6, 2), word.funct3(), word.field(31, 20)) {
            (0b00100, 0b001, 0b0110_0000_0000) => Clz,
            (0b00100, 0b001, 0b0110_0000_0001) => Ctz,
            (0b00100, 0b001, 0b0110_0000_0010) => Cpop,
            (0b00100, 0b001, 0b0110_0000_0100) => SextB,
            (0b00100, 0b001, 0b0110_0000_0101) => SextH,
            (0b00100, 0b101, 0b0110_1011_1000) => Rev8,
            (0b00110, 0b001, 0b0110_0000_0000) => Clzw,
            (0b00110, 0b001, 0b0110_0000_0001) => Ctzw,
            (0b00110, 0b001, 0b0110_0000_0010) => Cpopw,
            (0b01110, 0b100, 0b0000_1000_0000) => ZextH,
            _ => return None,
        },
    )
}

fn with_immediate(word: Word) -> Option<Instruction> {
    let amount = word.moved(25, 20, 0);
    let (op, value) = match (word.funct3(), word.field(31, 26)) {
        (0b000, _) => (Add, word.i_immediate()),
        (0b010, _) => (Slt, word.i_immediate()),
        (0b011, _) => (Sltu, word.i_immediate()),
        (0b100, _) => (Xor, word.i_immediate()),
        (0b110, _) => (Or, word.i_immediate()),
        (0b111, _) => (And, word.i_immediate()),
        (0b001, 0b000000) => (Sll, amount),
        (0b101, 0b000000) => (Srl, amount),
        (0b101, 0b010000) => (Sra, amount),
        (0b101, 0b011000) => (Ror, amount),
        (0b001, 0b010010) => (Bclr, amount),
        (0b101, 0b010010) => (Bext, amount),
        (0b001, 0b011010) => (Binv, amount),
        (0b001, 0b001010) => (Bset, amount),
        _ => return None,
    };
    Some(Instruction::Immediate(op, word.x(RD), word.x(RS1), value))
}

fn word_with_immediate(word: Word) -> Option<Instruction> {
    let amount = word.moved(24, 20, 0);
    let (op, value) = match (word.funct3(), word.field(31, 25)) {
        (0b000, _) => (Addw, word.i_immediate()),
        (0b001, 0b0000000) => (Sllw, amount),
        (0b101, 0b0000000) => (Srlw, amount),
        (0b101, 0b0100000) => (Sraw, amount),
        (0b101, 0b0110000) => (Rorw, amount),
        (0b001, 0b0000100 | 0b0000101) => (SllUw, word.moved(25, 20, 0)),
        _ => return None,
    };
    Some(Instruction::Immediate(op, word.x(RD), word.x(RS1), value))
}

fn operation(word: Word) -> Option<RvOp> {
    Some(match (word.field(31, 25), word.funct3()) {
        (0b0000000, funct3) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3 as usize],
        (0b0100000, 0b000) => Sub,
        (0b0100000, 0b101) => Sra,
        (0b0000001, 0b000) => Mul,
        (0b0000001, 0b001) => Mulh,
        (0b0000001, 0b011) => Mulhu,
        (0b0000001, funct3 @ 0b100..) => [Div, Divu, Rem, Remu][funct3 as usize - 0b100],
        (0b0000101, funct3 @ 0b100..) => [Min, Minu, Max, Maxu][funct3 as usize - 0b100],
        (0b0010000, 0b010) => Sh1add,
        (0b0010000, 0b100) => Sh2add,
        (0b0010000, 0b110) => Sh3add,
        (0b0010100, 0b001) => Bset,
        (0b0100000, 0b100) => Xnor,
        (0b0100000, 0b110) => Orn,
        (0b0100000, 0b111) => Andn,
        (0b0100100, 0b001) => Bclr,
        (0b0100100, 0b101) => Bext,
        (0b0110000, 0b001) => Rol,
        (0b0110000, 0b101) => Ror,
        (0b0110100, 0b001) => Binv,
        _ => return None,
    })
}

fn word_operation(word: Word) -> Option<RvOp> {
    Some(match (word.field(31, 25), word.funct3()) {
        (0b0000000, 0b000) => Addw,
        (0b0000000, 0b001) => Sllw,
        (0b0000000, 0b101) => Srlw,
        (0b0100000, 0b000) => Subw,
        (0b0100000, 0b101) => Sraw,
        (0b0000001, 0b000) => Mulw,
        (0b0000001, funct3 @ 0b100..) => [Divw, Divuw, Remw, Remuw][funct3 as usize - 0b100],
        (0b0000100, 0b000) => AddUw,
        (0b0010000, 0b010) => Sh1addUw,
        (0b0010000, 0b100) => Sh2addUw,
        (0b0010000, 0b110) => Sh3addUw,
        (0b0110000, 0b001) => Rolw,
        (0b0110000, 0b101) => Rorw,
        _ => return None,
    })
}

fn atomic(word: Word, ty: Type) -> Option<Instruction> {
    let op = match word.field(31, 27) {
        0b00010 if word.x(RS2) == Reg::ZERO => AtomicOp::Load,
        0b00011 => AtomicOp::Store,
        0b00001 => AtomicOp::Swap,
        0b00000 => AtomicOp::Add,
        0b00100 => AtomicOp::Xor,
        0b01100 => AtomicOp::And,
        0b01000 => AtomicOp::Or,
        _ => return None,
    };
    let atomic = Atomic {
        op,
        ty,
        acquires: word.field(26, 26) == 1,
        releases: word.field(25, 25) == 1,
    };
    Some(Instruction::Atomic(
        atomic,
        word.x(RD),
        word.x(RS1),
        word.x(RS2),
    ))
}

fn float(word: Word) -> Option<Instruction> {
    // The rounding modes. A conversion that is always exact ignores its own, and has the first.
    const RNE: u32 = 0b000;
    const RTZ: u32 = 0b001;
    const DYN: u32 = 0b111;
    let is_double = match word.field(26, 25) {
        0b00 => false,
        0b01 => true,
        _ => return None,
    };
    let pick = |single, double| if is_double { double } else { single };
    let arithmetic = |op| Instruction::Binary(op, word.f(RD), word.f(RS1), word.f(RS2));
    let comparison = |op| Instruction::Binary(op, word.x(RD), word.f(RS1), word.f(RS2));
    let unary = |op| Instruction::Unary(op, word.f(RD), word.f(RS1));
    let to_integer = |op| Instruction::Unary(op, word.x(RD), word.f(RS1));
    let from_integer = |op| Instruction::Unary(op, word.f(RD), word.x(RS1));
    let has_one_operand = word.f(RS1) == word.f(RS2);
    let from_word = if is_double { RNE } else { DYN };
    Some(
        match (word.field(31, 27), word.funct3(), word.field(24, 20)) {
            (0b00000, DYN, _) => arithmetic(pick(FaddS, FaddD)),
            (0b00001, DYN, _) => arithmetic(pick(FsubS, FsubD)),
            (0b00010, DYN, _) => arithmetic(pick(FmulS, FmulD)),
            (0b00011, DYN, _) => arithmetic(pick(FdivS, FdivD)),
            (0b01011, DYN, 0) => unary(pick(FsqrtS, FsqrtD)),
            (0b00100, 0b000, _) if has_one_operand && is_double => {
                Instruction::FloatMove(word.f(RD), word.f(RS1))
            }
            (0b00100, 0b001, _) if has_one_operand => unary(pick(FnegS, FnegD)),
            (0b00100, 0b010, _) if has_one_operand => unary(pick(FabsS, FabsD)),
            (0b01000, DYN, 1) if !is_double => unary(FcvtSD),
            (0b01000, RNE, 0) if is_double => unary(FcvtDS),
            (0b10100, 0b010, _) => comparison(pick(FeqS, FeqD)),
            (0b10100, 0b001, _) => comparison(pick(FltS, FltD)),
            (0b10100, 0b000, _) => comparison(pick(FleS, FleD)),
            (0b11000, RTZ, 0) => to_integer(pick(FcvtWS, FcvtWD)),
            (0b11000, RTZ, 1) => to_integer(pick(FcvtWuS, FcvtWuD)),
            (0b11000, RTZ, 2) => to_integer(pick(FcvtLS, FcvtLD)),
            (0b11000, RTZ, 3) => to_integer(pick(FcvtLuS, FcvtLuD)),
            (0b11010, mode, 0) if mode == from_word => from_integer(pick(FcvtSW, FcvtDW)),
            (0b11010, mode, 1) if mode == from_word => from_integer(pick(FcvtSWu, FcvtDWu)),
            (0b11010, DYN, 2) => from_integer(pick(FcvtSL, FcvtDL)),
            (0b11010, DYN, 3) => from_integer(pick(FcvtSLu, FcvtDLu)),
            (0b11100, 0b000, 0) => to_integer(pick(FmvXW, FmvXD)),
            (0b11110, 0b000, 0) => from_integer(pick(FmvWX, FmvDX)),
            _ => return None,
        },
    )
}
