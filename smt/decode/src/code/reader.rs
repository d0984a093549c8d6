//! Reads a function's instructions in order, each with its relocation.

use crate::elf::{Relocation, Section};
use crate::instruction::{self, Instruction};
use crate::{Check, require};

#[derive(Clone)]
pub struct Reader<'a> {
    pub section: &'a Section<'a>,
    /// Of the next instruction, in the section.
    pub offset: u64,
    pub end: u64,
    /// Those from `offset` to `end`.
    relocations: &'a [Relocation],
    allows_compressed: bool,
    /// The instruction that was read last.
    pub last: Option<Instruction>,
}

/// An instruction that has been read.
#[derive(Clone, Copy)]
pub struct Read {
    pub offset: u64,
    pub is_compressed: bool,
    pub instruction: Instruction,
    pub relocation: Option<Relocation>,
}

impl<'a> Reader<'a> {
    /// The range must lie within the section's bytes.
    pub fn new(section: &'a Section<'a>, start: u64, end: u64, allows_compressed: bool) -> Self {
        Reader {
            section,
            offset: start,
            end,
            relocations: section.relocations_in(start..end),
            allows_compressed,
            last: None,
        }
    }

    pub fn next(&mut self) -> Check<Read> {
        let offset = self.offset;
        let bytes = &self.section.bytes[offset as usize..self.end as usize];
        self.last = instruction::decode(bytes);
        require(!bytes.is_empty(), "the function has ended")?;
        let instruction = self
            .last
            .ok_or("the bytes are no instruction that the IR has")?;
        let length = instruction::length(bytes[0]) as u64;
        require(length == 4 || self.allows_compressed, "it is compressed")?;
        let relocation = match *self.skip_to(offset + length) {
            [] => None,
            [only] if only.offset == offset => Some(only),
            _ => return Err("it has a relocation too many".into()),
        };
        Ok(Read {
            offset,
            is_compressed: length == 2,
            instruction,
            relocation,
        })
    }

    /// Gives the relocations that start in the bytes that are passed.
    pub fn skip_to(&mut self, offset: u64) -> &'a [Relocation] {
        self.offset = offset;
        let count = self
            .relocations
            .iter()
            .take_while(|it| it.offset < offset)
            .count();
        let (passed, rest) = self.relocations.split_at(count);
        self.relocations = rest;
        passed
    }
}

impl Read {
    pub fn plain(self) -> Check<Instruction> {
        require(self.relocation.is_none(), "it has a relocation")?;
        Ok(self.instruction)
    }

    /// Its relocation, which must be of this kind, and one for a 32-bit instruction.
    pub fn relocated(self, kind: object::elf::RelocationType) -> Check<Relocation> {
        let relocation = self
            .relocation
            .filter(|it| it.kind == kind && !self.is_compressed);
        Ok(relocation.ok_or("it lacks the right relocation")?)
    }
}
