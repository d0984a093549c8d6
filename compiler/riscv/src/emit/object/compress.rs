//! The 16-bit encodings of the C extension.

use super::bits::{number, scatter};
use crate::emit::instruction::{Instruction, Opcode};
use vouch_ir::{Reg, RvCond, RvLoad, RvOp, RvStore, Type};

const fn row(funct3: u32, quadrant: u32) -> u32 {
    funct3 << 13 | quadrant
}

/// The three bits that name one of the eight registers that most of these encodings are limited to.
fn popular(reg: Reg) -> Option<u32> {
    number(reg).checked_sub(8).filter(|&short| short < 8)
}

/// A signed immediate or a shift amount, as the CI format holds it.
fn six_bits(value: i32) -> u32 {
    scatter(value, &[5], 12) | scatter(value, &[4, 3, 2, 1, 0], 2)
}

fn is_multiple_in(value: i32, step: i32, range: std::ops::Range<i32>) -> bool {
    value % step == 0 && range.contains(&value)
}

/// The short encoding that does the same, if there is one.
pub fn half(it: &Instruction) -> Option<u16> {
    if it.relocation.is_some() {
        return None;
    }
    let bits = match it.opcode {
        Opcode::Registers(op) => registers(op, it.rd, it.rs1, it.rs2)?,
        Opcode::Immediate(op) => immediate(op, it.rd, it.rs1, it.immediate)?,
        Opcode::Lui => {
            let high = it.immediate >> 12;
            let fits = it.rd != Reg::SP && high != 0 && (-32..32).contains(&high);
            fits.then(|| row(3, 1) | number(it.rd) << 7 | six_bits(high))?
        }
        Opcode::Load(op @ (RvLoad::Lw | RvLoad::Ld | RvLoad::Fld)) => {
            access(op.ty(), false, it.rd, it)?
        }
        Opcode::Store(op @ (RvStore::Sw | RvStore::Sd | RvStore::Fsd)) => {
            access(op.ty(), true, it.rs2, it)?
        }
        Opcode::Jalr => row(4, 2) | u32::from(it.rd == Reg::RA) << 12 | number(it.rs1) << 7,
        Opcode::Ebreak => row(4, 2) | 1 << 12,
        _ => return None,
    };
    Some(bits as u16)
}

fn copy(rd: Reg, from: Reg) -> u32 {
    row(4, 2) | number(rd) << 7 | number(from) << 2
}

fn registers(op: RvOp, rd: Reg, rs1: Reg, rs2: Reg) -> Option<u32> {
    if op == RvOp::Add && rs1 == Reg::ZERO && rs2 != Reg::ZERO {
        return Some(copy(rd, rs2));
    }
    let other = if rs1 == rd {
        rs2
    } else {
        (op.info().commutes && rs2 == rd).then_some(rs1)?
    };
    let (is_word, funct2) = match op {
        RvOp::Add => return (other != Reg::ZERO).then(|| copy(rd, other) | 1 << 12),
        RvOp::Sub => (0, 0),
        RvOp::Xor => (0, 1),
        RvOp::Or => (0, 2),
        RvOp::And => (0, 3),
        RvOp::Subw => (1, 0),
        RvOp::Addw => (1, 1),
        _ => return None,
    };
    let fields = popular(rd)? << 7 | popular(other)? << 2;
    Some(row(4, 1) | is_word << 12 | 3 << 10 | funct2 << 5 | fields)
}

fn immediate(op: RvOp, rd: Reg, rs1: Reg, value: i32) -> Option<u32> {
    let is_small = (-32..32).contains(&value);
    let in_place = |funct3, quadrant| row(funct3, quadrant) | number(rd) << 7 | six_bits(value);
    let on_popular =
        |funct2: u32| Some(row(4, 1) | funct2 << 10 | popular(rd)? << 7 | six_bits(value));
    Some(match op {
        RvOp::Add if rs1 == Reg::ZERO => is_small.then(|| in_place(2, 1))?,
        RvOp::Add if value == 0 => copy(rd, rs1),
        RvOp::Add if rs1 == Reg::SP && rd != Reg::SP && is_multiple_in(value, 4, 0..1024) => {
            row(0, 0) | scatter(value, &[5, 4, 9, 8, 7, 6, 2, 3], 5) | popular(rd)? << 2
        }
        _ if rs1 != rd => return None,
        RvOp::Add if is_small => in_place(0, 1),
        RvOp::Add if rd == Reg::SP && is_multiple_in(value, 16, -512..512) => {
            let distance = scatter(value, &[9], 12) | scatter(value, &[4, 6, 8, 7, 5], 2);
            row(3, 1) | number(rd) << 7 | distance
        }
        RvOp::Addw if is_small => in_place(1, 1),
        RvOp::And if is_small => on_popular(2)?,
        RvOp::Sll if value != 0 => in_place(0, 2),
        RvOp::Srl if value != 0 => on_popular(0)?,
        RvOp::Sra if value != 0 => on_popular(1)?,
        _ => return None,
    })
}

/// `value` is the register that is loaded or stored.
fn access(ty: Type, is_store: bool, value: Reg, it: &Instruction) -> Option<u32> {
    let kind = match ty {
        Type::F64 => 1,
        Type::I32 => 2,
        _ => 3,
    };
    let funct3 = u32::from(is_store) << 2 | kind;
    let size = ty.bytes() as i32;
    let offset = it.immediate;
    if it.rs1 != Reg::SP {
        let low: &[u32] = if size == 4 { &[2, 6] } else { &[7, 6] };
        let fields = popular(it.rs1)? << 7 | popular(value)? << 2;
        let place = scatter(offset, &[5, 4, 3], 10) | scatter(offset, low, 5);
        return is_multiple_in(offset, size, 0..32 * size)
            .then_some(row(funct3, 0) | fields | place);
    }
    let rest = match (is_store, size) {
        (true, 4) => scatter(offset, &[5, 4, 3, 2, 7, 6], 7) | number(value) << 2,
        (true, _) => scatter(offset, &[5, 4, 3, 8, 7, 6], 7) | number(value) << 2,
        (false, _) => {
            let low: &[u32] = if size == 4 {
                &[4, 3, 2, 7, 6]
            } else {
                &[4, 3, 8, 7, 6]
            };
            scatter(offset, &[5], 12) | scatter(offset, low, 2) | number(value) << 7
        }
    };
    is_multiple_in(offset, size, 0..64 * size).then_some(row(funct3, 2) | rest)
}

/// `c.beqz` or `c.bnez`, if the branch is such a test. It does not look at whether that reaches.
pub fn branch(cond: RvCond, a: Reg, b: Reg, distance: i32) -> Option<u16> {
    let funct3 = match cond {
        RvCond::Beq => 6,
        RvCond::Bne => 7,
        _ => return None,
    };
    let tested = match (a, b) {
        (tested, Reg::ZERO) | (Reg::ZERO, tested) => popular(tested)?,
        _ => return None,
    };
    let place = scatter(distance, &[8, 4, 3], 10) | scatter(distance, &[7, 6, 2, 1, 5], 2);
    Some((row(funct3, 1) | tested << 7 | place) as u16)
}

pub fn jump(distance: i32) -> u16 {
    (row(5, 1) | scatter(distance, &[11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5], 2)) as u16
}
