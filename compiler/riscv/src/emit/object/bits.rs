//! The 32-bit encodings, from the listings of instructions in the ISA manual.

use crate::emit::instruction::{Instruction, Opcode};
use vouch_ir::{Accesses, AtomicOp, IMMEDIATE_RANGE, Reg, RvCond, RvLoad, RvOp, RvStore, Type};

const LOAD: u32 = 0x03;
const LOAD_FP: u32 = 0x07;
const MISC_MEM: u32 = 0x0f;
const OP_IMM: u32 = 0x13;
const AUIPC: u32 = 0x17;
const OP_IMM_32: u32 = 0x1b;
const STORE: u32 = 0x23;
const STORE_FP: u32 = 0x27;
const AMO: u32 = 0x2f;
const OP: u32 = 0x33;
const LUI: u32 = 0x37;
const OP_32: u32 = 0x3b;
const OP_FP: u32 = 0x53;
const BRANCH: u32 = 0x63;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;
const EBREAK: u32 = 0x0010_0073;
/// Each operation with an immediate is its register form without this bit.
const TAKES_REGISTER: u32 = 0x20;

// The rounding modes. An exact conversion has the first.
const NEAREST: u32 = 0;
const TO_ZERO: u32 = 1;
const DYNAMIC: u32 = 7;

const fn row(funct7: u32, funct3: u32, opcode: u32) -> u32 {
    funct7 << 25 | funct3 << 12 | opcode
}

/// A floating-point operation on one operand, whose `rs2` field is part of its opcode.
const fn unary(funct7: u32, rs2: u32, funct3: u32) -> u32 {
    row(funct7, funct3, OP_FP) | rs2 << 20
}

