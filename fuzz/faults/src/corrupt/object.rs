//! Random damage to an object file: its code, data, relocations, symbols and sections.

use crate::object_map::{ObjectMap, entry};
use fastrand::Rng;
use object::LittleEndian as Le;
use object::elf::{self, Rela64, SectionHeader64, Sym64};

/// Damages a random place, or returns `None` if it finds none that suits.
type Operator = fn(&mut Mutator) -> Option<()>;

/// Each with its name, and how often it is drawn relative to the others.
const KINDS: &[(&str, usize, Operator)] = &[
    ("code-bit", 8, |it| it.flip_bit(&it.map.functions)),
    ("code-byte", 3, |it| it.replace_byte(&it.map.functions)),
    ("code-order", 2, swap_code),
    ("data-bit", 2, |it| it.flip_bit(&it.map.data)),
    ("data-byte", 1, |it| it.replace_byte(&it.map.data)),
    ("relocation-type", 3, retype_relocation),
    ("relocation-dropped", 2, drop_relocation),
    ("relocation-symbol", 3, retarget_relocation),
    ("relocation-addend", 2, change_addend),
    ("relocation-offset", 2, move_relocation),
    ("symbol-place", 3, move_symbol),
    ("symbol-kind", 3, retype_symbol),
    ("symbol-name", 1, rename_symbol),
    ("section", 2, change_section),
];

/// Damages the object, and gives the kind of damage. The same seed does the same damage.
pub fn corrupt(object: &mut Vec<u8>, map: &ObjectMap, seed: u64) -> &'static str {
    let weighted = Vec::from_iter(
        KINDS
            .iter()
            .flat_map(|kind| std::iter::repeat_n(kind, kind.1)),
    );
    let mut mutator = Mutator {
        object: object.clone(),
        map,
        rng: Rng::with_seed(seed),
    };
    // Every object here has code, whose bits can always be flipped.
    loop {
        let &(name, _, apply) = weighted[mutator.rng.usize(..weighted.len())];
        if apply(&mut mutator).is_some() && mutator.object != *object {
            *object = mutator.object;
            return name;
        }
    }
}

struct Mutator<'a> {
    object: Vec<u8>,
    map: &'a ObjectMap,
    rng: Rng,
}

impl Mutator<'_> {
    fn flip_bit(&mut self, ranges: &[std::ops::Range<usize>]) -> Option<()> {
        let range = self.rng.choice(ranges)?.clone();
        self.object[self.rng.usize(range)] ^= 1 << self.rng.u8(..8);
        Some(())
    }

    fn replace_byte(&mut self, ranges: &[std::ops::Range<usize>]) -> Option<()> {
        let range = self.rng.choice(ranges)?.clone();
        self.object[self.rng.usize(range)] = self.rng.u8(..);
        Some(())
    }

    /// A small distance, such as a slip of one instruction or one word gives.
    fn step(&mut self) -> i64 {
        let sign = if self.rng.bool() { 1 } else { -1 };
        sign << self.rng.u8(..5)
    }

    fn relocation(&mut self) -> Option<&mut Rela64<Le>> {
        Some(entry(
            &mut self.object,
            *self.rng.choice(&self.map.relocations)?,
        ))
    }

    fn symbol(&mut self) -> Option<&mut Sym64<Le>> {
        Some(entry(
            &mut self.object,
            *self.rng.choice(&self.map.symbols)?,
        ))
    }

    fn section(&mut self) -> Option<&mut SectionHeader64<Le>> {
        Some(entry(
            &mut self.object,
            *self.rng.choice(&self.map.sections)?,
        ))
    }
}

fn swap_code(it: &mut Mutator) -> Option<()> {
    let function = it.rng.choice(&it.map.functions)?;
    let lengths = [2 << it.rng.u8(..2), 2 << it.rng.u8(..2)];
    let start = function.start + 2 * it.rng.usize(..function.len().div_ceil(2));
    let end = Some(start + lengths[0] + lengths[1]).filter(|&end| end <= function.end)?;
    it.object[start..end].rotate_left(lengths[0]);
    Some(())
}

fn set_type(relocation: &mut Rela64<Le>, kind: elf::RelocationType) {
    relocation.set_r_info(Le, false, relocation.r_sym(Le, false), kind);
}

