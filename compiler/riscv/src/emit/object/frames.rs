//! The call frame information: `.eh_frame`, or `.debug_frame` if only a debugger is to have it.
//!
//! `gimli`'s own table of frames takes each distance in the code for a constant. Here the linker may
//! change one, so it is given by a pair of relocations.

use super::contents::Placed;
use super::file::{File, Relocation, SymbolId};
use crate::emit::unwind::Cfi;
use gimli::write::{EndianVec, Result, Writer};
use gimli::{DwCfa, LittleEndian, constants as dwarf};
use object::elf::{self, RelocationType};
use vouch_ir::Reg;

/// The unit of the offsets at which registers are saved.
const DATA_ALIGNMENT: i64 = -4;

struct Table<'f, 'a> {
    file: &'f mut File<'a>,
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
    /// For `.debug_frame`: its start, where the one CIE is.
    debug_start: Option<SymbolId>,
}

pub fn write(file: &mut File, functions: &mut [Placed], is_loaded: bool) -> Result<()> {
    let section = if is_loaded {
        file.add_section(".eh_frame", elf::SHT_PROGBITS, elf::SHF_ALLOC)
    } else {
        file.add_section(".debug_frame", elf::SHT_PROGBITS, elf::SectionFlags(0))
    };
    let mut table = Table {
        debug_start: (!is_loaded).then(|| file.label(section, 0)),
        file,
        bytes: EndianVec::new(LittleEndian),
        relocations: Vec::new(),
    };
    table.entry(Table::common)?;
    for function in functions {
        table.entry(|table| table.description(function))?;
    }
    // With more alignment than its entries have, a partial link would leave zeros, which end a table.
    let align = table.entry_alignment();
    let section = &mut table.file.sections[section];
    section.append(table.bytes.slice(), align as u64);
    section.relocations = table.relocations;
    Ok(())
}

impl Table<'_, '_> {
    fn entry_alignment(&self) -> usize {
        if self.debug_start.is_some() { 8 } else { 4 }
    }

    /// Puts the length before what `body` writes, and pads it.
    fn entry(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.bytes.len();
        self.bytes.write_u32(0)?;
        body(self)?;
        while !self.bytes.len().is_multiple_of(self.entry_alignment()) {
            self.opcode(dwarf::DW_CFA_nop)?;
        }
        let length = self.bytes.len() - start - 4;
        self.bytes.write_u32_at(start, length as u32)
    }

    /// The CIE. At a function's entry the frame is at `sp`.
    fn common(&mut self) -> Result<()> {
        const VERSION: u8 = 1;
        let is_loaded = self.debug_start.is_none();
        self.bytes.write_u32(if is_loaded { 0 } else { u32::MAX })?;
        self.bytes.write_u8(VERSION)?;
        self.bytes.write(if is_loaded { b"zR\0" } else { b"\0" })?;
        self.bytes.write_uleb128(1)?;
        self.bytes.write_sleb128(DATA_ALIGNMENT)?;
        self.register(Reg::RA)?;
        if is_loaded {
            self.bytes.write_uleb128(1)?;
            self.bytes
                .write_u8(dwarf::DW_EH_PE_pcrel.0 | dwarf::DW_EH_PE_sdata4.0)?;
        }
        self.directive(Cfi::DefCfa(Reg::SP, 0))
    }

