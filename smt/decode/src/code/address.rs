//! The instructions that the linker completes with an address, and the constant data that they name.
//!
//! Their immediates must be zero, for the linker to fill in. Under `R_RISCV_RELAX` it may delete
//! the first of a sequence and rewrite the rest, which is right only if it may do so to all of them,
//! and nothing else reads the first's result.

use super::Walk;
use super::operation::{Operation, source};
use crate::claims::Claim;
use crate::elf::Relocation;
use crate::instruction::Instruction;
use crate::sections::Use;
use crate::{Check, require};
use object::elf;
use std::ops::Range;
use vouch_ir::{Anchor, Op, Operand, Part, Reg, RvOp};

/// An `auipc`.
pub struct High {
    offset: u64,
    may_relax: bool,
}

/// Where a jump table starts.
pub struct Table {
    section: usize,
    offset: u64,
}

impl Walk<'_, '_> {
    /// The operand that the relocation stands for.
    pub(super) fn symbol(&self, relocation: &Relocation, expected: Operand) -> Check<Operand> {
        let symbol = match expected {
            Operand::Global(symbol, _) if self.checker.names(relocation, symbol) => Some(symbol),
            _ => self.checker.symbols.owner(relocation.symbol),
        };
        let symbol = symbol.ok_or("its relocation names a symbol that the module lacks")?;
        Ok(Operand::Global(symbol, relocation.addend))
    }

    pub(super) fn high(&mut self, anchor: Anchor, args: &[Operand]) -> Check<Operation> {
        let read = self.reader.next()?;
        let Instruction::Auipc(rd, 0) = read.instruction else {
            return Err("it is not an `auipc` for the linker to complete".into());
        };
        let relocation = read.relocated(match anchor {
            Anchor::Symbol | Anchor::Literal | Anchor::Table => elf::R_RISCV_PCREL_HI20,
            Anchor::Got => elf::R_RISCV_GOT_HI20,
            Anchor::InitialExec => elf::R_RISCV_TLS_GOT_HI20,
            Anchor::GlobalDynamic => elf::R_RISCV_TLS_GD_HI20,
        })?;
        self.high = Some(High {
            offset: read.offset,
            may_relax: relocation.may_relax,
        });
        let arg = match (anchor, args) {
            (Anchor::Table, _) => {
                let (section, offset) = self.checker.label(&relocation)?;
                self.table = Some(Table { section, offset });
                None
            }
            (Anchor::Literal, &[Operand::Const(ty, _)]) => {
                Some(Operand::Const(ty, self.literal(&relocation)?))
            }
            _ => Some(self.symbol(&relocation, args[0])?),
        };
        Ok(Operation::new(
            Op::Part(Part::Auipc(anchor)),
            Some(rd),
            arg.as_slice(),
        ))
    }

    pub(super) fn low(&mut self) -> Check<Operation> {
        let read = self.reader.next()?;
        let volatile = false;
        let lifted = match read.instruction {
            Instruction::Immediate(RvOp::Add, rd, base, 0) => {
                Operation::new(Op::Part(Part::AddLow), Some(rd), &[source(base)])
            }
            Instruction::Load(op, rd, base, 0) => Operation::new(
                Op::Part(Part::LoadLow { op, volatile }),
                Some(rd),
                &[source(base)],
            ),
            Instruction::Store(op, value, base, 0) => {
                let args = [source(base), source(value)];
                Operation::new(Op::Part(Part::StoreLow { op, volatile }), None, &args)
            }
            _ => return Err("it cannot take a low part".into()),
        };
        let relocation = read.relocated(match read.instruction {
            Instruction::Store(..) => elf::R_RISCV_PCREL_LO12_S,
            _ => elf::R_RISCV_PCREL_LO12_I,
        })?;
        let high = self.high.take().ok_or("no `auipc` is before it")?;
        let is_paired = self.own_label(&relocation)? == high.offset;
        require(is_paired, "its relocation names another `auipc`")?;
        let follows = relocation.may_relax && read.offset == high.offset + 4;
        require(
            !high.may_relax || follows,
            "the linker may delete an `auipc` that is needed",
        )?;
        Ok(lifted)
    }

    pub(super) fn thread_offset(&mut self, part: Part, args: &[Operand]) -> Check<Operation> {
        let read = self.reader.next()?;
        let (kind, rd, base) = match (part, read.instruction) {
            (Part::ThreadHigh, Instruction::Lui(rd, 0)) => (elf::R_RISCV_TPREL_HI20, rd, None),
            (Part::ThreadAdd, Instruction::Binary(RvOp::Add, rd, base, Reg::TP)) => {
                (elf::R_RISCV_TPREL_ADD, rd, Some(base))
            }
            (Part::ThreadLow, Instruction::Immediate(RvOp::Add, rd, base, 0)) => {
                (elf::R_RISCV_TPREL_LO12_I, rd, Some(base))
            }
            _ => return Err("it is another instruction".into()),
        };
        let relocation = read.relocated(kind)?;
        if part == Part::ThreadHigh {
            self.relaxes_thread_offset = relocation.may_relax;
        }
        let is_alike = relocation.may_relax == self.relaxes_thread_offset;
        require(
            is_alike,
            "the linker may shorten only a part of its sequence",
        )?;
        let mut lifted = Operation::new(Op::Part(part), Some(rd), base.map(source).as_slice());
        lifted
            .args
            .push(self.symbol(&relocation, args[args.len() - 1])?);
        Ok(lifted)
    }

    /// Claims so many words of constant data for the function.
    fn claim(&mut self, index: usize, start: u64, words: usize, need: Use) -> Check<Range<u64>> {
        let section = &self.checker.elf.sections[index];
        let owner = &self.checker.module.globals.symbols[self.function.symbol];
        let end = start.checked_add(8 * words as u64);
        let end = end.filter(|&end| end <= section.bytes.len() as u64);
        let range = start..end.ok_or("its data runs past the end of a section")?;
        let in_data = |problem| format!("of its data, {problem}");
        self.checker
            .check_section(section, need, owner, None)
            .map_err(in_data)?;
        let padding = self
            .checker
            .check_alignment(section, start, 8)
            .map_err(in_data)?;
        require(padding == start, "the linker may move its data")?;
        self.claims.push(Claim {
            section: index,
            range: range.clone(),
            start,
            align: 8,
            order: None,
        });
        Ok(range)
    }

    fn literal(&mut self, relocation: &Relocation) -> Check<u64> {
        let (index, start) = self.checker.label(relocation)?;
        let range = self.claim(index, start, 1, Use::Constant)?;
        let section = &self.checker.elf.sections[index];
        require(
            section.relocations_in(range).is_empty(),
            "its constant has a relocation",
        )?;
        let bytes = section.bytes[start as usize..].first_chunk();
        Ok(u64::from_le_bytes(*bytes.expect("they have been claimed")))
    }

    pub(super) fn jump_by_table(&mut self, args: &[Operand]) -> Check {
        self.jump_through(args[0], false)?;
        let table = self.table.take().ok_or("it has no table")?;
        let count = args.len() - 1;
        let range = self.claim(table.section, table.offset, count, Use::Relocated)?;
        let entries = self.checker.elf.sections[table.section].relocations_in(range.clone());
        let expected = range.step_by(8).map(|offset| (offset, elf::R_RISCV_64));
        let is_whole = entries.iter().map(|it| (it.offset, it.kind)).eq(expected);
        require(is_whole, "its table lacks an address for each target")?;
        for (entry, arg) in entries.iter().zip(1..) {
            self.lead(arg, self.own_label(entry)?);
        }
        Ok(())
    }
}