fn operation(op: RvOp) -> u32 {
    use RvOp::*;
    match op {
        Add => row(0x00, 0, OP),
        Sub => row(0x20, 0, OP),
        Sll => row(0x00, 1, OP),
        Slt => row(0x00, 2, OP),
        Sltu => row(0x00, 3, OP),
        Xor => row(0x00, 4, OP),
        Srl => row(0x00, 5, OP),
        Sra => row(0x20, 5, OP),
        Or => row(0x00, 6, OP),
        And => row(0x00, 7, OP),
        Addw => row(0x00, 0, OP_32),
        Subw => row(0x20, 0, OP_32),
        Sllw => row(0x00, 1, OP_32),
        Srlw => row(0x00, 5, OP_32),
        Sraw => row(0x20, 5, OP_32),
        Mul => row(0x01, 0, OP),
        Mulh => row(0x01, 1, OP),
        Mulhu => row(0x01, 3, OP),
        Div => row(0x01, 4, OP),
        Divu => row(0x01, 5, OP),
        Rem => row(0x01, 6, OP),
        Remu => row(0x01, 7, OP),
        Mulw => row(0x01, 0, OP_32),
        Divw => row(0x01, 4, OP_32),
        Divuw => row(0x01, 5, OP_32),
        Remw => row(0x01, 6, OP_32),
        Remuw => row(0x01, 7, OP_32),
        FaddS => row(0x00, DYNAMIC, OP_FP),
        FaddD => row(0x01, DYNAMIC, OP_FP),
        FsubS => row(0x04, DYNAMIC, OP_FP),
        FsubD => row(0x05, DYNAMIC, OP_FP),
        FmulS => row(0x08, DYNAMIC, OP_FP),
        FmulD => row(0x09, DYNAMIC, OP_FP),
        FdivS => row(0x0c, DYNAMIC, OP_FP),
        FdivD => row(0x0d, DYNAMIC, OP_FP),
        FnegS => row(0x10, 1, OP_FP),
        FnegD => row(0x11, 1, OP_FP),
        FabsS => row(0x10, 2, OP_FP),
        FabsD => row(0x11, 2, OP_FP),
        FeqS => row(0x50, 2, OP_FP),
        FeqD => row(0x51, 2, OP_FP),
        FltS => row(0x50, 1, OP_FP),
        FltD => row(0x51, 1, OP_FP),
        FleS => row(0x50, 0, OP_FP),
        FleD => row(0x51, 0, OP_FP),
        FsqrtS => unary(0x2c, 0, DYNAMIC),
        FsqrtD => unary(0x2d, 0, DYNAMIC),
        FcvtWS => unary(0x60, 0, TO_ZERO),
        FcvtWD => unary(0x61, 0, TO_ZERO),
        FcvtWuS => unary(0x60, 1, TO_ZERO),
        FcvtWuD => unary(0x61, 1, TO_ZERO),
        FcvtLS => unary(0x60, 2, TO_ZERO),
        FcvtLD => unary(0x61, 2, TO_ZERO),
        FcvtLuS => unary(0x60, 3, TO_ZERO),
        FcvtLuD => unary(0x61, 3, TO_ZERO),
        FcvtSW => unary(0x68, 0, DYNAMIC),
        FcvtDW => unary(0x69, 0, NEAREST),
        FcvtSWu => unary(0x68, 1, DYNAMIC),
        FcvtDWu => unary(0x69, 1, NEAREST),
        FcvtSL => unary(0x68, 2, DYNAMIC),
        FcvtDL => unary(0x69, 2, DYNAMIC),
        FcvtSLu => unary(0x68, 3, DYNAMIC),
        FcvtDLu => unary(0x69, 3, DYNAMIC),
        FcvtSD => unary(0x20, 1, DYNAMIC),
        FcvtDS => unary(0x21, 0, NEAREST),
        FmvXW => unary(0x70, 0, 0),
        FmvXD => unary(0x71, 0, 0),
        FmvWX => unary(0x78, 0, 0),
        FmvDX => unary(0x79, 0, 0),
        AddUw => row(0x04, 0, OP_32),
        Sh1add => row(0x10, 2, OP),
        Sh2add => row(0x10, 4, OP),
        Sh3add => row(0x10, 6, OP),
        Sh1addUw => row(0x10, 2, OP_32),
        Sh2addUw => row(0x10, 4, OP_32),
        Sh3addUw => row(0x10, 6, OP_32),
        SllUw => row(0x04, 1, OP_IMM_32),
        Andn => row(0x20, 7, OP),
        Orn => row(0x20, 6, OP),
        Xnor => row(0x20, 4, OP),
        Min => row(0x05, 4, OP),
        Minu => row(0x05, 5, OP),
        Max => row(0x05, 6, OP),
        Maxu => row(0x05, 7, OP),
        Rol => row(0x30, 1, OP),
        Ror => row(0x30, 5, OP),
        Rolw => row(0x30, 1, OP_32),
        Rorw => row(0x30, 5, OP_32),
        Clz => row(0x30, 1, OP_IMM),
        Ctz => row(0x30, 1, OP_IMM) | 1 << 20,
        Cpop => row(0x30, 1, OP_IMM) | 2 << 20,
        Clzw => row(0x30, 1, OP_IMM_32),
        Ctzw => row(0x30, 1, OP_IMM_32) | 1 << 20,
        Cpopw => row(0x30, 1, OP_IMM_32) | 2 << 20,
        SextB => row(0x30, 1, OP_IMM) | 4 << 20,
        SextH => row(0x30, 1, OP_IMM) | 5 << 20,
        ZextH => row(0x04, 4, OP_32),
        Rev8 => row(0x35, 5, OP_IMM) | 24 << 20,
        Bclr => row(0x24, 1, OP),
        Bext => row(0x24, 5, OP),
        Binv => row(0x34, 1, OP),
        Bset => row(0x14, 1, OP),
    }
}

/// Its number within its class.
pub fn number(reg: Reg) -> u32 {
    reg.index() as u32 % 32
}

/// Lays the bits of `value` that `order` lists side by side, the last of them at `position`.
pub fn scatter(value: i32, order: &[u32], position: u32) -> u32 {
    let next = |field: u32, &bit: &u32| field << 1 | (value as u32 >> bit & 1);
    order.iter().fold(0, next) << position
}

