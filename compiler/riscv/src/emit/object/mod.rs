//! The ELF object. Each function is encoded alone as [`Code`], and [`write()`] puts them together
//! with the data.
//!
//! | Module | Job |
//! |---|---|
//! | `bits`, `compress` | The encodings of 32 and of 16 bits |
//! | `reach` | The shortest form of each branch |
//! | `code` | A function's bytes and relocations |
//! | `contents` | Symbols and the sections that are loaded |
//! | `frames`, `lines` | DWARF's call frame information, and its other sections |
//! | `file` | ELF itself |

mod bits;
mod code;
mod compress;
mod contents;
mod file;
mod frames;
mod lines;
mod reach;

pub use code::Code;

use super::{Description, Options};
use contents::Contents;
use object::elf;
use object::write::elf::AttributesWriter;
use vouch_ir::Module;

/// The object of a module that has no assembly text, from the code of each function that it emits.
/// `isa` is in the canonical form of the attribute `Tag_RISCV_arch`.
pub fn write(
    module: &Module,
    functions: &[Code],
    options: Options,
    isa: &str,
    description: &Description,
) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
    let mut contents = Contents::new(module, options);
    let mut placed = Vec::from_iter(functions.iter().map(|code| contents.add_function(code)));
    let (mut file, symbols) = contents.finish();
    if !placed.is_empty() && (options.unwind_tables || options.line_tables) {
        frames::write(&mut file, &mut placed, options.unwind_tables)?;
    }
    if options.line_tables && (!placed.is_empty() || module.debug.is_some()) {
        lines::write(&mut file, &mut placed, module, &symbols, description)?;
    }
    // Without this the linker would make the stack executable.
    file.add_section(".note.GNU-stack", elf::SHT_PROGBITS, elf::SectionFlags(0));
    let kind = elf::SHT_RISCV_ATTRIBUTES;
    let section = file.add_section(".riscv.attributes", kind, elf::SectionFlags(0));
    file.sections[section].append(&attributes(module, isa), 1);
    let mut flags = match module.globals.soft_float_abi {
        true => elf::EF_RISCV_FLOAT_ABI_SOFT,
        false => elf::EF_RISCV_FLOAT_ABI_DOUBLE,
    };
    if module.globals.extensions.compressed {
        flags |= elf::EF_RISCV_RVC;
    }
    Ok(file.write(flags)?)
}

fn attributes(module: &Module, isa: &str) -> Vec<u8> {
    const ARCH: u64 = 5;
    const UNALIGNED_ACCESS: u64 = 6;
    let mut writer = AttributesWriter::new(object::Endianness::Little);
    writer.start_subsection(b"riscv");
    writer.start_subsubsection(elf::Tag_File);
    writer.write_attribute_tag(ARCH);
    writer.write_attribute_string(isa.as_bytes());
    if module.globals.misaligned_access {
        writer.write_attribute_tag(UNALIGNED_ACCESS);
        writer.write_attribute_integer(1);
    }
    writer.end_subsubsection();
    writer.end_subsection();
    writer.data()
}
