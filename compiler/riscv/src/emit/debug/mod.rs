//! The DWARF of `-g`, but for the rows of the line table and the call frame information. The object
//! and the assembly text get the same bytes, and differ only in how they name an address.
//!
//! | Module | Job |
//! |---|---|
//! | `holders` | Which registers and stack words hold each value |
//! | `coverage` | The code that each scope covers, and where each variable is throughout it |
//! | `unit`, `types`, `location` | The entries that say so |

mod coverage;
mod holders;
mod location;
mod types;
mod unit;

pub use coverage::Coverage;
pub(super) use coverage::{Position, emits_code, host, is_stray};
pub(super) use unit::write;

use gimli::write::{EndianVec, LineProgram, LineString, RelocateWriter, Relocation};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use vouch_ir::Symbol;

/// What the debug tables say of how the module was made.
pub struct Description<'a> {
    /// The version of DWARF, from 2 to 5.
    pub dwarf_version: u16,
    /// The folder that relative names of files start from.
    pub folder: &'a str,
    /// What the tables call each of the module's files.
    pub files: &'a [String],
}

impl Description<'_> {
    /// A line table with no files and no rows yet.
    pub(super) fn line_program(&self) -> LineProgram {
        let encoding = Encoding {
            format: Format::Dwarf32,
            version: self.dwarf_version,
            address_size: 8,
        };
        let folder = LineString::String(text(self.folder));
        LineProgram::new(
            encoding,
            LineEncoding::default(),
            folder,
            None,
            LineString::String(self.main_file()),
            None,
        )
    }

    fn main_file(&self) -> Vec<u8> {
        text(self.files.first().map_or("", String::as_str))
    }
}

/// DWARF's strings end at a zero, and an empty name ends a list.
pub(super) fn text(name: &str) -> Vec<u8> {
    let name = name.replace('\0', "");
    if name.is_empty() {
        b".".into()
    } else {
        name.into()
    }
}

/// What an address in the tables is of.
#[derive(Clone, Copy)]
pub(super) enum Referent {
    /// A place in the function of this index.
    Code(usize, Position),
    Symbol(Symbol),
}

/// One debug section.
#[derive(Clone)]
pub(super) struct Section {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
