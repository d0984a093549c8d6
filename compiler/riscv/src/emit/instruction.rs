//! A real instruction that is no branch or call, with its fields as the machine has them.

use vouch_ir::{Accesses, Anchor, AtomicOp, Reg, RvLoad, RvOp, RvStore, Symbol, Type};

/// A field that the opcode lacks is zero.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub opcode: Opcode,
    pub rd: Reg,
    pub rs1: Reg,
    pub rs2: Reg,
    /// Of `lui`, the whole value.
    pub immediate: i32,
    pub relocation: Option<Relocation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Opcode {
    Registers(RvOp),
    Immediate(RvOp),
    /// `fmv.d`.
    FloatMove,
    Lui,
    Auipc,
    Load(RvLoad),
    Store(RvStore),
    Jalr,
    /// `fence iorw,iorw`.
    FullFence,
    Fence(Accesses, Accesses),
    LoadReserved(Type),
    StoreConditional(Type),
    Amo(AtomicOp, Type),
    Ebreak,
}

/// What the linker puts in an instruction's immediate.
#[derive(Clone, Copy)]
pub enum Relocation {
    High(Anchor, Target),
    /// The low part that goes with the `auipc` at this label.
    Low(Label),
    ThreadHigh(Symbol),
    ThreadAdd(Symbol),
    ThreadLow(Symbol),
}

#[derive(Clone, Copy)]
pub enum Target {
    Symbol(Symbol, i32),
    /// One of the function's literals, by its number.
    Literal(usize),
    /// Likewise one of its jump tables.
    Table(usize),
}

/// A place in a function's code. Each block's has the block's number.
#[derive(Clone, Copy, PartialEq)]
pub struct Label(pub usize);

impl Instruction {
    pub fn new(opcode: Opcode, rd: Reg, rs1: Reg) -> Instruction {
        Instruction {
            opcode,
            rd,
            rs1,
            rs2: Reg::ZERO,
            immediate: 0,
            relocation: None,
        }
    }

    pub fn bare(opcode: Opcode) -> Instruction {
        Instruction::new(opcode, Reg::ZERO, Reg::ZERO)
    }

    pub fn with_second(self, rs2: Reg) -> Instruction {
        Instruction { rs2, ..self }
    }

    pub fn with_immediate(self, immediate: i64) -> Instruction {
        let immediate = immediate.try_into().expect("an immediate fits 32 bits");
        Instruction { immediate, ..self }
    }

    pub fn relocated(self, relocation: Relocation) -> Instruction {
        let relocation = Some(relocation);
        Instruction { relocation, ..self }
    }
}
