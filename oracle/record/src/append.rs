//! Adds a section to a finished object.

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::pod::{bytes_of, bytes_of_slice};
use object::read::elf::{FileHeader, SectionHeader};

/// The new section, and new tables of sections and of their names, go at the end. Nothing else moves,
/// so what has been checked of the object still holds.
pub fn section(mut object: Vec<u8>, name: &str, contents: &[u8]) -> object::Result<Vec<u8>> {
    let mut header = *FileHeader64::<Le>::parse(&*object)?;
    let mut sections = header.section_headers(Le, &*object)?.to_vec();
    let names_index = header.section_strings_index(Le, &*object)?.0;
    let mut names = sections[names_index].data(Le, &*object)?.to_vec();
    let mut added = sections[names_index];
    added.sh_name.set(Le, names.len() as u32);
    added.sh_type.set(Le, elf::SHT_PROGBITS);
    names.extend(name.bytes().chain([0]));

    let mut place = |section: &mut SectionHeader64<Le>, bytes: &[u8]| {
        section.sh_offset.set(Le, object.len() as u64);
        section.sh_size.set(Le, bytes.len() as u64);
        object.extend_from_slice(bytes);
    };
    place(&mut added, contents);
    place(&mut sections[names_index], &names);
    sections.push(added);

    // A count that is too large for the header lies in the first section's size.
    let count = sections.len() as u64;
    let short = u16::try_from(count)
        .ok()
        .filter(|&it| it < elf::SHN_LORESERVE);
    header.e_shnum.set(Le, short.unwrap_or(0));
    sections[0]
        .sh_size
        .set(Le, if short.is_some() { 0 } else { count });
    object.resize(object.len().next_multiple_of(8), 0);
    header.e_shoff.set(Le, object.len() as u64);
    object.extend_from_slice(bytes_of_slice(&sections));
    object[..size_of_val(&header)].copy_from_slice(bytes_of(&header));
    Ok(object)
}