    /// A function's FDE.
    fn description(&mut self, function: &mut Placed) -> Result<()> {
        let code = function.code;
        let start = function.label(self.file, 0);
        let whole = (0, code.size());
        if let Some(common) = self.debug_start {
            self.relocate(elf::R_RISCV_32, common);
            self.bytes.write_u32(0)?;
            self.relocate(elf::R_RISCV_64, start);
            self.bytes.write_u64(0)?;
            let size = self.distance(function, whole, [elf::R_RISCV_ADD64, elf::R_RISCV_SUB64]);
            self.bytes.write_u64(size.into())?;
        } else {
            self.bytes.write_u32(self.bytes.len() as u32)?;
            self.relocate(elf::R_RISCV_32_PCREL, start);
            self.bytes.write_u32(0)?;
            let size = self.distance(function, whole, [elf::R_RISCV_ADD32, elf::R_RISCV_SUB32]);
            self.bytes.write_u32(size)?;
            self.bytes.write_uleb128(0)?;
        }
        let mut described = 0;
        for &(offset, directive) in &code.frame {
            self.advance(function, (described, offset))?;
            self.directive(directive)?;
            described = offset;
        }
        Ok(())
    }

    /// The linker only shortens code, so a form that holds the distance now will then too.
    fn advance(&mut self, function: &mut Placed, span: (u32, u32)) -> Result<()> {
        let (opcode, size, pair) = match span.1 - span.0 {
            0 => return Ok(()),
            1..0x40 => {
                let distance =
                    self.distance(function, span, [elf::R_RISCV_SET6, elf::R_RISCV_SUB6]);
                return self
                    .bytes
                    .write_u8(dwarf::DW_CFA_advance_loc.0 | distance as u8);
            }
            0x40..0x100 => (
                dwarf::DW_CFA_advance_loc1,
                1,
                [elf::R_RISCV_SET8, elf::R_RISCV_SUB8],
            ),
            0x100..0x1_0000 => (
                dwarf::DW_CFA_advance_loc2,
                2,
                [elf::R_RISCV_SET16, elf::R_RISCV_SUB16],
            ),
            _ => (
                dwarf::DW_CFA_advance_loc4,
                4,
                [elf::R_RISCV_SET32, elf::R_RISCV_SUB32],
            ),
        };
        self.opcode(opcode)?;
        let distance = self.distance(function, span, pair);
        self.bytes.write_udata(distance.into(), size)
    }

    /// What to write next for the distance between two offsets: itself, or else 0 under this pair
    /// of relocations.
    fn distance(
        &mut self,
        function: &mut Placed,
        (from, to): (u32, u32),
        pair: [RelocationType; 2],
    ) -> u32 {
        if function.code.is_rigid(from, to) {
            return to - from;
        }
        for (kind, offset) in pair.into_iter().zip([to, from]) {
            let label = function.label(self.file, offset);
            self.relocate(kind, label);
        }
        0
    }

    fn directive(&mut self, directive: Cfi) -> Result<()> {
        // Every register's number fits the six bits that two of the opcodes have for it.
        let with_register = |opcode: DwCfa, reg: Reg| DwCfa(opcode.0 | reg.index() as u8);
        match directive {
            Cfi::DefCfa(base, offset) => {
                self.opcode(dwarf::DW_CFA_def_cfa)?;
                self.register(base)?;
                self.bytes.write_uleb128(offset as u64)
            }
            Cfi::Offset(reg, offset) => {
                self.opcode(with_register(dwarf::DW_CFA_offset, reg))?;
                self.bytes.write_uleb128((offset / DATA_ALIGNMENT) as u64)
            }
            Cfi::Restore(reg) => self.opcode(with_register(dwarf::DW_CFA_restore, reg)),
            Cfi::RememberState => self.opcode(dwarf::DW_CFA_remember_state),
            Cfi::RestoreState => self.opcode(dwarf::DW_CFA_restore_state),
        }
    }

    fn opcode(&mut self, opcode: DwCfa) -> Result<()> {
        self.bytes.write_u8(opcode.0)
    }

    fn register(&mut self, reg: Reg) -> Result<()> {
        self.bytes.write_uleb128(reg.index() as u64)
    }

    fn relocate(&mut self, kind: RelocationType, symbol: SymbolId) {
        self.relocations.push(Relocation {
            offset: self.bytes.len() as u64,
            kind,
            symbol: Some(symbol),
            addend: 0,
        });
    }
}
