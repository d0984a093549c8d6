//! The hashes that tie a record to its code and data. None depends on how a file numbers its sections
//! and symbols, which `strip` and `objcopy` change.

use crate::functions::Function;
use object::elf::{SHF_ALLOC, SHF_EXECINSTR, STB_LOCAL, STT_NOTYPE};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use vouch_decode::elf::{Elf, Home, Relocation, Section, Symbol};
use vouch_decode::instruction::{self, Instruction};
use vouch_ir::{Reg, RvOp};

/// The first 64 bits of a SHA-256, in hexadecimal.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hash(String);

#[derive(Default)]
struct Hasher(Sha256);

impl Hasher {
    fn numbers<const N: usize>(&mut self, numbers: [u64; N]) {
        self.0.update(numbers.map(u64::to_le_bytes).as_flattened());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.numbers([bytes.len() as u64]);
        self.0.update(bytes);
    }

    fn relocation(&mut self, it: &Relocation, start: u64) {
        let kind = u64::from(it.kind.0) << 1 | u64::from(it.may_relax);
        self.numbers([it.offset - start, kind, it.addend as u64]);
    }

    fn finish(self) -> Hash {
        let digest = self.0.finalize();
        let first = digest.first_chunk().expect("a digest has 32 bytes");
        Hash(format!("{:016x}", u64::from_be_bytes(*first)))
    }
}

/// The section of a local symbol that only marks a place.
fn label_section(symbol: &Symbol) -> Option<usize> {
    match (symbol.home, symbol.binding, symbol.kind) {
        (Home::Section(index), STB_LOCAL, STT_NOTYPE) => Some(index),
        _ => None,
    }
}

fn bytes_of<'a>(elf: &Elf<'a>, function: &Function) -> &'a [u8] {
    &elf.sections[function.section].bytes
        [function.range.start as usize..function.range.end as usize]
}

/// Of a function in an object: its bytes, and its relocations with what they name. A partial link
/// keeps it.
pub fn of_code(elf: &Elf, function: &Function) -> Hash {
    let mut hasher = Hasher::default();
    let start = function.range.start;
    hasher.bytes(bytes_of(elf, function));
    for relocation in elf.sections[function.section].relocations_in(function.range.clone()) {
        hasher.relocation(relocation, start);
        let symbol = &elf.symbols[relocation.symbol];
        match label_section(symbol) {
            Some(index) if index == function.section => {
                hasher.numbers([symbol.value.wrapping_sub(start)])
            }
            // A literal, or a jump table.
            Some(index) => {
                let rest = elf.sections[index].bytes.get(symbol.value as usize..);
                hasher.bytes(rest.and_then(|it| it.get(..8)).unwrap_or_default());
            }
            None => hasher.bytes(symbol.name),
        }
    }
    hasher.finish()
}

/// Of all else in an object that bears on the program: its data, which of that the code names, and
/// its visible symbols.
pub fn of_data(elf: &Elf) -> Hash {
    let mut hasher = Hasher::default();
    let is_loaded = |it: &&Section| it.has(SHF_ALLOC) && it.size > 0 && it.name != b".eh_frame";
    let mut sections = Vec::from_iter(elf.sections.iter().filter(is_loaded));
    sections.sort_by_key(|section| section.name);
    let section_of = |symbol: &Symbol| match symbol.home {
        Home::Section(index) => Some(&elf.sections[index]),
        _ => None,
    };
    let place = |hasher: &mut Hasher, symbol: &Symbol| {
        hasher.bytes(section_of(symbol).map_or(b"", |section| section.name));
        hasher.numbers([symbol.value]);
    };
    for section in sections {
        let is_code = section.has(SHF_EXECINSTR);
        hasher.bytes(section.name);
        hasher.numbers([
            section.kind.0.into(),
            section.flags.0,
            section.align,
            section.size,
        ]);
        hasher.bytes(if is_code { &[] } else { section.bytes });
        for relocation in &section.relocations {
            let symbol = &elf.symbols[relocation.symbol];
            let is_local = symbol.binding == STB_LOCAL;
            let names_data = section_of(symbol).is_some_and(|it| !it.has(SHF_EXECINSTR));
            if is_code && !(is_local && names_data) {
                continue;
            }
            hasher.relocation(relocation, 0);
            hasher.bytes(if is_local { b"" } else { symbol.name });
            place(&mut hasher, symbol);
        }
    }
    let mut visible = Vec::from_iter(elf.symbols.iter().filter(|it| it.binding != STB_LOCAL));
    visible.sort_by_key(|symbol| symbol.name);
    for symbol in visible {
        hasher.bytes(symbol.name);
        hasher.numbers([symbol.binding.0.into(), symbol.other.0.into(), symbol.size]);
        place(&mut hasher, symbol);
    }
    hasher.finish()
}

