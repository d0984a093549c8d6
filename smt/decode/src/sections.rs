//! Whether a section suits what lies in it. A linker script goes by names, and the loader by flags.

use crate::elf::Section;
use crate::{Check, Checker, require};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_GNU_RETAIN, SHF_TLS, SHF_WRITE};
use vouch_ir::Global;

/// What a section must allow.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Code,
    Constant,
    /// Constant once the loader has written addresses into it.
    Relocated,
    Variable,
    ThreadLocal,
}

/// Whether the name is `base`, or that of a part of it.
pub fn is_within(name: &[u8], base: &str) -> bool {
    let rest = name.strip_prefix(base.as_bytes());
    rest.is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
}

impl Checker<'_> {
    pub(crate) fn check_header(&self) -> Check {
        require(
            self.elf.kind == elf::ET_REL,
            "it is not a relocatable object",
        )?;
        // The linker makes compressed instructions if the object says that it may.
        let may_compress = self.module.globals.extensions.compressed || self.has_assembly_text;
        let allowed = if may_compress { elf::EF_RISCV_RVC.0 } else { 0 };
        let abi = match self.module.globals.soft_float_abi {
            true => elf::EF_RISCV_FLOAT_ABI_SOFT.0,
            false => elf::EF_RISCV_FLOAT_ABI_DOUBLE.0,
        };
        require(
            self.elf.flags.0 & !allowed & !elf::EF_RISCV_TSO.0 == abi,
            "its flags are not those of the machine and the ABI",
        )?;
        let mut notes = self
            .elf
            .sections
            .iter()
            .filter(|it| it.name == b".note.GNU-stack");
        let is_noted = notes.clone().next().is_some() && notes.all(|it| it.flags.0 == 0);
        require(
            is_noted || self.is_in_assembly(".note.GNU"),
            "it asks for an executable stack",
        )
    }

    /// In bytes, by what the object tells the linker.
    pub(crate) fn shortest_instruction(&self) -> u64 {
        if self.elf.flags.0 & elf::EF_RISCV_RVC.0 == 0 {
            4
        } else {
            2
        }
    }

    /// The section has `owner`, which it must keep if that is to be retained. `name` is the one that
    /// the source asks for.
    pub(crate) fn check_section(
        &self,
        section: &Section,
        need: Use,
        owner: &Global,
        name: Option<&str>,
    ) -> Check {
        let unsuited = |why: &str| Err(format!("its section {} {why}", section.title()));
        let is_within_any = |bases: &[&str]| bases.iter().any(|it| is_within(section.name, it));
        let is_relro = is_within_any(&[".data.rel.ro"]);
        let is_fixed = self.module.globals.fixed_address;
        let (flags, is_usual) = match need {
            Use::Code => (SHF_EXECINSTR.0, is_within_any(&[".text"])),
            Use::Relocated if !is_fixed => (SHF_WRITE.0, is_relro),
            Use::Constant | Use::Relocated => (0, is_within_any(&[".rodata", ".srodata"])),
            Use::Variable => (
                SHF_WRITE.0,
                is_within_any(&[".data", ".sdata", ".bss", ".sbss"])
                    && !is_relro
                    && !is_within_any(&[".bss.rel.ro"]),
            ),
            Use::ThreadLocal => (SHF_WRITE.0 | SHF_TLS.0, is_within_any(&[".tdata", ".tbss"])),
        };
        if !name.map_or(is_usual, |name| section.name == name.as_bytes()) {
            return unsuited("is not where it belongs");
        }
        // By these names the linker makes a copy for each thread, or rewrites the bytes.
        let is_taken = match need {
            Use::ThreadLocal => false,
            Use::Constant => is_within_any(&[".tdata", ".tbss"]),
            _ => is_within_any(&[".tdata", ".tbss", ".eh_frame"]),
        };
        if is_taken {
            return unsuited("has a name that the linker keeps for another use");
        }
        let retained = if owner.retained { SHF_GNU_RETAIN.0 } else { 0 };
        let needed = SHF_ALLOC.0 | flags | retained;
        // The source may put other kinds of thing in the same section, by its name.
        let is_shared = self.has_assembly_text || self.named_sections.contains(section.name);
        let of_others = if is_shared {
            SHF_WRITE.0 | SHF_EXECINSTR.0
        } else {
            0
        };
        let has_flags = section.flags.0 & (needed | !(of_others | SHF_GNU_RETAIN.0)) == needed;
        if !has_flags || (owner.retained && !self.elf.is_gnu) {
            return unsuited("has the wrong flags");
        }
        let is_typed = match section.kind {
            elf::SHT_PROGBITS => is_shared || !is_within_any(&[".bss", ".sbss", ".tbss"]),
            elf::SHT_NOBITS => section.relocations.is_empty(),
            elf::SHT_INIT_ARRAY => is_within_any(&[".init_array"]),
            elf::SHT_FINI_ARRAY => is_within_any(&[".fini_array"]),
            elf::SHT_PREINIT_ARRAY => is_within_any(&[".preinit_array"]),
            elf::SHT_NOTE => section.name.starts_with(b".note"),
            _ => false,
        };
        if !is_typed {
            return unsuited("has the wrong type");
        }
        Ok(())
    }

    /// Checks that the offset will be a multiple of `align` once the object is linked, and gives the
    /// start of any padding that the linker adjusts for that.
    pub(crate) fn check_alignment(&self, section: &Section, offset: u64, align: u64) -> Check<u64> {
        const MISALIGNED: &str = "it is not aligned";
        require(
            section.align.is_power_of_two() && section.align >= align,
            MISALIGNED,
        )?;
        // The linker deletes whole instructions.
        let step = self.shortest_instruction();
        // It aligns to the least power of two above the padding, and lld does so only in code.
        let padding = section
            .relocations_in(offset.saturating_sub(align)..offset)
            .last();
        if let Some(padding) =
            padding.filter(|it| it.kind == elf::R_RISCV_ALIGN && it.end() == offset)
            && (offset - padding.offset + 1).next_power_of_two() == align
            && offset - padding.offset + step >= align
            && padding.offset.is_multiple_of(step)
            && padding.symbol == 0
            && section.has(SHF_EXECINSTR)
            && section.relocations_in(padding.offset..offset).len() == 1
        {
            return Ok(padding.offset);
        }
        let is_kept = align <= step || section.is_rigid(0, offset);
        require(is_kept && offset.is_multiple_of(align), MISALIGNED)?;
        Ok(offset)
    }
}
