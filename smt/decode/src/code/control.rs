//! Branches, jumps and calls, in each form that reaches its target.

use super::operation::{Operation, source};
use super::reader::Read;
use super::{Lead, Walk};
use crate::elf::Relocation;
use crate::instruction::Instruction;
use crate::{Check, require};
use object::elf;
use vouch_ir::{Helper, Inst, Op, Operand, Part, Reg, RvCond};

/// What a tail call of a symbol overwrites, as its callee may.
const T1: Reg = Reg::x(6);

impl Walk<'_, '_> {
    /// The offset that a branch or a `jal` leads to, once the linker has done its work.
    fn destination(&self, read: &Read, distance: i64) -> Check<u64> {
        let destination = read.offset.wrapping_add_signed(distance);
        let Some(relocation) = &read.relocation else {
            let is_rigid = self.reader.section.is_rigid(read.offset, destination);
            require(
                is_rigid,
                "it has no relocation, though the linker may move its target",
            )?;
            return Ok(destination);
        };
        let kind = match (read.instruction, read.is_compressed) {
            (Instruction::Jal(..), false) => elf::R_RISCV_JAL,
            (Instruction::Jal(..), true) => elf::R_RISCV_RVC_JUMP,
            (_, false) => elf::R_RISCV_BRANCH,
            (_, true) => elf::R_RISCV_RVC_BRANCH,
        };
        require(relocation.kind == kind, "it has the wrong relocation")?;
        let is_alike = self.own_label(relocation)? == destination;
        require(is_alike, "its relocation leads elsewhere")?;
        Ok(destination)
    }

    pub(super) fn own_label(&self, relocation: &Relocation) -> Check<u64> {
        let (section, offset) = self.checker.label(relocation)?;
        require(
            section == self.section,
            "its relocation leads to another section",
        )?;
        Ok(offset)
    }

    pub(super) fn lead(&mut self, arg: usize, offset: u64) {
        let position = self.position;
        self.leads.push(Lead {
            position,
            arg,
            offset,
        });
    }

    /// An `auipc` of `base` that has been read, and a `jalr` through it. Gives their relocation.
    fn far_jump(&mut self, first: Read, base: Reg, link: Reg) -> Check<Relocation> {
        let is_high = matches!(first.instruction, Instruction::Auipc(rd, 0) if rd == base);
        require(is_high, "it is not the `auipc` of a call or a jump")?;
        // The psABI has made the older of these mean the same as the other.
        let relocation = first.relocated(elf::R_RISCV_CALL_PLT);
        let relocation = relocation.or_else(|_| first.relocated(elf::R_RISCV_CALL))?;
        let second = self.reader.next()?;
        let is_low =
            matches!(second.plain()?, Instruction::Jalr(rd, rs1, 0) if (rd, rs1) == (link, base));
        require(
            is_low && !second.is_compressed,
            "it is not the `jalr` of a call or a jump",
        )?;
        Ok(relocation)
    }

    /// Gives the offset that it leads to. A far one overwrites `t6`, as the IR allows.
    fn jump(&mut self) -> Check<u64> {
        let read = self.reader.next()?;
        if let Instruction::Jal(Reg::ZERO, distance) = read.instruction {
            return self.destination(&read, distance);
        }
        let relocation = self.far_jump(read, Reg::SCRATCH, Reg::ZERO)?;
        self.own_label(&relocation)
    }

    pub(super) fn jump_to_block(&mut self) -> Check {
        let destination = self.jump()?;
        self.lead(0, destination);
        Ok(())
    }

    fn test(&mut self) -> Check<(RvCond, [Operand; 2], u64)> {
        let read = self.reader.next()?;
        let Instruction::Branch(cond, a, b, distance) = read.instruction else {
            return Err("it is not a branch".into());
        };
        Ok((
            cond,
            [source(a), source(b)],
            self.destination(&read, distance)?,
        ))
    }

    /// A branch that does not reach is the opposite one over a jump. The verifier has seen that the
    /// second target is next.
    pub(super) fn branch(&mut self, expected: RvCond, args: &[Operand]) -> Check<Operation> {
        let (mut cond, [a, b], mut destination) = self.test()?;
        if cond == expected.inverse() {
            let after_test = self.reader.clone();
            match self.jump() {
                Ok(beyond) if self.reader.offset == destination => {
                    cond = expected;
                    destination = beyond;
                }
                _ => self.reader = after_test,
            }
        }
        self.lead(2, destination);
        Ok(Operation::new(
            Op::RvBranch(cond),
            None,
            &[a, b, args[2], args[3]],
        ))
    }

    pub(super) fn local_branch(&mut self, args: &[Operand]) -> Check<Operation> {
        let (cond, [a, b], destination) = self.test()?;
        require(cond == RvCond::Bne, "it is another branch")?;
        self.local_leads.push((self.position.1, destination));
        Ok(Operation::new(Op::Part(Part::Bne), None, &[a, b, args[2]]))
    }

    pub(super) fn jump_through(&mut self, target: Operand, links: bool) -> Check {
        let link = if links { Reg::RA } else { Reg::ZERO };
        let instruction = self.reader.next()?.plain()?;
        let is_right = matches!(instruction, Instruction::Jalr(rd, base, 0) if rd == link && source(base) == target);
        require(is_right, "it is not that jump through a register")
    }

    /// The relocation of a call of a symbol.
    fn called(&mut self, is_tail: bool) -> Check<Relocation> {
        let first = self.reader.next()?;
        let relocation = if is_tail {
            self.far_jump(first, T1, Reg::ZERO)?
        } else {
            self.far_jump(first, Reg::RA, Reg::RA)?
        };
        let is_plain = relocation.kind == elf::R_RISCV_CALL_PLT && relocation.addend == 0;
        require(is_plain, "it has the wrong relocation")?;
        Ok(relocation)
    }

    pub(super) fn call(&mut self, inst: &Inst, is_tail: bool) -> Check {
        let callee = self.function.args(inst)[0];
        if callee.as_var().is_some() {
            return self.jump_through(callee, !is_tail);
        }
        let relocation = self.called(is_tail)?;
        let found = self.symbol(&relocation, callee)?;
        if found != callee {
            let mut lifted = self.present();
            lifted.args[0] = found;
            self.change(lifted, "it calls another function");
        }
        Ok(())
    }

    pub(super) fn helper(&mut self, helper: Helper, args: &[Operand]) -> Check {
        let mut name = helper.routine();
        if let (Helper::TlsAddress, &[Operand::Global(symbol, _)]) = (helper, args) {
            name = self.checker.module.globals.symbols[symbol]
                .accessor()
                .unwrap_or(name);
        }
        let relocation = self.called(false)?;
        require(
            self.checker.names_routine(&relocation, name),
            "it calls another function",
        )
    }
}