fn twelve_bits(immediate: i32) -> u32 {
    assert!(
        IMMEDIATE_RANGE.contains(&immediate.into()),
        "the immediate {immediate} is out of range"
    );
    immediate as u32 & 0xfff
}

fn fence_set(accesses: Accesses) -> u32 {
    match accesses {
        Accesses::Writes => 1,
        Accesses::Reads => 2,
        Accesses::Both => 3,
    }
}

pub fn word(it: &Instruction) -> u32 {
    const ACQUIRE: u32 = 1 << 26;
    const RELEASE: u32 = 1 << 25;
    let width = |ty: Type| ty.bytes().ilog2();
    let atomic = |funct5: u32, ty: Type| row(funct5 << 2, width(ty), AMO);
    let rest = match it.opcode {
        // These inject the sign of their one operand into itself.
        Opcode::Registers(op @ (RvOp::FnegS | RvOp::FnegD | RvOp::FabsS | RvOp::FabsD)) => {
            operation(op) | number(it.rs1) << 20
        }
        Opcode::FloatMove => row(0x11, 0, OP_FP) | number(it.rs1) << 20,
        Opcode::Registers(op) => operation(op),
        Opcode::Immediate(op) => operation(op) & !TAKES_REGISTER | twelve_bits(it.immediate) << 20,
        Opcode::Lui => LUI | it.immediate as u32 & !0xfff,
        Opcode::Auipc => AUIPC,
        Opcode::Load(op) => {
            let is_unsigned = matches!(op, RvLoad::Lbu | RvLoad::Lhu | RvLoad::Lwu);
            let opcode = if op.ty().is_float() { LOAD_FP } else { LOAD };
            let funct3 = u32::from(is_unsigned) << 2 | width(op.ty());
            row(0, funct3, opcode) | twelve_bits(it.immediate) << 20
        }
        Opcode::Store(op) => {
            let is_float = matches!(op, RvStore::Fsw | RvStore::Fsd);
            let opcode = if is_float { STORE_FP } else { STORE };
            let offset = twelve_bits(it.immediate);
            row(offset >> 5, width(op.ty()), opcode) | (offset & 31) << 7
        }
        Opcode::Jalr => JALR,
        Opcode::FullFence => MISC_MEM | 0xff << 20,
        Opcode::Fence(earlier, later) => {
            MISC_MEM | fence_set(earlier) << 24 | fence_set(later) << 20
        }
        Opcode::LoadReserved(ty) => atomic(0x02, ty) | ACQUIRE | RELEASE,
        Opcode::StoreConditional(ty) => atomic(0x03, ty) | RELEASE,
        Opcode::Amo(op, ty) => {
            let funct5 = match op {
                AtomicOp::Add => 0x00,
                AtomicOp::Swap => 0x01,
                AtomicOp::Xor => 0x04,
                AtomicOp::Or => 0x08,
                AtomicOp::And => 0x0c,
                _ => unreachable!("there is no amo{op}"),
            };
            atomic(funct5, ty) | ACQUIRE | RELEASE
        }
        Opcode::Ebreak => EBREAK,
    };
    rest | number(it.rd) << 7 | number(it.rs1) << 15 | number(it.rs2) << 20
}

pub fn branch(cond: RvCond, a: Reg, b: Reg, distance: i32) -> u32 {
    let funct3 = match cond {
        RvCond::Beq => 0,
        RvCond::Bne => 1,
        RvCond::Blt => 4,
        RvCond::Bge => 5,
        RvCond::Bltu => 6,
        RvCond::Bgeu => 7,
    };
    let high = scatter(distance, &[12, 10, 9, 8, 7, 6, 5], 25);
    let low = scatter(distance, &[4, 3, 2, 1, 11], 7);
    row(0, funct3, BRANCH) | number(a) << 15 | number(b) << 20 | high | low
}

pub fn jump(distance: i32) -> u32 {
    let order = [
        20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 19, 18, 17, 16, 15, 14, 13, 12,
    ];
    JAL | scatter(distance, &order, 12)
}
