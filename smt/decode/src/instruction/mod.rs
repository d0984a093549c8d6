//! Decodes instructions, by the chapters of the ISA manual on I, M, A, F, D, C, Zba, Zbb and Zbs.
//!
//! It accepts only what an instruction of the IR can stand for. So a floating-point operation must
//! have the rounding mode of its [`RvOp`], and a hint or a reserved encoding is refused.

mod base;
mod compressed;

use std::fmt;
use vouch_ir::{AtomicOp, Reg, RvCond, RvLoad, RvOp, RvStore, Type};

/// One instruction. A compressed one is given as the instruction that it expands to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// `rd, rs1`
    Unary(RvOp, Reg, Reg),
    /// `rd, rs1, rs2`
    Binary(RvOp, Reg, Reg, Reg),
    /// `rd, rs1, immediate`
    Immediate(RvOp, Reg, Reg, i64),
    /// `rd, rs1`: `fmv.d`.
    FloatMove(Reg, Reg),
    /// `rd, value`, where the value has been shifted into place.
    Lui(Reg, i64),
    /// As [`Instruction::Lui`].
    Auipc(Reg, i64),
    /// `rd, base, offset`
    Load(RvLoad, Reg, Reg, i64),
    /// `value, base, offset`
    Store(RvStore, Reg, Reg, i64),
    /// `rs1, rs2, distance`
    Branch(RvCond, Reg, Reg, i64),
    /// `rd, distance`
    Jal(Reg, i64),
    /// `rd, base, offset`
    Jalr(Reg, Reg, i64),
    /// `earlier, later`, each with a bit for I, O, R and W, from the highest.
    Fence(u32, u32),
    /// `rd, address, value`. An `lr` has `zero` as its value.
    Atomic(Atomic, Reg, Reg, Reg),
    /// A breakpoint.
    Ebreak,
}

/// The opcode of an instruction of the A extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    /// [`AtomicOp::Load`] stands for `lr`, and [`AtomicOp::Store`] for `sc`.
    pub op: AtomicOp,
    /// `i32` or `i64`.
    pub ty: Type,
    /// The bit `aq`.
    pub acquires: bool,
    /// The bit `rl`.
    pub releases: bool,
}

/// The length of the instruction that starts with this byte, if it is at most 32 bits.
pub fn length(first_byte: u8) -> usize {
    if first_byte & 3 == 3 { 4 } else { 2 }
}

/// The instruction that the bytes start with.
pub fn decode(bytes: &[u8]) -> Option<Instruction> {
    match length(*bytes.first()?) {
        2 => compressed::decode(Word(u16::from_le_bytes(*bytes.first_chunk()?).into())),
        _ => base::decode(Word(u32::from_le_bytes(*bytes.first_chunk()?))),
    }
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    /// The bits from `high` down to `low`.
    fn field(self, high: u32, low: u32) -> u32 {
        self.0 >> low & (u32::MAX >> (31 - (high - low)))
    }

    /// The same bits, moved so that the lowest is at `to`.
    fn moved(self, high: u32, low: u32, to: u32) -> i64 {
        i64::from(self.field(high, low)) << to
    }

    /// One bit as the sign of an immediate, in which it has the place `to`.
    fn sign(self, bit: u32, to: u32) -> i64 {
        -self.moved(bit, bit, to)
    }
}

/// As the assembler takes it, with a distance written from `.`.
impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = Reg::name;
        let upper = |value: i64| value >> 12 & 0xf_ffff;
        match *self {
            Self::Unary(op, rd, rs1) => {
                let mode = if op.info().rounds_to_zero { ",rtz" } else { "" };
                write!(out, "{op} {},{}{mode}", name(rd), name(rs1))
            }
            Self::Binary(op, rd, a, b) => write!(out, "{op} {},{},{}", name(rd), name(a), name(b)),
            Self::Immediate(op, rd, rs1, value) => {
                let mnemonic = op.info().immediate.as_ref().map_or("?", |it| it.mnemonic);
                write!(out, "{mnemonic} {},{},{value}", name(rd), name(rs1))
            }
            Self::FloatMove(rd, rs1) => write!(out, "fmv.d {},{}", name(rd), name(rs1)),
            Self::Lui(rd, value) => write!(out, "lui {},{}", name(rd), upper(value)),
            Self::Auipc(rd, value) => write!(out, "auipc {},{}", name(rd), upper(value)),
            Self::Load(op, rd, base, at) => write!(out, "{op} {},{at}({})", name(rd), name(base)),
            Self::Store(op, rs, base, at) => write!(out, "{op} {},{at}({})", name(rs), name(base)),
            Self::Branch(cond, a, b, by) => write!(out, "{cond} {},{},.{by:+}", name(a), name(b)),
            Self::Jal(rd, by) => write!(out, "jal {},.{by:+}", name(rd)),
            Self::Jalr(rd, base, at) => write!(out, "jalr {},{at}({})", name(rd), name(base)),
            Self::Fence(earlier, later) => {
                let letters = |set: u32| {
                    let members = "iorw".chars().zip([8, 4, 2, 1]);
                    String::from_iter(members.filter(|it| set & it.1 != 0).map(|it| it.0))
                };
                write!(out, "fence {},{}", letters(earlier), letters(later))
            }
            Self::Atomic(atomic, rd, address, value) => {
                write!(out, "{atomic} {},", name(rd))?;
                if atomic.op != AtomicOp::Load {
                    write!(out, "{},", name(value))?;
                }
                write!(out, "({})", name(address))
            }
            Self::Ebreak => write!(out, "ebreak"),
        }
    }
}

impl fmt::Display for Atomic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.op {
            AtomicOp::Load => write!(out, "lr")?,
            AtomicOp::Store => write!(out, "sc")?,
            op => write!(out, "amo{op}")?,
        }
        let width = if self.ty == Type::I32 { ".w" } else { ".d" };
        let order = match (self.acquires, self.releases) {
            (false, false) => "",
            (true, false) => ".aq",
            (false, true) => ".rl",
            (true, true) => ".aqrl",
        };
        write!(out, "{width}{order}")
    }
}