/// What is left of an instruction once all that a linker may change is taken away.
#[derive(Clone, Copy)]
enum Step<'a> {
    Same(&'a [u8]),
    /// An access or an `addi` without its base and offset: its other bits.
    Low(u32),
    Call,
    TailCall,
    /// A branch's condition and registers, or nothing for a jump; and the offset that it leads to.
    Branch([u8; 3], u64),
}

/// Of a function's instructions, without the addresses of symbols and whatever form the linker gave to
/// calls and addresses. So it is the same in an object and in a program that has been linked.
pub fn of_linked_code(elf: &Elf, function: &Function) -> Hash {
    let steps = steps(elf, function);
    let mut text = Vec::with_capacity(5 * steps.len());
    for &(_, step) in &steps {
        match step {
            Step::Same(bytes) => text.extend([0].iter().chain(bytes)),
            Step::Low(bits) => text.extend([1].into_iter().chain(bits.to_le_bytes())),
            Step::Call => text.push(2),
            Step::TailCall => text.push(3),
            Step::Branch(test, target) => {
                let steps_before = steps.partition_point(|step| step.0 < target) as u32;
                text.extend(
                    [4].into_iter()
                        .chain(test)
                        .chain(steps_before.to_le_bytes()),
                );
            }
        }
    }
    Hasher(Sha256::new_with_prefix(text)).finish()
}

/// Each with its offset in the section.
fn steps<'a>(elf: &Elf<'a>, function: &Function) -> Vec<(u64, Step<'a>)> {
    const GP: Reg = Reg::x(3);
    const LOAD_ADDRESS: u32 = 0xffff_8000;
    const STORE_ADDRESS: u32 = 0xfe0f_8f80;
    let section = &elf.sections[function.section];
    // In an object, a relocation overrides the distance.
    let target = |offset: u64, distance: i64| match section.relocations_in(offset..offset + 1) {
        [] => offset.wrapping_add_signed(distance),
        [relocation, ..] => match &elf.symbols[relocation.symbol] {
            symbol if symbol.home == Home::Section(function.section) => symbol.value,
            _ => u64::MAX,
        },
    };
    // A call of the function itself may have become a jump to its start.
    let jump = |link: Reg, target: u64| match link {
        Reg::ZERO if (function.range.start + 1..function.range.end).contains(&target) => {
            Step::Branch([0; 3], target)
        }
        Reg::ZERO => Step::TailCall,
        _ => Step::Call,
    };
    let mut steps = Vec::new();
    let mut rest = bytes_of(elf, function);
    // The register that holds the high part of an address, and where and as what that was made.
    let mut high: Option<(Reg, u64, i64)> = None;
    while let Some(&first) = rest.first() {
        let offset = function.range.end - rest.len() as u64;
        let decoded = instruction::decode(rest);
        let bytes;
        (bytes, rest) = rest.split_at(instruction::length(first).min(rest.len()));
        let pending = high.take();
        let is_high = |base: Reg| pending.is_some_and(|it| it.0 == base);
        let word = bytes.first_chunk().map(|&it| u32::from_le_bytes(it));
        let low = |base: Reg, mask: u32| match word {
            Some(word) if is_high(base) || base == GP || base == Reg::TP => Step::Low(word & !mask),
            _ => Step::Same(bytes),
        };
        let step = match decoded {
            Some(Instruction::Auipc(rd, value)) => {
                high = Some((rd, offset, value));
                continue;
            }
            Some(Instruction::Lui(rd, _))
                if instruction::decode(rest)
                    == Some(Instruction::Binary(RvOp::Add, rd, rd, Reg::TP)) =>
            {
                high = Some((rd, offset, 0));
                rest = &rest[instruction::length(rest[0])..];
                continue;
            }
            // A jump table's index is added between the two parts.
            Some(Instruction::Binary(RvOp::Add, rd, a, b)) if is_high(a) || is_high(b) => {
                high = Some((rd, offset, 0));
                Step::Same(bytes)
            }
            Some(Instruction::Immediate(RvOp::Add, Reg::ZERO, Reg::ZERO, 0)) => continue,
            Some(
                Instruction::Immediate(RvOp::Add, _, base, _) | Instruction::Load(_, _, base, _),
            ) => low(base, LOAD_ADDRESS),
            Some(Instruction::Store(_, _, base, _)) => low(base, STORE_ADDRESS),
            Some(Instruction::Jal(link, distance)) => jump(link, target(offset, distance)),
            Some(Instruction::Jalr(link, base, low)) => match pending.filter(|_| is_high(base)) {
                Some((_, start, value)) => jump(link, target(start, value + low)),
                None => Step::Same(bytes),
            },
            Some(Instruction::Branch(cond, a, b, distance)) => {
                let test = [1 + cond as u8, a.index() as u8, b.index() as u8];
                Step::Branch(test, target(offset, distance))
            }
            _ => Step::Same(bytes),
        };
        steps.push((offset, step));
    }
    steps
}
