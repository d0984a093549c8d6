//! What a linker leaves of a function: its instructions, without the addresses of symbols and whatever
//! form it gave to calls and addresses, and the names of what it calls.

use crate::functions::Function;
use crate::hash::Hash;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use vouch_decode::elf::{Elf, Home};
use vouch_decode::instruction::{self, Instruction};
use vouch_ir::{Reg, RvOp};

/// The digits for a call that names no symbol.
const ANY_CALLEE: &str = "--";

/// It is the same in an object and in a program that has been linked.
pub struct Outline<'a> {
    section: usize,
    /// Each with its offset in the section.
    steps: Vec<(u64, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Same(&'a [u8]),
    /// An access or an `addi` without its base and offset: its other bits.
    Low(u32),
    /// `start` is the offset of its first instruction, and `target` the one that it leads to once
    /// linked.
    Call {
        is_tail: bool,
        start: u64,
        target: u64,
    },
    /// A branch's condition and registers, or nothing for a jump; and the offset that it leads to.
    Branch([u8; 3], u64),
}

/// The names of the functions of a linked file, by their addresses.
pub type Names<'a> = HashMap<u64, Vec<&'a [u8]>>;

/// Two digits that stand for the name, apart from any version.
fn digits(name: &[u8]) -> String {
    let unversioned = name.split(|&byte| byte == b'@').next().unwrap_or(name);
    format!("{:02x}", Sha256::digest(unversioned)[0])
}

impl<'a> Outline<'a> {
    pub fn of(elf: &Elf<'a>, function: &Function<'a>) -> Outline<'a> {
        Outline {
            section: function.section,
            steps: steps(elf, function),
        }
    }

    pub fn hash(&self) -> Hash {
        let mut text = Vec::with_capacity(5 * self.steps.len());
        for &(_, step) in &self.steps {
            match step {
                Step::Same(bytes) => text.extend([0].iter().chain(bytes)),
                Step::Low(bits) => text.extend([1].into_iter().chain(bits.to_le_bytes())),
                Step::Call { is_tail, .. } => text.push(2 + u8::from(is_tail)),
                Step::Branch(test, target) => {
                    let steps_before = self.steps.partition_point(|step| step.0 < target) as u32;
                    text.extend(
                        [4].into_iter()
                            .chain(test)
                            .chain(steps_before.to_le_bytes()),
                    );
                }
            }
        }
        Hash::of(&text)
    }

    /// The start and the target of each call.
    fn calls(&self) -> impl Iterator<Item = (u64, u64)> {
        self.steps.iter().filter_map(|&(_, step)| match step {
            Step::Call { start, target, .. } => Some((start, target)),
            _ => None,
        })
    }

    /// In an object: two digits for each call. They are not one hash, since a callee may have several
    /// names once linked, or lie in another file.
    pub fn callees(&self, elf: &Elf) -> String {
        let callee = |(start, _)| match elf.sections[self.section].relocations_in(start..start + 1)
        {
            [only] if !elf.symbols[only.symbol].name.starts_with(b".L") => {
                digits(elf.symbols[only.symbol].name)
            }
            _ => ANY_CALLEE.into(),
        };
        self.calls().map(callee).collect()
    }

    /// In a linked file: whether each call that leads to a function leads to one of the right name.
    pub fn has_callees(&self, elf: &Elf, names: &Names, callees: &str) -> bool {
        let expected = callees.as_bytes().chunks(ANY_CALLEE.len());
        self.calls()
            .zip(expected)
            .all(|((start, target), expected)| {
                let found = names.get(&elf.sections[self.section].address.wrapping_add(target));
                let is_named = |name: &&[u8]| digits(name).as_bytes() == expected;
                expected == ANY_CALLEE.as_bytes()
                    || target == start
                    || found.is_none_or(|it| it.iter().any(is_named))
            })
    }
}

fn steps<'a>(elf: &Elf<'a>, function: &Function<'a>) -> Vec<(u64, Step<'a>)> {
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
    // A call of the function itself may have become a jump to its start, and lld makes a call of a weak
    // symbol that is absent lead to itself.
    let jump = |link: Reg, start: u64, distance: i64| {
        let target = target(start, distance);
        let is_tail = link == Reg::ZERO;
        let is_within = (function.range.start + 1..function.range.end).contains(&target);
        if is_tail && is_within && target != start {
            Step::Branch([0; 3], target)
        } else {
            Step::Call {
                is_tail,
                start,
                target,
            }
        }
    };
    let mut steps = Vec::new();
    let mut rest = function.bytes(elf);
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
            Some(Instruction::Jal(link, distance)) => jump(link, offset, distance),
            Some(Instruction::Jalr(link, base, low)) => match pending.filter(|_| is_high(base)) {
                Some((_, start, value)) => jump(link, start, value + low),
                // GNU ld calls an absent weak symbol so.
                None if base == Reg::ZERO => jump(link, offset, 0),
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