fn retype_relocation(it: &mut Mutator) -> Option<()> {
    let of_another = it.relocation()?.r_type(Le, false);
    let any = elf::RelocationType(it.rng.u32(..=elf::R_RISCV_32_PCREL.0));
    let kind = if it.rng.bool() { of_another } else { any };
    set_type(it.relocation()?, kind);
    Some(())
}

fn drop_relocation(it: &mut Mutator) -> Option<()> {
    // The table keeps its length, so the entry becomes a copy of the one before, or does nothing.
    let index = it.rng.usize(..it.map.relocations.len().max(1));
    let offset = *it.map.relocations.get(index)?;
    let before = index
        .checked_sub(1)
        .map(|before| it.map.relocations[before]);
    match before.filter(|_| it.rng.bool()) {
        Some(before) => it
            .object
            .copy_within(before..before + size_of::<Rela64<Le>>(), offset),
        None => set_type(entry(&mut it.object, offset), elf::R_RISCV_NONE),
    }
    Some(())
}

fn retarget_relocation(it: &mut Mutator) -> Option<()> {
    let of_another = it.relocation()?.r_sym(Le, false);
    let any = it.rng.u32(..=it.map.symbols.len() as u32);
    let symbol = if it.rng.bool() { of_another } else { any };
    let relocation = it.relocation()?;
    relocation.set_r_info(Le, false, symbol, relocation.r_type(Le, false));
    Some(())
}

fn change_addend(it: &mut Mutator) -> Option<()> {
    let step = it.step();
    let addend = &mut it.relocation()?.r_addend;
    addend.set(Le, addend.get(Le) + step);
    Some(())
}

fn move_relocation(it: &mut Mutator) -> Option<()> {
    let step = it.step();
    let offset = &mut it.relocation()?.r_offset;
    offset.set(Le, offset.get(Le).wrapping_add_signed(step));
    Some(())
}

fn move_symbol(it: &mut Mutator) -> Option<()> {
    let step = it.step();
    let other = *it.symbol()?;
    let choice = it.rng.u8(..5);
    let symbol = it.symbol()?;
    match choice {
        0 | 1 => symbol
            .st_value
            .set(Le, symbol.st_value.get(Le).wrapping_add_signed(step)),
        2 => symbol
            .st_size
            .set(Le, symbol.st_size.get(Le).wrapping_add_signed(step)),
        3 => symbol.st_shndx = other.st_shndx,
        _ => (symbol.st_shndx, symbol.st_value) = (other.st_shndx, other.st_value),
    }
    Some(())
}

fn retype_symbol(it: &mut Mutator) -> Option<()> {
    let binding = elf::SymbolBind(it.rng.u8(..3));
    let kind = it.rng.choice([
        elf::STT_NOTYPE,
        elf::STT_OBJECT,
        elf::STT_FUNC,
        elf::STT_TLS,
        elf::STT_GNU_IFUNC,
    ])?;
    let visibility = elf::SymbolOther(it.rng.u8(..4));
    let choice = it.rng.u8(..3);
    let symbol = it.symbol()?;
    match choice {
        0 => symbol.set_st_info(binding, symbol.st_type()),
        1 => symbol.set_st_info(symbol.st_bind(), kind),
        _ => symbol.st_other = visibility,
    }
    Some(())
}

fn rename_symbol(it: &mut Mutator) -> Option<()> {
    let name = it.symbol()?.st_name.get(Le) + it.rng.u32(..2);
    it.symbol()?.st_name.set(Le, name);
    Some(())
}

fn change_section(it: &mut Mutator) -> Option<()> {
    let step = it.step();
    let other = *it.section()?;
    let flag = it.rng.choice([
        elf::SHF_WRITE,
        elf::SHF_ALLOC,
        elf::SHF_EXECINSTR,
        elf::SHF_MERGE,
        elf::SHF_TLS,
    ])?;
    let choice = it.rng.u8(..5);
    let section = it.section()?;
    match choice {
        0 => section
            .sh_flags
            .set(Le, elf::SectionFlags(section.sh_flags.get(Le).0 ^ flag.0)),
        1 => section.sh_name = other.sh_name,
        2 => section.sh_type = other.sh_type,
        3 => section.sh_addralign.set(Le, step.unsigned_abs()),
        _ => section
            .sh_size
            .set(Le, section.sh_size.get(Le).wrapping_add_signed(step)),
    }
    Some(())
}
